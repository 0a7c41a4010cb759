"""Budgets are ceilings. A run reserves its whole limit, and what it did not use comes back."""

import math
from dataclasses import dataclass

from labhand.brief.model import Resources
from labhand.record.state import Campaign, Candidate
from labhand.record.values import Cost, Role
from labhand.rules import sizing

HEADROOM = 1.25  # on measured durations
IMPLEMENTER_SHARE = 0.9  # of dollars and tokens; the rest is kept for the critic


@dataclass(frozen=True)
class Reserve:
    """What exploration must leave for later."""

    runs: int = 0
    held: float = 0  # seconds for which those runs will hold resources, added up
    seconds: float = 0  # on the clock


def cost_of(resources: Resources, seconds: float) -> Cost:
    return Cost(cpu_hours=resources.cpus * seconds / 3600, gpu_hours=resources.gpus * seconds / 3600)


def overdrawn(campaign: Campaign, more_seconds: float) -> str | None:
    """Which budget of hours cannot pay for holding a run's resources that much longer."""
    resources, budget, spent = campaign.brief.resources, campaign.brief.budget, campaign.spent.cost
    if spent.gpu_hours + resources.gpus * more_seconds / 3600 > budget.gpu_hours:
        return "the GPU-hours are spent"
    if spent.cpu_hours + resources.cpus * more_seconds / 3600 > budget.cpu_hours:
        return "the CPU-hours are spent"
    return None


def shortage(campaign: Campaign, now: float, reserve: Reserve, runs: int = 1) -> str | None:
    """Why so many more runs cannot be requested. It may clear when open runs give back what they did not use."""
    if len(campaign.runs) + runs + reserve.runs > campaign.brief.budget.runs:
        return "the budget of runs is spent"
    if now + runs * _turnaround(campaign) + reserve.seconds >= campaign.deadline:
        return "the deadline is near"
    held = (len(campaign.open_runs) + 1) * campaign.opened.longest_hold + reserve.held
    return overdrawn(campaign, held + (runs - 1) * _usual_hold(campaign, campaign.baseline))


def may_spend(campaign: Campaign, role: Role) -> bool:
    share = IMPLEMENTER_SHARE if role == "implementer" else 1
    budget, spent = campaign.brief.budget, campaign.spent
    within_dollars = not spent.usd or spent.usd < budget.usd * share
    return within_dollars and spent.tokens < budget.tokens * share


def reserve(campaign: Campaign) -> Reserve:
    """What is kept back: an optimization's certification, or the run of a task's checks."""
    if campaign.brief.metric:
        return _reserve_for(campaign, 2 * _planned_pairs(campaign))
    return _reserve_for(campaign, 1) if campaign.brief.checks else Reserve()


def affordable_pairs(campaign: Campaign, now: float) -> int:
    """The planned number of pairs, or as many as still fit."""
    for pairs in range(_planned_pairs(campaign), 0, -1):
        needed = _reserve_for(campaign, 2 * pairs)
        in_time = now + needed.seconds / HEADROOM**2 < campaign.deadline
        enough_runs = campaign.spent.runs + needed.runs <= campaign.brief.budget.runs
        if in_time and enough_runs and not overdrawn(campaign, needed.held):
            return pairs
    return 0


def _planned_pairs(campaign: Campaign) -> int:
    budget, resources = campaign.brief.budget, campaign.brief.resources
    hours = _usual_hold(campaign, campaign.baseline) / 3600
    bought = [budget.runs, budget.cpu_hours / (resources.cpus * hours)]
    if resources.gpus:
        bought.append(budget.gpu_hours / (resources.gpus * hours))
    if turnaround := _turnaround(campaign):
        bought.append(budget.deadline * campaign.opened.slots / turnaround)
    return sizing.pairs(campaign.metric, int(min(bought)))


def _reserve_for(campaign: Campaign, runs: int) -> Reserve:
    """Sized from measured runs, except that the last one must still be able to reserve its whole limit."""
    usual = (_usual_hold(campaign, campaign.baseline) + _usual_hold(campaign, campaign.candidates[campaign.head])) / 2
    rounds = math.ceil(runs / campaign.opened.slots)
    return Reserve(runs, (runs - 1) * usual + campaign.opened.longest_hold, rounds * _turnaround(campaign) * HEADROOM)


def _usual_hold(campaign: Campaign, candidate: Candidate) -> float:
    longest, cpus = campaign.opened.longest_hold, campaign.brief.resources.cpus
    held = [run.receipt.cost.cpu_hours * 3600 / cpus for run in candidate.screens if run.receipt]
    return min(longest, max(*held, 0.01) * HEADROOM) if held else longest


def _turnaround(campaign: Campaign) -> float:
    """From admission to receipt, the scheduler's queue included."""
    runs = campaign.baseline.screens + campaign.candidates[campaign.head].screens
    return max((run.since - run.admitted_at for run in runs if run.complete), default=0) * HEADROOM
