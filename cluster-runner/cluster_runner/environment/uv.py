"""An environment that uv builds from the project's own files, once for each version of them."""

import hashlib
import os
import platform
import secrets
import shutil
import sys
import tomllib
from pathlib import Path

from filelock import FileLock
from uv import find_uv_bin

from cluster_runner import files
from cluster_runner.environment import exposure
from cluster_runner.environment.compose import compose
from cluster_runner.environment.interpreter import probe
from cluster_runner.environment.model import Environment, EnvironmentUnavailable, output_of

INPUTS = ("pyproject.toml", "uv.lock", "uv.toml", ".python-version")
SYNC = ("sync", "--no-install-project", "--no-editable", "--compile-bytecode", "--color=never")
# So that `uv run` in a job uses the environment as it is.
AS_BUILT = {"UV_NO_SYNC": "1", "UV_OFFLINE": "1", "UV_NO_CACHE": "1", "UV_PYTHON_DOWNLOADS": "never"}


def uv_environment(project: Path, store: Path) -> Environment:
    """`project` is a scratch copy, which may be written in."""
    project, store = project.absolute(), store.absolute()
    if not (project / "pyproject.toml").is_file():
        raise EnvironmentUnavailable("uv needs a pyproject.toml in the project's folder. Add one with `uv init`.")
    if not (venv := _built(store, _key(project))):
        store.mkdir(parents=True, exist_ok=True)
        with FileLock(store / "build.lock"):
            key = _key(project)  # again: another build may have been writing uv.lock
            venv = _built(store, key) or _build(project, store, key)
    own = variables(str(venv), files.read(project / "pyproject.toml"), (project / "src").is_dir())
    needs = exposure.python_installation(probe(venv / "bin/python", venv, {}), project)
    return compose([venv / "bin"], needs, own, project)


def variables(venv: str, pyproject: str, has_src: bool) -> dict[str, str]:
    own_package = _own_package(pyproject, has_src)
    return AS_BUILT | {"VIRTUAL_ENV": venv, "UV_PROJECT_ENVIRONMENT": venv, "PYTHONPATH": own_package}


def _key(project: Path) -> str:
    inputs = [sys.platform, platform.machine(), *(files.read(project / name) for name in INPUTS)]
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]


def _built(store: Path, key: str) -> Path | None:
    name = files.read(store / f"{key}.ready")
    return store / name if name and (store / name / "bin/python").exists() else None


def _build(project: Path, store: Path, key: str) -> Path:
    for abandoned in store.glob(f"{key}-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    venv = store / f"{key}-{secrets.token_hex(4)}"  # a new folder: the uv of a killed build may still be writing
    lock, lock_before = project / "uv.lock", files.read(project / "uv.lock")
    uv = Path(find_uv_bin())
    advice = "uv could not build the project's environment. Fix pyproject.toml so that `uv sync` works."
    try:
        output_of([uv, *SYNC], project, _build_variables(project, venv), advice)
        files.publish(venv / "uv.lock", files.read(lock))  # says what was installed
    finally:  # leave the project's key as it was
        if lock_before:
            files.publish(lock, lock_before)
        else:
            lock.unlink(missing_ok=True)
    if not (venv / "bin/uv").exists():
        _link_or_copy(uv, venv / "bin/uv")
    files.publish(store / f"{key}.ready", venv.name)
    return venv


def _build_variables(project: Path, venv: Path) -> dict[str, str]:
    """The user's own, for their index, proxy and certificates. labhand's interpreter is the last that uv tries."""
    users = {name: value for name, value in os.environ.items() if name not in ("VIRTUAL_ENV", "PYENV_DIR")}
    path = os.pathsep.join([*os.get_exec_path(), str(Path(sys.base_prefix) / "bin")])
    return users | {"PATH": path, "PWD": str(project), "UV_PROJECT_ENVIRONMENT": str(venv)}


def _own_package(pyproject: str, has_src: bool) -> str:
    """Where a job imports the project from, since it is not installed: in the copy where the job starts."""
    if "build-system" not in tomllib.loads(pyproject):
        return ""
    return "src" if has_src else "."


def _link_or_copy(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copy(source, target)
