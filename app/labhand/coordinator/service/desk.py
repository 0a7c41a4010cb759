"""One issue: reads it when it has changed, and keeps it showing its campaign. Nothing here holds up a job."""

import asyncio
import time
from collections.abc import Awaitable, Callable

import structlog

from labhand import waiting
from labhand.coordinator.service import following, proposing
from labhand.coordinator.service.entrance import Entrance
from labhand.coordinator.service.floor import Address, Floor
from labhand.coordinator.service.islands import Islands
from labhand.coordinator.service.listening import Listener
from labhand.coordinator.service.opening import Elsewhere
from labhand.coordinator.service.review import Review
from labhand.coordinator.workplace import Workplace
from labhand.github import absence
from labhand.github.api import BEFORE_WRITE, Later
from labhand.github.branches import Branch, Branches
from labhand.github.outbox import Outbox
from labhand.github.publishing import Publisher
from labhand.github.thread import Thread
from labhand.reading.problems import Fault
from labhand.record import events
from labhand.record.layout import receipt_page
from labhand.record.reruns import RerunStopped
from labhand.record.succession import StandingEnded
from labhand.rules import authority, standing
from labhand.store.storage import Absence, Away, Storage

FIRST_RETRY, LONGEST_RETRY = 2.0, 30.0
SETTLING = 0.05  # seconds, so that a burst of events is shown once
MERGEABLE_WAIT = 3.0
POLLS_BETWEEN_READS = 12  # a deleted or transferred issue leaves the list of issues without a trace

log = structlog.get_logger()


class Desk:
    def __init__(self, floor: Floor, branches: Branches, number: int, hand_over: Callable[[str], Awaitable[None]]):
        self._floor, self._branches, self._hand_over = floor, branches, hand_over
        self._address = Address(branches.repository.id, number)
        self._thread = Thread(branches.repository, number)
        self._listener = Listener(floor, self._thread, self._address)
        self._entrance = Entrance(floor, branches, self._thread, self._address, self._listener)
        self._wake, self._stale, self._read_at = asyncio.Event(), True, 0.0
        self._changed = asyncio.Event()  # cuts short the wait after a failure, which a campaign's events do not
        self._place: Workplace | None = None
        self._gone = self._resting = False
        self._final_pages_at = (0, 0, 0)
        self._allowances_seen: object = None
        self._storage: Storage | None = None  # once it is known to be this issue's
        self._told: Absence | None = None

    @property
    def pull(self) -> int | None:
        campaign = self._place and self._place.campaign
        return campaign.pull.number if campaign and campaign.pull and not campaign.pull_closed else None

    @property
    def related(self) -> set[int]:
        """The numbers of its open pull request and of its sub-issues."""
        return ({self.pull} if self.pull else set()) | (self._islands.numbers if self._place else set())

    @property
    def is_resting(self) -> bool:
        return self._resting and not self._wake.is_set()

    def look(self) -> None:
        self._stale = True
        self._changed.set()
        self._wake.set()

    def tick(self) -> None:
        """Called at each poll, for what changes without a trace in the list of issues."""
        floor = self._floor
        overdue = self._place and time.monotonic() > self._read_at + POLLS_BETWEEN_READS * floor.lab.poll_interval
        may_be_let_in = self._resting and self._entrance.held_back and self._allowances_seen != self._allowances()
        came_or_went = self._storage and self._storage.absence is not self._told
        is_round_due = self._resting and self._place and following.is_due(self._place.campaign)
        if may_be_let_in or came_or_went or is_round_due or (overdue and not self._stale):
            self.look()

    def _allowances(self) -> object:
        """All that can let a brief in, bar a comment. Old campaigns leave a ceiling's period without any event."""
        floor, ledger = self._floor, self._floor.ledger
        drawn = [(draw.grant, draw.amount, draw.failed) for draw in ledger.draws.values()]
        return drawn, list(ledger.nevers), authority.used(floor.lab, ledger, time.time())

    async def attend(self) -> None:
        """Returns when there is nothing left to do, until the issue changes again."""
        retry = FIRST_RETRY
        while True:
            self._wake.clear()
            self._changed.clear()
            self._resting = False
            try:
                if await self._round_unless_away() and not self._wake.is_set():
                    break
                retry, wait, self._resting = FIRST_RETRY, None, True
            except Later as later:
                wait = later.seconds
            except Exception as error:
                known = isinstance(error, Fault | ConnectionError)
                log.warning(
                    "issue not brought up to date", issue=str(self._address), error=str(error), exc_info=not known
                )
                await waiting.until(self._changed, retry)
                self._stale, wait, retry = True, 0, min(2 * retry, LONGEST_RETRY)
            await waiting.until(self._wake, wait)
            await asyncio.sleep(0 if self._stale else SETTLING)
        if self._place:
            self._floor.settle(self._address)

    async def _round_unless_away(self) -> bool:
        """The note is put up once and not repaired, since another coordinator may be speaking for the cluster."""
        try:
            BEFORE_WRITE.set(self._secure)
            return await self._round()
        except Away as away:
            BEFORE_WRITE.set(None)
            self._storage, self._stale = away.storage, True
            if (why := away.storage.absence) and why is not self._told:
                if issue := await self._thread.read():
                    owner = self._place.campaign.opened.origin.owner if self._place else self._entrance.asker(issue)
                    await absence.show(self._thread, issue.labels, owner, why)
                self._told = why
            return False

    async def _secure(self) -> None:
        """Before each write: nothing is said that a crash could take back, or by a coordinator that was replaced."""
        if self._place:
            self._place.record.sync()
        await (self._floor.storage(self._place) if self._place else self._floor.premises).secure()
        for storage in self._floor.premises.storages:
            storage.lease.check()

    async def _round(self) -> bool:
        if self._place:
            self._floor.storage(self._place).require()
        if self._told and self._storage and not self._storage.absence:
            self._told, self._stale = None, True
            if self._place:
                self._outbox.hurry()
        if self._stale:
            self._stale, self._read_at = False, time.monotonic()
            try:
                await self._read()
            except BaseException:
                self._stale = True
                raise
        if not self._gone:
            await self._listener.answer()
        if not (place := self._place):
            return not self._entrance.held_back
        campaign = place.campaign
        await self._write_final_pages(place)
        self._branches.offer(self._branch)
        if self._gone:
            return campaign.ended and self._branch.pushed == campaign.seq
        try:
            await following.file(place, self._thread.repository)
            await self._islands.show(self._publisher.links())
            await self._outbox.show()
            await proposing.file(place, self._thread, self._publisher.links())
        finally:
            if self._review.reopen():
                self._floor.start(self._address)
        if (seen := self._publisher.sighting) and self.pull and seen.pull.mergeable is None:
            self._stale = True
            raise Later(MERGEABLE_WAIT)
        is_shown = self._outbox.state != "running" and self._branch.pushed == campaign.seq
        return campaign.is_at_rest and is_shown and not self.pull and standing.stage(campaign) != "waiting"

    async def _write_final_pages(self, place: Workplace) -> None:
        """Again after a rerun or a draft, which add to what was spent."""
        campaign = place.campaign
        if campaign.is_at_rest and self._final_pages_at != (
            now := (campaign.ended_seq, len(campaign.reruns), len(campaign.turns))
        ):
            for run in campaign.reruns[-1].runs.values() if campaign.reruns else ():
                if not (place.record.folder / receipt_page(run.id)).exists():  # withdrawn, or cut short by a crash
                    place.write_receipt(run)
            await asyncio.to_thread(place.write_final_pages)
            self._final_pages_at = now

    async def _read(self) -> None:
        issue = await self._thread.read()
        self._gone, self._entrance.held_back = issue is None, False
        if not self._place:
            self._allowances_seen = self._allowances()  # first, so that a change while it is being refused counts
            try:
                if found := await self._entrance.find_campaign(issue):
                    self._take_on(found)
            except Elsewhere as elsewhere:
                await self._hand_over(elsewhere.cluster)
        if not (place := self._place):
            return
        self._floor.storage(place).require()
        if issue:
            await self._write_final_pages(place)  # before a /verify can keep the campaign from being at its end
            await self._listener.listen(place)
            await self._islands.read()
        await self._review.read(may_reopen=bool(issue and issue.is_open))
        if not (issue and issue.is_open):
            reason = f"Its issue was {'closed' if issue else 'deleted or transferred'}."
            if standing.may_end(place.campaign):
                place.emit(StandingEnded(reason=reason))
            if not place.campaign.conclusion:
                place.emit(events.Concluded(state="stopped", reason=reason))
        if not issue and (rerun := place.campaign.rerun) and not rerun.stopped:
            place.emit(RerunStopped(reason="Its issue was deleted or transferred."))
        if not place.campaign.is_at_rest:
            self._floor.start(self._address)  # only now, so that an early /pause or /stop comes before any job

    def _take_on(self, place: Workplace) -> None:
        floor, repository = self._floor, self._thread.repository
        floor.account(self._address)
        self._place, self._storage = place, floor.storage(place)
        place.observers.append(lambda _: self._wake.set())
        self._branch = Branch(self._address.issue, place.record, self._storage, place.emit, self._wake.set)
        self._publisher = Publisher(repository, self._branch, self.look)
        self._outbox = Outbox(self._thread, self._publisher, lambda: len(floor.unended()))
        self._islands = Islands(floor, repository, self._address, place)
        self._review = Review(repository, place, self._publisher)
