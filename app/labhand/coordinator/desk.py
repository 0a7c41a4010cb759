"""One issue: reads it when it has changed, and keeps it showing its campaign. Nothing here holds up a job."""

import asyncio

import structlog

from labhand import brief, waiting
from labhand.coordinator import issue_brief
from labhand.coordinator.floor import Address, Floor
from labhand.coordinator.workplace import Workplace
from labhand.github import comments, members
from labhand.github.api import Later
from labhand.github.branches import Branch, Branches, ForeignRecord, record_branch
from labhand.github.inbox import Issue
from labhand.github.outbox import STATUS, Outbox
from labhand.github.thread import Thread
from labhand.reading.problems import Fault, Refused
from labhand.record import events
from labhand.store.git import GitError
from labhand.store.journal import DamagedRecord
from labhand.views import pages

FIRST_RETRY, LONGEST_RETRY = 2.0, 60.0
SETTLING = 0.05  # seconds, so that a burst of events is shown once

log = structlog.get_logger()


class Desk:
    def __init__(self, floor: Floor, branches: Branches, number: int) -> None:
        self._floor, self._branches = floor, branches
        self._address = Address(branches.repository.id, number)
        self._thread = Thread(branches.repository, number)
        self._wake, self._stale = asyncio.Event(), True
        self._place: Workplace | None = None
        self._passed_over: set[int] = set()  # comments by those who are not members
        self._gone = self._has_final_pages = False

    @property
    def pull(self) -> int | None:
        return self._place.campaign.pull.number if self._place and self._place.campaign.pull else None

    def look(self) -> None:
        self._stale = True
        self._wake.set()

    async def attend(self) -> None:
        """Returns when there is nothing left to do, until the issue changes again."""
        retry = FIRST_RETRY
        while True:
            self._wake.clear()
            try:
                if await self._round() and not self._wake.is_set():
                    break
                retry, wait = FIRST_RETRY, None
            except Later as later:
                wait = later.seconds
            except Exception as error:
                known = isinstance(error, Fault)
                log.warning(
                    "issue not brought up to date", issue=self._address.issue, error=str(error), exc_info=not known
                )
                self._stale, wait, retry = True, 0, min(2 * retry, LONGEST_RETRY)
                await asyncio.sleep(retry / 2)
            await waiting.until(self._wake, wait)
            await asyncio.sleep(0 if self._stale else SETTLING)
        if self._place:
            self._floor.settle(self._address)

    async def _round(self) -> bool:
        if self._stale:
            self._stale = False
            try:
                await self._read()
            except BaseException:
                self._stale = True
                raise
        if not (place := self._place):
            return True
        campaign = place.campaign
        if campaign.ended and not self._has_final_pages:
            await asyncio.to_thread(place.write_final_pages)
            self._has_final_pages = True
        self._branches.offer(self._branch)
        if not self._gone:
            await self._outbox.show()
        shown = self._gone or self._outbox.state in ("done", "stopped", "failed")
        return campaign.ended and shown and self._branch.pushed == campaign.seq

    async def _read(self) -> None:
        issue = await self._thread.read()
        self._gone = issue is None
        if not self._place and not await self._find_campaign(issue):
            return
        assert self._place
        place, campaign, thread = self._place, self._place.campaign, self._thread
        for comment in thread.comments if issue else ():
            if comment.id in campaign.comments or comment.id in self._passed_over:
                continue
            if not comments.event_for(comment, campaign):
                continue
            if not await members.is_member(thread.repository, self._floor.lab.members, comment.author):
                self._passed_over.add(comment.id)
            elif event := comments.event_for(comment, campaign):  # the campaign may have moved on meanwhile
                place.emit(event)
        if issue and not issue.is_open and not campaign.conclusion:
            place.emit(events.Concluded(state="stopped", reason="Its issue was closed."))
        self._floor.start(self._address)  # only now, so that an early /pause or /stop comes before any job
        if campaign.pull and not campaign.pull_closed:
            pull = await thread.repository.api.get(f"{thread.repository.path}/pulls/{campaign.pull.number}")
            if pull["state"] == "closed":
                place.emit(events.PullClosed())

    async def _find_campaign(self, issue: Issue | None) -> bool:
        floor, thread, address = self._floor, self._thread, self._address
        try:
            place = floor.load(address) or (await self._begin(issue) if issue else None)
        except Refused as refused:
            await thread.put(STATUS, pages.invalid_brief(refused.problems))
            await thread.label("invalid")
            return False
        except (ForeignRecord, DamagedRecord) as fault:
            await thread.put(STATUS, pages.lost_record(str(fault)))
            await thread.label("failed")
            return False
        if place:
            self._place = place
            place.listeners.append(self._wake)
            self._branch = Branch(address.issue, place.record, place.emit, self._wake.set)
            self._outbox = Outbox(thread, self._branch, place.emit)
        return place is not None

    async def _begin(self, issue: Issue) -> Workplace | None:
        floor, thread, address = self._floor, self._thread, self._address
        status = thread.posted(STATUS)
        if not status:  # nothing of ours is there yet, so the issue has to earn our attention
            wanted = issue.is_open and brief.looks_like_brief(issue.body)
            if not wanted or not await members.is_member(thread.repository, floor.lab.members, issue.author):
                return None
            await thread.react("eyes")
        if place := await issue_brief.restore(floor, self._branches, address):
            return place
        if status and not status.endswith(pages.NOT_STARTED):
            raise DamagedRecord(
                f"This campaign was started, but its record is neither on the cluster nor at "
                f"{record_branch(address.issue)}. Restore that branch, or open a new issue."
            )
        if not issue.is_open or not await members.is_member(thread.repository, floor.lab.members, issue.author):
            return None
        try:
            return await issue_brief.open_campaign(floor, thread, address, issue)
        except (GitError, OSError) as error:
            await thread.put(STATUS, pages.cannot_start(str(error)))
            raise
