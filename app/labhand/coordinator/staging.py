"""Puts an attempt's files on its cluster, and gets them back. This is for storage that this machine sees."""

import asyncio
import shutil
import subprocess
from pathlib import Path
from typing import Protocol

from cluster_runner.files import deletion
from cluster_runner.sandbox import Mount
from cluster_runner.ssh.fetching import Fetched
from labhand.coordinator.attempt import RESULTS, Attempt
from labhand.coordinator.storage import line


class Stager(Protocol):
    async def send(self, attempt: Attempt) -> str:
        """Safe to repeat. Returns shell lines for what the job must still do itself, once it holds its claim."""

    def present(self, attempt: Attempt, stage: str, paths: list[str]) -> list[Path]:
        """Those of the paths that the stage's tree will hold, and not as links."""

    async def fetch(self, attempt: Attempt) -> Fetched:
        """Makes an ended job's logs and outputs readable here, and says which are not."""

    def tidy(self, attempt: Attempt) -> None:
        """Goes on even if the campaign ends now."""


class SharedStorage:
    async def send(self, attempt: Attempt) -> str:
        await asyncio.to_thread(_fill_once, attempt)
        return ""

    def present(self, attempt: Attempt, stage: str, paths: list[str]) -> list[Path]:
        files = (attempt.tree(stage) / path for path in paths)
        return [file for file in files if file.exists() and not file.is_symlink()]

    async def fetch(self, attempt: Attempt) -> Fetched:
        return Fetched()

    def tidy(self, attempt: Attempt) -> None:
        asyncio.get_running_loop().run_in_executor(None, _delete, attempt.here.litter())


def link_inputs(tree: Path, paths: tuple[str, ...], mounts: list[Mount]) -> None:
    """An input that was named from the project's folder is found at the same place in the tree."""
    for path, mount in zip(paths, mounts, strict=True):
        link = tree / Path(path).expanduser()
        inside = link.parent.resolve().is_relative_to(tree.resolve())
        if inside and not (link.is_symlink() or link.exists()):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(mount.source)


def _fill_once(attempt: Attempt) -> None:
    """Once the folders are filled, a job may be using them."""
    if not (staged := attempt.folder / "staged").exists():
        for stage in attempt.commands:
            _fill(attempt, stage)
        staged.touch()


def _fill(attempt: Attempt, stage: str) -> None:
    place, tree, inputs = attempt.place, attempt.tree(stage), attempt.inputs(stage)
    shutil.rmtree(tree.parent, ignore_errors=True)
    place.code.export(attempt.commit(stage), tree)
    stale = tree / RESULTS  # one that was committed must not pass for this run's
    if stage != "checks" and (stale.is_symlink() or stale.is_file()):
        stale.unlink()
    link_inputs(tree, inputs, place.inputs(inputs, attempt.access))
    for folder in attempt.writable(stage):
        folder.mkdir(parents=True, exist_ok=True)


def _delete(folders: list[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
        if folder.exists():
            subprocess.run(["/bin/sh", "-c", deletion(line(folder))], check=False)
