"""What a bench may yet spend, and what its trials add up to."""

import dataclasses
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from labhand.bench import suite
from labhand.bench.contest import Contest
from labhand.bench.trial import Trial

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Ceiling:
    agent: str
    trials: int
    tokens: int
    usd: float | None  # None where the model has no known price


@dataclass(frozen=True)
class Standing:
    agent: str
    harness: str
    model: str
    tasks: dict[str, tuple[int, int]]  # passed, and graded
    passed: int
    graded: int
    unfinished: int
    interval: tuple[float, float]
    false_claims: int
    seconds: float | None  # this and the next two are means over the graded trials
    tokens: float | None
    usd: float | None
    usd_per_pass: float | None


def ceilings(contest: Contest) -> list[Ceiling]:
    found = []
    for name, trials in _by_agent(contest.left()).items():
        left = [(trial.allowance, trial.spent()) for trial in trials]
        tokens = sum(max(0, most.tokens - spent.tokens) for most, spent in left)
        usd = sum(max(0, most.usd - spent.usd) for most, spent in left) if trials[0].is_priced else None
        found.append(Ceiling(name, len(trials), tokens, usd))
    return found


def of(contest: Contest) -> list[Standing]:
    """The best first."""
    found = [_standing(name, trials) for name, trials in _by_agent(contest.trials()).items()]
    return sorted(found, key=lambda one: (-one.passed, one.false_claims))


def as_json(contest: Contest) -> dict[str, Any]:
    return {
        "state": "unfinished" if contest.left() else "done",
        "version": suite.VERSION,
        "confidence": CONFIDENCE,
        "budget": contest.entries.budget.model_dump(),
        "agents": [dataclasses.asdict(standing) for standing in of(contest)],
        "trials": [
            {"agent": trial.name, "task": trial.task.name, "repeat": trial.repeat, "folder": str(trial.folder)}
            | dataclasses.asdict(result)
            for trial in contest.trials()
            if (result := trial.result())
        ],
    }


def interval(passed: int, graded: int, unfinished: int) -> tuple[float, float]:
    """Clopper and Pearson's. It holds however the unfinished trials end, since those may be the hard ones."""
    from scipy.stats import beta

    tail, failed = (1 - CONFIDENCE) / 2, graded - passed
    low = beta.ppf(tail, passed, failed + unfinished + 1) if passed else 0
    high = beta.ppf(1 - tail, passed + unfinished + 1, failed) if failed else 1
    return float(low), float(high)


def _by_agent(trials: list[Trial]) -> dict[str, list[Trial]]:
    return {name: [one for one in trials if one.name == name] for name in dict.fromkeys(one.name for one in trials)}


def _standing(name: str, trials: list[Trial]) -> Standing:
    agent, tasks, results = trials[0].agent, {trial.task.name: (0, 0) for trial in trials}, []
    assert agent
    for trial in trials:
        if result := trial.result():
            passed, graded = tasks[trial.task.name]
            tasks[trial.task.name] = passed + result.passed, graded + 1
            results.append(result)
    passed, graded = sum(one.passed for one in results), len(results)
    costs = [one.usd for one in results if one.usd is not None]
    is_priced = bool(results) and len(costs) == graded
    return Standing(
        agent=name,
        harness=agent.harness,
        model=agent.model,
        tasks=tasks,
        passed=passed,
        graded=graded,
        unfinished=len(trials) - graded,
        interval=interval(passed, graded, len(trials) - graded),
        false_claims=sum(one.false_claim for one in results),
        seconds=fmean(one.seconds for one in results) if results else None,
        tokens=fmean(one.tokens for one in results) if results else None,
        usd=fmean(costs) if is_priced else None,
        usd_per_pass=sum(costs) / passed if is_priced and passed else None,
    )
