"""YAML text into a Document: built from the parser's events, so that nothing is retyped and everything is bounded."""

import re
from collections import deque
from collections.abc import Collection
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from labhand.reading.document import Document, child_key
from labhand.reading.problems import Problem, Refused
from labhand.reading.quantities import ambiguous_comma
from labhand.reading.scalars import Unquoted
from labhand.reading.wording import quoted

MAX_CHARACTERS = 64_000  # with aliases written out
MAX_VALUES = 5_000  # likewise
MAX_DEPTH = 20
MAX_KEY_LENGTH = 200

_EMPTY = ("", "~", "null", "Null", "NULL")
_QUOTE_IT = "Put a value in quotes if it starts with one of * & ! @ % ` { [ or holds ': '."


def load_yaml(text: str, source: str, first_line: int = 1, names_under: Collection[str] = ()) -> Document:
    """Raises Refused where the text cannot be read at all; lesser problems are noted in the document.

    Keys are put in lower case, with `_` for spaces and dashes, except directly below the keys in `names_under`,
    where they are the user's own names.
    """
    builder = _Builder(text, Document(source, lines={"": first_line}), first_line, names_under)
    if len(text) > MAX_CHARACTERS:
        raise builder.refusal(0, f"the YAML is longer than the limit of {MAX_CHARACTERS:,} characters.")
    if odd := re.search(r"^[ ]*(?:-|[\w-]+:)?\xa0", text, re.MULTILINE):
        line = text.count("\n", 0, odd.end())
        raise builder.refusal(line, "this line has a no-break space, as web pages do. Retype its spaces.")
    try:
        return builder.build()
    except ReaderError as error:
        line = text.count("\n", 0, error.position)
        raise builder.refusal(line, f"this line has the control character {error.character:#04x}. Remove it.") from None
    except MarkedYAMLError as error:
        raise builder.refusal(*_explain_syntax(error, text)) from None
    except (ValueError, OverflowError, AssertionError):  # how ruamel meets a bad \U escape or %YAML version
        raise builder.refusal(0, "this is not valid YAML: it has an impossible escape or version.") from None


def _explain_syntax(error: MarkedYAMLError, text: str) -> tuple[int, str]:
    context = error.context or ""
    # The parser notices an unclosed bracket or quote, or a missing colon, only on a later line.
    began_earlier = error.context_mark and re.search("flow|quoted|simple key", context)
    line = (error.context_mark if began_earlier else error.problem_mark).line
    if text[error.problem_mark.index :].startswith("\t"):
        return error.problem_mark.line, "this line has a tab. YAML takes only spaces."
    if text[error.problem_mark.index :].startswith("```"):
        return error.problem_mark.line, "this line is a Markdown code fence. Remove it."
    if "escape" in error.problem:
        way_out = "Put text that has a backslash in 'single quotes'."
    elif "quoted" in context:
        way_out = "Close the quote."
    elif "flow" in context:
        way_out = f"Close every bracket, and put commas between items. {_QUOTE_IT}"
    elif "simple key" in context:
        way_out = "Write each line as `key: value`, with a space after the colon."
    else:
        way_out = f"Check the indentation, and that a space follows each key's colon. {_QUOTE_IT}"
    return line, f"this is not valid YAML ({error.problem}). {way_out}"


class _Builder:
    def __init__(self, text: str, document: Document, first_line: int, names_under: Collection[str]) -> None:
        self._text = text
        self._document = document
        self._first_line = first_line
        self._names_under = names_under
        self._stream = YAML(typ="base", pure=True).parse(text)
        self._taken: list[Any] = []
        self._anchors: dict[str, slice] = {}  # into the events taken, which an alias plays again
        self._replay: deque[Any] = deque()
        self._values = 0
        self._characters = 0

    def refusal(self, line: int, message: str, key: str = "") -> Refused:
        problem = Problem(self._document.source, self._first_line + line, key, message)
        return Refused([*self._document.sorted_problems(), problem])

    def build(self) -> Document:
        self._take()  # the start of the stream
        if isinstance(self._take(), events.StreamEndEvent):
            return self._document
        first = self._take()
        data = self._value(first, "", 0)
        if not isinstance(data, dict | None):
            raise self.refusal(first.start_mark.line, f"expected lines of `key: value`, but found {quoted(data)}.")
        self._take()  # the end of the document
        if not isinstance(extra := self._take(), events.StreamEndEvent):
            raise self.refusal(extra.start_mark.line, "a second YAML document starts here. Keep only one.")
        self._document.data = data or {}
        return self._document

    def _take(self) -> Any:
        event = self._replay.popleft() if self._replay else next(self._stream)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                typed = quoted(f"*{event.anchor}")
                raise self.refusal(event.start_mark.line, f"{typed} reads as a YAML alias. Put it in quotes.")
            self._replay.extend(self._taken[self._anchors[event.anchor]])
            return self._take()
        self._taken.append(event)
        self._values += isinstance(event, events.NodeEvent)
        self._characters += len(getattr(event, "value", ""))
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            limits = f"{MAX_VALUES:,} values and {MAX_CHARACTERS:,} characters"
            raise self.refusal(event.start_mark.line, f"with its aliases written out, the YAML is limited to {limits}.")
        return event

    def _value(self, event: Any, key: str, depth: int) -> Any:
        line = event.start_mark.line
        if depth > MAX_DEPTH:
            raise self.refusal(line, f"this is nested deeper than the limit of {MAX_DEPTH} levels.")
        if event.tag is not None:
            raise self.refusal(line, "a value that starts with ! reads as a YAML tag. Put it in quotes.", key)
        start = len(self._taken) - 1
        anchor, event.anchor = event.anchor, None  # so that playing it again does not define it again
        value: Any
        if isinstance(event, events.MappingStartEvent):
            value = self._mapping(key, depth + 1)
        elif isinstance(event, events.SequenceStartEvent):
            value = self._sequence(key, depth + 1)
        else:
            value = self._scalar(event, key)
        if anchor:
            self._anchors[anchor] = slice(start, len(self._taken))
        return value

    def _scalar(self, event: Any, key: str) -> str | None:
        if re.search(r"[\0\ud800-\udfff]", event.value):
            self._document.report(key, "this has an escape for NUL or for half a character. Type the text itself.")
            return None
        if event.style:
            return str(event.value)
        if event.value.startswith(("“", "‘", "„")):
            self._document.report(key, "this is in curly quotes, which YAML takes as text. Use straight ones.")
        return None if event.value in _EMPTY else Unquoted(event.value)

    def _sequence(self, parent: str, depth: int) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := self._take(), events.SequenceEndEvent):
            key = child_key(parent, len(items))
            self._document.lines.setdefault(key, self._first_line + event.start_mark.line)
            items.append(self._value(event, key, depth))
        return items

    def _mapping(self, parent: str, depth: int) -> dict[str, Any]:
        document = self._document
        mapping: dict[str, Any] = {}
        while not isinstance(event := self._take(), events.MappingEndEvent):
            name = self._name(event, parent)
            key, line = child_key(parent, name), self._first_line + event.start_mark.line
            if mapping and self._continues_number(event):
                # In {usd: 1,500}, YAML sees a second key, "500".
                last = next(reversed(mapping))
                mapping[last] = f"{mapping[last]},{event.value}"
                document.report(child_key(parent, last), ambiguous_comma(mapping[last]))
                self._value(self._take(), key, depth)
            elif name in mapping:
                first = document.lines[key]
                document.problems.append(
                    Problem(document.source, line, key, f"this key is also on line {first}. Keep one of the two.")
                )
                self._value(self._take(), key, depth)
            else:
                document.lines.setdefault(key, line)
                mapping[name] = self._value(self._take(), key, depth)
        return mapping

    def _name(self, event: Any, parent: str) -> str:
        if not isinstance(event, events.ScalarEvent) or not 0 < len(event.value) <= MAX_KEY_LENGTH:
            message = f"a key must be a name of 1 to {MAX_KEY_LENGTH} characters. {_QUOTE_IT}"
            raise self.refusal(event.start_mark.line, message, parent)
        if parent in self._names_under:
            return str(event.value)
        return re.sub(r"[\s-]+", "_", event.value.lower())

    def _continues_number(self, event: Any) -> bool:
        """Whether this key is digits that only a comma parts from the digits of the value before it."""
        start = event.start_mark.index
        return re.fullmatch(r"[0-9],[0-9]", self._text[start - 2 : start + 1]) is not None
