"""A brief's regular expressions, at work on text that a job wrote. `re` could not be stopped once it backtracks."""

import contextlib
import math
import re
import time
from collections.abc import Iterator
from typing import Any

LONGEST, LARGEST = 1000, 100_000  # characters; the same with each {COUNT} written out, as the library does
LOG_SECONDS = 20.0  # for the search of a whole log
LINE_SECONDS, LINES_SECONDS = 0.05, 0.25  # for one line, and for all that one look at a running job reads
LONGEST_LINE = 500


def compiled(pattern: str) -> "re.Pattern[str]":
    """Raises ValueError, with the way out."""
    counts = [(bool(group), int(count)) for group, count in re.findall(r"(\)?)\{(\d+)", pattern[:LONGEST])]
    size = (len(pattern) + sum(n for _, n in counts)) * math.prod(n for of_group, n in counts if of_group and n)
    if len(pattern) > LONGEST or size > LARGEST:
        raise ValueError(f"a pattern has at most {LONGEST:,} characters, or {LARGEST:,} with its counts written out.")
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"this is not a regular expression: {error}.") from None


def last_group(pattern: str, log: str) -> tuple[str, str] | None:
    """Of the last match, the one group and the few characters after it. Raises TimeoutError."""
    last, text = None, log.replace("\r\n", "\n").replace("\r", "\n")
    for last in _stoppable(pattern).finditer(text, timeout=LOG_SECONDS):  # noqa: B007
        pass
    return last and (last[1] or "", text[last.end(1) : last.end(1) + 5])


def named_groups(pattern: str, log: str) -> list[dict[str, str | None]]:
    """Of each line that matches. A line that takes too long is passed over, and so are the earliest if all do."""
    return list(_from_the_end(_stoppable(pattern), log))[::-1]


def _from_the_end(pattern: Any, log: str) -> Iterator[dict[str, str | None]]:
    deadline = time.thread_time() + LINES_SECONDS
    for line in reversed(log.splitlines()):
        if time.thread_time() > deadline:
            return
        with contextlib.suppress(TimeoutError):
            if found := pattern.search(line[:LONGEST_LINE], timeout=LINE_SECONDS):
                yield found.groupdict()


def _stoppable(pattern: str) -> Any:
    import regex  # type: ignore[import-untyped]

    return regex.compile(pattern, regex.MULTILINE)
