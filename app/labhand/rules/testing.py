"""The only source of "confirmed": a rule that was fixed first, judged by code on runs with fresh seeds."""

import ast
import math
from collections.abc import Sequence

from labhand.brief.evidence import Test
from labhand.brief.model import Metric
from labhand.reading.formulas import Formula, Numbers, Undefined
from labhand.record import events
from labhand.record.commitments import RegisteredTest, TestJudged
from labhand.record.state import Campaign
from labhand.rules import certification, runs

SKEW = 2.6  # an exponential's is 2, and the expansion falls short. A few seeds miss a long tail, and look too good.
_LESS, _MORE = Metric(name="side", goal="minimize"), Metric(name="side", goal="maximize")


def researchers(campaign: Campaign) -> list[RegisteredTest]:
    """The tries at the brief's own test. There is another only after one that was incomplete."""
    return [test for test in campaign.tests.values() if test.registered.by_researcher]


def still_owed(campaign: Campaign) -> Test | None:
    """The brief's test, unless it is under way or has had its result."""
    tries = researchers(campaign)
    is_over = tries and not (tries[-1].judged and tries[-1].judged.outcome == "incomplete")
    return None if is_over or campaign.brief.kind != "investigate" else campaign.brief.test


def error_for(campaign: Campaign, by_researcher: bool) -> float:
    """All of a campaign's tests share one error, as certifications do. The largest share is kept for the brief's."""
    kept = bool(campaign.brief.test) and not researchers(campaign)
    return certification.share(_inherited(campaign) + 1 if kept and by_researcher else spent(campaign) + 1)


def spent(campaign: Campaign) -> int:
    """The shares of error that are taken or kept, with those of the campaigns that it continues."""
    kept = bool(campaign.brief.test) and not researchers(campaign)
    return _inherited(campaign) + kept + sum(test.registered.terms.noise == "seed" for test in campaign.tests.values())


def _inherited(campaign: Campaign) -> int:
    return campaign.opened.parent.tests if campaign.opened.parent else 0


def next_step(campaign: Campaign) -> events.Event | None:
    for test in campaign.tests.values():
        if test.judged:
            if unwanted := next((run for run in test.runs if not (run.receipt or run.cancelling)), None):
                return events.CancelRequested(run=unwanted.id)
        elif len(test.runs) < test.registered.terms.runs:
            return _request(campaign, test)
        elif judged := judge(test):
            return judged
    return None


def judge(test: RegisteredTest) -> TestJudged | None:
    """None while it has runs to wait for."""
    name, terms = test.registered.test, test.registered.terms
    for run in test.runs:
        if run.receipt and not run.complete:
            return TestJudged(test=name, outcome="incomplete", reason=f"{run.id} is incomplete: {run.receipt.problem}")
    if len(test.runs) < terms.runs or not all(run.complete for run in test.runs):
        return None
    if len(gpus := {run.receipt.gpu for run in test.runs if run.receipt and run.receipt.gpu}) > 1:
        reason = f"its runs had different GPUs ({' and '.join(sorted(gpus))}), so the brief must name a gpu_type"
        return TestJudged(test=name, outcome="incomplete", reason=reason)
    try:
        passed, reason = verdict(terms, _by_seed(test), test.registered.error)
    except (Undefined, OverflowError) as error:
        return TestJudged(test=name, outcome="incomplete", reason=str(error))
    return TestJudged(test=name, outcome="passed" if passed else "failed", reason=reason)


def unmoved(test: RegisteredTest) -> list[str]:
    """The numbers in the rule of a test that passed which no seed changed."""
    return _constant(test.registered.terms.formula, _by_seed(test)) if test.has_passed else []


def _by_seed(test: RegisteredTest) -> list[Numbers]:
    return [{run.name: run.metrics for run in test.runs if run.spec.seed == seed} for seed in test.registered.seeds]


def _constant(formula: Formula, by_seed: Sequence[Numbers]) -> list[str]:
    return [f"{arm}.{name}" for arm, name in formula.names if len({numbers[arm][name] for numbers in by_seed}) == 1]


def _request(campaign: Campaign, test: RegisteredTest) -> events.RunRequested:
    registered = test.registered
    arms = registered.terms.formula.owners
    repeat, place = divmod(len(test.runs), len(arms))
    arm = arms[(place + repeat) % len(arms)]  # who goes first rotates, so that a machine that drifts favours none
    own = {"command": registered.terms.arms[arm], "seed": registered.seeds[repeat], "repeat": arms.index(arm)}
    request = runs.request(
        campaign, campaign.candidates[registered.candidate], "test", registered.spec.model_copy(update=own)
    )
    return request.model_copy(update={"name": arm, "serves": registered.test, "instruments": registered.instruments})


def verdict(terms: Test, by_seed: Sequence[Numbers], error: float) -> tuple[bool, str]:
    formula = terms.formula
    each = [formula.holds(numbers) for numbers in by_seed]  # which also finds any number that is missing
    constant = _constant(formula, by_seed)
    varying = [number for arm, name in formula.names if (number := f"{arm}.{name}") not in constant]
    if terms.noise == "none":
        if varying:
            return False, f"it was fixed with noise: none, but {varying[0]} differed between repeats"
        return each[0], f"the rule {'holds' if each[0] else 'does not hold'}, and repeats agree exactly"
    if not varying:
        return False, "every seed gave the same numbers, so they cannot be told from one lucky random stream"
    shown = _is_shown(formula, by_seed, error)
    level = f"{'shows' if shown else 'does not show'} it on average at {100 * (1 - error):.4g}% confidence"
    lucky = f" ({constant[0]} ignored the seed, and counts as one draw)" if constant else ""
    return shown, f"the rule holds on {sum(each)} of {len(each)} fresh seeds, which {level}{lucky}"


def _is_shown(formula: Formula, by_seed: Sequence[Numbers], error: float) -> bool:
    """Each part of an `and` may use the whole error, and the parts of an `or` divide it."""
    match formula.tree:
        case ast.BoolOp(ast.And(), parts):
            return all(_is_shown(Formula(part), by_seed, error) for part in parts)
        case ast.BoolOp(ast.Or(), parts):
            return any(_is_shown(Formula(part), by_seed, error / len(parts)) for part in parts)
    ordered = ((left, right) if op in (ast.Lt, ast.LtE) else (right, left) for left, op, right in formula.comparisons())
    return all(_is_below(lower, upper, by_seed, error) for lower, upper in ordered)


def _is_below(lower: Formula, upper: Formula, by_seed: Sequence[Numbers], error: float) -> bool:
    """As a certification, which takes a candidate that never varies for one draw. A fixed bound is no draw."""
    lows, highs = ([side.value(numbers) for numbers in by_seed] for side in (lower, upper))
    gaps = [high - low for low, high in zip(lows, highs, strict=True)]
    if not all(map(math.isfinite, gaps)):
        raise Undefined(f"{lower} and {upper} are too far apart to compare")
    if _constant(lower, by_seed) or _constant(upper, by_seed):
        found = certification.interval(_LESS, gaps, [0.0] * len(gaps), error)
    elif upper.names:
        found = certification.interval(_MORE, lows, highs, error)
    else:
        found = certification.interval(_LESS, highs, lows, error)
    is_like_for_like = [name for _, name in lower.names] == [name for _, name in upper.names]
    cancels_skew = is_like_for_like and lower.is_sum and upper.is_sum
    return found.gain > (found.gain - found.low) * (1 if cancels_skew else _room_for_skew(len(gaps), error))


def _room_for_skew(count: int, error: float) -> float:
    """How much wider Student's interval must be: the first term of its quantile's Cornish-Fisher expansion."""
    from scipy.special import stdtrit

    quantile = float(stdtrit(count - 1, 1 - error))
    return 1 + SKEW * (2 * quantile**2 + 1) / (6 * quantile * math.sqrt(count))
