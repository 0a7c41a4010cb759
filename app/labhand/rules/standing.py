"""A standing campaign is a chain of rounds. Each is an ordinary optimization, with an issue and a record of its own."""

from typing import Literal

from labhand.brief.model import Budget
from labhand.record.state import Campaign
from labhand.record.succession import FollowUp, Period
from labhand.rules import budget, estimates, sizing

QUIET_AFTER = 2  # rounds in a row from which nothing was merged
WORTH_A_ROUND = 0.5  # of a period's budget

Stage = Literal["working", "in review", "waiting", "quiet", "followed", "ended"]


def stage(campaign: Campaign) -> Stage | None:
    if not campaign.opened.period:
        return None
    if next_round(campaign):
        return "followed"
    if campaign.standing_ended:
        return "ended"
    if not (campaign.ended and campaign.conclusion):
        return "working"
    if campaign.unpublished or (campaign.pull and not campaign.pull_closed):
        return "in review"
    needs_person = (campaign.conclusion.state == "failed" or campaign.ended_paused) and not campaign.standing_woken
    return "quiet" if needs_person or _dry(campaign) >= QUIET_AFTER else "waiting"


def may_end(campaign: Campaign) -> bool:
    return stage(campaign) not in (None, "followed", "ended")


def next_round(campaign: Campaign) -> FollowUp | None:
    return next((one for one in campaign.follow_ups if one.wanted.comment is None), None)


def due_at(campaign: Campaign) -> float:
    """When the next round begins: at once after a merge, if enough is left, and otherwise with the next period."""
    period, length = campaign.opened.period, campaign.brief.standing
    assert period and length
    left, needed = _left(campaign), sizing.fewest_runs(campaign.metric, bool(campaign.brief.pilot))
    cost = budget.cost_of(campaign.brief.resources, needed * campaign.opened.longest_hold)
    is_enough = all(getattr(left, key) >= WORTH_A_ROUND * whole for key, whole in period.budget) and (
        left.runs >= needed and left.cpu_hours >= cost.cpu_hours and left.gpu_hours >= cost.gpu_hours
    )
    return period.began + (0 if is_enough and (_was_merged(campaign) or campaign.standing_woken) else length)


def following(campaign: Campaign, now: float) -> tuple[Period, Budget]:
    """The next round's period, and what it may spend. Nothing is carried over from one period to the next."""
    period, length = campaign.opened.period, campaign.brief.standing
    assert period and length
    passed = max(now - period.began, 0) // length
    later = Period(began=period.began + passed * length, budget=period.budget, dry=_dry(campaign))
    return later, period.budget if passed else _left(campaign)


def gain_in_hand(campaign: Campaign) -> str | None:
    """A round stops exploring for a gain that it would very likely certify, so that it is published as it comes."""
    if not campaign.opened.period or campaign.head == campaign.baseline.id:
        return None
    if campaign.metric.noise != "none":
        least = sizing.smallest_gain(sizing.USUAL_PAIRS) * estimates.of(campaign).noise
        if sizing.TRUSTED_SHARE * estimates.of_head(campaign) < least:
            return None
    return "it had a gain to publish"


def _was_merged(campaign: Campaign) -> bool:
    return bool(campaign.pull_closed and campaign.pull_closed.merged)


def _dry(campaign: Campaign) -> int:
    assert campaign.opened.period
    return 0 if _was_merged(campaign) or campaign.standing_woken else campaign.opened.period.dry + 1


def _left(campaign: Campaign) -> Budget:
    """Of what the round began with, since `/budget` is for that round alone."""
    began, spent = campaign.opened.brief.budget, campaign.spent
    used = {"runs": spent.runs, "usd": spent.usd, "tokens": spent.tokens, **spent.cost.model_dump()}
    return began.model_copy(update={key: max(getattr(began, key) - amount, 0) for key, amount in used.items()})
