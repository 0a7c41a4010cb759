"""Running git on repositories of our own, deaf to the user's configuration and to what a tree asks for."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from filelock import FileLock

from labhand.reading.problems import Fault
from labhand.store import files

TIMEOUT = 1800
# Files go in and come out byte for byte, whatever a tree's .gitattributes says.
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding\n"
_FIXED = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_AUTHOR_NAME": "labhand",
    "GIT_AUTHOR_EMAIL": "labhand@localhost",
    "GIT_COMMITTER_NAME": "labhand",
    "GIT_COMMITTER_EMAIL": "labhand@localhost",
    "LC_ALL": "C",
}
_DURABLE = ("-c", "core.fsync=objects,reference", "-c", "core.fsyncMethod=batch", "-c", "gc.auto=0")


class GitError(Fault):
    pass


def inherited_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or "SSL" in name}


def run(*arguments: str | Path, cwd: Path, variables: Mapping[str, str], stdin: bytes = b"") -> bytes:
    done = subprocess.run(
        ["git", *arguments],
        cwd=cwd,
        env={**inherited_environment(), **variables},
        input=stdin,
        capture_output=True,
        timeout=TIMEOUT,
        start_new_session=True,  # Ctrl-C is for labhand; git finishes what it is writing
    )
    if done.returncode:
        raise GitError(done.stderr.decode(errors="replace").strip() or f"git exited with status {done.returncode}")
    return done.stdout


def split(listing: bytes) -> list[str]:
    """The entries of git's -z output."""
    return [os.fsdecode(entry) for entry in listing.split(b"\0") if entry]


def joined(paths: list[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


class Repository:
    """A bare repository."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def create(self) -> Self:
        if not shutil.which("git"):
            raise Fault("labhand needs git, which is not on PATH. Install it.")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        attributes = self.path / "info" / "attributes"
        with FileLock(self.path.with_suffix(".lock")):
            if not attributes.exists():
                run("init", "-q", "--bare", "--template=", self.path, cwd=self.path.parent, variables=_FIXED)
                files.replace(attributes, _ATTRIBUTES)  # a full disk must not leave an empty one
        return self

    def git(
        self,
        *arguments: str | Path,
        stdin: bytes = b"",
        work_tree: Path | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> bytes:
        place = {"GIT_DIR": str(self.path)} | ({"GIT_WORK_TREE": str(work_tree)} if work_tree else {})
        variables = {**_FIXED, **place, **(variables or {})}
        return run(*_DURABLE, *arguments, cwd=work_tree or self.path, variables=variables, stdin=stdin)

    def text(self, *arguments: str | Path, stdin: bytes = b"", variables: Mapping[str, str] | None = None) -> str:
        return self.git(*arguments, stdin=stdin, variables=variables).decode(errors="replace").strip()

    def has(self, commit: str) -> bool:
        return not self.text("cat-file", "--batch-check", stdin=commit.encode()).endswith("missing")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return not self.text("rev-list", "-1", older, f"^{newer}")

    def tree(self, commit: str) -> str:
        return self.text("rev-parse", f"{commit}^{{tree}}")

    def commit(self, tree: str, parents: list[str], message: str) -> str:
        return self.text("commit-tree", tree, *(f"-p{parent}" for parent in parents), stdin=message.encode())

    def files(self, commit: str) -> list[str]:
        return split(self.git("ls-tree", "-rz", "--name-only", commit))

    def read(self, commit: str, path: str) -> bytes:
        return self.git("cat-file", "blob", f"{commit}:{path}")

    def export(self, commit: str, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        with self.index() as index:
            self.git("read-tree", "--reset", "-u", commit, work_tree=folder, variables=index)

    def tree_of(self, folder: Path, paths: list[str], base: str | None = None) -> str:
        """The tree of `base` with those paths as they are in `folder`; one that is gone there is removed."""
        with self.index(base) as index:
            update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            self.git(*update, stdin=joined(paths), work_tree=folder, variables=index)
            return self.text("write-tree", variables=index)

    def unignored(self, folder: Path, base: str | None = None) -> list[str]:
        """What git would commit from `folder`. A repository inside it is one entry, ending in a slash."""
        with self.index(base) as index:
            return split(self.git("ls-files", "-zco", "--exclude-standard", work_tree=folder, variables=index))

    @contextmanager
    def index(self, base: str | None = None) -> Iterator[dict[str, str]]:
        """An index for one caller, so that any number can work at once."""
        with tempfile.TemporaryDirectory(prefix="labhand-") as folder:
            variables = {"GIT_INDEX_FILE": f"{folder}/index"}
            if base:
                self.git("read-tree", base, variables=variables)
            yield variables
