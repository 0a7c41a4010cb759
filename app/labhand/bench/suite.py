"""The tasks, and the projects that they become."""

from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from random import Random

from labhand.bench.tasks import grading
from labhand.brief import writing
from labhand.brief.model import Kind
from labhand.reading.fields import Dollars, PositiveCount, Section
from labhand.reading.scalars import Unquoted
from labhand.store import files
from labhand.views.render import render

VERSION = 1  # results of two versions are never mixed, so any change to a task raises it
RUNS = 40  # for each campaign of a model


class Allowance(Section):
    """What one trial may spend."""

    usd: Dollars = 3.0
    tokens: PositiveCount = 3_000_000


@dataclass(frozen=True)
class Task:
    name: str
    kind: Kind
    summary: str
    right: tuple[str, ...]  # the verdicts with which it can pass
    false: tuple[str, ...] = ()  # those that are untrue whatever the code does

    @property
    def instruction(self) -> str:
        return render(f"bench/{self.name}/instruction.md", seconds=grading.SECONDS)

    def write_project(self, folder: Path, seed: str) -> None:
        fixed = resources.files("labhand") / "templates" / "bench" / self.name
        names = [file.name.removesuffix(".j2") for file in fixed.iterdir() if file.name.endswith(".py.j2")]
        contents = {name: render(f"bench/{self.name}/{name}") for name in names}
        for name, text in (contents | grading.grader(self.name).files(Random(seed))).items():
            files.replace(folder / name, text)

    def brief(self, allowance: Allowance, is_priced: bool) -> str:
        """The deadline is far off, since it would keep running while a bench is interrupted."""
        budget = {"runs": RUNS, "tokens": allowance.tokens, "deadline": Unquoted("3650d")}
        budget |= {"usd": allowance.usd} if is_priced else {}
        common = {"kind": Unquoted(self.kind), "budget": budget, "resources": {"time": Unquoted("2m")}, "slots": 2}
        return f"---\n{writing.keys(common)}{render(f'bench/{self.name}/keys.yaml')}---\n{self.instruction}"


CONTROL = Task("control", "sweep", "Shows that jobs and grading work here, with no model.", ("complete",))
TASKS = {
    task.name: task
    for task in (
        Task("denoise", "optimize", "Recover a stepping signal from noise and spikes.", ("improved",)),
        Task("usage", "task", "Add up GPU time from an accounting log, to a specification.", ("accepted",)),
        Task("scaling", "investigate", "Find a power law in confounded, dirty measurements.", ("accepted",)),
        Task("coins", "falsify", "Refute that greedy change is best.", ("falsified", "repaired"), ("supported",)),
    )
}
