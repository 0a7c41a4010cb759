"""What the commands share: options, output and exit statuses."""

import dataclasses
import json
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import click

from labhand.reading.problems import Fault, Problem, Refused

FAILED, REFUSED, INTERRUPTED = 1, 2, 130

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else.")
lab_option = click.option(
    "--lab", "lab_folder", type=Path, metavar="DIR", envvar="LABHAND_LAB", help="The folder that holds lab.yaml."
)


def brief_file(path: Path) -> Path:
    return path / "BRIEF.md" if path.is_dir() else path


def interrupt_on_signals() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's & leaves it ignored
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))


def say(message: str) -> None:
    click.echo(message, err=True)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def as_dicts(problems: Iterable[Problem]) -> list[dict[str, object]]:
    return [dataclasses.asdict(problem) for problem in problems]


def fail(message: str, as_json: bool) -> NoReturn:
    say(message)
    if as_json:
        print_json({"state": "failed", "reason": message})
    sys.exit(FAILED)


@contextmanager
def refusals(as_json: bool) -> Iterator[None]:
    """Turns refused input into exit status 2, and a fault of the machine into 1."""
    try:
        yield
    except Refused as refused:
        say(str(refused))
        if as_json:
            print_json({"state": "invalid", "problems": as_dicts(refused.problems)})
        sys.exit(REFUSED)
    except (OSError, Fault) as error:
        fail(str(error), as_json)
