"""A lab's entries by name: labhand's own, then those of the toolshed in lab.yaml, then the lab's folder."""

import re
from importlib import resources
from pathlib import Path

from labhand.lab import Lab, overlay
from labhand.reading.problems import Problem, Refused
from labhand.reading.wording import listed, nearest, quoted
from labhand.toolshed import entry
from labhand.toolshed.entry import Entry
from labhand.toolshed.manifests import Manifest, Source

FOLDER = "toolshed"
SHIPPED = Path(str(resources.files("labhand") / "templates" / FOLDER))


class Catalog:
    """An entry is read when it is asked for, so a faulty one holds up only those who use it."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self.own = (lab.folder or overlay.folder().parent) / FOLDER
        layers = [SHIPPED, *([lab.toolshed.fetched()] if lab.toolshed else []), self.own]
        self.folders = {path.name: path for layer in layers for path in sorted(layer.glob("[!.]*")) if path.is_dir()}

    @property
    def exists(self) -> bool:
        """Whether the lab keeps a toolshed, beside what labhand ships."""
        return bool(self._lab.toolshed) or self.own.is_dir()

    def is_shipped(self, name: str) -> bool:
        return self.folders[name].parent == SHIPPED

    def get(self, typed: str) -> Entry[Manifest]:
        """Raises Refused."""
        if not (folder := self.folders.get(typed) or self.folders.get(typed.lower())):
            raise Refused([Problem("", None, "", self.lacks(typed))])
        found = entry.read(folder)
        if isinstance(source := found.manifest, Source) and source.key_env not in (None, *self._lab.source_keys):
            shown = source.key_env if re.fullmatch(r"[A-Z_]+", source.key_env or "") else "the variable's name"
            message = f"the lab does not give sources this variable. List {shown} under source_keys in lab.yaml."
            raise Refused([Problem(str(folder / entry.MANIFEST), None, "key_env", message)])
        return found

    def all(self) -> tuple[list[Entry[Manifest]], list[Problem]]:
        """The sound ones, and the problems of the others."""
        entries, problems = list[Entry[Manifest]](), list[Problem]()
        for name in sorted(self.folders):
            try:
                entries.append(self.get(name))
            except Refused as refused:
                problems += refused.problems
        return entries, problems

    def lacks(self, typed: str) -> str:
        guess = nearest(typed.lower(), self.folders)
        way_out = f"Did you mean {guess}?" if guess else f"It has {listed(sorted(self.folders))}."
        return f"the toolshed has no {quoted(typed)}. {way_out}"
