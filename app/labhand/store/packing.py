"""The difference between two trees, as an archive and a list of what must go first."""

import io
import os
import tarfile
import time
from dataclasses import dataclass

from labhand.store.git import Repository, split

SYMLINK, EXECUTABLE, ABSENT, SUBMODULE = "120000", "100755", "000000", "160000"


@dataclass(frozen=True)
class Difference:
    removed: list[str]  # files of the older tree that are gone or changed
    added: list[tuple[str, str, str]]  # path, mode and blob


def difference(repository: Repository, older: str | None, newer: str) -> Difference:
    older = older or repository.text("hash-object", "-t", "tree", "--stdin")
    listing = split(repository.git("diff-tree", "-r", "-z", "--no-renames", older, newer))
    found = Difference([], [])
    for line, path in zip(listing[::2], listing[1::2], strict=True):
        old_mode, mode, _, blob, _ = line[1:].split(" ")
        if old_mode not in (ABSENT, SUBMODULE):
            found.removed.append(path)
        if mode not in (ABSENT, SUBMODULE):
            found.added.append((path, mode, blob))
    return found


def archive(repository: Repository, added: list[tuple[str, str, str]]) -> bytes:
    """A .tar.gz. Not `git archive`, which obeys a tree's export-ignore and export-subst."""
    blobs = io.BytesIO(repository.git("cat-file", "--batch", stdin="".join(f"{one[2]}\n" for one in added).encode()))
    packed, now = io.BytesIO(), int(time.time())
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1, format=tarfile.GNU_FORMAT) as tar:
        for path, mode, _ in added:
            content = blobs.read(int(blobs.readline().split()[2]) + 1)[:-1]
            entry = tarfile.TarInfo(path)
            entry.mode, entry.mtime = 0o755 if mode == EXECUTABLE else 0o644, now
            if mode == SYMLINK:
                entry.type, entry.linkname = tarfile.SYMTYPE, os.fsdecode(content)
            else:
                entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def without_links(repository: Repository, commit: str, paths: list[str]) -> list[str]:
    """Those of the paths that are files or folders in the commit."""
    entries = split(repository.git("ls-tree", "-z", commit, "--", *(path.rstrip("/") for path in paths)))
    return [entry.partition("\t")[2] for entry in entries if paths and not entry.startswith((SYMLINK, SUBMODULE))]
