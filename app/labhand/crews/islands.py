"""`crew: islands`: several teams, each with a direction, a queue and an equal share of the ideas that are run.

All build on one head, so a change that is kept migrates to every island at once. A retired island's share goes to the
others.
"""

import math
from itertools import takewhile

from labhand.crews import solo, team
from labhand.record import events
from labhand.record.ideas import IslandRetired, IslandsFounded, Team
from labhand.record.state import Campaign
from labhand.rules import budget, turns

ROLES = team.ROLES
STALLED = 8  # ideas in a row, of which none was kept

review = team.review


def work(campaign: Campaign, start: str, now: float) -> events.Event | None:
    if campaign.revision:
        return solo.work(campaign, start, now)
    if why_done(campaign):
        return None
    if not campaign.islands:
        if campaign.brief.directions:
            return IslandsFounded(directions=campaign.brief.directions)
        return turns.wake(campaign, "lead", start, now) if budget.may_spend(campaign, "lead") else None
    live = _live(campaign)
    for island in live:
        if reason := _why_retire(campaign, island, live):
            return IslandRetired(island=island.id, reason=reason)
    for island in sorted(live, key=lambda one: len(one.taken)):
        if step := team.next_turn(campaign, island, math.ceil(campaign.opened.slots / len(live)), start, now):
            return step
    return None


def why_done(campaign: Campaign) -> str | None:
    if campaign.islands and not (_live(campaign) or campaign.revision or campaign.tuning):
        return "every island was retired"
    return team.why_done(campaign)


def _live(campaign: Campaign) -> list[Team]:
    return [island for island in campaign.islands if not island.retired]


def _why_retire(campaign: Campaign, island: Team, live: list[Team]) -> str | None:
    """A stall counts only beside an island that does better, since the budget needs somewhere to go."""
    is_guided = any(turn.guidance and turn.island == island.id for turn in campaign.open_turns)
    if is_guided or turns.guidance_for(campaign, island.id):
        return None
    if team.is_spent(campaign, island):
        return "its analyst had no more ideas"
    if (missed := _misses(island)) < STALLED:
        return None
    better = next((one for one in live if one.kept and _misses(one) < STALLED), None)
    return f"none of its last {missed} ideas was kept, while island {better.id} gained" if better else None


def _misses(island: Team) -> int:
    """Its ideas that were judged, back to the last that was kept or is with the critic."""
    standings = (idea.candidate.standing for idea in reversed(island.taken) if idea.candidate)
    since = takewhile(lambda standing: standing not in ("passed", "accepted"), standings)
    return sum(standing in ("doubtful", "dropped") for standing in since)
