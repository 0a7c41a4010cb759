"""Crews: who proposes candidates and who accepts them. Each is a module of pure functions that fits `Crew`."""

from typing import Protocol

from labhand.crews import islands, search, solo, team
from labhand.record import events
from labhand.record.state import Campaign, Candidate
from labhand.record.values import Role


class Crew(Protocol):
    @property
    def ROLES(self) -> tuple[Role, ...]:
        """Those played by a model. With none, all code is the researcher's own."""

    def work(self, campaign: Campaign, start: str, now: float) -> events.Event | None:
        """The next step towards another candidate, built on `start`."""

    def review(self, campaign: Campaign, candidate: Candidate, now: float) -> events.Event | None:
        """The next step towards accepting or dropping a candidate that has passed what code can check."""

    def why_done(self, campaign: Campaign) -> str | None:
        """Why the crew will propose nothing more."""


# Of `none`, only the roles are ever asked for, and a search has none either.
CREWS: dict[str, Crew] = {"search": search, "solo": solo, "team": team, "islands": islands, "none": search}
