"""What every role's tools share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from cluster_runner import logs
from labhand.agents.turn import Refusal, Tool
from labhand.record import events
from labhand.record.layout import run_folder
from labhand.record.state import Turn
from labhand.store.code import Code
from labhand.store.record import Record
from labhand.views.render import render

LONGEST_TEXT = 4000
DIGEST_LOG_BYTES = 1200

Item = TypeVar("Item")


@dataclass(frozen=True)
class Bench:
    record: Record
    code: Code
    emit: Callable[[events.Event], None]
    turn: Turn
    checkout: Path


class Toolbox:
    def __init__(self, bench: Bench) -> None:
        self.bench, self.campaign, self.turn = bench, bench.record.campaign, bench.turn
        self.over = False

    def offered(self) -> list[Tool]:
        return [self.digest]

    async def put_away(self) -> None:
        """Called once the model has stopped."""

    async def digest(self, run: str) -> str:
        """How a run, such as r4, is doing: its state, numbers, outputs and the end of its log."""
        found = look_up(self.campaign.runs, run, "run")
        log = logs.tail(self.bench.record.folder / run_folder(found.id) / "log.txt", DIGEST_LOG_BYTES)
        return render("roles/digest.md", run=found, log=log)

    def emit(self, event: events.Event) -> None:
        if self.campaign.conclusion or self.campaign.closed:
            raise Refusal("The campaign takes no more work. End your turn.")
        self.bench.emit(event)


def look_up(items: Mapping[str, Item], name: str, what: str) -> Item:
    if (found := items.get(name.strip().lower())) is None:
        raise Refusal(f"There is no {what} {name[:40]!r}. The latest are: {', '.join(list(items)[-10:]) or 'none'}.")
    return found


def checked(text: str, what: str, longest: int = LONGEST_TEXT) -> str:
    text = text.replace("\0", "").encode(errors="replace").decode().strip()
    if not 0 < len(text) <= longest:
        raise Refusal(f"The {what} must have 1 to {longest} characters, and has {len(text)}.")
    return text
