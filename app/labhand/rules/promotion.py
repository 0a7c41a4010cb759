"""Which candidate becomes the best so far. This only chooses what to certify; it never says "improved".

A candidate meets the head on the shared seeds, one at a time, and is dropped as soon as it trails.
"""

import math
from statistics import fmean

from labhand.record import events
from labhand.record.state import Campaign, Candidate
from labhand.record.values import Standing
from labhand.rules import budget, comparison, runs


def seeds_needed(campaign: Campaign) -> int:
    return 1 if campaign.metric.noise == "none" else len(campaign.opened.seeds)


def screen(campaign: Campaign, candidate: Candidate, now: float) -> events.Event | None:
    """The next step for a candidate that is being screened: another run, a judgement, or nothing yet."""
    last = candidate.screens[-1]
    if not last.receipt:
        return None
    if not last.complete:
        return _judged(candidate, "dropped", f"{last.id} is incomplete: {last.receipt.problem}")
    if objection := _objection(campaign, candidate):
        return _judged(candidate, "dropped", objection)
    if len(candidate.screens) < seeds_needed(campaign) and not campaign.closed:
        if not budget.shortage(campaign, now, budget.reserve(campaign)):
            return runs.next_screen(campaign, candidate)
        if campaign.open_runs:
            return None
    leads = _leads(campaign, candidate)
    if fmean(leads) <= comparison.spread(leads) / math.sqrt(len(leads)):
        return _judged(candidate, "dropped", f"its lead over {campaign.head} is within the noise")
    return _judged(candidate, "passed", f"ahead of {campaign.head} on the shared seeds")


def overtaken(campaign: Campaign, candidate: Candidate) -> events.CandidateJudged | None:
    """Drops a candidate that had passed, if the head has since moved beyond it."""
    objection = _objection(campaign, candidate)
    return _judged(candidate, "dropped", objection) if objection else None


def _objection(campaign: Campaign, candidate: Candidate) -> str | None:
    if fmean(_leads(campaign, candidate)) <= 0:
        return f"no better than {campaign.head}"
    baseline = campaign.baseline.screens[: len(candidate.screens)]
    return comparison.broken_guard(campaign.brief.guard, baseline, candidate.screens)


def _leads(campaign: Campaign, candidate: Candidate) -> list[float]:
    metric, head = campaign.metric, campaign.candidates[campaign.head]
    pairs = zip(*(comparison.values(side.screens, metric.name) for side in (head, candidate)), strict=False)
    return [comparison.gain(metric, before, after) for before, after in pairs]


def _judged(candidate: Candidate, standing: Standing, reason: str) -> events.CandidateJudged:
    return events.CandidateJudged(candidate=candidate.id, standing=standing, reason=reason)
