"""A project before it is a campaign: a folder on this machine, or a commit."""

import copy
import mmap
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol, Self

from labhand.store import git
from labhand.store.code import Code

_PROSE = (".md", ".rst", ".txt")


class Project(Protocol):
    @property
    def files(self) -> list[str]: ...

    def read(self, path: str) -> bytes: ...

    def mentions(self, word: str) -> bool:
        """Whether any file but prose holds that word."""


class Commit:
    def __init__(self, code: Code, commit: str) -> None:
        self.code, self.commit, self.files = code, commit, code.files(commit)

    def read(self, path: str) -> bytes:
        return self.code.read(self.commit, path)

    def mentions(self, word: str) -> bool:
        try:
            found = git.split(self.code.git("grep", "-lzF", "-e", word, self.commit))
        except git.GitError:  # how grep says that it found nothing
            return False
        return any(not path.lower().endswith(_PROSE) for path in found)


class Folder:
    """What git would commit from a folder, which need not be a repository. It is only ever read."""

    def __init__(self, path: Path, scratch: Code, leave_out: Iterable[Path] = ()) -> None:
        self.path, self._scratch = path, scratch
        places = {form for place in leave_out for form in (place.parent.resolve() / place.name, place.resolve())}
        self._left_out = tuple(f"{place.relative_to(path)}/" for place in places if place.is_relative_to(path))
        self.prefix = _prefix(path) or ""
        self.files = sorted(set(self._list(path)))

    def read(self, path: str) -> bytes:
        return (self.path / path).read_bytes()

    def mentions(self, word: str) -> bool:
        for file in (self.path / path for path in self.files if not path.lower().endswith(_PROSE)):
            if file.is_file() and file.stat().st_size:
                with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
                    if content.find(word.encode()) >= 0:
                        return True
        return False

    def sizes(self) -> dict[str, int]:
        return {path: (self.path / path).lstat().st_size for path in self.files}

    def snapshot(self, code: Code) -> str:
        return code.commit(code.tree_of(self.path, self.files), [], "Baseline\n")

    def at(self, revision: str, folder: Path) -> Self:
        """This folder as it was at a branch or commit of the user's repository, written to `folder`."""
        commit = _users_git(self.path, "rev-parse", "--verify", f"{revision}^{{commit}}").decode().strip()
        objects = _users_git(self.path, "rev-parse", "--git-path", "objects").decode().strip()
        (self._scratch.path / "objects/info/alternates").write_text(f"{self.path / objects}\n")
        self._scratch.export(tree := f"{commit}:{self.prefix}", folder)
        earlier = copy.copy(self)
        earlier.path = folder
        earlier.files = sorted(earlier._kept(folder, self._scratch.files(tree)))
        return earlier

    def _list(self, folder: Path) -> Iterator[str]:
        tracked, untracked = list[str](), list[str]()
        if _prefix(folder) is not None:
            tracked = git.split(_users_git(folder, "ls-files", "-zc"))
            untracked = git.split(_users_git(folder, "ls-files", "-zo", "--exclude-standard"))
        if not (tracked or untracked):  # in no repository, or in one that ignores it
            untracked = self._scratch.unignored(folder)
        return self._kept(folder, [*tracked, *_without_private(untracked)])

    def _kept(self, folder: Path, paths: list[str]) -> Iterator[str]:
        for file in (folder / path for path in paths):
            if f"{file.relative_to(self.path)}/".startswith(self._left_out):
                continue
            if file.is_symlink() or file.is_file():
                yield str(file.relative_to(self.path))
            elif (file / ".git").exists():
                yield from self._list(file)


def _prefix(folder: Path) -> str | None:
    """Where the folder lies in the user's repository; None if in none."""
    try:
        return os.fsdecode(_users_git(folder, "rev-parse", "--show-prefix")).removesuffix("\n")
    except git.GitError:
        return None


def _users_git(folder: Path, *arguments: str) -> bytes:
    return git.run(*arguments, cwd=folder, variables={"GIT_OPTIONAL_LOCKS": "0"})


def _without_private(untracked: list[str]) -> Iterator[str]:
    """Leaves out .env files, virtual environments and bytecode that nobody thought to ignore."""
    marks = ("pyvenv.cfg", "conda-meta/history")
    environments = tuple(path.removesuffix(mark) for path in untracked for mark in marks if path.endswith(f"/{mark}"))
    for path in untracked:
        name = path.rpartition("/")[2]
        if not (name == ".env" or name.startswith(".env.") or "__pycache__/" in path or path.startswith(environments)):
            yield path
