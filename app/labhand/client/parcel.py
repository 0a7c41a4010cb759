"""Which of a folder's files may go to GitHub."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from labhand.client import secrets
from labhand.reading.problems import Problem

MOST_FILE_BYTES, MOST_BYTES = 25 << 20, 500 << 20
ENV_FILE = re.compile(r"(^|/)(\.env/|(\.env(rc|\.[^/]*)?|[^/]+\.env)$)")
SELF_STARTING = re.compile(r"briefs/[^/]+\.md")
_TOO_LARGE = "Put large inputs on the cluster and list them under data, or add them to .gitignore."


@dataclass
class Parcel:
    files: dict[str, int] = field(default_factory=dict)  # their sizes
    removed: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # and why
    problems: list[Problem] = field(default_factory=list)


def pack(top: Path, paths: Iterable[str]) -> Parcel:
    parcel = Parcel()
    for path in sorted(set(paths)):
        file = top / path
        if private := ENV_FILE.search(path):
            parcel.left_out[path[: private.end()]] = "it may hold secrets"
        elif why := _why_not(top, path):
            parcel.left_out[path] = why
        elif not (file.is_symlink() or file.is_file()):
            parcel.removed.append(path)
        elif (size := file.lstat().st_size) > MOST_FILE_BYTES:
            message = f"this file has {size / 2**20:,.1f} MB, and the limit is {MOST_FILE_BYTES >> 20} MB."
            parcel.problems.append(Problem(path, None, "", f"{message} {_TOO_LARGE}"))
        else:
            parcel.files[path] = size
    if sum(parcel.files.values()) > MOST_BYTES:
        largest = max(parcel.files, key=parcel.files.__getitem__)
        message = f"the files hold over {MOST_BYTES >> 20} MB together, and the largest is {largest}."
        parcel.problems.append(Problem(str(top), None, "", f"{message} {_TOO_LARGE}"))
        parcel.files = {path: size for path, size in parcel.files.items() if size < 1 << 16}  # enough to check on
    for path in parcel.files:
        if not (top / path).is_symlink() and b"\0" not in (content := (top / path).read_bytes())[:8000]:
            parcel.problems += secrets.problems(path, content.decode(errors="replace"))
    return parcel


def _why_not(top: Path, path: str) -> str | None:
    file = top / path
    if SELF_STARTING.fullmatch(path):
        return "on the default branch it would start a campaign of its own"
    if file.parent.resolve() != file.parent:
        return "it lies behind a link"
    if file.is_symlink():  # one that stays inside is sent as a link
        target = file.readlink()
        if target.is_absolute() or not (file.exists() and file.resolve().is_relative_to(top)):
            return "it is a link that leads out of the project, or nowhere"
    return None
