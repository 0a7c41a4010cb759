"""Between exploring and certifying, a kept change that adds nothing leaves the head.

The head moves only once git has made it without the change, and that code has run well: an ablation. What is left are
changes that the critic has accepted, so no turn is needed, and pruning can stop at any point.
"""

import math
from dataclasses import replace
from statistics import fmean

from labhand.record import events
from labhand.record.state import Campaign, Candidate, Run
from labhand.rules import budget, comparison, estimates, runs, sizing

# In standard errors: a loss that ablations may show and be taken for none; one that ends them; and how far below the
# change's estimate they must fall to show that other changes cover it.
NO_LOSS, CLEAR_LOSS, COVERED = 1.0, 2.0, 2.5
COVERED_WHATEVER_THE_NOISE = 10


def awaits_removals(campaign: Campaign) -> bool:
    """Of a lone change, the certification is the test."""
    head = campaign.candidates[campaign.head]
    is_due = campaign.closed and not (campaign.certification or campaign.conclusion) and campaign.work == "optimize"
    return bool(is_due) and len(head.holds) > 1 and not _removals_fit(campaign)


def next_step(campaign: Campaign, now: float) -> events.Event | None:
    """With no run open. The newest change goes first, and then those with the least evidence."""
    if not (campaign.removals and _removals_fit(campaign)):
        return None
    without = campaign.removals.without
    changes = [campaign.candidates[name] for name in without if not campaign.candidates[name].promoted_by]
    if undone := next((one for one in changes if without[one.id].is_same_code), None):
        return _pruned(undone, "the code is the same without it")
    changes.sort(key=lambda one: (one.id != campaign.head, _lead(campaign, one)))
    return next(filter(None, (_examine(campaign, one, without[one.id].commit, now) for one in changes)), None)


def _removals_fit(campaign: Campaign) -> bool:
    return bool(campaign.removals and campaign.removals.commit == campaign.candidates[campaign.head].commit)


def _examine(campaign: Campaign, change: Candidate, commit: str, now: float) -> events.Event | None:
    ablations = [run for run in campaign.runs.values() if run.purpose == "ablation"]
    if change.id == campaign.head:  # without it the head is an earlier one, which has run, unless that too was pruned
        has_gone = _lead(campaign, change) <= 0 and not ablations
        return _pruned(change, "with more runs, its estimate fell to nothing") if has_gone else None
    own, seeds = [run for run in ablations if run.candidate == change.id], campaign.opened.seeds
    if own:
        if own[0].spec.commit != commit or not _are_sound(campaign, own, now):
            return None
        judge = _is_exactly_idle if campaign.metric.noise == "none" else _is_idle
        if is_idle := judge(campaign, change, own):
            return _pruned(change, f"the other changes did as well without it, in {', '.join(run.id for run in own)}")
        if is_idle is False or len(own) == len(seeds):
            return None
    if budget.shortage(campaign, now, budget.to_certify(campaign)):
        return None
    spec = runs.spec(campaign, replace(campaign.candidates[campaign.head], commit=commit), seeds[len(own)])
    return runs.request(campaign, change, "ablation", spec)


def _are_sound(campaign: Campaign, own: list[Run], now: float) -> bool:
    """The others may need the change to run at all, to keep a guard, or to be quick enough to certify."""
    head, baseline = campaign.candidates[campaign.head], campaign.baseline.screens[: len(own)]
    if not all(run.complete for run in own) or comparison.broken_guard(campaign.brief.guard, baseline, own):
        return False
    pairs = budget.affordable_pairs(campaign, replace(head, screens=head.screens + own), now)
    return pairs >= budget.affordable_pairs(campaign, head, now)


def _is_exactly_idle(campaign: Campaign, change: Candidate, own: list[Run]) -> bool:
    head, metric = campaign.candidates[campaign.head], campaign.metric
    earlier = [run for run in campaign.runs.values() if run.purpose == "ablation" and run.holds >= head.holds]
    with_it = comparison.values(head.screens + earlier, metric.name)
    return all(comparison.gain(metric, value, own[0].metrics[metric.name]) >= 0 for value in with_it)


def _is_idle(campaign: Campaign, change: Candidate, own: list[Run]) -> bool | None:
    """None while another run might tell."""
    found, holds = estimates.of(campaign), campaign.candidates[campaign.head].holds
    if not (share := estimates.of_kept(campaign, change)):
        return False
    # What a pruned change seemed to add, those that cover it still give.
    holds = holds.union(name for name in campaign.pruned if found.lead(name) > 0)
    values = comparison.values(own, campaign.metric.name)
    loss = fmean(found.expected(holds, run.spec.seed) for run in own) - estimates.gain(campaign, fmean(values))
    error = found.noise * math.sqrt(2 / len(own))
    if loss > CLEAR_LOSS * error:
        return False
    margin = COVERED if found.knows_noise else COVERED_WHATEVER_THE_NOISE
    is_covered = loss < NO_LOSS * error and share.gain - max(loss, 0) > margin * math.hypot(error, share.error)
    has_gone = share.gain / share.error**2 + loss / error**2 <= 0  # each weighed by how sure it is
    return (len(own) >= sizing.NOISY_ABLATIONS and (is_covered or has_gone)) or None


def _lead(campaign: Campaign, change: Candidate) -> float:
    share = campaign.metric.noise != "none" and estimates.of_kept(campaign, change)
    return share.gain / share.error if share else math.inf


def _pruned(change: Candidate, why: str) -> events.CandidatePruned:
    return events.CandidatePruned(candidate=change.id, reason=f"it was kept, but {why}")
