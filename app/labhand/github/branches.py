"""Pushes the records of one repository's campaigns in batches, and brings a record back from its branch."""

import asyncio
import json
import shutil
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import structlog

from labhand import waiting
from labhand.github.api import Later
from labhand.github.identity import Repository
from labhand.github.pace import Allowance
from labhand.reading.problems import Fault
from labhand.record import events
from labhand.record.layout import record_branch, result_branch
from labhand.store.code import Code
from labhand.store.mirror import Mirror, Position, Remote
from labhand.store.record import Record
from labhand.store.storage import Away, Storage
from labhand.views import presence, reruns, status

PUSHES = (3, 61)  # so many in so many seconds
ROUTINE_INTERVAL = 30  # seconds; leaves one of a minute's three pushes for a result
RETRY = 5

T = TypeVar("T")
log = structlog.get_logger()


def _record_ref(issue: int) -> str:
    return f"refs/heads/{record_branch(issue)}"


def _tested_ref(issue: int) -> str:
    """Not a branch: it starts no workflow, and a clone leaves it out."""
    return f"refs/labhand/tested-{issue}"


class ForeignRecord(Fault):
    pass


@dataclass
class Branch:
    """One campaign's place in the queue."""

    issue: int
    record: Record
    storage: Storage
    emit: Callable[[events.Event], None]
    on_change: Callable[[], None]
    wanted: int = 0  # the event up to which the record should be on GitHub
    pushed: int = 0
    commit: str = ""
    result: str = ""  # the commit at the result's branch
    trouble: str = ""

    @property
    def is_urgent(self) -> bool:
        """A result waits for its receipts."""
        campaign = self.record.campaign
        return any(self.pushed < one.ended_seq for one in campaign.reruns) or self.pushed < campaign.ended_seq


@dataclass
class _Push:
    branch: Branch
    seq: int
    tree: str = ""
    tested: list[str] = field(default_factory=list)
    unpublished: str | None = None  # the commit that the result's branch should have
    commit: str = ""
    result: str = ""
    foreign: str = ""
    refusal: str = ""


class Branches:
    def __init__(self, repository: Repository, mirror: Mirror) -> None:
        self.repository, self._mirror = repository, mirror
        self._due: dict[int, Branch] = {}
        self._under_way: dict[int, Branch] = {}
        self._left_at: float | None = None
        self.is_failing = False
        self._wake, self._git = asyncio.Event(), asyncio.Lock()
        self._pushing = threading.Lock()  # a push outlasts the task that was cancelled over it
        self._all, self._routine = Allowance(*PUSHES), Allowance(1, ROUTINE_INTERVAL)

    @property
    def is_resting(self) -> bool:
        return not self._due

    def offer(self, branch: Branch) -> None:
        branch.wanted = branch.record.campaign.seq
        if branch.wanted > branch.pushed and branch.issue not in self._due:
            self._due[branch.issue] = branch
        self._under_way[branch.issue] = branch
        if branch.record.campaign.ended:
            del self._under_way[branch.issue]
        self._wake.set()

    async def keep_pushing(self) -> None:
        while True:
            self._wake.clear()
            urgent = any(branch.is_urgent for branch in self._due.values())
            wait = max(self._all.wait(), 0 if urgent else self._routine.wait()) if self._due else None
            if wait != 0:
                await waiting.until(self._wake, wait)
                continue
            # After a failure they go one by one, so that a branch that GitHub refuses holds up no other.
            batch = list(self._due.values())[: 1 if self.is_failing else None]
            try:
                self.is_failing = not await self._push(batch)
            except Exception:  # which would otherwise end the watch on the whole repository
                log.exception("push failed", repository=self.repository.name)
                self.is_failing = True
            await asyncio.sleep(RETRY if self.is_failing else 0)

    async def leave(self) -> None:
        """The last push, which also says in each unended campaign's record that its coordinator has left."""
        self._left_at = time.time()
        for branch in list(self._under_way.values()):
            self.offer(branch)
        self._due |= self._under_way
        if self._due and not self._all.wait():
            await self._push(list(self._due.values()))

    async def fetch(self, issue: int, folder: Path) -> bool:
        """Writes the record at the issue's branch into `folder`. False if there is no such branch."""
        async with self._git:
            return await asyncio.to_thread(self._fetch, await self.repository.remote(), issue, folder)

    async def fetch_tested(self, issue: int, code: Code) -> None:
        await asyncio.to_thread((await self.repository.remote()).fetch, code, _tested_ref(issue), _tested_ref(issue))

    def _fetch(self, remote: Remote, issue: int, folder: Path) -> bool:
        ref = _record_ref(issue)
        if ref not in remote.refs(self._mirror, ref):
            return False
        head = remote.fetch(self._mirror, ref, ref)
        if not self._mirror.position(ref, head):
            raise ForeignRecord(
                f"The head of {record_branch(issue)}, {head[:12]}, is not signed with this lab's key, so it is not "
                "believed. Reset the branch to labhand's last commit, or set LABHAND_RECORD_KEY to the old key."
            )
        shutil.rmtree(folder, ignore_errors=True)
        self._mirror.export(head, folder)
        return True

    async def _push(self, batch: list[Branch]) -> bool:
        pushes, trouble = [_Push(branch, branch.wanted) for branch in batch], ""
        try:
            async with self._git:
                remote = await self.repository.remote()
                for push in list(pushes):
                    try:
                        await self._take_stock(push)
                    except Away:  # it is offered again when its cluster is back
                        pushes.remove(push)
                        del self._due[push.branch.issue]
                await self._in_turn(self._send, remote, pushes)
        except (Fault, Later, OSError) as error:
            log.warning("push failed", repository=self.repository.name, error=str(error))
            trouble = f"{presence.UNPUSHED} {error}"
        for push in pushes:
            self._settle(push, trouble or push.refusal)
        return not trouble

    async def _in_turn(self, work: Callable[..., T], *arguments: object) -> T:
        def alone() -> T:
            with self._pushing:
                return work(*arguments)

        return await asyncio.to_thread(alone)

    async def _take_stock(self, push: _Push) -> None:
        """The commits are listed after the files, so every one that the files name is pushed with them."""
        record = push.branch.record
        summary = status.summary(reruns.without_rerun(record.campaign))
        summary["coordinator"] = presence.facts(record.campaign, self._left_at)
        record.write("status.json", json.dumps(summary, indent=1))
        push.tree = await self._in_turn(self._mirror.tree_of_record, record.folder, _record_ref(push.branch.issue))
        record.sync()
        push.tested = [candidate.commit for candidate in record.campaign.candidates.values()] + record.campaign.commits
        push.unpublished = result.commit if (result := record.campaign.unpublished) else None
        await push.branch.storage.secure()

    def _send(self, remote: Remote, pushes: list[_Push]) -> None:
        heads = remote.refs(self._mirror, "refs/heads/labhand/*", "refs/labhand/*")
        updates: dict[str, str] = {}
        for push in pushes:
            updates |= self._updates(remote, heads, push)
        if updates:
            self._all.take()
            self._routine.take()
            self._mirror.push(remote, updates)

    def _updates(self, remote: Remote, heads: dict[str, str], push: _Push) -> dict[str, str]:
        mirror, branch, campaign = self._mirror, push.branch, push.branch.record.campaign
        ref, tested, updates = _record_ref(branch.issue), _tested_ref(branch.issue), {}
        for name in (ref, tested):
            if name in heads and not mirror.has(heads[name]):
                heads[name] = remote.fetch(mirror, name, name)
        head = push.commit = heads.get(ref, "")
        there = mirror.position(ref, head) if head else None
        if there and (there.campaign != campaign.opened.id or there.seq > campaign.seq):
            push.refusal = f"{record_branch(branch.issue)} holds a record that this cluster lacks, so it is left alone."
            return {}
        if head and (not there or there.seq < branch.pushed):
            push.foreign = head
        if not there or there.seq < push.seq or mirror.tree(head) != push.tree:
            position = Position(campaign.opened.id, push.seq)
            push.commit = updates[ref] = mirror.sign(ref, push.tree, [head] if head else [], position)
        if keeper := mirror.keep_reachable(push.tested, heads.get(tested)):
            updates[tested] = keeper
        return updates | self._result_update(remote, heads, push)

    def _result_update(self, remote: Remote, heads: dict[str, str], push: _Push) -> dict[str, str]:
        """The result's branch only ever moves forward, so a person's push is never lost."""
        mirror, campaign = self._mirror, push.branch.record.campaign
        result, ref = push.unpublished, f"refs/heads/{result_branch(push.branch.issue, campaign.opened.id)}"
        if not result or (not campaign.pull and mirror.tree(result) == mirror.tree(campaign.baseline.commit)):
            return {}
        if (head := heads.get(ref)) and not mirror.has(head):
            head = remote.fetch(mirror, ref, ref)
        if head and not mirror.is_ancestor(head, result):
            push.result = result if mirror.is_ancestor(result, head) else head
            return {}
        push.result = result
        return {} if head == result else {ref: result}

    def _settle(self, push: _Push, trouble: str) -> None:
        branch = push.branch
        if push.foreign and push.foreign not in branch.record.campaign.foreign_commits:
            branch.emit(events.RecordDisturbed(commit=push.foreign))
        del self._due[branch.issue]
        if not trouble:
            branch.pushed, branch.commit, branch.result = push.seq, push.commit, push.result
        if branch.wanted > branch.pushed and not push.refusal:
            self._due[branch.issue] = branch
        if push.refusal:
            branch.pushed = push.seq
            branch.commit = ""
        branch.trouble = trouble
        branch.on_change()
