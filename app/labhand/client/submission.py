"""From a brief in a folder to its issue. Everything is checked before anything is written to GitHub."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from labhand import brief
from labhand.client import destination, issue, parcel, secrets
from labhand.client.address import Address
from labhand.client.baseline import HEADS, Baseline, NoBaseline, Survey
from labhand.client.board import Board
from labhand.client.hub import Hub, Json
from labhand.client.steering import LONGEST_TEXT
from labhand.coordinator.intake import Intake
from labhand.reading.problems import Fault, Problem
from labhand.reading.text import read_text
from labhand.record.values import Origin
from labhand.store.code import Code
from labhand.store.git import GitError
from labhand.store.project import Commit

LONGEST_TITLE = 256


@contextmanager
def prepare(path: Path, repository: str | None, again: bool, text: str | None = None) -> Iterator["Submission"]:
    """`text` stands in for the file's."""
    text = text or read_text(path)
    with tempfile.TemporaryDirectory(prefix="labhand-") as scratch:
        yield Submission(Hub(), path, text, repository, again, Code(Path(scratch, "git")).create())


class Submission:
    def __init__(self, hub: Hub, path: Path, text: str, repository: str | None, again: bool, scratch: Code) -> None:
        self._hub, self._source, self._body, self._scratch = hub, str(path), text, scratch
        self._file = path.absolute().parent.resolve() / path.name
        self._reading = brief.parse(text, self._source)
        self._to = destination.choose(hub, self._file, repository)
        self._board = Board.of(hub, self._to.name.partition("/")[0])
        self._baseline, self._twins = Baseline(""), list[Json]()
        self._existing: Json = None
        self.notes: list[str] = []
        self.problems = [*self._to.problems, *secrets.problems(self._source, text), *self._data_problems()]
        if upgrade := self._board.upgrade():
            self.problems.append(Problem(self._board.control, None, "", upgrade))
        survey = Survey(hub, self._to, self._file, scratch)
        self._check_project(survey)
        self._check_body()
        if self._reading.brief and self._to.found:
            self._twins = issue.twins(hub, self._to.name, self._reading.brief)
        if not again:
            self._check_for_twins(survey)
        self.problems.sort(key=lambda problem: (problem.source != self._source, problem.source, problem.line or 0))

    def plan(self) -> dict[str, Json]:
        packed, sends = self._baseline.parcel, self._baseline.push and not self._existing
        return {
            "repository": self._to.name,
            "new_repository": not self._to.found,
            "base": self._baseline.base or (self._reading.brief and self._reading.brief.base),
            "files": [{"path": path, "bytes": size} for path, size in packed.files.items() if sends],
            "removed": packed.removed if sends else [],
            "left_out": [{"path": path, "why": why} for path, why in packed.left_out.items()],
            "already_submitted": self._existing and self._existing["html_url"],
        }

    def send(self) -> dict[str, Json]:
        """After a failure half way, the same command carries on."""
        asked, opened = self._reading.brief, self._existing
        assert asked and not self.problems
        if not opened:
            self._push(self._to.found or self._to.create(self._hub))
            title = (asked.title or self._to.top.name)[:LONGEST_TITLE]
            opened = issue.create(self._hub, self._to.name, title, self._body, asked, self._twins)
        self.notes += self._board.wake()
        if not self._to.found:
            self.notes.append(
                f"The lab's App has to cover {self._to.name}, as it does if it is installed on all repositories."
                if self._board.issue
                else f"No lab was found at {self._board.control}, so `labhand serve` has to run for {self._to.name}."
            )
        return {"campaign": str(Address(self._to.name, opened["number"])), "url": opened["html_url"], **self.plan()}

    def _push(self, repository: Json) -> None:
        """Only ever to a branch that does not exist yet."""
        if self._baseline.push:
            ref = HEADS + (self._baseline.base or repository["default_branch"])
            try:
                self._hub.remote(repository).git(self._scratch, "push -q", f"{self._baseline.commit}:{ref}")
            except GitError as error:
                raise Fault(f"The push to {self._to.name} failed, so no issue was opened. {error}") from None

    def _data_problems(self) -> Iterator[Problem]:
        for key in ("data", "held_out"):
            for path in getattr(self._reading.brief, key, ()):
                is_local = path.startswith(("~", ".")) or (self._to.top / path.partition("/")[0]).exists()
                if is_local and not path.startswith("/"):  # any other word may be a name in the toolshed
                    yield self._reading.problem(key, f'"{path}" is on this machine. Give its full path on the cluster.')

    def _check_project(self, survey: Survey) -> None:
        base = self._reading.brief and self._reading.brief.base
        try:
            self._baseline = baseline = survey.named(base) if base else survey.of_folder()
        except NoBaseline as why:
            problem = self._reading.problem("base", str(why)) if base else Problem(self._source, None, "", str(why))
            self.problems += [*self._reading.problems, problem]
            return
        project, origin = Commit(self._scratch, baseline.commit), Origin(project=self._to.name, issue=0)
        self.problems += Intake(self._reading, project, origin, lab=None, here=None).problems()
        self.problems += [one for one in baseline.parcel.problems if self._to.top / one.source != self._file]
        if baseline.push and self._to.found and not self._to.found["private"]:
            paths = [*baseline.parcel.files, *baseline.parcel.removed]
            message = (
                f"this repository is public, and lacks some of the work here ({', '.join(paths[:3])}"
                f"{', …' if paths[3:] else ''}). Push what may be seen and set the rest aside, or set base."
            )
            self.problems.append(Problem(self._to.name, None, "", message))

    def _check_body(self) -> None:
        if (base := self._baseline.base) and not self._reading.problems:
            if body := issue.with_base(self._body, base):
                self._body = body
            else:
                self.problems.append(self._reading.problem("base", "submit has to set this key. Remove it."))
        if len(self._body) > LONGEST_TEXT:
            message = f"an issue holds at most {LONGEST_TEXT:,} characters. Move the details to PLAN.md."
            self.problems.append(Problem(self._source, None, "", message))

    def _check_for_twins(self, survey: Survey) -> None:
        path, message = str(self._file.relative_to(self._to.top)), ""
        self._existing = next((one for one in self._twins if one["body"].split() == self._body.split()), None)
        if self._twins and not self._existing:
            message = f"this brief is already at {self._twins[0]['html_url']}, with other files."
        elif parcel.SELF_STARTING.fullmatch(path) and not self._existing:
            if survey.contents(path) == self._file.read_bytes():
                message = "this brief is on the default branch, where it starts a campaign by itself."
            else:
                self.notes.append(f"Pushing {path} to the default branch will start another campaign.")
        if message:
            self.problems.append(Problem(self._source, None, "", f"{message} For one more campaign, add --again."))
