"""All the trials of a bench, in a folder from which it can be resumed."""

import hashlib
import secrets
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from cluster_runner import sandbox
from labhand.bench import suite
from labhand.bench.entries import Entries
from labhand.bench.trial import Trial, Unfinished
from labhand.lab.agents import Agent
from labhand.local.state_folder import StateFolder
from labhand.reading.problems import Fault, Problem, Refused
from labhand.record.state import Campaign
from labhand.store import files


@dataclass(frozen=True)
class Contest:
    entries: Entries
    state: StateFolder

    def trials(self) -> list[Trial]:
        """Agents take turns, so a bench that is cut short has tried them alike. They get the same projects."""
        entries, seed = self.entries, self._seed_file.read_text() if self._seed_file.exists() else ""
        return [
            Trial(name, agent, suite.TASKS[task], repeat, f"{seed} {task} {repeat}", entries.budget, folder)
            for repeat in range(1, entries.repeats + 1)
            for task in entries.tasks
            for name, agent in entries.agents.items()
            for folder in [self._folder(name, agent) / f"{task}-{repeat}"]
        ]

    def left(self) -> list[Trial]:
        return [trial for trial in self.trials() if not trial.result()]

    def play(self, show: Callable[[Campaign], None], say: Callable[[str], None]) -> dict[str, str]:
        """Returns why each agent's last unfinished trial is so."""
        if not sandbox.available():
            raise Fault("Agents and grading run only in bubblewrap, which does not work here. Install it.")
        if sandbox.always_mounted(self.state.path):
            message = "every sandbox shows this folder, so agents could read each other's work. Pass another --state."
            raise Refused([Problem(str(self.state.path), None, "", message)])
        self.state.create()
        try:
            lock = FileLock(self.state.path / "bench.lock").acquire(timeout=0)
        except Timeout:
            raise Fault(f"{self.state.path} is in use by another `labhand bench run`.") from None
        with lock:
            if not self._seed_file.exists():
                files.replace(self._seed_file, secrets.token_hex(16))
            self._control()
            return self._play_each(self.left(), show, say)

    def _play_each(
        self, trials: list[Trial], show: Callable[[Campaign], None], say: Callable[[str], None]
    ) -> dict[str, str]:
        troubles, unusable = dict[str, str](), set[str]()
        for number, trial in enumerate(trials, 1):
            if trial.name in unusable:
                continue
            try:
                result = trial.play(show)
                outcome = f"{'passed' if result.passed else 'failed'}: {result.detail}"
            except Unfinished as why:
                outcome, troubles[trial.name] = f"unfinished: {why}", str(why)
                unusable |= {trial.name} if why.needs_person else set()
            say(f"[{number}/{len(trials)}] {trial.name}, {trial.task.name} {trial.repeat}: {outcome}")
        return troubles

    def _control(self) -> None:
        """Afresh each time, since the machine may have changed."""
        folder = self.state.path / suite.CONTROL.name
        shutil.rmtree(folder, ignore_errors=True)
        try:
            result = Trial("", None, suite.CONTROL, 1, "", self.entries.budget, folder).play(lambda _: None)
            if result.passed:
                return
            why = result.detail
        except Unfinished as unfinished:
            why = str(unfinished)
        raise Fault(f"The control task failed, so no model was called. It needs python3 on PATH. {why}")

    @property
    def _seed_file(self) -> Path:
        return self.state.path / "seed"

    def _folder(self, name: str, agent: Agent) -> Path:
        """Named for all that a result depends on, so an edit starts new trials and loses no old ones."""
        settings = agent.model_dump_json(exclude={"key_env", "program"}, exclude_none=True)
        digest = hashlib.sha256((settings + self.entries.budget.model_dump_json()).encode()).hexdigest()[:8]
        return self.state.path / f"v{suite.VERSION}" / f"{name}-{digest}"
