"""Typed keys back into text that reads as they did. Comments are lost, and what was unquoted stays so."""

import io
from collections.abc import Iterator, Mapping
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.tag import Tag

from labhand.reading.scalars import Unquoted


def keys(data: Mapping[str, Any]) -> str:
    yaml, text = YAML(typ="base", pure=True), io.StringIO()
    yaml.width, yaml.allow_unicode = 10**9, True
    opening = events.StreamStartEvent(), events.DocumentStartEvent()
    yaml.emit([*opening, *_events(data), events.DocumentEndEvent(), events.StreamEndEvent()], text)
    return text.getvalue()


def whole(data: Mapping[str, Any], prose: str) -> str:
    return f"---\n{keys(data)}---\n{prose}".rstrip() + "\n"


def _events(value: Any) -> Iterator[events.Event]:
    if isinstance(value, Mapping):
        yield events.MappingStartEvent(None, None, True)
        for name, item in value.items():
            yield from (*_events(Unquoted(name)), *_events(item))
        yield events.MappingEndEvent()
    elif isinstance(value, list):
        yield events.SequenceStartEvent(None, None, True)
        for item in value:
            yield from _events(item)
        yield events.SequenceEndEvent()
    else:
        quote = "'" if str(value).isprintable() else '"'  # only double quotes can escape
        style = quote if isinstance(value, str) and not isinstance(value, Unquoted) else None
        yield events.ScalarEvent(
            None,
            Tag(suffix="tag:yaml.org,2002:str"),
            (True, True, True),
            "null" if value is None else str(value),
            style=style,
        )
