"""Asks a solution about fresh inputs, and judges what it prints."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from random import Random, SystemRandom
from typing import Any, Literal, Protocol, cast

SOLVE = ("-E", "-S", "-B", "solve.py")  # Python's arguments: only the standard library is there
SECONDS = 60
_CAPPED = 'ulimit -v 4194304; ulimit -f 65536; exec "$@"'  # 4 GB of memory, and files of 32 MB or so

Ask = Callable[[Any], Any]


@dataclass(frozen=True)
class Grade:
    outcome: Literal["passed", "short", "wrong"]  # short: better than at the start, but not by enough
    detail: str


class Grader(Protocol):
    def files(self, drawn: Random) -> dict[str, str]:
        """The part of the project that is not the same in every trial."""

    def grade(self, drawn: Random, fresh: Random, ask: Ask) -> Grade:
        """`drawn` repeats what `files` drew. Nobody has seen what `fresh` gives."""


class NoAnswer(Exception):
    pass


def grader(task: str) -> Grader:
    return cast(Grader, import_module(f"{__package__}.{task}"))


def grade(task: str, seed: str, command: Sequence[str]) -> Grade:
    """`command` starts the solution, contained."""
    try:
        return grader(task).grade(Random(seed), SystemRandom(), lambda question: _ask(command, question))
    except NoAnswer as error:
        return Grade("wrong", str(error))


def items(answer: object, count: int) -> list[Any]:
    if not isinstance(answer, list) or len(answer) != count:
        raise NoAnswer(f"expected a list of {count}")
    return answer


def numbers(answer: object, count: int) -> list[float]:
    found = items(answer, count)
    if not all(type(one) in (int, float) and abs(one) < 1e100 for one in found):
        raise NoAnswer("expected finite numbers")
    return found


def _ask(command: Sequence[str], question: object) -> Any:
    with tempfile.TemporaryFile() as printed, tempfile.TemporaryFile() as errors:
        try:
            status = subprocess.run(
                ["/bin/sh", "-c", _CAPPED, "sh", *command],
                input=json.dumps(question).encode(),
                stdout=printed,
                stderr=errors,
                env={"PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8"},
                timeout=SECONDS,
                start_new_session=True,  # or Ctrl-C would be graded as its crash
            ).returncode
        except subprocess.TimeoutExpired:
            raise NoAnswer(f"solve.py took over {SECONDS} s") from None
        printed.seek(0)
        errors.seek(0)
        if status:
            last_line = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise NoAnswer(f"solve.py exited with status {status}: {last_line[:200]}")
        try:
            return json.load(printed)
        except (ValueError, RecursionError):
            raise NoAnswer("solve.py printed something other than JSON") from None
