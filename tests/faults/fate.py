"""One campaign under seeded faults, with labhand's real floor, desk, loop, effects, rules, journal and lease.

To replay a seed with labhand's log: python -m tests.faults.fate SEED
"""

import asyncio
import contextlib
import contextvars
import os
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
import structlog.testing

from cluster_runner.environment import Environment
from cluster_runner.site import Site
from labhand import waiting
from labhand.brief import parse
from labhand.coordinator import loop, workplace
from labhand.coordinator.service import floor, premises
from labhand.coordinator.service.desk import Desk
from labhand.github.identity import Repository
from labhand.lab import Lab
from labhand.lab.agents import Agent
from labhand.record import events, fold
from labhand.record.values import Origin
from labhand.rules import certification, sizing
from labhand.store import files, journal, lease
from labhand.store.record import Record
from labhand.store.redaction import Redactor
from tests import toy
from tests.faults import standins
from tests.faults.clock import VirtualLoop
from tests.faults.promises import Promises

ADDRESS = floor.Address(1, 1)
SWEEP = {"kind": "sweep", "run": "train {x}", "grid": "{x: [1, 2, 3, 4, 5]}"}
BRIEFS = (SWEEP, toy.TASK | {"run": "make"}, toy.OPTIMIZE, toy.OPTIMIZE | {"crew": "team"})
SAYINGS = (
    "/pause",
    "/resume",
    "/resume",
    "/status",
    "Try harder.",
    "/cancel r3",
    "/budget runs=18",
    "/veto c1",
    "/stop",
)
STORM, LONGEST = 400, 20_000  # seconds with faults, and until a campaign counts as hung

_life = contextvars.ContextVar("life", default=None)


@dataclass
class Life:
    """A coordinator's process. Once it is dead it does nothing more, not even what a `finally` asks."""

    host: str
    task: asyncio.Task | None = None
    is_dead: bool = False


class Fate:
    def __init__(self, seed, folder):
        self.rng, self.loop, self.struck = Random(seed), VirtualLoop(), Counter()
        self.outside, self.now, self.checks = contextvars.copy_context(), self.loop.wall_time, Promises(self)
        self.odds = {fault: self.rng.choice([0, 0.002, 0.01, 0.03]) for fault in ("crash", "lost reply", "rate limit")}
        self.site = Site("c", "workstation", folder, sandbox="none")
        self.lab = Lab(members=("ada",), agents={"default": Agent(model="openai:x")}, clusters={"c": self.site})
        self.cluster, self.github, self.code = standins.Cluster(self), standins.GitHub(self), standins.Code(folder)
        self.agents, self.events = standins.Agents(self), folder / "campaigns" / str(ADDRESS) / "record/events"
        self._durable, self._hosts, self._is_done = 0, count(1), False

    def strikes(self, fault):
        is_struck = self.loop.time() < STORM and self.rng.random() < self.odds[fault]
        self.struck[fault] += is_struck
        return is_struck

    def point(self, what):
        """Where a coordinator may die. Half of the deaths are of its machine, which loses what was not synced."""
        if not (life := _life.get()):
            return
        if not life.is_dead and self.strikes("crash"):
            life.is_dead = True
            life.task.cancel()
            if self.rng.random() < 0.5 and (holder := lease.holder(self.site.root)) and holder.host == life.host:
                [segment] = self.events.iterdir()
                os.truncate(segment, self.rng.randint(self._durable, segment.stat().st_size))
        if life.is_dead:
            raise asyncio.CancelledError(what)

    async def exchange(self, what, act, failure):
        """A request to another machine, whose reply can be lost before or after it has acted."""
        self.point(f"before {what}")
        await asyncio.sleep(0.1)
        self.point(f"on the way to {what}")
        if self.strikes("lost reply"):
            raise failure
        result = act()
        await asyncio.sleep(0.1)
        self.point(f"after {what}")
        if self.strikes("lost reply"):
            raise failure
        return result

    def holds_the_lease(self):
        life, holder = _life.get(), lease.holder(self.site.root)
        return life.is_dead or (holder is not None and holder.host == life.host)

    def durable_campaign(self):
        [segment] = self.events.iterdir()
        lines = segment.read_bytes()[: self._durable].splitlines()
        return fold.fold(map(events.Entry.model_validate_json, lines))

    def run(self):
        with pytest.MonkeyPatch.context() as patch, asyncio.Runner(loop_factory=lambda: self.loop) as runner:
            self._put_in_place(patch)
            runner.run(self._unfold())
        return self

    def _put_in_place(self, patch):
        append, fate = Record.append, self

        def checked_append(record, event):
            fate.point(f"before {event.type}")
            append(record, event)
            fate.checks.on_event(record.campaign, event)
            fate.point(f"after {event.type}")

        def sync(path):
            fate.point("before a sync")
            fate._durable = path.stat().st_size if path.suffix == ".jsonl" else fate._durable

        def release(held):
            return None if _life.get().is_dead else real_release(held)

        async def environment(*_):
            return Environment({}, ())

        real_release = lease.Lease.release
        patch.setattr(time, "time", self.now)
        patch.setattr(time, "monotonic", self.loop.time)
        patch.setattr(Record.__init__, "__defaults__", (self.now,))
        patch.setattr(Record, "append", checked_append)
        patch.setattr(files, "sync", sync)
        patch.setattr(journal, "SEGMENT", 10**9)
        patch.setattr(lease, "socket", SimpleNamespace(gethostname=lambda: getattr(_life.get(), "host", "")))
        patch.setattr(lease, "_born", lambda pid: 1)
        patch.setattr(lease.Lease, "release", release)
        patch.setattr(loop, "SystemRandom", lambda: self.rng)
        patch.setattr(premises, "Access", lambda site, _: standins.access(site, self.cluster))
        patch.setattr(premises, "Code", lambda path: self.code)
        patch.setattr(floor, "AgentHost", lambda: self.agents)
        patch.setattr(workplace.Workplace, "environment", environment)
        patch.setattr(workplace.Workplace, "write_final_pages", lambda place: None)

    async def _unfold(self):
        self._open()
        others = [self._people(), self._clock(), self._coordinators(first=0), self._coordinators(first=30)]
        await waiting.first(self._until_done(), *others)

    def _open(self):
        rng = self.rng
        budget = {"runs": rng.choice([12, 16]), "cpu_hours": rng.choice([0.05, 9]), "tokens": rng.choice([9000, 10**6])}
        keys = {"budget": budget | {"deadline": rng.choice(["10m", "2h"])}, "resources": "{time: 20s}", "slots": None}
        brief = parse(toy.brief(rng.choice(BRIEFS), **keys)).brief
        seeds = rng.sample(certification.SEED_RANGE, sizing.shared_seeds(brief))
        place = {"cluster": "c", "slots": rng.randint(1, 3), "longest_hold": self.site.longest_hold(20)}
        origin = Origin(project="lab/toy", owner="ada", issue=1)
        opened = events.Opened(id="x", title="Toy", brief=brief, origin=origin, baseline="0", seeds=seeds, **place)
        Record.open(self.events.parent, opened, Redactor())

    async def _until_done(self):
        while not (self._is_done and self.loop.time() > self._last_word):
            await asyncio.sleep(5)
            if self.loop.time() > LONGEST:
                return self.checks.require(False, "the campaign has not come to rest")
        return self.checks.at_the_end(self.events, self.cluster.jobs.values(), self.github)

    async def _people(self):
        """They repeat themselves, a stranger joins in, and in the end someone resumes what was paused."""
        self._last_word = LONGEST
        for _ in range(self.rng.randint(0, 5)):
            await asyncio.sleep(self.rng.uniform(0, 40))
            words = self.rng.choice(SAYINGS)
            for author in self.rng.choice([["ada"], ["ada"], ["ada", "ada"], ["eve"]]):
                self.github.say(author, words, delay=self.rng.choice([0, 0, 20]))
        self._last_word, self._is_done = self.loop.time() + 25, False
        while True:
            await asyncio.sleep(60)
            if "labhand:paused" in self.github.labels:
                self.github.say("ada", "/resume")
                self._is_done = False

    async def _clock(self):
        """A jump forward is also what a coordinator sees whose machine was frozen, and it lets the lease lapse."""
        for _ in range(self.rng.choice([0, 0, 1, 3])):
            await asyncio.sleep(self.rng.uniform(0, 80))
            self.loop.skew += self.rng.choice([-30, 5, 100, 100, 1000])
            self.struck["clock jump"] += 1
        await asyncio.Event().wait()

    async def _coordinators(self, first):
        """One machine's, each started when the last has gone."""
        await asyncio.sleep(first)
        while True:
            life, context = Life(f"host{next(self._hosts)}"), self.outside.copy()
            context.run(_life.set, life)
            life.task = asyncio.create_task(self._serve(), context=context)
            try:
                await asyncio.wait([life.task])
            finally:
                life.is_dead = True
                await waiting.cancel([life.task])
            if not life.task.cancelled() and (error := life.task.exception()):
                self.struck["lease lost"] += isinstance(error, lease.LeaseLost)
                self.checks.require(isinstance(error, lease.LeaseLost | lease.LeaseTaken), f"it died of {error!r}")
            await asyncio.sleep(self.rng.uniform(1, 30))

    async def _serve(self):
        if (holder := lease.holder(self.site.root)) and holder.is_active() and self.rng.random() < 0.8:
            return  # as `take` would find, at more cost
        held = premises.Premises([self.site], self.site.root)
        await held.take()
        self.struck["hand-over"] += 1
        clerks = floor.Floor(self.lab, held, Redactor())
        try:
            clerks.resume_all()
            await waiting.first(held.keep(), self._attend(clerks))
        finally:
            with contextlib.suppress(asyncio.CancelledError):
                await clerks.stop()
            await held.leave()

    async def _attend(self, clerks):
        """As `Watch` does, with a look for each change and some for none."""

        def offer(branch):
            branch.pushed = branch.record.campaign.seq

        async def poll(desk):
            seen = None
            while True:
                await asyncio.sleep(5)
                desk.tick()
                shown = sum(one["shown"] <= self.loop.time() for one in self.github.comments)
                if shown != seen or self.rng.random() < 0.05:
                    seen = shown
                    desk.look()

        repository = Repository(1, "lab/toy", True, "main", "", "", self.github, standins.BOT)
        while True:
            desk, said = Desk(clerks, SimpleNamespace(repository=repository, offer=offer), 1, None), self._said()
            await waiting.first(desk.attend(), poll(desk))
            while self._said() == said:
                self._is_done = True
                await asyncio.sleep(5)
            self._is_done = False

    def _said(self):
        return [
            one["shown"] <= self.loop.time() for one in self.github.comments if one["user"]["login"] != standins.BOT
        ]


def play(seed):
    """The fate of that seed's campaign, with `checks.breaches` and the count of each fault in `struck`."""
    with tempfile.TemporaryDirectory(prefix="labhand-fate-", dir="/dev/shm") as folder:
        return Fate(seed, Path(folder)).run()


def quietly(seed):
    with structlog.testing.capture_logs() as logged:
        fate = play(seed)
    for entry in logged:
        is_bug = entry.get("exc_info") or entry["log_level"] == "error"
        fate.checks.require(not is_bug, f"labhand logged a bug: {entry}")
    return fate


if __name__ == "__main__":
    print(*play(int(sys.argv[1])).checks.breaches or ["No breach."], sep="\n")
