"""How a run is doing, in at most 2 KB. Whatever the job wrote is fenced as data."""

from collections.abc import Callable

from cluster_runner.digest import Digest
from labhand.record.state import Run
from labhand.views import progress
from labhand.views.render import render
from labhand.views.text import printable

MOST_BYTES = 2000
STATE_BYTES, COMMAND_BYTES, PROGRESS_BYTES = 500, 200, 200


def write(run: Run, found: Digest, now: float, redact: Callable[[str], str]) -> str:
    """Secrets go before anything is cut, since half of one is no longer recognised."""
    state = render("roles/run-state.md", run=run, progress=progress, seconds=now - run.since)
    facts = {
        "state": _start(state, STATE_BYTES),
        "command": _start(run.spec.command, COMMAND_BYTES),
        "progress": _start(redact(found.progress).replace("`", "'"), PROGRESS_BYTES),
    }
    log = printable(redact(found.last_lines)).encode()[-MOST_BYTES:]
    while True:  # a fence grows with the backticks in it, so the room is found by trying
        text = render("roles/digest.md", run=run, found=found, log=log.decode(errors="ignore"), **facts)
        if (over := len(text.encode()) - MOST_BYTES) <= 0 or not log:
            return text
        log = log[max(1, over // 3) :]


def _start(text: str, most_bytes: int) -> str:
    line = " ".join(printable(text).split()).encode(errors="replace")
    return line.decode() if len(line) <= most_bytes else line[: most_bytes - 3].decode(errors="ignore") + "…"
