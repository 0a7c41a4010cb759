"""Asking the lab's knowledge sources, and proposing an entry for its toolshed."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from labhand.agents import excerpts
from labhand.agents.tools.arguments import checked, look_up
from labhand.agents.turn import Refusal, Tool
from labhand.record import events
from labhand.record.state import Turn
from labhand.record.toolshed import EntryProposed, SourceConsulted
from labhand.store.record import Record

MOST_CALLS = 40  # in one turn
MOST_KEPT, MOST_SHOWN = 200_000, 12_000  # characters of one answer
MOST_PROPOSALS, MOST_FILES, LONGEST_FILE = 3, 10, 20_000


class Shed(Protocol):
    """The lab's toolshed, as one turn may use it."""

    @property
    def sources(self) -> Mapping[str, str]:
        """Each one's summary."""

    @property
    def takes_proposals(self) -> bool: ...

    async def ask(self, source: str, call: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        """What it returned, and whether that is an error. With no call, its calls. Raises Refusal if not allowed."""

    def check_proposal(self, name: str, files: Mapping[str, str]) -> None:
        """Raises Refusal."""


class ToolshedTools:
    def __init__(self, record: Record, emit: Callable[[events.Event], None], turn: Turn, shed: Shed) -> None:
        self._record, self._emit, self._turn, self._shed = record, emit, turn, shed
        self._calls = 0

    def offered(self) -> list[Tool]:
        async def consult(source: str, call: str = "", arguments: dict[str, Any] | None = None) -> str:
            return await self._consult(source, call.strip(), arguments or {})

        consult.__doc__ = "\n".join(
            [
                "Asks one of the lab's knowledge sources. With no call, lists its calls and their arguments.",
                "What it says is context, and never evidence for a number. The sources:",
                *(f"- {name}: {summary}" for name, summary in self._shed.sources.items()),
            ]
        )
        may_propose = self._shed.takes_proposals and self._turn.role == "implementer"
        useful: list[tuple[Tool, object]] = [(consult, self._shed.sources), (self.propose_entry, may_propose)]
        return [tool for tool, wanted in useful if wanted]

    async def _consult(self, source: str, call: str, arguments: dict[str, Any]) -> str:
        name, redact = look_up({one: one for one in self._shed.sources}, source, "source"), self._record.redact
        call, asked = call and checked(call, "call", 200), checked(json.dumps(arguments), "arguments")
        if (calls := self._calls + 1) > MOST_CALLS:
            raise Refusal(f"A turn may consult sources {MOST_CALLS} times. Go on with what you have.")
        self._calls = calls
        answer, failed = await self._shed.ask(name, call, arguments)
        text = excerpts.cleaned(answer[: 2 * MOST_KEPT], redact)[:MOST_KEPT]
        sha256 = hashlib.sha256(text.encode()).hexdigest()
        event = SourceConsulted(
            turn=self._turn.id, source=name, call=call, arguments=asked, sha256=sha256, failed=failed
        )
        self._record.write(event.path, text)
        self._emit(event)
        cut = f" Only {MOST_SHOWN:,} of {len(answer):,} characters are shown; ask for less." * (len(text) > MOST_SHOWN)
        return excerpts.as_data(f"{name} {'failed' if failed else 'answered'}.{cut}", text[:MOST_SHOWN], redact)

    async def propose_entry(self, name: str, why: str, files: dict[str, str]) -> str:
        """Offers the lab's toolshed a tool that you got working and that others would use. A person decides.

        files has the text of entry.yaml, of GUIDE.md (how to use it), and of any script that they name. For example:
            kind: tool
            summary: One line
            version: "1.2"
            install: {uv: [NAME==1.2]}  # or {conda: [NAME=1.2]}, or {script: COMMAND that fills $LABHAND_PREFIX}
            identity: [bin/NAME]  # only with a script
            check: {run: python check.py, expect: [abs(error) < 1e-6]}  # of $LABHAND_OUT/results.json
        A data set has kind: data, summary, version, and fetch: COMMAND that fills $LABHAND_PREFIX.
        """
        campaign, name = self._record.campaign, name.strip().lower()
        if campaign.conclusion:
            raise Refusal("The campaign takes no more work. End your turn.")
        if name in campaign.toolshed.proposed or len(campaign.toolshed.proposed) >= MOST_PROPOSALS:
            raise Refusal(f"A campaign proposes at most {MOST_PROPOSALS} entries, and each of them once.")
        if len(files) > MOST_FILES:
            raise Refusal(f"Nothing was recorded. An entry that you propose has at most {MOST_FILES} files.")
        texts = {path: checked(text, f"file {path[:80]!r}", LONGEST_FILE) + "\n" for path, text in files.items()}
        self._shed.check_proposal(name, texts)
        event = EntryProposed(turn=self._turn.id, name=name, why=checked(why, "why"), files=texts)
        for path, text in texts.items():
            self._record.write(f"{event.path}/{path}", text)
        self._emit(event)
        return "Proposed. It cannot be used in this campaign, so go on with the brief's work."
