"""The lab's board: a pinned issue in the control repository, where each coordinator keeps one comment."""

import json
import time
from typing import Any

from labhand.github.identity import Repository
from labhand.github.labels import BOARD
from labhand.github.thread import Thread
from labhand.views import pages

COUNTS_INTERVAL = 300  # seconds between edits that only change the counts of jobs
LEAST_INTERVAL = 10


class Board:
    def __init__(self, control: Repository, name: str) -> None:
        self._control, self._key = control, f"board:{name}"
        self._thread: Thread | None = None
        self._edited = 0.0

    async def show(self, facts: dict[str, Any]) -> bool:
        """Whether the board now holds these facts, or there is no board."""
        if not (thread := self._thread or await self._find()):
            return True
        shown = pages.board_facts(thread.posted(self._key) or "")
        if shown and {**shown, "updated": 0} == json.loads(json.dumps({**facts, "updated": 0})):
            return True
        only_counts = shown and shown.get("campaigns") == facts["campaigns"]
        if time.time() < self._edited + (
            COUNTS_INTERVAL if only_counts else LEAST_INTERVAL * max(len(facts["campaigns"]), 1)
        ):
            return False
        self._thread, self._edited = None, time.time()  # after a write that fails, it is read again
        await thread.put(self._key, pages.board({**facts, "updated": round(time.time())}), routine=True)
        self._thread = thread
        return True

    async def _find(self) -> Thread | None:
        found = await self._control.api.get(f"{self._control.path}/issues", labels=BOARD, state="open")
        if found:
            thread = Thread(self._control, min(issue["number"] for issue in found))
            self._thread = thread if await thread.read() else None
        return self._thread
