"""One entry: a folder that holds entry.yaml, GUIDE.md, and whatever their commands need."""

import hashlib
import io
import os
import re
import tarfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from labhand.reading.document import Document
from labhand.reading.problems import Problem, Refused
from labhand.reading.text import read_text
from labhand.reading.validation import validate
from labhand.reading.wording import listed
from labhand.reading.yaml_text import load_yaml
from labhand.toolshed.manifests import MODELS, DataSet, Manifest, Tool

MANIFEST, GUIDE = "entry.yaml", "GUIDE.md"
NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,39}")
NAMING = "Use up to 40 small letters, digits, '.', '_' and '-'."
LONGEST_GUIDE, MOST_BYTES = 6000, 20 << 20

Keys = TypeVar("Keys", bound=Manifest, covariant=True)


@dataclass(frozen=True)
class Entry(Generic[Keys]):
    folder: Path
    manifest: Keys
    guide: str

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def files(self) -> dict[str, bytes]:
        """What its commands start among. Not the manifest, which holds the numbers that a check must come to."""
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in _files_in(self.folder)}

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(sorted(self.files.items())).encode()).hexdigest()

    def pack(self, files: dict[str, bytes] | None = None) -> bytes:
        """A .tar.gz of its files, or of others in their place."""
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as tar:
            for name, content in (files or self.files).items():
                member = tarfile.TarInfo(name)
                member.size, member.mode = len(content), 0o755 if os.access(self.folder / name, os.X_OK) else 0o644
                tar.addfile(member, io.BytesIO(content))
        return packed.getvalue()


Stocked = Entry[Tool | DataSet]  # those that lie on clusters


def read(folder: Path) -> Entry[Manifest]:
    """Raises Refused."""
    if not NAME.fullmatch(folder.name):
        raise Refused([Problem(str(folder), None, "", f"this cannot name an entry. {NAMING}")])
    guide = read_text(folder / GUIDE) if (folder / GUIDE).exists() else ""
    manifest = parse(read_text(folder / MANIFEST), guide, str(folder))
    if sum(path.stat().st_size for path in _files_in(folder)) > MOST_BYTES:
        message = f"an entry holds at most {MOST_BYTES >> 20} MB. Have its commands fetch what is larger."
        raise Refused([Problem(str(folder), None, "", message)])
    return Entry(folder, manifest, guide.strip())


def parse(text: str, guide: str, place: str) -> Manifest:
    """Raises Refused."""
    document = load_yaml(text, f"{place}/{MANIFEST}", names_under=["at", "modules"])
    manifest, problems = _validated(document), document.sorted_problems()
    if len(guide) > LONGEST_GUIDE:
        message = f"agents get this in every turn, so it has at most {LONGEST_GUIDE:,} characters. Shorten it."
        problems.append(Problem(f"{place}/{GUIDE}", None, "", message))
    if problems or not manifest:
        raise Refused(problems)
    return manifest


def _validated(document: Document) -> Manifest | None:
    if model := MODELS.get(str(document.get("kind")).strip().lower()):
        return validate(model, document)
    document.report("kind", f"say what this entry is: {listed(MODELS, 'or')}.")
    return None


def _files_in(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and path not in (folder / MANIFEST, folder / GUIDE)
        and not any(part.startswith(".") or part == "__pycache__" for part in path.relative_to(folder).parts)
    ]
