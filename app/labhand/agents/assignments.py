"""What a role is told at the start of a turn. Beside the brief it has a fixed size, and what is left out is counted."""

import re
from bisect import bisect_right
from collections.abc import Callable, Reversible, Sized
from itertools import islice
from typing import Any, Literal, Protocol

from labhand.agents import dossier
from labhand.record.state import Campaign, Turn
from labhand.rules import budget, hypotheses, turns
from labhand.rules.turns import weight
from labhand.store.code import Code
from labhand.views import memory, progress, status
from labhand.views.render import render

Topic = Literal[
    "runs",
    "candidates",
    "ideas",
    "findings",
    "guidance",
    "objections",
    "remarks",
    "tests",
    "hypotheses",
    "decisions",
    "memory",
]

ROOM = 21_000  # by `weight`: 7,000 tokens, which leaves 1,000 for the role's instructions and the headings
PAGE_ROOM = 18_000

_VIEWS = {"status": status, "observations": hypotheses.observations, "memory": memory, "progress": progress}


class Items(Reversible[Any], Sized, Protocol):
    pass


class Room:
    """Whatever is written first gets its share first."""

    def __init__(self, size: int) -> None:
        self.left = size

    def text(self, text: str, most: int) -> str:
        text = re.sub("`{9,}", "`" * 8 + "…", text)  # or the fence around it would be as long
        kept = _start(text, min(most, self.left))
        self.left -= weight(kept)
        return text if kept == text else f"{kept}… ({len(text) - len(kept):,} more characters)"

    def latest(self, items: Items, line: Callable[[Any], str], most: int, skip: int = 0) -> tuple[list[str], int]:
        """The lines of the newest that fit, oldest first, and how many older ones do not."""
        lines, most = list[str](), min(most, self.left)
        for item in islice(reversed(items), skip, None):
            if (size := weight(written := line(item).strip("\n") + "\n")) > most:
                if lines or most < 200:
                    break
                written, size = _start(written, most - weight("…\n")) + "…\n", most
            lines.append(written)
            most, self.left = most - size, self.left - size
        return lines[::-1], max(len(items) - skip - len(lines), 0)


def _start(text: str, room: int) -> str:
    return text[: bisect_right(range(1, min(len(text), room) + 1), room, key=lambda length: weight(text[:length]))]


async def write(campaign: Campaign, turn: Turn, code: Code, site_notes: str) -> tuple[str, str]:
    """The role's standing instructions, and this turn's assignment."""
    facts = {"campaign": campaign, "turn": turn, "candidate": campaign.candidates[turn.candidate], **_VIEWS}
    if turn.role == "critic":
        facts |= await dossier.gather(campaign, turn, code)
    runs_left = campaign.brief.budget.runs - campaign.runs_asked - budget.reserve(campaign).runs
    guidance = Room(turns.GUIDANCE_ROOM)  # kept aside, since it is marked as given
    room = Room(ROOM - (guidance.left if turn.guidance else 0))
    more = {"runs_left": max(runs_left, 0), "site_notes": site_notes, "room": room, "guidance_room": guidance}
    is_alike_for_all = turn.role in ("director", "reporter", "drafter")
    instructions = f"roles/{turn.role}/instructions.md" if is_alike_for_all else f"roles/{campaign.work}/{turn.role}.md"
    assignment = "implementer" if turn.role in ("lead", "analyst") else turn.role  # they need to know the same
    return render(instructions, **facts), render(f"roles/{assignment}.md", **facts, **more)


def history(campaign: Campaign, topic: Topic, skip: int) -> str:
    if topic == "memory":
        return memory.page(campaign.opened.memory, skip)
    return render("roles/history.md", campaign=campaign, topic=topic, skip=skip, room=Room(PAGE_ROOM), **_VIEWS)
