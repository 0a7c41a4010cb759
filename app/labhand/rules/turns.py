"""Giving a role a turn, with back-off after failed ones."""

import string
from itertools import accumulate

from labhand.record import events
from labhand.record.state import Campaign, Guidance
from labhand.record.values import Role
from labhand.rules import budget

MOST_SETBACKS = 3
MOST_EMPTY_TURNS = 3
GUIDANCE_ROOM = 4000
BACK_OFF = 2.0  # seconds, squared after the second failure

_CHEAP = f"{string.ascii_letters} ".encode()


def weight(text: str) -> int:
    """The room that it takes in an assignment, in thirds of a token. A byte that is no letter may be a whole one."""
    encoded = text.encode()
    return len(encoded) + 2 * len(encoded.translate(None, _CHEAP))


def wake(
    campaign: Campaign, role: Role, candidate: str, now: float, hypothesis: str = "", idea: str = "", island: str = ""
) -> events.Event | None:
    """A role has one turn at a time on each island, but for a team's implementers, who each have an idea."""
    if not idea and any(turn.role == role and turn.island == island for turn in campaign.open_turns):
        return None
    if setbacks := campaign.setbacks[role]:
        last = campaign.last_ended[role]
        detail = last.detail or ("it ranked nothing" if role == "lead" else "it gave no verdict")
        if last.ending == "needs-person":
            return events.Paused(reason=f"The {role}'s model cannot be used: {detail}")
        if setbacks >= MOST_SETBACKS:
            return events.Paused(reason=f"The {role}'s last {setbacks} turns failed: {detail}")
        if now < (last.ended or 0) + BACK_OFF**setbacks:
            return None
    guidance = _guidance(campaign, island) if role in ("implementer", "lead") and not idea else ()
    about = {"candidate": candidate, "hypothesis": hypothesis, "idea": idea, "island": island}
    return events.TurnStarted(turn=next_name(campaign), role=role, guidance=guidance, **about)


def next_name(campaign: Campaign) -> str:
    return f"t{len(campaign.turns) + 1}"


def for_the_account(campaign: Campaign, now: float) -> events.Event | None:
    """The reporter gets one turn, where agents have worked to an end and left no account. Otherwise code writes it."""
    end, last = campaign.conclusion, campaign.last_turn.get("reporter")
    has_worked = campaign.runs and any(turn.acted for turn in campaign.turns.values())
    if not (end and end.state == "done" and has_worked) or campaign.account or campaign.revision:
        return None
    can_pay = now < campaign.deadline and budget.may_spend(campaign, "reporter") and not campaign.pause
    return (
        wake(campaign, "reporter", campaign.head, now)
        if can_pay and (not last or last.ending == "interrupted")
        else None
    )


def guidance_for(campaign: Campaign, island: str) -> list[Guidance]:
    """What no other turn has in hand, and is not meant for another island that can still hear it."""
    in_hand = {comment for turn in campaign.open_turns for comment in turn.guidance}
    return [
        one
        for one in campaign.new_guidance
        if one.comment not in in_hand
        and (one.island in ("", island) or campaign.teams[one.island].retired or campaign.revision)
    ]


def _guidance(campaign: Campaign, island: str) -> tuple[int, ...]:
    """As much as an assignment has room for. The rest wakes the next turn."""
    waiting = guidance_for(campaign, island)
    sizes = accumulate(weight(f"- New, from {one.author}: {one.text}\n") for one in waiting)
    return tuple(
        one.comment for one, size in zip(waiting, sizes, strict=True) if size <= GUIDANCE_ROOM or one is waiting[0]
    )
