"""The keys that say how running jobs are followed, and when the director is called."""

import functools
import json
import re
from importlib import resources
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError, field_validator, model_validator

from labhand.reading import patterns
from labhand.reading.fields import Name, Number, Seconds, Section
from labhand.reading.wording import listed, quoted


class Monitor(Section):
    pattern: str | None = None  # over the log, or the name of one that is shipped
    file: Name | None = None  # in the job's working folder, in place of its log
    total: Annotated[Number, Field(gt=0)] | None = None  # unless the job says
    stall: Seconds = 900.0  # with no progress, or with a GPU idle

    @property
    def regex(self) -> re.Pattern[str] | None:
        return _compiled(self.pattern) if self.pattern else None

    @model_validator(mode="before")
    @classmethod
    def _pattern_alone(cls, typed: Any) -> Any:
        return {"pattern": typed} if isinstance(typed, str) else typed

    @field_validator("pattern")
    @classmethod
    def _finds_the_step(cls, pattern: str) -> str:
        if "step" not in _compiled(pattern).groupindex:
            shipped = listed(_shipped(), "or")
            raise ValueError(rf"write {shipped}, or a pattern with a group named step, as in 'epoch (?P<step>\d+)'.")
        return pattern

    @field_validator("file")
    @classmethod
    def _inside(cls, file: str) -> str:
        if len(PurePosixPath(file).parts) != 1 or file in ("..", "/"):
            raise ValueError(f"{quoted(file)} is not directly in the job's working folder. Give only a file's name.")
        return file


def _director(typed: object) -> object:
    word = str(typed).strip().lower()
    if word in ("auto", "on", "true", "yes", "off", "false", "no"):
        return "off" if word in ("off", "false", "no") else "auto"
    try:
        return TypeAdapter(Seconds).validate_python(typed)
    except ValidationError:
        raise ValueError(f"{quoted(typed)} is not auto, off, or an interval such as 2h.") from None


Director = Annotated[Literal["auto", "off"] | Seconds, BeforeValidator(_director)]


def _compiled(pattern: str) -> re.Pattern[str]:
    return patterns.compiled(_shipped().get(pattern.strip().lower(), {}).get("pattern", pattern))


@functools.cache
def _shipped() -> dict[str, dict[str, str]]:
    return dict(json.loads(resources.files("labhand").joinpath("config", "monitors.json").read_text("utf-8")))
