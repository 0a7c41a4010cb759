"""A cluster, git, GitHub and agents in memory. Each calls `fate.point()` before and after whatever it does."""

import asyncio
import contextlib
import hashlib
import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from random import Random
from types import SimpleNamespace

from cluster_runner.job import Job, Outcome, Progress, StageResult
from labhand.agents.turn import Refusal, TurnResult, Usage
from labhand.github.api import BEFORE_WRITE, GitHubError, Later

BOT, TURN_TOKENS = "labhand[bot]", 1000


@dataclass
class Allocation:
    job: Job
    id: str
    started: float | None = None
    loss: float | None = None
    outcome: Outcome | None = None
    stop: asyncio.Event = field(default_factory=asyncio.Event)
    over: asyncio.Event = field(default_factory=asyncio.Event)


class Cluster:
    """It keeps the promise of every real one: a name that is submitted again is the same job."""

    def __init__(self, fate):
        self.fate, self.jobs, self._withdrawn, self._tasks = fate, {}, set(), []

    async def submit(self, job, on_change):
        await self.fate.exchange("submit", lambda: self._take(job), ConnectionError("the reply was lost"))
        return self.jobs[job.name].id if job.name in self.jobs else _never_started()

    async def wait(self, name, folder, job_id, on_change):
        if not (found := self.jobs.get(name)):
            return _never_started()
        while not found.outcome:
            self.fate.point("progress")
            on_change(Progress(found.started is not None, "node", ""))
            await _until(found.over, 5)
        self.fate.point("outcome")
        return found.outcome

    async def cancel(self, name, folder):
        def cancel():
            self.jobs[name].stop.set() if name in self.jobs else self._withdrawn.add(name)

        await self.fate.exchange("cancel", cancel, ConnectionError("the reply was lost"))

    async def close(self):
        pass

    def _take(self, job):
        if job.name not in self.jobs and job.name not in self._withdrawn:
            self.fate.checks.on_submit(job, self.jobs.values())
            self.jobs[job.name] = found = Allocation(job, str(len(self.jobs) + 1))
            self._tasks.append(asyncio.create_task(self._run(found), context=self.fate.outside.copy()))

    async def _run(self, found):
        rng, [stage], limit = self.fate.rng, found.job.stages, found.job.resources.seconds
        if await _until(found.stop, rng.choice([0, 0, 8])):
            found.outcome = _never_started()
        else:
            found.started, wanted = self.fate.now(), rng.choice([3, 6, 6, 10, 10, 10, 10, 10, 10, 999])
            began, ending = self.fate.loop.time(), rng.choice(["exited"] * 12 + ["lost"])
            if await _until(found.stop, min(wanted, limit)):
                ending = "cancelled"
            elif wanted > limit:
                ending = "timeout" if "baseline" not in stage.variables["WANDB_NAME"] else "exited"
            held = self.fate.loop.time() - began
            if ending == "exited":
                gain = sum(name.name.endswith("good") for name in stage.cwd.iterdir())
                found.loss = 100 - 20 * gain + Random(f"{stage.variables['LABHAND_SEED']} {found.id}").gauss(0, 1)
                Path(stage.variables["LABHAND_OUT"], "results.json").write_text(json.dumps({"loss": found.loss}))
            stages = (StageResult("run", 0 if ending == "exited" else None, held),)
            found.outcome = Outcome(ending, stages, "node", found.started, found.started + held, held, "", job=found.id)
        found.over.set()


def _never_started():
    return Outcome("cancelled", (), "", None, None, 0, "")


async def _until(event, seconds):
    try:
        await asyncio.wait_for(event.wait(), seconds)
    except TimeoutError:
        return False
    return True


class Code:
    """A tree is a set of empty files, and a commit is a tree with a parent."""

    def __init__(self, path):
        self.path, self._trees, self._parents = path, {"0": frozenset()}, {}

    def create(self):
        return self

    def files(self, name):
        return sorted(self._trees[self._parents[name[:-1]] if name.endswith("^") else name])

    def tree(self, name):
        return self._keep(self.files(name))

    def trees(self, names):
        return list(map(self.tree, names))

    def holding(self, tree, commits):
        return {self.tree(commit): name for name, commit in commits.items()}.get(tree)

    def changed(self, before, after):
        return sorted({*self.files(before)} ^ {*self.files(after)})

    def readable_diff(self, before, after):
        return "\n".join(self.changed(before, after))

    def export(self, commit, folder, tags=None):
        folder.mkdir(parents=True, exist_ok=True)
        for name in self.files(commit):
            (folder / name).touch()

    checkout = export

    def edits(self, folder, base, most_bytes, links):
        return self._keep(file.name for file in folder.iterdir())

    def with_change(self, tree, before, after):
        return self._keep(
            {*self.files(tree), *self.files(after)}
            - ({*self.files(before)} - {*self.files(after)})
            - ({*self.files(before)} - {*self.files(tree)})
        )

    def commit_candidate(self, tree, parent, title, body):
        commit = self._keep(self.files(tree), parent)
        self._parents[commit] = parent
        return commit

    def _keep(self, files, salt=""):
        files = frozenset(files)
        name = hashlib.sha1(repr((sorted(files), salt)).encode()).hexdigest()
        self._trees[name] = files
        return name


class Agents:
    """They call labhand's real tools."""

    def __init__(self, fate):
        self.fate, self._ideas = fate, count(1)

    def warm_up(self):
        pass

    async def close(self):
        pass

    async def take_turn(self, turn):
        fate, tools = self.fate, {tool.__name__: tool for tool in turn.tools}
        if not turn.may_spend():
            return TurnResult("out-of-budget", "", [])
        fate.checks.on_model_request()
        turn.on_usage(Usage(TURN_TOKENS, 0, None, 0.01, False))
        await asyncio.sleep(fate.rng.choice([1, 4]))
        if fate.rng.random() < 0.05:
            return TurnResult("failed", "the model's service failed", [])
        with contextlib.suppress(Refusal):
            await self._act(turn, tools)
        return TurnResult("ended", "", [])

    async def _act(self, turn, tools):
        rng, name = self.fate.rng, f"idea{next(self._ideas)}"
        if "verdict" in tools:
            await tools["verdict"](rng.random() < 0.9, "Read.")
        elif "rank" in tools:
            await tools["rank"]([])
        elif "suggest" in tools:
            await tools["suggest"](name, "It may work.")
            await tools["suggest"](f"{name} again", "It may work.")
        elif "propose" in tools:
            (turn.checkout / f"{name}{rng.choice(['', 'good'])}").touch()
            if "tune" not in tools and ": complete" in turn.assignment:
                await tools["finish"]("Done.")
            elif proposed := re.search(r"candidate (c\d+)", await tools["propose"](name, "It may work.")):
                await tools["run"](proposed[1])


class GitHub:
    """One issue. A member's comment may show up late, and so after a later one."""

    def __init__(self, fate):
        self.fate, self.comments, self.labels, self._ids = fate, [], set(), count(1)

    def say(self, author, body, delay=0):
        at = datetime.fromtimestamp(self.fate.now(), UTC).isoformat()
        number = next(self._ids)
        comment = {"id": number, "node_id": str(number), "user": {"login": author}, "body": body, "reactions": {}}
        self.comments.append(comment | {"created_at": at, "updated_at": at, "shown": self.fate.loop.time() + delay})
        return self.comments[-1]

    async def find(self, path):
        await self._read()
        if path.endswith("/permission"):
            return {"permission": "write"}
        labels = [{"name": name} for name in sorted(self.labels)]
        issue = {"number": 1, "user": {"login": "ada"}, "body": "", "state": "open", "comments": 0, "updated_at": ""}
        return issue | {"labels": labels, "repository_url": "/repos/lab/toy"}

    async def each(self, path):
        await self._read()
        shown = [dict(one) for one in self.comments if one["shown"] <= self.fate.loop.time()]
        for comment in shown if path.endswith("/comments") else ():
            yield comment

    async def query(self, query, id):
        await self._read()
        return {"node": {"body": "", "lastEditedAt": None}}

    async def write(self, method, path, body=None, *, routine=False):
        if before := BEFORE_WRITE.get():
            await before()
        self.fate.checks.require(self.fate.holds_the_lease(), "a coordinator that was replaced writes to GitHub")
        if self.fate.strikes("rate limit"):
            raise Later(20)
        failure = GitHubError("GitHub answered with 502", 502)
        return await self.fate.exchange("write to GitHub", lambda: self._apply(method, path, body), failure)

    async def _read(self):
        await self.fate.exchange("read GitHub", lambda: None, GitHubError("GitHub answered with 502", 502))

    def _apply(self, method, path, body):
        *_, owner, last = path.split("/")
        if last == "comments":
            self.fate.checks.on_comment(body["body"], self.comments)
            return dict(self.say(BOT, body["body"]))
        if owner == "comments":
            self.comments[int(last) - 1]["body"] = body["body"]
        elif last == "reactions":
            self.comments[int(owner) - 1]["reactions"][body["content"]] = 1
        elif method == "DELETE":
            self.labels.discard(last.replace("%3A", ":"))
        elif "labels" in body:
            self.labels |= set(body["labels"])
        return None


def access(site, cluster):
    async def facts():
        return SimpleNamespace(system=None)

    async def run(script):
        return SimpleNamespace(status=0, out=b"", err="")

    class Access(SimpleNamespace):
        __hash__ = object.__hash__

    host = SimpleNamespace(facts=facts, run=run)
    return Access(site=site, remote=None, host=host, cluster=cluster, here=lambda path: path, aclose=cluster.close)
