"""A brief in a folder on this machine, as `check` and `run` take it."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cluster_runner.site import THIS_MACHINE, Site
from labhand import brief
from labhand.coordinator.intake import Intake
from labhand.lab import Lab
from labhand.local.state_folder import RECORD, StateFolder
from labhand.reading.problems import Problem, Refused
from labhand.reading.text import read_text
from labhand.record import events
from labhand.record.state import Campaign
from labhand.record.values import Origin
from labhand.rules import family
from labhand.store.code import Code
from labhand.store.git import GitError
from labhand.store.project import Folder

if TYPE_CHECKING:
    from labhand.coordinator.memory import Source

PLAN = "PLAN.md"
MOST_BYTES = 500 << 20  # every run gets a copy


def this_machine(root: Path) -> Site:
    return Site(name=THIS_MACHINE, kind="workstation", root=root)


def read(path: Path, lab: Lab | None, text: str | None = None) -> brief.Reading:
    """`text` stands in for the file's."""
    return brief.parse(text or read_text(path), str(path), lab.budget if lab else None)


@dataclass(frozen=True)
class LocalBrief:
    path: Path
    intake: Intake
    folder: Folder
    state: Path | None

    def problems(self) -> list[Problem]:
        found, sizes = self.intake.problems(), self.folder.sizes()
        if sum(sizes.values()) > MOST_BYTES:
            largest = max(sizes, key=sizes.__getitem__)
            message = f"the folder holds over {MOST_BYTES >> 20} MB, and its largest file is {largest}."
            found.append(Problem(str(self.path), None, "", f"{message} List large inputs under data, or ignore them."))
        try:
            self._parent()
        except Refused as refused:
            found += refused.problems
        return found

    def opened(self, code: Code) -> events.Opened:
        from labhand.coordinator import memory  # which `check` need not wait for

        plan, baseline, asked = self.path.with_name(PLAN), self.folder.snapshot(code), self.intake.brief
        known, parent = self._earlier() if asked.uses_model or asked.continues else [], None
        if named := self._parent():
            source, campaign = named
            has_moved = source.code.tree(campaign.baseline.commit) != code.tree(baseline)
            parent = family.parent(campaign, source.where, (one for _, one in known), has_baseline_moved=has_moved)
            known += [named] if all(one.opened.id != campaign.opened.id for _, one in known) else []
        title, told = Path(self.intake.origin.project).name, memory.gather(known if asked.uses_model else ())
        return self.intake.opened(baseline, title, read_text(plan) if plan.exists() else "", told, parent)

    def _earlier(self) -> "list[tuple[Source, Campaign]]":
        project = self.intake.origin.project
        states = {*StateFolder.named_for(Path(project)), *([StateFolder(self.state)] if self.state else [])}
        return [one for one in _campaigns_in(states) if one[1].opened.origin.project == project]

    def _parent(self) -> "tuple[Source, Campaign] | None":
        """`continues` is a state folder, which holds its latest campaign, or FOLDER@ID for any that it has held."""
        if not (self.intake.reading.brief and (named := self.intake.reading.brief.continues)):
            return None
        folder, wanted = named.rsplit("@", 1) if re.search(r"@[0-9a-f]{10}$", named) else (named, None)
        held = _campaigns_in([StateFolder((self.path.parent / Path(folder).expanduser()).resolve())])
        if not (found := next((one for one in held if wanted in (None, one[1].opened.id)), None)):
            message = f'"{named}" is no campaign\'s state folder. `labhand continue BRIEF.md` writes this key.'
        elif found[1].ended_at is None:
            message = "that campaign has not ended. Run its brief to the end first."
        else:
            return found
        raise Refused([self.intake.reading.problem("continues", message)])

    def surveyed(self) -> "LocalBrief":
        """Raises Refused for what only its clusters can show, and ConnectionError if one cannot be reached."""
        from labhand.coordinator import survey  # which `check` need not wait for

        named = self._parent()
        return replace(self, intake=survey.from_a_terminal(replace(self.intake, parent=named[1] if named else None)))


def _campaigns_in(states: Iterable[StateFolder]) -> "list[tuple[Source, Campaign]]":
    """The latest first."""
    from labhand.coordinator import memory

    found = [(at, folder, state.code) for state in states for folder, at in state.campaigns().items()]
    latest = sorted(found, reverse=True)[: memory.MOST_READ]
    return memory.read(memory.Source(folder / RECORD, Code(code), str(folder)) for _, folder, code in latest)


@contextmanager
def inspect(path: Path, reading: brief.Reading, lab: Lab | None, state: Path | None = None) -> Iterator[LocalBrief]:
    home, asked = path.absolute().parent.resolve(), reading.brief
    with tempfile.TemporaryDirectory(prefix="labhand-") as scratch:
        repository = Code(Path(scratch, "git")).create()
        inputs = [home / Path(name).expanduser() for name in (asked.data + asked.held_out if asked else ())]
        roots = [site.root for site in lab.clusters.values()] if lab else []
        folder = Folder(home, repository, [*inputs, *roots, *([state] if state else [])])
        origin = Origin(project=str(home), prefix=folder.prefix)
        if asked and asked.base:
            try:
                folder = folder.at(asked.base, Path(scratch, "base"))
            except GitError:
                problem = reading.problem("base", f'"{asked.base}" is not a branch or commit that holds this folder.')
                raise Refused([*reading.problems, problem]) from None
        intake = Intake(reading, folder, origin, lab, this_machine(state or Path(scratch)), (path.name, PLAN))
        yield LocalBrief(path, intake, folder, state)
