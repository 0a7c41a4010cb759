"""Settings as people type them after a command: `runs=200, deadline = 1 day 12 hours`."""

import re
from collections.abc import Collection

from labhand.reading.quantities import UNITS
from labhand.reading.wording import quoted

_NAME = r"(?i:(?:[cg]pu )?[a-z][\w-]{0,40})"
_WORD = r"[^\s,;`]*[^\s,;`.!]"
_UNIT = rf"(?i:(?!usd ?:)(?:{'|'.join(sorted(UNITS))}))(?![\w-]|\s*=)"
_AMOUNT = rf"(?=[-+$.\d]){_WORD}(?:(?:,? and |, ?| )(?=\d){_WORD}| {_UNIT})*+"
_QUOTED = r"""["“][^"”]*["”]|'[^']*'"""
_VALUE = re.compile(rf"({_QUOTED})|{_AMOUNT}|{_WORD}")
_LIST = re.compile(rf"({_QUOTED})|{_WORD}(?:,\s*+(?!{_NAME} ?=){_WORD})*+")
_BETWEEN = r"[\s,;`]*+(?:and\s++`?)?"
_HARMLESS = re.compile(r"[\s,;.!]*+(?:(?:please|thanks|thank you)\W*)?|(?:[.!;] |\s*[(—–]| - )[^\d=]*", re.IGNORECASE)


def leading(text: str, signs: str = "=", lists: Collection[str] = ()) -> tuple[dict[str, str], str]:
    """The settings that the text starts with, and the rest of it. Raises ValueError for a key that is given twice."""
    key_of, settings, end = re.compile(rf"{_BETWEEN}({_NAME}) *[{signs}] *`?"), dict[str, str](), 0
    while named := key_of.match(text, end):
        key = re.sub("[ -]", "_", named[1].lower())
        if not (value := (_LIST if key in lists else _VALUE).match(text, named.end())):
            raise ValueError(f"{key} has no value. Write it after the {signs[0]}.")
        if key in settings:
            raise ValueError(f"{key} is given twice. Keep one of the two.")
        settings[key], end = value[1][1:-1] if value[1] else value[0], value.end()
    return settings, text[end:].removeprefix("`") if settings else text


def only(text: str) -> dict[str, str]:
    """Words may come before the settings, and a remark after. Raises ValueError for any that might change a value."""
    text = " ".join(text.split())
    first = re.search(rf"\b{_NAME} ?[=:]|\d", text)
    settings, rest = leading(text[first.start() :] if first else "", "=:")
    if not _HARMLESS.fullmatch(rest):
        way_out = "Write only key=value pairs, with quotes around a name that holds a space."
        raise ValueError(f"{quoted(rest.lstrip(', '))} is not understood. {way_out}")
    return settings
