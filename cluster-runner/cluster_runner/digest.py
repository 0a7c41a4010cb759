"""What a log and a progress file say of a run. A job writes both, so they may be of any size, or not files at all."""

import os
import re
import stat
from dataclasses import dataclass
from pathlib import Path

HEAD_BYTES, TAIL_BYTES = 64 << 10, 256 << 10  # searched for hints
LAST_BYTES = 8 << 10
HINTS = {
    "error": re.compile(rb"(?:error|exception)(?::|\]| -)|^\W*error\b|\bfatal\b|segmentation fault"),
    "out-of-memory": re.compile(rb"out.?of.?memory|memoryerror|\boom\b|oom.kill|bad_alloc|cannot allocate memory"),
    "NaN": re.compile(rb"\bnan\b"),
}


@dataclass(frozen=True)
class Digest:
    size: int  # of the log, in bytes
    searched: int
    hints: dict[str, int]  # how many of the searched lines hold each
    progress: str  # the last whole line
    last_lines: str


def read(log: Path, progress: Path) -> Digest:
    size, head, tail = ends(log, HEAD_BYTES, TAIL_BYTES)
    lines = (head + (b"\n" if size > len(head) + len(tail) else b"") + tail).lower().splitlines()
    hints = {name: sum(1 for line in lines if pattern.search(line)) for name, pattern in HINTS.items()}
    *whole, rest = ends(progress, 0, LAST_BYTES)[2].decode(errors="replace").split("\n")
    reports = [line for line in (*whole, rest if rest.endswith("}") else "") if line.strip()]
    last = _as_on_a_terminal((head + tail)[-LAST_BYTES:].decode(errors="replace"))
    return Digest(size, len(head) + len(tail), hints, reports[-1] if reports else "", last)


def ends(path: Path, head: int, tail: int) -> tuple[int, bytes, bytes]:
    """A regular file's size, start and end, which never overlap. Anything else counts as empty."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return 0, b"", b""
    try:
        if not stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
            return 0, b"", b""
        start = os.pread(descriptor, head, 0)
        return status.st_size, start, os.pread(descriptor, tail, max(len(start), status.st_size - tail))
    finally:
        os.close(descriptor)


def _as_on_a_terminal(text: str) -> str:
    """Of a progress bar that redraws its line, only the last state."""
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n")).rstrip()
