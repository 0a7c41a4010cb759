"""The person's own git repository, which is only ever read."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from labhand.client import hub
from labhand.store import git

_URL = re.compile(r"(?:\w[\w+]*://)?(?:[^@/]+@)?(?P<host>[^:/]+)(?::\d+)?[:/]/?(?P<name>[^/]+/[^/]+?)(?:\.git)?/?")


@dataclass(frozen=True)
class Clone:
    top: Path

    @classmethod
    def around(cls, folder: Path) -> "Clone | None":
        """None outside any repository, and in a folder that its repository ignores."""
        here = cls(folder)
        top = here.ask("rev-parse", "--show-toplevel")
        ignored = top and Path(top) != folder and here.ask("check-ignore", str(folder))
        return cls(Path(top)) if top and not ignored else None

    def ask(self, *arguments: str) -> str:
        """Empty where git has no answer."""
        try:
            return os.fsdecode(self._git(*arguments)).removesuffix("\n")
        except (git.GitError, FileNotFoundError):
            return ""

    def commit(self, revision: str) -> str:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def remotes(self) -> dict[str, str | None]:
        """Each remote's OWNER/NAME, `origin` first; None for one that is not on our host."""
        hosts = (hub.host(), f"ssh.{hub.host()}", f"www.{hub.host()}", urlsplit(hub.api_url()).hostname)
        found: dict[str, str | None] = {}
        for name in sorted(self.ask("remote").split(), key=lambda name: name != "origin"):
            url = _URL.fullmatch(self.ask("remote", "get-url", name))
            found[name] = url["name"] if url and url["host"].lower() in hosts else None
        return found

    def repository(self) -> str | None:
        return next(filter(None, self.remotes().values()), None)

    def changed_since(self, commit: str) -> list[str]:
        """Tracked files, whether or not their change is committed."""
        return git.split(self._git("diff", "-z", "--name-only", "--no-renames", "--ignore-submodules", commit, "--"))

    def lend_to(self, scratch: git.Repository) -> None:
        """So that nothing is downloaded that is already here."""
        objects, shallow = (self.top / self.ask("rev-parse", "--git-path", name) for name in ("objects", "shallow"))
        (scratch.path / "objects/info/alternates").write_text(f"{objects}\n")
        if shallow.exists():
            (scratch.path / "shallow").write_bytes(shallow.read_bytes())

    def _git(self, *arguments: str) -> bytes:
        return git.run(*arguments, cwd=self.top, variables={"GIT_OPTIONAL_LOCKS": "0"})
