"""The types that models of typed files are made of.

Text is parsed as a person would mean it. A Python number can only come from code or from the record, and is taken
as it is, in the field's own unit.
"""

from collections.abc import Callable
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, model_validator

from labhand.reading import quantities
from labhand.reading.scalars import Unquoted
from labhand.reading.wording import listed, nearest, quoted


class Section(BaseModel):
    """A fixed set of keys. One that is left empty takes its default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _skip_empty_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}


def one_of(literal: Any, **spellings: str) -> BeforeValidator:
    """Accepts the words of a `Literal` in any case, and other `spellings` of them."""
    words = get_args(literal)

    def read(value: object) -> str:
        typed = str(value).strip().lower()
        word = spellings.get(typed, typed)
        if word in words:
            return word
        guess = nearest(word, words)
        way_out = f"Did you mean {guess}?" if guess else f"Write {listed(words, 'or')}."
        raise ValueError(f"{quoted(value)} is not known here. {way_out}")

    return BeforeValidator(read)


def _parsed_by(parse: Callable[[str], object]) -> BeforeValidator:
    def read(value: object) -> object:
        if isinstance(value, int | float):
            return value
        if not isinstance(value, str):
            raise ValueError(f"expected one value, but found {quoted(value)}.")
        return parse(value)

    return BeforeValidator(read)


def _parse_flag(text: str) -> bool:
    word = text.strip().lower()
    if word not in ("true", "yes", "on", "false", "no", "off"):
        raise ValueError(f"{quoted(text)} is neither true nor false. Write one of the two.")
    return word in ("true", "yes", "on")


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("this is empty. Give a value, or remove it.")
    return text.strip()


def _single_line(text: str) -> str:
    if "\n" in text:
        raise ValueError("expected one line, but found several. Write a list as [first, second].")
    return text


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _as_list_of_names(value: object) -> object:
    if isinstance(value, Unquoted) and "," in value:
        raise ValueError(f"{quoted(value)} is ambiguous. Put a list in [brackets], or one name in quotes.")
    return _as_list(value)


ONE_OR_MORE = BeforeValidator(_as_list)
ONE_OR_MORE_NAMES = BeforeValidator(_as_list_of_names)

Text = Annotated[str, AfterValidator(_filled)]
Name = Annotated[Text, AfterValidator(_single_line)]
Names = Annotated[tuple[Name, ...], ONE_OR_MORE_NAMES]
Flag = Annotated[bool, _parsed_by(_parse_flag)]
Number = Annotated[float, _parsed_by(quantities.parse_number)]
Count = Annotated[int, Field(ge=0), _parsed_by(quantities.parse_count)]
PositiveCount = Annotated[int, Field(ge=1), _parsed_by(quantities.parse_count)]
Dollars = Annotated[float, Field(ge=0), _parsed_by(quantities.parse_dollars)]
Hours = Annotated[float, Field(ge=0), _parsed_by(quantities.parse_hours)]
PositiveHours = Annotated[float, Field(gt=0), _parsed_by(quantities.parse_hours)]
Seconds = Annotated[
    float,
    Field(gt=0),
    _parsed_by(quantities.parse_duration),
    PlainSerializer(quantities.format_exact_duration, when_used="json"),
]
Megabytes = Annotated[
    int,
    Field(gt=0),
    _parsed_by(quantities.parse_memory),
    PlainSerializer(quantities.format_memory, when_used="json"),
]
Fraction = Annotated[
    float,
    Field(ge=0),
    _parsed_by(quantities.parse_percentage),
    PlainSerializer(quantities.format_percentage, when_used="json"),
]
