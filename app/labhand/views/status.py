"""Where a campaign stands: what `status --json` prints, and what every other view starts from."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from labhand.brief.defaults import seconds_bought
from labhand.brief.model import WALL_SECONDS
from labhand.record import events
from labhand.record.commitments import HypothesisCommitted
from labhand.record.layout import tracking_id
from labhand.record.state import Campaign, Candidate, Run
from labhand.record.values import BASELINE
from labhand.rules import budget, certification, comparison, estimates, hypotheses, riding, sizing
from labhand.views import account, progress


@dataclass(frozen=True)
class Wait:
    what: str
    since: float


@dataclass(frozen=True)
class Pair:
    seed: int
    baseline: Run | None
    candidate: Run | None
    gain: float | None


def state(campaign: Campaign) -> str:
    if campaign.ended and campaign.conclusion:
        return campaign.conclusion.state
    return "paused" if campaign.pause else "running"


def phase(campaign: Campaign) -> str:
    if campaign.rerun:
        return "repeating runs"
    if campaign.conclusion:
        writing = any(turn.role == "reporter" for turn in campaign.open_turns)
        return "ended" if campaign.ended else "writing the account" if writing else "ending"
    if campaign.certification and campaign.closed:
        return "certifying"
    if campaign.revision:
        return "answering the review"
    if campaign.opened.validation:
        return "validating"
    if not campaign.brief.metric:
        return "working"
    measured = campaign.baseline.screens
    return "exploring" if measured and all(run.complete for run in measured) else "measuring the baseline"


def waiting_for(campaign: Campaign) -> Wait | None:
    if campaign.ended:
        return None
    if campaign.pause:
        return Wait(
            "the connection" if campaign.pause.until == "connection" else "a person to resume it", campaign.paused_at
        )
    runs = campaign.open_runs.values()
    if runs and campaign.opened.environment == "uv" and not any(run.job for run in campaign.runs.values()):
        return Wait("uv to build the environment, and the first job to be submitted", min(run.since for run in runs))
    waits = [Wait(f"the {turn.role}'s turn {turn.id}", turn.started) for turn in campaign.open_turns]
    for what, count in Counter(map(run_state, runs)).items():
        since = min(run.since for run in runs if run_state(run) == what)
        waits.append(Wait(f"{count} run{'s' * (count > 1)} {what}", since))
    for role, failed in campaign.setbacks.items():
        if failed and (turn := campaign.last_turn[role]).ended:
            waits.append(Wait(f"another try after the {role}'s turn {turn.id} failed", turn.ended))
    if not waits:
        return Wait("the next candidate" if campaign.trial_wanted else "its next turn", campaign.updated_at)
    return Wait(", ".join(wait.what for wait in waits), min(wait.since for wait in waits))


def run_state(run: Run) -> str:
    if run.receipt:
        return "stopped early" if run.stopped_early and not run.complete else run.receipt.status
    if not run.admission:
        return "waiting for a slot"
    if run.cancelling:
        return "being cancelled"
    if not run.job:
        return f"waiting ({run.pending_reason})" if run.pending_reason else "being set up and submitted"
    return "under way" if run.running else f"queued ({run.pending_reason})" if run.pending_reason else "queued"


def tracking_url(campaign: Campaign, run: Run | None = None) -> Markup | None:
    """Of the campaign's group of runs in W&B, or of one run."""
    if not (tracking := campaign.opened.tracking) or (run and (run.spec.smoke or not run.attempt)):
        return None
    page = f"runs/{tracking_id(campaign.opened.id, run.id)}" if run else f"groups/{campaign.opened.id}"
    return Markup(quote(f"{tracking.site}/{tracking.entity}/{tracking.project}/{page}", safe=":/"))


def mean(campaign: Campaign, candidate: Candidate) -> float | None:
    """On the shared seeds. It has been selected on, so it flatters a winner."""
    values = comparison.values(candidate.screens, campaign.metric.name)
    return fmean(values) if values else None


def noise(campaign: Campaign) -> float | None:
    values = comparison.values(campaign.baseline.screens, campaign.metric.name)
    return comparison.spread(values) if len(values) > 1 else None


def smallest_gain(campaign: Campaign) -> float | None:
    """That the planned certification would show half of the time, at the noise measured so far."""
    measured, metric = campaign.baseline.screens, campaign.metric
    if metric.noise == "none" or not measured or not all(run.complete for run in measured):
        return None
    spread = estimates.of(campaign).noise if riding.applies(campaign) else noise(campaign)
    pairs = len(campaign.certification.seeds) if campaign.certification else budget.planned_pairs(campaign)
    unproven = certification.too_small(metric, fmean(comparison.values(measured, metric.name)))
    return unproven + spread * sizing.smallest_gain(pairs) if spread else None


def pairs(campaign: Campaign) -> list[Pair]:
    baseline, candidate = ({run.spec.seed: run for run in side} for side in certification.sides(campaign))
    found = []
    for seed in campaign.certification.seeds if campaign.certification else ():
        sides = [run for run in (baseline.get(seed), candidate.get(seed)) if run]
        values = comparison.values(sides, campaign.metric.name)
        gain = comparison.gain(campaign.metric, *values) if len(values) == 2 else None
        found.append(Pair(seed, baseline.get(seed), candidate.get(seed), gain))
    return found


def confidence(campaign: Campaign) -> float | None:
    return 1 - 2 * campaign.certification.error if campaign.certification else None


def ideas_bought(opened: events.Opened) -> int:
    """Before anything is measured: if every run took its whole limit, and every idea one run."""
    brief = opened.brief
    assert brief.metric
    by_hours = min(seconds_bought(brief.budget, brief.resources).values()) / opened.longest_hold
    runs = int(min(brief.budget.runs, by_hours))
    return max(1, runs - len(opened.seeds) - 2 * sizing.pairs(brief.metric, runs))


def incomplete(campaign: Campaign) -> list[Run]:
    return [
        run for run in campaign.runs.values() if run.receipt and run.attempt and not (run.complete or run.stopped_early)
    ]


def bearing(seen: hypotheses.Observation) -> str:
    if seen.refutes is None:
        return f"says nothing, as {seen.note}"
    found = "a counterexample" if seen.refutes else "no counterexample"
    return f"{found}{', and ' * bool(seen.note)}{seen.note}" if seen.counts else f"seems {found}, but {seen.note}"


def tolerances(committed: HypothesisCommitted) -> str:
    shown = {
        name: f"{100 * one.amount:g}%" if one.relative else f"{one.amount:g}"
        for name, one in committed.tolerances.items()
    }
    return ", ".join(f"{name} {amount}" for name, amount in shown.items())


def summary(campaign: Campaign) -> dict[str, Any]:
    conclusion, spent, wait = campaign.conclusion, campaign.spent, waiting_for(campaign)
    ending = conclusion or campaign.pause
    blamed = campaign.runs[conclusion.run].receipt if conclusion and conclusion.run else None
    return {
        "id": campaign.opened.id,
        "title": campaign.opened.title,
        "kind": campaign.brief.kind,
        "state": state(campaign),
        "phase": phase(campaign),
        "verdict": conclusion.verdict if conclusion else None,
        "reason": ending.reason if ending else None,
        "log_tail": blamed.log_tail if blamed else None,
        "waiting": wait and {"for": wait.what, "since": wait.since},
        "progress": progress.as_json(campaign),
        "runs": spent.runs,
        "incomplete_runs": len(incomplete(campaign)),
        "metric": _metric(campaign) if campaign.brief.metric else None,
        "spent": {**spent.cost.model_dump(), "tokens": spent.tokens, "usd": None if spent.unpriced else spent.usd},
        "account": account.as_json(campaign) if campaign.ended else None,
        "tests": account.tests_as_json(campaign),
        "hypotheses": account.hypotheses_as_json(campaign),
        "artifacts": [artifact.model_dump() for artifact in campaign.artifacts.values()],
        "wandb": tracking_url(campaign),
        "budget": campaign.brief.budget.model_dump(mode="json"),
    }


def _metric(campaign: Campaign) -> dict[str, Any]:
    """`best`, `gain` and `interval` come from the certification's runs alone, and are None until it has a result."""
    found = campaign.conclusion.interval if campaign.conclusion else None
    head = campaign.candidates[campaign.head]
    return {
        "name": campaign.metric.name,
        "goal": campaign.metric.goal,
        "baseline": found.baseline if found else mean(campaign, campaign.baseline),
        "best": found.candidate if found else None,
        "gain": found.gain if found else None,
        "interval": [found.low, found.high] if found else None,
        "confidence": confidence(campaign),
        "pairs": len(campaign.certification.seeds) if campaign.certification else 0,
        "noise": noise(campaign),
        "smallest_gain": smallest_gain(campaign),
        "best_so_far": None if head.id == BASELINE else mean(campaign, head),
        "self_reported": not campaign.brief.score and campaign.metric.name != WALL_SECONDS,
    }
