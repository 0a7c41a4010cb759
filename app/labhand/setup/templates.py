"""What a new project can start from: the examples in the package, and the repositories that a lab lists."""

import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from importlib import resources
from pathlib import Path

from labhand.reading.problems import Fault, Problem, Refused
from labhand.store import files, git

_EXAMPLES = resources.files("labhand") / "examples"
_NO_PROGRAMS = {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", "GIT_TERMINAL_PROMPT": "0"}


def names(of_lab: Mapping[str, str]) -> list[str]:
    return sorted({*(entry.name for entry in _EXAMPLES.iterdir() if entry.is_dir()), *of_lab})


def copy(name: str, folder: Path, of_lab: Mapping[str, str], lab_folder: Path | None) -> None:
    """The lab's template is taken over an example of the same name."""
    if name not in (known := names(of_lab)):
        way_out = f"For a project of your own: labhand new --from {name}" if Path(name).exists() else ""
        way_out = way_out or ("" if lab_folder else "Pass --lab DIR for a lab's own.")
        message = f"there is no such template. There are: {', '.join(known)}. {way_out}"
        raise Refused([Problem(name, None, "", message.strip())])
    if files.is_occupied(folder):
        raise Refused([Problem(str(folder), None, "", f"this already exists. Name another: labhand new {name} FOLDER")])
    if lab_folder and name in of_lab:
        with tempfile.TemporaryDirectory(prefix="labhand-") as scratch:
            _clone(name, of_lab[name], Path(scratch, "clone"), lab_folder)
            _copy_files(Path(scratch, "clone"), folder)
    else:
        with resources.as_file(_EXAMPLES / name) as source:
            _copy_files(source, folder)


def _clone(name: str, address: str, folder: Path, lab_folder: Path) -> None:
    source = str(Path.home() / address[2:]) if address.startswith("~/") else address
    shallow = ("--quiet", "--depth=1", "--recurse-submodules", "--shallow-submodules")
    try:
        git.run("clone", *shallow, "--", source, folder, cwd=lab_folder, variables=_NO_PROGRAMS)
    except (git.GitError, subprocess.TimeoutExpired) as error:
        why = str(error).partition("\n")[0] if isinstance(error, git.GitError) else "no answer"
        way_out = f"Check your git login, and that templates.{name} in lab.yaml is an address as for `git clone`."
        raise Fault(f"The template {name} cannot be fetched ({why}). {way_out}") from None


def _copy_files(source: Path, folder: Path) -> None:
    litter = shutil.ignore_patterns(".git", "__pycache__", ".venv")
    shutil.copytree(source, folder, symlinks=True, ignore=litter, dirs_exist_ok=True)
