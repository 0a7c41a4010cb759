"""The service's side that faces GitHub: a watch on each of the lab's repositories, and the control repository."""

import asyncio
import contextlib
import time
from typing import TYPE_CHECKING

import structlog

from labhand import waiting
from labhand.coordinator.service.control import Control
from labhand.coordinator.service.floor import Floor
from labhand.coordinator.service.settings import Settings
from labhand.coordinator.service.watch import Watch, fresh_mirror
from labhand.github.api import GitHubError, Later
from labhand.github.branches import ForeignRecord
from labhand.github.identity import Identity, Repository
from labhand.reading.problems import Fault

if TYPE_CHECKING:
    from labhand.github.webhooks import Hint

SILENCE = 120  # seconds past a poll, after which GitHub counts as not answering

log = structlog.get_logger()


class Watches:
    def __init__(self, settings: Settings, floor: Floor, who: Identity, record_key: str) -> None:
        self._settings, self._floor, self._who, self._record_key = settings, floor, who, record_key
        self._watches: dict[int, tuple[Watch, asyncio.Task[None]]] = {}
        self._control: Control | None = None
        self._relist, self._up_to_date = asyncio.Event(), False
        self._read_at, self._complaint = 0.0, ""

    @property
    def is_resting(self) -> bool:
        return self._up_to_date and all(watch.is_resting for watch, _ in self._watches.values())

    @property
    def trouble(self) -> str:
        if self._complaint:
            return "cannot be read"
        if not self._read_at or time.monotonic() > self._read_at + self._floor.lab.poll_interval + SILENCE:
            return "has not been read lately"
        if any(task.done() for _, task in self._watches.values()):
            return "a repository is not being watched"
        return "refuses pushes" if any(watch.branches.is_failing for watch, _ in self._watches.values()) else ""

    async def run(self) -> None:
        try:
            await self._keep_watching()
        finally:
            await waiting.cancel(task for _, task in self._watches.values())

    async def finish(self, call_successor: bool) -> None:
        """If the call fails, the schedule starts the successor within minutes."""
        await self._floor.premises.secure()
        with contextlib.suppress(Fault, Later):
            if self._control and call_successor:
                await self._control.call_shift(now=True)
        await asyncio.gather(*(watch.branches.leave() for watch, _ in self._watches.values()))
        with contextlib.suppress(Fault, Later):
            if self._control:
                await self._control.bring_up_to_date(now=True)

    async def _keep_watching(self) -> None:
        while True:
            self._relist.clear()
            try:
                await self._watch(await self._who.repositories())
                self._read_at = time.monotonic()
                self._up_to_date = not self._control or await self._control.bring_up_to_date()
                self._complaint = ""
            except Later:
                pass
            except ForeignRecord:
                raise
            except Exception as error:
                if isinstance(error, GitHubError) and error.status in (401, 404) and not self._who.has_answered:
                    raise Fault(f"{error}\n{self._who.WHAT_TO_CHECK}") from None
                if str(error) != self._complaint:
                    self._complaint = str(error)
                    log.warning("GitHub cannot be read", error=str(error), exc_info=not isinstance(error, Fault))
            await waiting.until(self._relist, self._floor.lab.poll_interval)

    async def _watch(self, repositories: list[Repository]) -> None:
        floor, lab = self._floor, self._floor.lab
        if lab.control and not self._control:
            if not (found := next((one for one in repositories if one.name.lower() == lab.control.lower()), None)):
                raise GitHubError(f"The control repository {lab.control} cannot be reached. Install the App on it.")
            control = Control(floor, found, fresh_mirror(self._settings.state, "control", self._record_key))
            await control.restore_ledger()  # before anything is decided
            self._control = control
        floor.books.save()
        # A repository that was renamed is still known by its id.
        known = {*self._watches, *(one.repository for one in floor.campaigns)}
        names = {name.lower() for name in (*lab.repositories, lab.control) if name and lab.repositories}
        wanted = {one.id: one for one in repositories if not names or one.name.lower() in names or one.id in known}
        await waiting.cancel(self._watches.pop(gone)[1] for gone in self._watches.keys() - wanted.keys())
        for repository in wanted.values():
            if repository.id in self._watches:
                self._watches[repository.id][0].repository.update(repository)
                continue
            mirror = fresh_mirror(self._settings.state, str(repository.id), self._record_key)
            watch = Watch(floor, repository, mirror, self._hand_over)
            self._watches[repository.id] = watch, asyncio.create_task(watch.run())
            log.info("watching", repository=repository.name)
        if not wanted:
            raise GitHubError("None of the lab's repositories can be reached. Install the App on one, or name one.")

    async def _hand_over(self, cluster: str) -> None:
        if self._control and cluster in self._floor.lab.runners and not self._settings.shift:
            await self._control.call_shift()

    def hint(self, hint: "Hint") -> None:
        if not (entry := self._watches.get(hint.repository or 0)):
            self._relist.set()
        elif not (entry[0].repository.as_app and hint.sender == entry[0].repository.bot):
            entry[0].hint(hint.number)
