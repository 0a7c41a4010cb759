"""The commit that a submitted campaign starts from: what the person sees. Working it out changes nothing."""

import itertools
import re
from dataclasses import dataclass, field
from pathlib import Path

from labhand.client import parcel
from labhand.client.clone import Clone
from labhand.client.destination import Destination
from labhand.client.hub import Hub
from labhand.client.parcel import Parcel
from labhand.store import git
from labhand.store.code import Code
from labhand.store.project import Folder

HEADS = "refs/heads/"


class NoBaseline(Exception):
    """Its message says why, and what to do."""


@dataclass(frozen=True)
class Baseline:
    commit: str
    base: str | None = None  # to be added to the brief
    push: bool = False  # to the branch `base`, or else as the first commit of the default branch
    parcel: Parcel = field(default_factory=Parcel)


class Survey:
    def __init__(self, hub: Hub, destination: Destination, brief: Path, scratch: Code) -> None:
        self._to, self._top, self._scratch = destination, destination.top, scratch
        self._brief = str(brief.relative_to(destination.top))
        self._remote = hub.remote(destination.found) if destination.found else None
        self._default = destination.found["default_branch"] if destination.found else ""
        if destination.clone:
            destination.clone.lend_to(scratch)
        self._refs = self._remote.refs(scratch, f"{HEADS}*", "refs/tags/*") if self._remote else {}

    def of_folder(self) -> Baseline:
        if self._to.clone:
            return self._of_clone(self._to.clone)
        files = self._files()
        if not (tip := self._fetch(HEADS + self._default)):
            packed = parcel.pack(self._top, files)
            tree = self._scratch.tree_of(self._top, list(packed.files))
            return Baseline(self._scratch.commit(tree, [], "Start the project\n"), push=True, parcel=packed)
        # A brief alone is about the repository as it stands. With more, the folder is the project.
        alone = not {path for path in files if not parcel.ENV_FILE.search(path)} - {self._brief, "PLAN.md"}
        return self._on_top_of(tip, [*files, *([] if alone else self._scratch.files(tip))], {self._default: tip})

    def named(self, base: str) -> Baseline:
        """The brief's own `base`, which must be on GitHub as it is here."""
        commit = self._fetch(HEADS + base) or self._fetch(f"refs/tags/{base}")
        if not commit and self._remote and re.fullmatch("[0-9a-f]{40}", base):
            commit = self._fetch_commit(base)
        if not commit:
            raise NoBaseline(f'{self._to.name} has no branch, tag or 40-digit commit "{base}". Push it first.')
        if self._to.clone and self._to.clone.commit(base) not in ("", commit):
            raise NoBaseline(f'"{base}" is not the same here as on GitHub. Push or pull it first.')
        return Baseline(commit)

    def contents(self, path: str) -> bytes | None:
        """A file of the default branch."""
        tip = self._fetch(HEADS + self._default)
        return self._scratch.read(tip, path) if tip and path in self._scratch.files(tip) else None

    def _of_clone(self, clone: Clone) -> Baseline:
        branch = clone.ask("symbolic-ref", "--quiet", "--short", "HEAD")
        upstream = clone.ask("config", f"branch.{branch}.merge").removeprefix(HEADS)
        tips = {name: tip for name in (branch, upstream, self._default) if (tip := self._fetch(HEADS + name))}
        try:
            parent = self._scratch.text("merge-base", clone.commit("HEAD"), *tips.values())
        except git.GitError:
            raise NoBaseline(f"this branch shares no commit with {self._to.name}. Push it first.") from None
        known = set(self._scratch.files(parent))
        submodules = tuple(f"{path}/" for path in known if (self._top / path / ".git").exists())
        new = [path for path in self._files() if path not in known and not path.startswith(submodules)]
        baseline = self._on_top_of(parent, [*clone.changed_since(parent), *new], tips)
        baseline.parcel.left_out |= dict.fromkeys(submodules, "it is a submodule, which the lab does not fetch")
        return baseline

    def _files(self) -> list[str]:
        """With the .env files that `Folder` passes over, so that the person is told of them."""
        private = filter(parcel.ENV_FILE.search, self._scratch.unignored(self._top))
        return [*Folder(self._top, self._scratch).files, *private]

    def _on_top_of(self, parent: str, paths: list[str], tips: dict[str, str]) -> Baseline:
        """Unpushed work goes as one commit, so nothing is sent that was not checked. The issue carries the brief."""
        packed = parcel.pack(self._top, set(paths) - {self._brief})
        tree = self._scratch.tree_of(self._top, [*packed.removed, *packed.files], parent)
        changed = set(self._scratch.changed(parent, tree))
        packed.files = {path: size for path, size in packed.files.items() if path in changed}
        packed.removed = [path for path in packed.removed if path in changed]
        if not changed:
            name = next((name for name, tip in tips.items() if tip == parent), parent)
            return Baseline(parent, None if name == self._default else name, parcel=packed)
        # With its parent's date, the same work is the same commit, and is pushed once.
        date = self._scratch.text("show", "-s", "--format=%cI", parent)
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        commit = self._scratch.text("commit-tree", tree, "-p", parent, "-m", "Add submitted work", variables=dates)
        names = (f"labhand/submitted-{commit[:8]}{f'-{n}' if n else ''}" for n in itertools.count())
        name = next(name for name in names if self._refs.get(HEADS + name, commit) == commit)
        return Baseline(commit, name, push=HEADS + name not in self._refs, parcel=packed)

    def _fetch(self, ref: str) -> str | None:
        if not self._remote or not (commit := self._refs.get(f"{ref}^{{}}") or self._refs.get(ref)):
            return None
        return commit if self._scratch.has(commit) else self._fetch_commit(commit)

    def _fetch_commit(self, commit: str) -> str | None:
        assert self._remote
        try:
            self._remote.git(self._scratch, f"fetch -q --no-tags {'' if self._to.clone else '--depth=1'}", commit)
        except git.GitError as error:
            if "not our ref" in str(error):
                return None
            raise
        return commit
