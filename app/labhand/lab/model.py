"""The lab's settings: who may ask, which models answer, and where jobs run."""

import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, field_validator

from cluster_runner.site import Site
from labhand.brief.model import BudgetDefaults
from labhand.lab.authority import Ceilings, Grant, Never, People
from labhand.reading.fields import (
    ONE_OR_MORE,
    ONE_OR_MORE_NAMES,
    Dollars,
    Flag,
    Megabytes,
    Name,
    PositiveCount,
    Seconds,
    Section,
    one_of,
)
from labhand.reading.wording import quoted

Harness = Literal["builtin"]
Role = Annotated[str, one_of(Literal["default", "implementer", "critic"])]

_PROVIDERS = ("openai", "anthropic")


class Price(Section):
    """Dollars for a million tokens."""

    input: Dollars
    output: Dollars


class Agent(Section):
    harness: Annotated[Harness, one_of(Harness)] = "builtin"
    model: Name
    base_url: Name | None = None
    key_env: Name | None = None
    price: Price | None = None
    turn_time: Seconds = 1800.0

    @property
    def provider(self) -> str:
        return self.model.partition(":")[0]

    @property
    def model_name(self) -> str:
        return self.model.partition(":")[2]

    @field_validator("model")
    @classmethod
    def _provider_and_name(cls, model: str) -> str:
        provider, _, name = (part.strip() for part in model.partition(":"))
        if provider.lower() not in _PROVIDERS or not name:
            raise ValueError(
                f'{quoted(model)} is not "openai:NAME" or "anthropic:NAME". '
                "For any other server that speaks Chat Completions, use openai: with a base_url."
            )
        return f"{provider.lower()}:{name}"

    # The next two never repeat the value, which may be a key pasted in the wrong place.

    @field_validator("base_url")
    @classmethod
    def _web_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("this is not a web address. Write one such as http://localhost:8000/v1.")
        return url

    @field_validator("key_env")
    @classmethod
    def _variable_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError("give only the name of the variable that holds the key, such as OPENAI_API_KEY.")
        return name


def _repository(typed: str) -> str:
    name = typed.removeprefix("https://github.com/").removesuffix("/").removesuffix(".git")
    if not re.fullmatch(r"[\w-]+/[\w.-]+", name, re.ASCII):
        raise ValueError(f"{quoted(typed)} is not a repository. Write it as owner/name.")
    return name


class TurnCaps(Section):
    """Turns run where the coordinator does, and a login node is shared."""

    at_once: PositiveCount = 4
    cpus: PositiveCount = 2
    mem: Megabytes = 4096


class LabFile(Section):
    """The keys of lab.yaml."""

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
    cluster: Name | None = None
    poll_interval: Seconds = 5.0
    transcripts_in_public: Flag = False


class Lab(LabFile):
    clusters: dict[str, Site] = Field(default_factory=dict)
    runners: dict[str, str] = Field(default_factory=dict)  # the label of each cluster's Actions runner, if it has one

    @property
    def needs_approval(self) -> bool:
        """A lab that names neither admins nor grants lets its members start what they like."""
        return bool(self.admins or self.grants)

    def agent_for(self, role: str) -> Agent | None:
        return self.agents.get(role) or self.agents.get("default")
