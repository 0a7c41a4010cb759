"""The keys of an entry.yaml."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from labhand.brief.model import BudgetDefaults, Resources
from labhand.reading import formulas
from labhand.reading.fields import ONE_OR_MORE, ONE_OR_MORE_NAMES, Flag, Name, Names, Seconds, Section, Text, one_of
from labhand.reading.wording import listed, quoted
from labhand.record.values import Role

Kind = Literal["tool", "data", "knowledge"]

EVERYWHERE = "*"
METHODS = ("uv", "conda", "image", "script", "task")
_UV_PIN = r"[\w.\[\], -]+==\s*[\w.!+-]+\s*(;.*)?|[\w.\[\], -]+@\s*\S+(@[0-9a-f]{40}|#sha256=[0-9a-f]{64})\S*"


def _matching(pattern: str, way_out: str) -> AfterValidator:
    def check(typed: str) -> str:
        if not re.fullmatch(pattern, typed, re.ASCII):
            raise ValueError(f"{quoted(typed)} {way_out}")
        return typed

    return AfterValidator(check)


def _rule(typed: str) -> str:
    if formulas.rule(typed).owners != [formulas.ONLY_RUN]:
        raise ValueError("compare numbers of results.json by their bare names, as in abs(error) < 1e-6.")
    return typed


def _by_cluster(typed: object) -> object:
    return typed if isinstance(typed, dict) else {EVERYWHERE: typed}


FullPath = Annotated[Name, _matching(r"/[^$:]*[^/$:]/?", "is not a full path. Start it with /, and use no $ or :.")]
Glob = Annotated[Name, _matching(r"(?!.*\.\.)[\w.*][\w.*/+@=-]*", "is not a path inside the tool, such as bin/*.")]
UvPin = Annotated[Name, _matching(_UV_PIN, "is not pinned. Write NAME==VERSION, or NAME @ git+URL@COMMIT.")]
CondaPin = Annotated[Name, _matching(r"\w[\w.-]*==?\d[\w.!+]*(=[\w.*]+)?", "is not pinned. Write NAME=VERSION.")]
Image = Annotated[
    Name,
    _matching(r"/.+|\w+://\S+@sha256:[0-9a-f]{64}", "is not pinned. Give a full path, or end it with @sha256:HASH."),
]


class Install(Section):
    uv: Annotated[tuple[UvPin, ...], ONE_OR_MORE_NAMES] = ()
    python: Annotated[Name, _matching(r"[\d.<>=!~*, ]+", 'is no range of versions, as "==3.12.*" is.')] = ">=3.10"
    conda: Annotated[tuple[CondaPin, ...], ONE_OR_MORE_NAMES] = ()
    channels: Names = ("conda-forge",)
    image: Image | None = None
    script: Text | None = None
    task: Text | None = None  # what agents are asked to build. The keys below are their brief's
    data: Annotated[tuple[FullPath, ...], ONE_OR_MORE_NAMES] = ()
    budget: BudgetDefaults = BudgetDefaults()
    resources: Resources = Resources()

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(bool(getattr(self, method)) for method in METHODS) != 1:
            raise ValueError(f"give exactly one of {listed(METHODS, 'or')}.")
        owners = {"python": "uv", "channels": "conda", "data": "task", "budget": "task", "resources": "task"}
        for key, method in owners.items():
            if key in self.model_fields_set and not getattr(self, method):
                raise ValueError(f"{key} goes only with {method}. Remove it.")
        return self


class Check(Section):
    run: Text
    expect: Annotated[tuple[Annotated[Name, AfterValidator(_rule)], ...], ONE_OR_MORE, Field(min_length=1)]
    time: Seconds = 600.0


class Described(Section):
    kind: Annotated[Kind, one_of(Kind)]
    summary: Name


class Stored(Described):
    """What lies on clusters."""

    version: Name
    at: Annotated[dict[str, FullPath], BeforeValidator(_by_cluster)] = Field(default_factory=dict)

    def existing(self, cluster: str) -> str | None:
        return self.at.get(cluster) or self.at.get(EVERYWHERE)


class Tool(Stored):
    install: Install | None = None  # on the clusters that `at` leaves out
    modules: Annotated[dict[str, Names], BeforeValidator(_by_cluster)] = Field(default_factory=dict)
    needs: Annotated[tuple[FullPath, ...], ONE_OR_MORE_NAMES] = ()
    identity: Annotated[tuple[Glob, ...], ONE_OR_MORE_NAMES] = ()
    check: Check
    demo: Text | None = None
    unverified: Flag = False

    @model_validator(mode="after")
    def _can_be_told_apart(self) -> Self:
        if not self.identity and (self.at or (self.install and (self.install.script or self.install.task))):
            raise ValueError("a build needs `identity`: the files that tell it from another, such as bin/solver.")
        return self

    def modules_on(self, cluster: str) -> tuple[str, ...]:
        return self.modules.get(cluster) or self.modules.get(EVERYWHERE, ())

    def install_on(self, cluster: str) -> Install | None:
        return None if self.existing(cluster) else self.install


class DataSet(Stored):
    sha256: Annotated[Name, AfterValidator(str.lower), _matching("[0-9a-f]{64}", "is not 64 hex digits.")] | None = None
    fetch: Text | None = None  # on the clusters that `at` leaves out
    prepare: Text | None = None

    @model_validator(mode="after")
    def _comes_from_somewhere(self) -> Self:
        if not (self.fetch or self.at):
            raise ValueError("say where it is, with `at`, or how to get it, with `fetch`.")
        if self.prepare and not self.fetch:
            raise ValueError("prepare goes only with fetch, since what lies `at` a path is never changed.")
        return self


_ENCRYPTED_OR_LOCAL = r"https://[^\s/@]+(/\S*)?|http://(localhost|127\.0\.0\.1)(:\d+)?(/\S*)?"
Address = Annotated[Name, _matching(r"https?://[^\s/@]+(/\S*)?", "is not a web address without a password.")]


class Source(Described):
    url: Address | None = None
    command: Name | None = None
    roles: Annotated[tuple[Annotated[Role, one_of(Role)], ...], ONE_OR_MORE_NAMES, Field(min_length=1)]
    calls: Names = ()  # none named means all
    key_env: Name | None = None
    public: Flag = False  # what it returns may be in a public repository's record

    @model_validator(mode="after")
    def _one_server(self) -> Self:
        if bool(self.url) == bool(self.command):
            raise ValueError("give either the server's url or the command that starts it.")
        if self.url and self.key_env and not re.fullmatch(_ENCRYPTED_OR_LOCAL, self.url):
            raise ValueError("this url would send the key unencrypted. Use https.")
        return self


Manifest = Tool | DataSet | Source
MODELS: dict[str, type[Manifest]] = {"tool": Tool, "data": DataSet, "knowledge": Source}
