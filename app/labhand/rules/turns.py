"""Giving a role a turn, with back-off after failed ones."""

from labhand.record import events
from labhand.record.state import Campaign
from labhand.record.values import Role

MOST_SETBACKS = 3
MOST_EMPTY_TURNS = 3
BACK_OFF = 2.0  # seconds, squared after the second failure


def wake(campaign: Campaign, role: Role, candidate: str, now: float) -> events.Event | None:
    if (last := campaign.last_turn.get(role)) is not None:
        if last.ended is None:
            return None
        if setbacks := campaign.setbacks[role]:
            detail = last.detail or "it gave no verdict"
            if last.ending == "needs-person":
                return events.Paused(reason=f"The {role}'s model cannot be used: {detail}")
            if setbacks >= MOST_SETBACKS:
                return events.Paused(reason=f"The {role}'s last {setbacks} turns failed: {detail}")
            if now < last.ended + BACK_OFF**setbacks:
                return None
    guidance = tuple(guidance.comment for guidance in campaign.new_guidance) if role == "implementer" else ()
    return events.TurnStarted(turn=f"t{len(campaign.turns) + 1}", role=role, candidate=candidate, guidance=guidance)
