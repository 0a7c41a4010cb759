"""Chooses which of the user's folders a sandbox may see."""

import os
from collections.abc import Iterable
from pathlib import Path

from cluster_runner.environment.interpreter import Interpreter
from cluster_runner.sandbox import Mount, always_mounted

LIBRARIES = ("lib", "lib64", "libexec", "include")
NEVER_WITHIN = ("/run", "/var/run", "/etc", "/proc", "/sys", "/dev")
NEVER_WHOLE = ("/tmp", "/var/tmp", "/var/lib", "/opt")


class Disk:
    """The files that the choice is made about: here, this machine's."""

    def home(self) -> Path:
        return Path.home().resolve()

    def resolve(self, path: Path) -> Path:
        return path.resolve()

    def is_readable(self, path: Path) -> bool:
        return os.access(path, os.R_OK)

    def always_mounted(self, path: Path) -> bool:
        return always_mounted(path)


HERE = Disk()


def is_safe(path: Path, project: Path | None, disk: Disk = HERE) -> bool:
    """False for a folder that holds more than software: the home, the project, ~/.cargo with its token."""
    path, home = disk.resolve(path), disk.home()
    private = [home / ".local/share", home / ".local/state", *map(Path, NEVER_WHOLE)]
    if project:
        private.append(disk.resolve(project))
    if any(folder.is_relative_to(path) for folder in private) or any(map(path.is_relative_to, NEVER_WITHIN)):
        return False
    return not (path.parent == home and path.name.startswith("."))


def installation(prefix: Path, project: Path | None, disk: Disk = HERE) -> list[Path]:
    """A prefix, or only the software in it where it is also something else, as ~/.local is."""
    if is_safe(prefix, project, disk):
        return [prefix]
    return [prefix / part for part in ("bin", "pyvenv.cfg", *LIBRARIES)]


def python_installation(python: Interpreter, project: Path | None) -> list[Path]:
    prefixes = [*installation(python.prefix, project), *installation(python.base_prefix, project)]
    return [*prefixes, *python.links()]


def programs(folder: Path, disk: Disk = HERE) -> list[Path]:
    """What the programs of a folder on PATH need. A folder of another name may hold anything."""
    if folder.name not in ("bin", "sbin"):
        return []
    if disk.resolve(folder).is_relative_to(disk.home()):
        return [folder]
    return [folder, *(folder.parent / part for part in LIBRARIES)]


def mounts(paths: Iterable[Path], project: Path | None, disk: Disk = HERE) -> tuple[Mount, ...]:
    """The fewest mounts that show the safe ones, both as they are spelled and where they really are."""
    safe = [path for path in paths if disk.is_readable(path) and is_safe(path, project, disk)]
    spellings = {spelling for path in safe for spelling in (Path(os.path.normpath(path)), disk.resolve(path))}
    chosen: list[Path] = []
    for path in sorted(spellings):
        if disk.is_readable(path) and not disk.always_mounted(path) and not any(map(path.is_relative_to, chosen)):
            chosen.append(path)
    return tuple(map(Mount, chosen))
