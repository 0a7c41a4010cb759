"""The project's code: the baseline and every candidate. It holds nothing else, so an agent may read all of it."""

import contextlib
import shutil
import stat
from collections.abc import Mapping
from pathlib import Path

from labhand.store.git import GitError, Repository, split

# Never part of a candidate, whether or not the project ignores them.
_LITTER = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
MOST_NEW_FILES = 2000


class Code(Repository):
    def commit_candidate(self, tree: str, parent: str, title: str, body: str) -> str:
        """`[skip ci]` keeps the project's CI from running the change before a person has looked at it."""
        return self.commit(tree, [parent], "\n\n".join(filter(None, [title, body, "[skip ci]"])) + "\n")

    def tree_with(self, base: str, path: str, content: bytes) -> str:
        blob = self.text("hash-object", "-w", "--stdin", stdin=content)
        mode = self.text("ls-tree", base, "--", path).partition(" ")[0] or "100644"
        with self.index(base) as index:
            self.git("update-index", "--add", "--cacheinfo", mode, blob, path, variables=index)
            return self.text("write-tree", variables=index)

    def with_change(self, tree: str, before: str, after: str) -> str | None:
        """The tree with the same change made in it, or None if they conflict."""
        patch = self.git("diff-tree", "-p", "--binary", "--full-index", "--no-renames", before, after)
        with self.index(tree) as index:
            try:
                self.git("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch, variables=index)
                return self.text("write-tree", variables=index)
            except GitError:
                return None

    def trees(self, commits: list[str]) -> list[str]:
        names = "".join(f"{commit}^{{tree}}\n" for commit in commits)
        return self.text("cat-file", "--batch-check=%(objectname)", stdin=names.encode()).split()

    def holding(self, tree: str, commits: Mapping[str, str]) -> str | None:
        """The name of the last of these commits that has this tree."""
        return dict(zip(self.trees([*commits.values()]), commits, strict=True)).get(tree)

    def changed(self, before: str, after: str) -> list[str]:
        return split(self.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", before, after))

    def patch(self, before: str, after: str, prefix: str) -> bytes:
        """`prefix` is the project's place in the user's repository; git skips a path that lacks it, without a word."""
        prefixes = (f"--src-prefix=a/{prefix}", f"--dst-prefix=b/{prefix}")
        return self.git("diff-tree", "-p", "--binary", "--no-renames", *prefixes, before, after)

    def readable_diff(self, before: str, after: str) -> str:
        return self.git("diff-tree", "-p", "--stat", before, after).decode(errors="replace").rstrip()

    def checkout(self, commit: str, folder: Path, tags: Mapping[str, str]) -> None:
        """A repository for one turn. It borrows our objects, and we never run git with its .git again."""
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        borrowed = Repository(folder / ".git")
        borrowed.path.mkdir()
        borrowed.git("init", "-q", "--template=", "--initial-branch=work", work_tree=folder)
        (borrowed.path / "objects/info/alternates").write_text(f"{self.path / 'objects'}\n")
        refs = {"refs/heads/work": commit} | {f"refs/tags/{name}": target for name, target in tags.items()}
        (borrowed.path / "packed-refs").write_text("".join(f"{refs[name]} {name}\n" for name in sorted(refs)))
        borrowed.git("read-tree", "--reset", "-u", commit, work_tree=folder)

    def edits(self, folder: Path, base: str, most_bytes: int, links: set[str]) -> str:
        """The tree that an agent's checkout of `base` now holds, without the `links` that we put there."""
        tracked, paths, added, new = self._sizes(base), [], 0, 0
        for path in self.unignored(folder, base):
            if path.endswith("/"):
                raise GitError(f"{path} is a git repository of its own. Remove its .git, or the whole folder.")
            file = folder / path
            if path not in tracked:
                if path in links or _LITTER.intersection(path.split("/")):
                    continue
                new += 1
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):  # it was removed
                status = file.lstat()
                added += 0 if stat.S_ISDIR(status.st_mode) else max(0, status.st_size - tracked.get(path, 0))
            paths.append(path)
        if added > most_bytes:
            raise GitError(f"it adds {added:,} bytes, and the limit is {most_bytes:,}. Remove large files.")
        if new > MOST_NEW_FILES:
            raise GitError(f"it adds {new:,} files, and the limit is {MOST_NEW_FILES:,}. Remove what a run can make.")
        return self.tree_of(folder, sorted(paths, key=lambda path: path not in tracked), base)

    def _sizes(self, commit: str) -> dict[str, int]:
        rows = (row.partition("\t") for row in split(self.git("ls-tree", "-rlz", commit)))
        return {path: int(facts.split()[3].replace("-", "0")) for facts, _, path in rows}  # "-" is a submodule's
