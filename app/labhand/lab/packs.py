"""Folders of other git repositories, each at one commit: packs of cluster files, and a toolshed."""

import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated, ClassVar

import platformdirs
from pydantic import AfterValidator

from labhand.reading.fields import Name, Names, Section
from labhand.reading.wording import quoted

TIMEOUT = 120
_NO_PROGRAMS = {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}


def _address(typed: str) -> str:
    if re.match(r"https?://[^/]*@|\w+://[^/]*:[^/]*@", typed):
        raise ValueError("leave the login out of this address. labhand fetches with the account's own git login.")
    if typed.startswith("~/"):
        return str(Path(typed).expanduser())
    if not re.match(r"/|(https?|ssh|git|file)://|\w[\w.@-]*:(?!:|//)", typed):
        raise ValueError(f"{quoted(typed)} is not a git address. Write one as for `git clone`, or a full path.")
    return typed


class Unavailable(Exception):
    """Holds the key of its entry in lab.yaml that is at fault, and a message."""


class Pinned(Section):
    NOUN: ClassVar[str]
    RUNS: ClassVar[str]  # what of it runs on a login node
    FOLDER: ClassVar[str]
    FILES: ClassVar[bytes]  # a pattern for the paths in that folder that are taken

    git: Annotated[Name, AfterValidator(_address)]
    ref: Name = "HEAD"

    def fetched(self) -> Path:
        """A copy of its folder. Only the first call for a commit runs git."""
        if not re.fullmatch(r"[0-9a-f]{40}", commit := self.ref.lower()):
            why = f"a {self.NOUN}'s {self.RUNS} run on the login node, so it is pinned to a commit."
            raise Unavailable("ref", f"{why} {self._pin()}")
        folder = platformdirs.user_cache_path("labhand") / f"{self.NOUN}s" / commit
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                files = self._export(commit, Path(scratch))
                try:
                    files.rename(folder)
                except OSError:
                    if not folder.is_dir():  # otherwise another process was quicker
                        raise
        return folder

    def _pin(self) -> str:
        listing = self._git("ls-remote", "--", self.git, self.ref, f"{self.ref}^{{}}").decode(errors="replace")
        commits = {name: commit for commit, name in (line.split("\t") for line in listing.splitlines())}
        names = (f"refs/tags/{self.ref}^{{}}", f"refs/tags/{self.ref}", f"refs/heads/{self.ref}", self.ref)
        if commit := next(filter(None, map(commits.get, names)), None):
            return f"Read its files at {self.ref}, then write ref: {commit}"
        return f"{quoted(self.ref)} is no branch or tag of it. Write all 40 characters of a commit."

    def _export(self, commit: str, scratch: Path) -> Path:
        """Nothing is checked out, so none of the repository's attributes, filters or submodules come into play."""
        bare, files = f"--git-dir={scratch / 'git'}", scratch / self.FOLDER
        self._git(bare, "init", "--quiet", "--bare", "--template=")
        self._git(bare, "fetch", "--quiet", "--depth=1", "--no-tags", "--no-auto-gc", "--", self.git, commit)
        files.mkdir()
        plain = re.compile(rb"100(\d{3}) blob (\w+)\t[^/]+/(%s)" % self.FILES, re.IGNORECASE)  # no link or submodule
        for entry in self._git(bare, "ls-tree", "-rz", commit, f"{self.FOLDER}/").split(b"\0"):
            if found := plain.fullmatch(entry):
                (file := files / os.fsdecode(found[3])).parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(self._git(bare, "cat-file", "blob", found[2].decode()))
                file.chmod(0o755 if found[1] == b"755" else 0o644)
        return files

    def _git(self, *arguments: str) -> bytes:
        command = ["git", "-c", f"core.hooksPath={os.devnull}", *arguments]
        # A git hook that calls labhand leaves variables that point at its own repository.
        local = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
        variables = {name: value for name, value in os.environ.items() if name not in local} | _NO_PROGRAMS
        try:
            done = subprocess.run(
                command, env=variables, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            why = f"git cannot be run: {error.strerror}" if isinstance(error, OSError) else f"no answer in {TIMEOUT} s"
        else:
            if not done.returncode:
                return done.stdout
            why = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        way_out = "Check its address, its ref and your git login."
        raise Unavailable("git", f"the {self.NOUN} cannot be fetched ({why}). {way_out}")


class Pack(Pinned):
    NOUN, RUNS, FOLDER, FILES = "pack", "hooks", "clusters", rb"[^./][^/]*\.ya?ml"

    clusters: Names = ()  # none named means all


class SharedToolshed(Pinned):
    NOUN, RUNS, FOLDER, FILES = "toolshed", "commands", "toolshed", rb"[^./][^/]*(/(?!\.\.?(/|$))[^/]+)+"
