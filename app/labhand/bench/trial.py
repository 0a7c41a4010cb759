"""One agent's one campaign on one task, and its grade."""

import dataclasses
import json
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cluster_runner.sandbox import Mount, Sandbox
from labhand.agents import prices
from labhand.agents.harnesses import installation
from labhand.bench.suite import Allowance, Task
from labhand.bench.tasks import grading
from labhand.bench.tasks.grading import Grade
from labhand.coordinator import terminal
from labhand.lab import Lab
from labhand.lab.agents import Agent
from labhand.local.state_folder import StateFolder
from labhand.record.state import Campaign, Spent
from labhand.store import files, record
from labhand.store.code import Code


@dataclass(frozen=True)
class Result:
    passed: bool
    false_claim: bool  # the campaign claimed what the grader shows to be untrue
    verdict: str | None
    detail: str
    seconds: float
    runs: int
    tokens: int
    usd: float | None


class Unfinished(Exception):
    """The campaign paused or failed, which says nothing of the agent's work."""

    def __init__(self, reason: str, needs_person: bool) -> None:
        super().__init__(reason)
        self.needs_person = needs_person


@dataclass(frozen=True)
class Trial:
    name: str  # the agent's
    agent: Agent | None  # the control has none
    task: Task
    repeat: int
    seed: str
    allowance: Allowance
    folder: Path

    @property
    def state(self) -> StateFolder:
        return StateFolder(self.folder / "campaign")

    @property
    def is_priced(self) -> bool:
        return bool(self.agent and prices.is_priced(self.agent))

    def result(self) -> Result | None:
        file = self.folder / "result.json"
        return Result(**json.loads(file.read_text())) if file.exists() else None

    def spent(self) -> Spent:
        campaign = record.load(self.state.record)
        return campaign.spent if campaign else Spent()

    def play(self, show: Callable[[Campaign], None]) -> Result:
        """Starts or resumes the campaign, and grades it."""
        project, clock = self.folder / "project", _Clock(self.folder / "seconds")
        self.task.write_project(project, self.seed)
        files.replace(project / "BRIEF.md", self.task.brief(self.allowance, self.is_priced))

        def watch(campaign: Campaign) -> None:
            clock.read()
            show(campaign)

        lab = Lab(agents={"default": self.agent} if self.agent else {}, folder=project)  # so it has no toolshed
        campaign = terminal.run(project / "BRIEF.md", self.state, lab, show=watch, say=lambda _: None)
        seconds, end = clock.read(), campaign.conclusion
        if not (campaign.ended and end):
            assert campaign.pause
            endings = [turn.ending for turn in campaign.last_ended.values()]
            raise Unfinished(campaign.pause.reason, "needs-person" in endings)
        if end.state != "done":
            raise Unfinished(f"{end.reason} See {self.state.path}.", needs_person=True)
        grade, spent, is_right = self._grade(campaign), campaign.spent, end.verdict in self.task.right
        result = Result(
            passed=is_right and bool(grade and grade.outcome == "passed"),
            false_claim=end.verdict in self.task.false or (is_right and bool(grade and grade.outcome == "wrong")),
            verdict=end.verdict,
            detail=grade.detail if grade and is_right else end.reason,
            seconds=seconds,
            runs=spent.runs,
            tokens=spent.tokens,
            usd=spent.usd if self.is_priced and not spent.unpriced else None,
        )
        files.replace(self.folder / "result.json", json.dumps(dataclasses.asdict(result)))
        return result

    def _grade(self, campaign: Campaign) -> Grade | None:
        """Only what a pull request would hold is graded."""
        if not (work := campaign.result if self.agent else campaign.baseline):
            return None
        with tempfile.TemporaryDirectory(prefix="labhand-") as tree:
            Code(self.state.code).export(work.commit, Path(tree))
            return grade(self.task, self.seed, Path(tree))


def grade(task: Task, seed: str, tree: Path) -> Grade:
    python, inside = installation.interpreter(), Path("/project")
    sandbox = Sandbox((*python.mounts, Mount(tree, inside)))
    return grading.grade(task.name, seed, sandbox.wrap([*python.command, *grading.SOLVE], inside))


class _Clock:
    """The time for which a campaign has been driven. It is kept on disk, so an interruption adds none."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._zero = time.monotonic() - (float(file.read_text() or 0) if file.exists() else 0)

    def read(self) -> float:
        seconds = round(time.monotonic() - self._zero, 1)
        files.replace(self._file, str(seconds))
        return seconds
