"""One repository: notices what has changed in it, and keeps a desk for each issue that needs one."""

import asyncio
import shutil
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

import structlog

from labhand import brief, waiting
from labhand.coordinator.service.desk import Desk
from labhand.coordinator.service.entrance import front_cluster
from labhand.coordinator.service.floor import Address, Floor
from labhand.github import members, pushes
from labhand.github.api import Later
from labhand.github.branches import Branches
from labhand.github.identity import Repository
from labhand.github.inbox import Inbox, Issue, unanswered
from labhand.github.labels import LABEL
from labhand.reading.problems import Fault
from labhand.store.mirror import Mirror
from labhand.views import pages, text

LEAST_INTERVAL = 0.1  # seconds between looks, however many webhooks come
LONGEST_ABSENCE = 7 * 24 * 3600
AFTER_THE_END = {"verify", "resume", "continue"}  # the commands that a settled campaign takes

log = structlog.get_logger()


def fresh_mirror(state: Path, name: str, record_key: str) -> Mirror:
    """An old one may lean on objects that the cluster no longer has."""
    shutil.rmtree(state / f"{name}.git", ignore_errors=True)
    return Mirror(state / f"{name}.git", record_key).create()


class Watch:
    def __init__(
        self, floor: Floor, repository: Repository, mirror: Mirror, hand_over: Callable[[str], Awaitable[None]]
    ) -> None:
        self.repository, self.branches = repository, Branches(repository, mirror)
        self._floor, self._hand_over = floor, hand_over
        self._inbox, self._hinted = Inbox(), asyncio.Event()
        self._desks: dict[int, tuple[Desk, asyncio.Task[None]]] = {}
        self._has_looked = False
        mirror.borrow(floor.premises.code(name, repository.id) for name in floor.sites)

    @property
    def is_resting(self) -> bool:
        desks_rest = all(task.done() or desk.is_resting for desk, task in self._desks.values())
        return self._has_looked and desks_rest and not self._hinted.is_set() and self.branches.is_resting

    def hint(self, number: int | None) -> None:
        """A webhook only says "look now"."""
        self._hinted.set()
        for issue, (desk, _) in self._desks.items():
            if number and number in (issue, *desk.related):
                desk.look()

    async def run(self) -> None:
        try:
            await waiting.first(self._poll(), self.branches.keep_pushing())
        finally:
            await waiting.cancel(task for _, task in self._desks.values())

    async def _poll(self) -> None:
        complaint = ""
        while True:
            self._hinted.clear()
            for address in list(self._floor.campaigns):  # a cluster that is back brings more
                if address.repository == self.repository.id:
                    self._desk(address.issue)
            try:
                if not self._has_looked:
                    await self._look_for_missed_requests()
                await self._look_at_issues()
                if await self._look_at_pushes():
                    await self._look_at_issues()
                for desk, _ in self._desks.values() if complaint else ():  # GitHub is back
                    desk.look()
                self._has_looked, complaint = True, ""
            except Later as later:
                await asyncio.sleep(min(later.seconds, self._floor.lab.poll_interval))
            except Exception as error:
                if str(error) != complaint:
                    complaint, known = str(error), isinstance(error, Fault)
                    log.warning(
                        "GitHub cannot be read", repository=self.repository.name, error=complaint, exc_info=not known
                    )
            await asyncio.sleep(LEAST_INTERVAL)
            await waiting.until(self._hinted, max(self._floor.lab.poll_interval - LEAST_INTERVAL, 0))

    async def _look_for_missed_requests(self) -> None:
        """Settled campaigns are passed by at the start, though one may have had a command while nobody watched."""
        repository = self.repository
        if any(draw.settled_at for draw in self._floor.ledger.draws.values()):
            for number in await unanswered(repository, AFTER_THE_END, since=time.time() - LONGEST_ABSENCE):
                if self._floor.is_settled(Address(repository.id, number)):
                    self._desk(number).look()

    async def _look_at_issues(self) -> None:
        changed = await self._inbox.changed(self.repository)
        self._desks = {number: entry for number, entry in self._desks.items() if not entry[1].done()}
        numbers = {issue.number for issue in changed}
        for desk, _ in self._desks.values():
            if desk.related & numbers:
                desk.look()
            desk.tick()
        for issue in changed:
            if not issue.is_pull and (issue.number in self._desks or self._may_be_ours(issue)):
                self._desk(issue.number).look()

    def _may_be_ours(self, issue: Issue) -> bool:
        if self._floor.is_settled(Address(self.repository.id, issue.number)):
            return self._has_looked
        return issue.is_open and (LABEL in issue.labels or brief.looks_like_brief(pushes.filed_for(issue.body)[0]))

    async def _look_at_pushes(self) -> bool:
        """Whether a brief was filed. A push to the default branch also moves the base of pull requests."""
        floor, repository, filed = self._floor, self.repository, False
        is_front = front_cluster(floor.lab) in floor.sites
        last = floor.ledger.pushes_read.get(repository.id, 0)
        for push in await pushes.since(repository, last, floor.ledger.created_at):
            for desk, _ in self._desks.values():
                if desk.pull:
                    desk.look()
            changed = await pushes.changed_briefs(repository, push) if is_front else []
            for pushed in changed if changed and await members.member(repository, floor.lab, push.by) else ():
                if brief.looks_like_brief(body := await pushes.text(repository, pushed)):
                    found = brief.parse(body).brief
                    title = text.title(found.title if found and found.title else pushed.path)
                    await pushes.file(repository, push, pushed, title, pages.filed_brief(body))
                    filed = True
            floor.ledger.pushes_read[repository.id] = push.id  # or each shift would search every push again
            floor.books.save()
        return filed

    def _desk(self, number: int) -> Desk:
        if number not in self._desks or self._desks[number][1].done():
            desk = Desk(self._floor, self.branches, number, self._hand_over)
            self._desks[number] = desk, asyncio.create_task(desk.attend())
        return self._desks[number][0]
