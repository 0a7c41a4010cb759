"""The keys of lab.yaml that say who may spend what."""

import hashlib
import re
from datetime import date
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from labhand.reading.fields import ONE_OR_MORE_NAMES, Count, Dollars, Hours, Name, PositiveCount, Seconds, Section
from labhand.reading.wording import quoted


def _person_or_team(typed: str) -> str:
    name = typed.removeprefix("@")
    if re.fullmatch(r"[\w-]+/[\w.-]+", name, re.ASCII):
        return f"@{name}"
    if re.fullmatch(r"[\w-]+(\[bot\])?", name, re.ASCII):
        return name
    raise ValueError(f'{quoted(typed)} is neither a GitHub login nor a team. Write a team as "@org/team".')


def _login(typed: str) -> str:
    if (name := _person_or_team(typed)).startswith("@"):
        raise ValueError(f"{quoted(typed)} is a team. Name one person.")
    return name.lower()


def _day(typed: object) -> date:
    try:
        return date.fromisoformat(str(typed).strip())
    except ValueError:
        raise ValueError(f"{quoted(typed)} is not a date. Write year, month and day, as in 2027-06-30.") from None


People = Annotated[tuple[Annotated[Name, AfterValidator(_person_or_team)], ...], ONE_OR_MORE_NAMES]


class Grant(Section):
    """A standing permission. Each person that it names has its amounts to themselves."""

    to: People = ()  # nobody named means every member
    cluster: Name | None = None
    partition: Name | None = None
    gpu_hours: Hours = 0
    usd: Dollars = 0
    cpu_hours: Hours | None = None
    expires: Annotated[date, BeforeValidator(_day)] | None = None  # its last day, in UTC
    resumes: Count | None = None

    @property
    def key(self) -> str:
        """What was drawn on a grant stays drawn when its amounts or its people change."""
        return hashlib.sha256(f"{self.cluster} {self.partition} {self.expires}".encode()).hexdigest()[:12]


class Never(Section):
    """Forbids every campaign that matches all that it names, whatever was granted or approved."""

    person: Annotated[Name, AfterValidator(_login)] | None = None
    cluster: Name | None = None
    partition: Name | None = None
    gpu_type: Name | None = None

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not self.model_dump(exclude_none=True):
            raise ValueError("this would forbid everything. Name a person, cluster, partition or gpu_type.")
        return self

    def __str__(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.model_dump(exclude_none=True).items())


class Ceiling(Section):
    gpu_hours: Hours | None = None
    cpu_hours: Hours | None = None
    usd: Dollars | None = None
    slots: PositiveCount | None = None  # jobs at once


class Ceilings(Section):
    person: Ceiling = Ceiling()
    lab: Ceiling = Ceiling()
    period: Seconds = 30 * 24 * 3600.0
