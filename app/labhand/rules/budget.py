"""Budgets are ceilings. A run reserves its whole limit, and what it did not use comes back."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from labhand.brief.model import Resources
from labhand.record.state import Campaign, Candidate, Run
from labhand.record.values import BASELINE, Cost, Role
from labhand.rules import estimates, pace, sizing

# Of dollars and tokens, so that a review and the account can follow.
SHARES = {"lead": 0.9, "analyst": 0.9, "implementer": 0.9, "director": 0.9, "critic": 0.97}
LAST_CHANCE = 0.6  # estimates err long, so the fewest pairs are tried if this share of them fits
NOTHING = Cost()


@dataclass(frozen=True)
class Reserve:
    """What exploration must leave for later."""

    runs: int = 0
    held: float = 0  # seconds for which those runs will hold resources, added up
    seconds: float = 0  # on the clock


def cost_of(resources: Resources, seconds: float) -> Cost:
    hours = resources.nodes * seconds / 3600
    return Cost(cpu_hours=resources.cpus * hours, gpu_hours=resources.gpus * hours)


def hold(campaign: Campaign, seconds: float) -> float:
    """For how long a run with that time limit can hold its resources."""
    opened, usual = campaign.opened, campaign.brief.resources.time
    if seconds == usual:
        return opened.longest_hold
    return min(seconds + opened.margin, opened.longest_hold) if seconds < usual else seconds + opened.margin


def time_left(run: Run) -> float:
    return max(run.spec.resources.time - run.seconds_done, 1)


def overdrawn(
    campaign: Campaign, more_seconds: float, runs: Iterable[Run] = (), new: Resources | None = None
) -> str | None:
    """Which budget of hours cannot pay for the whole limits of these runs and a new one, and that much more."""
    budget, spent = campaign.brief.budget, campaign.spent.cost
    held = [(run.spec.resources, hold(campaign, time_left(run))) for run in runs]
    held += [(campaign.brief.resources, more_seconds), *([(new, hold(campaign, new.time))] if new else [])]
    if spent.gpu_hours + sum(size.nodes * size.gpus * seconds for size, seconds in held) / 3600 > budget.gpu_hours:
        return "the GPU-hours are spent"
    if spent.cpu_hours + sum(size.nodes * size.cpus * seconds for size, seconds in held) / 3600 > budget.cpu_hours:
        return "the CPU-hours are spent"
    return None


def shortage(campaign: Campaign, now: float, reserve: Reserve, size: Resources | None = None) -> str | None:
    """Why one more run cannot be requested. It may clear when open runs give back what they did not use."""
    runs = len(campaign.open_runs) + 1
    if campaign.runs_asked + 1 + reserve.runs > campaign.brief.budget.runs:
        return "the budget of runs is spent"
    turnaround = pace.of(campaign, campaign.candidates[campaign.head]).turnaround
    if now + math.ceil(runs / campaign.opened.slots) * turnaround + reserve.seconds >= campaign.deadline:
        return "the deadline is near"
    return overdrawn(campaign, reserve.held, campaign.open_runs.values(), size or campaign.brief.resources)


def may_spend(campaign: Campaign, role: Role) -> bool:
    share = SHARES.get(role, 1)
    budget, spent = campaign.brief.budget, campaign.spent
    within_dollars = not spent.usd or spent.usd < budget.usd * share
    return within_dollars and spent.tokens < budget.tokens * share


def reserve(campaign: Campaign) -> Reserve:
    """What a new idea must leave: the run of a task's checks, or a certification, the doubtful's runs and ablations."""
    if not campaign.brief.metric:
        return Reserve(1, campaign.opened.longest_hold) if campaign.brief.checks else Reserve()
    kept, usual = to_certify(campaign), pace.of(campaign, campaign.candidates[campaign.head])
    bought = _runs_bought(campaign, usual)
    settling, ablations = sizing.settling_runs(len(campaign.doubtful), bought), _ablations(campaign, bought)
    runs, rounds = settling + ablations, math.ceil(settling / campaign.opened.slots) + ablations
    return Reserve(
        kept.runs + runs, kept.held + runs * usual.hold / pace.HEADROOM, kept.seconds + rounds * usual.turnaround
    )


def reserve_beside(campaign: Campaign, runs: int) -> Reserve:
    """What a new idea must leave when that many other runs are promised, but not yet asked for."""
    kept, usual = reserve(campaign), pace.of(campaign, campaign.candidates[campaign.head])
    rounds = math.ceil(runs / campaign.opened.slots)
    return Reserve(kept.runs + runs, kept.held + runs * usual.hold, kept.seconds + rounds * usual.turnaround)


def to_certify(campaign: Campaign) -> Reserve:
    """A certification of the slowest candidate that may win."""
    contenders = (campaign.candidates[campaign.head], *campaign.undecided.values())
    usual = pace.of(campaign, max(contenders, key=lambda candidate: pace.held(campaign, candidate)))
    kept = _needed(campaign, usual, _kept_pairs(campaign, usual))
    ideas = (run for run in campaign.runs.values() if run.candidate != BASELINE)
    if not any(run.purpose in ("pilot", "trial", "screen") for run in ideas):
        return Reserve(kept.runs)  # however short the hours or the time, one idea is tried
    return Reserve(kept.runs, kept.held, kept.seconds + usual.turnaround + pace.review(campaign))


def is_small(campaign: Campaign) -> bool:
    return _runs_bought(campaign, pace.of(campaign, campaign.candidates[campaign.head])) < sizing.FEW_RUNS


def runs_to_spare(campaign: Campaign) -> bool:
    """Whether the hours or the time that are left buy fewer whole runs than the budget of runs allows."""
    usual = pace.of(campaign, campaign.candidates[campaign.head])
    by_hours = _seconds_left(campaign, campaign.spent.cost) / usual.hold * pace.HEADROOM
    by_time = (campaign.deadline - campaign.updated_at) / usual.turnaround * pace.HEADROOM * campaign.opened.slots
    return min(by_hours, by_time) < campaign.brief.budget.runs - campaign.runs_asked


def time_to_certify(campaign: Campaign) -> float:
    """The head's certification, and a round to spare for stragglers and for cancelling what is still open."""
    usual = pace.of(campaign, campaign.candidates[campaign.head])
    return _needed(campaign, usual, _kept_pairs(campaign, usual)).seconds + usual.turnaround


def affordable_pairs(campaign: Campaign, candidate: Candidate, now: float) -> int:
    """The planned number of pairs, or as many as still fit, or 0."""
    usual, fewest = pace.of(campaign, candidate), sizing.fewest_pairs(campaign.metric)
    hopeful = pace.Pace(usual.hold * LAST_CHANCE, usual.hold * LAST_CHANCE)  # and no queue
    for pairs in range(_planned_pairs(campaign, usual), fewest - 1, -1):
        needed = _needed(campaign, usual if pairs > fewest else hopeful, pairs)
        enough_runs = campaign.spent.runs + needed.runs <= campaign.brief.budget.runs
        if enough_runs and now + needed.seconds < campaign.deadline and not overdrawn(campaign, needed.held):
            return pairs
    return 0


def planned_pairs(campaign: Campaign) -> int:
    return _planned_pairs(campaign, pace.of(campaign, campaign.candidates[campaign.head]))


def _planned_pairs(campaign: Campaign, usual: pace.Pace) -> int:
    return sizing.pairs(campaign.metric, _runs_bought(campaign, usual))


def _ablations(campaign: Campaign, bought: int) -> int:
    """Without noise, one run tells of any change. With it, only one whose estimate has gone is worth ideas' runs."""
    suspects = [one for one in campaign.lineage(campaign.candidates[campaign.head])[:-1] if not one.promoted_by]
    if campaign.metric.noise == "none":
        return sizing.ablations(len(suspects), bought)
    gone = [one for one in suspects if (share := estimates.of_kept(campaign, one)) and share.gain <= 0]
    return sizing.ablations(sizing.NOISY_ABLATIONS * len(gone), bought)


def _kept_pairs(campaign: Campaign, usual: pace.Pace) -> int:
    """Fewer than may be run, where the head's gain is large beside the noise."""
    planned, measured = _planned_pairs(campaign, usual), campaign.baseline.screens
    if (
        not campaign.brief.uses_model
        or campaign.metric.noise == "none"
        or not measured
        or not all(run.complete for run in measured)
    ):
        return planned
    return sizing.pairs_to_show(estimates.of_head(campaign) / estimates.of(campaign).noise, planned)


def _runs_bought(campaign: Campaign, usual: pace.Pace) -> int:
    """By the tightest budget. Two whole limits and three rounds are margins, and buy none."""
    budget, opened = campaign.brief.budget, campaign.opened
    by_hours = (_seconds_left(campaign, NOTHING) - 2 * opened.longest_hold) / usual.hold
    by_time = (budget.deadline / usual.turnaround - 3) * opened.slots
    return int(min(budget.runs, by_hours, by_time))


def _needed(campaign: Campaign, usual: pace.Pace, pairs: int) -> Reserve:
    """Each run reserves its whole limit: the last must still be able to, and with few hours left few run at once."""
    longest, before_last = campaign.opened.longest_hold, (2 * pairs - 1) * usual.hold
    spare = _seconds_left(campaign, campaign.spent.cost) - before_last
    at_once = max(1, min(campaign.opened.slots, int(spare / longest)))
    return Reserve(2 * pairs, before_last + longest, math.ceil(2 * pairs / at_once) * usual.turnaround)


def _seconds_left(campaign: Campaign, spent: Cost) -> float:
    """For how long the budgets of hours can still hold one run's resources."""
    resources, budget = campaign.brief.resources, campaign.brief.budget
    on_gpus = (budget.gpu_hours - spent.gpu_hours) / resources.gpus if resources.gpus else math.inf
    return 3600 / resources.nodes * min(on_gpus, (budget.cpu_hours - spent.cpu_hours) / resources.cpus)
