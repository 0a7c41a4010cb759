"""Adds to an environment's own parts what every job gets of the user's: programs, libraries and locale."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from cluster_runner.environment import exposure
from cluster_runner.environment.model import Environment


def compose(
    first_on_path: Sequence[Path], needs: Iterable[Path], variables: Mapping[str, str], project: Path | None
) -> Environment:
    # Shims (pyenv, asdf) choose a version from the user's home, which a job does not have.
    programs = [folder for folder in _users_folders("PATH", project) if folder.name != "shims"]
    libraries = _users_folders("LD_LIBRARY_PATH", project)
    cuda = _users_folders("CUDA_HOME", project)
    users = {
        "PATH": joined([*first_on_path, *programs, Path("/usr/bin"), Path("/bin")]),
        "LD_LIBRARY_PATH": joined(libraries),
        "CUDA_HOME": joined(cuda),
        "LANG": os.environ.get("LANG", ""),
    }
    paths = [*needs, *libraries, *cuda, *(path for folder in programs for path in exposure.programs(folder))]
    set_variables = {name: value for name, value in {**users, **variables}.items() if value}
    return Environment(set_variables, exposure.mounts(paths, project))


def joined(folders: Iterable[Path]) -> str:
    return os.pathsep.join(dict.fromkeys(map(str, folders)))


def _users_folders(variable: str, project: Path | None) -> list[Path]:
    """Never relative ones, nor the project's: a job runs a copy of the project, and must not reach the original."""
    folders = [folder for folder in map(Path, os.environ.get(variable, "").split(os.pathsep)) if folder.is_absolute()]
    return [folder for folder in folders if not (project and folder.resolve().is_relative_to(project.resolve()))]
