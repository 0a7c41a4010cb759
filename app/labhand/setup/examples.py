"""The examples that ship in the package."""

import shutil
from importlib import resources
from pathlib import Path

from labhand.reading.problems import Problem, Refused


def copy(name: str, folder: Path) -> Path:
    """Returns the copy's brief."""
    examples = {entry.name: entry for entry in (resources.files("labhand") / "examples").iterdir() if entry.is_dir()}
    if name not in examples:
        raise Refused([Problem(name, None, "", f"there is no such example. There are: {', '.join(sorted(examples))}.")])
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Refused([Problem(str(folder), None, "", f"this already exists. Name another: labhand new {name} FOLDER")])
    with resources.as_file(examples[name]) as source:
        shutil.copytree(source, folder, ignore=shutil.ignore_patterns("__pycache__", ".venv"), dirs_exist_ok=True)
    return folder / "BRIEF.md"
