"""Kinds of campaign. Each is a module of pure functions that fits `Kind`; `next_step` is the loop's one question."""

from random import Random
from typing import Protocol

from labhand.kinds import falsify, investigate, optimize, rerun, revision, sweep, task, validation
from labhand.record import events
from labhand.record.state import Campaign
from labhand.rules import directing, drafting, runs, turns


class Kind(Protocol):
    def wants(self, campaign: Campaign, now: float, rng: Random) -> events.Event | None: ...

    def at_deadline(self, campaign: Campaign) -> events.Concluded: ...


KINDS: dict[str, Kind] = {
    "optimize": optimize,
    "investigate": investigate,
    "task": task,
    "falsify": falsify,
    "sweep": sweep,
    "revision": revision,
    "validation": validation,
}


def next_step(campaign: Campaign, now: float, rng: Random) -> events.Event | None:
    """The next event to record, or None when only the world or the clock can move the campaign on."""
    if campaign.ended:
        return drafting.next_step(campaign)
    if campaign.rerun:
        return rerun.next_step(campaign, campaign.rerun, now)
    if campaign.conclusion:
        busy = campaign.open_runs or campaign.open_turns
        return runs.cancel_open_runs(campaign) if busy else turns.for_the_account(campaign, now) or events.Ended()
    kind = KINDS[campaign.work]
    if now >= campaign.deadline:
        return kind.at_deadline(campaign)
    if step := runs.withdraw_cancelled(campaign):
        return step
    if campaign.pause or directing.holds_the_crew(campaign):
        return None
    return directing.next_step(campaign, now) or kind.wants(campaign, now, rng) or runs.admit(campaign, now)
