"""The keys of lab.yaml that say which harness and model play a role."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import field_validator, model_validator

from labhand.reading.fields import Dollars, Name, Names, Seconds, Section, one_of
from labhand.reading.wording import quoted

HarnessName = Literal["builtin", "claude-code", "codex", "opencode", "pi"]
Effort = Literal["low", "medium", "high", "xhigh", "max"]
Login = Literal["key", "subscription"]
Role = Annotated[
    str, one_of(Literal["default", "lead", "analyst", "implementer", "critic", "director", "reporter", "drafter"])
]

_PROVIDERS = ("openai", "anthropic")
_VENDORS = {"claude-code": "anthropic", "codex": "openai"}  # these speak only their own vendor's format
_CLAUDE_TOKEN_ENV = "CLAUDE_CODE_OAUTH_TOKEN"


class Price(Section):
    """Dollars for a million tokens."""

    input: Dollars
    output: Dollars


class Agent(Section):
    harness: Annotated[HarnessName, one_of(HarnessName, claude="claude-code")] = "builtin"
    program: Name | None = None
    model: Name
    other_models: Names = ()  # that a brief may name in its place, at the same address
    effort: Annotated[Effort, one_of(Effort)] | None = None
    login: Annotated[Login, one_of(Login)] = "key"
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

    def using(self, model: str | None) -> Self:
        """With the brief's model, if it is on offer here. `price` is the usual model's."""
        return self.model_copy(update={"model": model, "price": None}) if model in self.other_models else self

    @model_validator(mode="after")
    def _can_work(self) -> Self:
        if stray := next((one for one in self.other_models if not one.startswith(f"{self.provider}:")), None):
            raise ValueError(
                f'other_models share the key of `model`, so {quoted(stray)} must start with "{self.provider}:".'
            )
        if (vendor := _VENDORS.get(self.harness, self.provider)) != self.provider:
            raise ValueError(
                f'{self.harness} cannot use {quoted(self.model)}. Name an "{vendor}:" model, '
                "or a harness that takes any: builtin, opencode or pi."
            )
        if self.program and self.harness == "builtin":
            raise ValueError("the builtin harness has no `program`. Remove it, or name the `harness` that it is.")
        return self._with_subscription() if self.login == "subscription" else self

    def _with_subscription(self) -> Self:
        if self.harness not in _VENDORS:
            raise ValueError("a subscription works only in its vendor's harness. Use claude-code or codex, or a key.")
        for key in ("base_url", "price", *(["key_env"] if self.harness == "codex" else [])):
            if getattr(self, key):
                raise ValueError(f"a subscription to {self.harness} takes no `{key}`. Remove it, or `login`.")
        if self.harness == "claude-code" and not self.key_env:  # so that it is treated as any other key is
            object.__setattr__(self, "key_env", _CLAUDE_TOKEN_ENV)
        return self

    @field_validator("program")
    @classmethod
    def _one_place(cls, program: str) -> str:
        if "/" in program and not program.startswith(("/", "~")):
            raise ValueError(f"{quoted(program)} depends on the working folder. Give the whole path.")
        return program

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
