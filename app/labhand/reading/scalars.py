"""Single values from YAML. They stay text until a key's own type says what they are."""

import re

from labhand.reading.quantities import parse_number

Scalar = bool | int | float | str | None

_WHOLE = r"[-+]?(?:0|[1-9][0-9]*)"
_INTEGER = re.compile(_WHOLE)
_FLOAT = re.compile(rf"(?:{_WHOLE}(?:\.[0-9]*)?|[-+]?\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


class Unquoted(str):
    """Text that was typed without quotes, and so may stand for a number or a boolean."""


def infer_type(value: Scalar) -> Scalar:
    """For values whose key has no type. Only what nobody could mistake is converted: `no` and `010` stay text."""
    if not isinstance(value, Unquoted):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    if _FLOAT.fullmatch(value):
        number = parse_number(value)
        return int(value) if _INTEGER.fullmatch(value) else number
    return str(value)
