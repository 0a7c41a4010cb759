"""Puts an entry into the lab's own toolshed: a copy of a shipped one or of a folder, or a draft."""

import shutil
from pathlib import Path

from labhand.reading.problems import Problem, Refused
from labhand.toolshed import entry
from labhand.toolshed.catalog import Catalog
from labhand.views.render import render


def copy(catalog: Catalog, typed: str) -> Path:
    """`typed` is an entry's name or folder."""
    is_folder = (Path(typed) / entry.MANIFEST).exists() or "/" in typed
    if not (is_folder or typed.lower() in catalog.folders):
        raise Refused([Problem("", None, "", f"{catalog.lacks(typed)} To draft a new entry, pass --kind.")])
    found = entry.read(Path(typed).resolve()) if is_folder else catalog.get(typed)
    return shutil.copytree(found.folder, _new(catalog, found.name), ignore=shutil.ignore_patterns(".*", "__pycache__"))


def draft(catalog: Catalog, name: str, kind: str) -> Path:
    if not entry.NAME.fullmatch(name):
        raise Refused([Problem(name, None, "", f"this cannot name an entry. {entry.NAMING}")])
    (folder := _new(catalog, name)).mkdir(parents=True)
    (folder / entry.MANIFEST).write_text(render(f"entries/{kind}.yaml", entry=name))
    (folder / entry.GUIDE).touch()
    return folder


def _new(catalog: Catalog, name: str) -> Path:
    if (folder := catalog.own / name).exists():
        raise Refused([Problem(str(folder), None, "", "the toolshed has this entry already. Edit it, or remove it.")])
    return folder
