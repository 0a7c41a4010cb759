"""The lab's settings: who may ask, which models answer, and where jobs run."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from cluster_runner.site import Site
from labhand.brief.model import BudgetDefaults
from labhand.lab.agents import Agent, Role
from labhand.lab.authority import Ceilings, Grant, Never, People
from labhand.lab.packs import Pack, SharedToolshed
from labhand.lab.secrets import Secret
from labhand.reading.fields import (
    ONE_OR_MORE,
    ONE_OR_MORE_NAMES,
    Flag,
    Megabytes,
    Name,
    Names,
    PositiveCount,
    Seconds,
    Section,
)
from labhand.reading.wording import quoted


def _repository(typed: str) -> str:
    name = typed.removeprefix("https://github.com/").removesuffix("/").removesuffix(".git")
    if not re.fullmatch(r"[\w-]+/[\w.-]+", name, re.ASCII):
        raise ValueError(f"{quoted(typed)} is not a repository. Write it as owner/name.")
    return name


def _web_address(typed: str) -> str:
    if not re.fullmatch(r"https?://[^\s/@]+(/\S*)?", typed):
        raise ValueError("expected a web address with no password in it, such as https://wandb.example.org.")
    return typed.rstrip("/")


class TurnCaps(Section):
    """Turns run where the coordinator does, and a login node is shared."""

    at_once: PositiveCount = 4
    cpus: PositiveCount = 2
    mem: Megabytes = 4096


class Wandb(Section):
    entity: Name | None = None
    base_url: Annotated[Name, AfterValidator(_web_address)] | None = None


class Settings(Section):
    """The keys of lab.yaml that a Lab holds as they are."""

    members: People = ()
    admins: People = ()
    grants: Annotated[tuple[Grant, ...], ONE_OR_MORE] = ()
    never: Annotated[tuple[Never, ...], ONE_OR_MORE] = ()
    ceilings: Ceilings = Ceilings()
    turns: TurnCaps = TurnCaps()
    control: Annotated[Name, AfterValidator(_repository)] | None = None
    repositories: Annotated[tuple[Annotated[Name, AfterValidator(_repository)], ...], ONE_OR_MORE_NAMES] = ()
    agents: dict[Role, Agent] = Field(default_factory=dict)
    budget: BudgetDefaults = BudgetDefaults()
    poll_interval: Seconds = 5.0
    transcripts_in_public: Flag = False
    secrets: dict[str, Secret] = Field(default_factory=dict)  # by the name that jobs see
    wandb: Wandb = Wandb()
    toolshed: SharedToolshed | None = None
    source_keys: Names = ()  # the coordinator's variables that hold knowledge sources' credentials
    templates: dict[Name, Name] = Field(default_factory=dict)  # for `labhand new`: each name, and its git repository


class LabFile(Settings):
    cluster: Names = ()
    packs: Annotated[tuple[Pack, ...], ONE_OR_MORE] = ()


class Lab(Settings):
    folder: Path | None = None
    pool: tuple[str, ...] = ()  # lab.yaml's `cluster`
    personal: tuple[str, ...] = ()  # the clusters that only the person's overlay has
    clusters: dict[str, Site] = Field(default_factory=dict)
    runners: dict[str, str] = Field(default_factory=dict)  # the label of each cluster's Actions runner, if it has one

    @property
    def default_clusters(self) -> tuple[str, ...]:
        """Where a brief may run when it names no cluster."""
        shared = tuple(name for name in self.clusters if name not in self.personal)
        return self.pool or (shared if len(shared) == 1 else ())

    @property
    def cluster(self) -> str | None:
        return next(iter(self.default_clusters), None)

    @property
    def needs_approval(self) -> bool:
        """A lab that names neither admins nor grants lets its members start what they like."""
        return bool(self.admins or self.grants)

    def agent_for(self, role: str) -> Agent | None:
        found = self.agents.get(role) or self.agents.get("default")
        return found or (self.agents.get("implementer") if role != "critic" else None)
