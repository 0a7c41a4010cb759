"""What the doctor found at one link."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from labhand.reading.problems import Fault, Refused


@dataclass(frozen=True)
class Check:
    link: str
    status: Literal["ok", "broken", "skipped"]
    detail: str
    fix: str = ""


def ok(link: str, detail: str) -> Check:
    return Check(link, "ok", detail)


def broken(link: str, detail: str, fix: str) -> Check:
    return Check(link, "broken", detail, fix)


def skipped(link: str, detail: str, fix: str) -> Check:
    return Check(link, "skipped", detail, fix)


def guarded(link: str, checks: Iterator[Check]) -> Iterator[Check]:
    """One link's failure hides no other. Such errors name their own way out."""
    try:
        yield from checks
    except (Fault, Refused, OSError) as error:
        yield Check(link, "broken", str(error))
