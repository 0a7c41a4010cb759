"""Text from a person, a model or a log stays text: it mentions nobody, links nothing and breaks no table."""

import re

from markupsafe import Markup

_JOINER = "\u2060"  # invisible, and enough to keep GitHub from seeing a mention or a reference
_LIVE = re.compile(r"@(?=\w)|#(?=\d)|\bgh(?=-\d)|:(?=//)|\bwww(?=\.)", re.IGNORECASE)
_CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|^[-+](?!\d)|^[#=/]|(?<=^\d)[.)](?= )")


def number(value: float) -> str:
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e12 else f"{value:.5g}"


def printable(text: str) -> str:
    """Without terminal escapes and other control characters."""
    return _CONTROL.sub("", re.sub(r"\r\n?", "\n", text))


def inert(text: str) -> str:
    """For a commit message or a title, where GitHub reads references but not Markdown."""
    return _LIVE.sub(rf"\g<0>{_JOINER}", printable(text))


def title(text: str) -> str:
    """Of an issue or a pull request."""
    return inert(clip(text, 200))


def inline(text: object, longest: int = 600) -> Markup:
    """One line of Markdown."""
    line = " ".join(clip(str(text), longest).split())
    return Markup(_MARKDOWN.sub(r"\\\g<0>", inert(line)))


def quote(text: str, longest: int = 4000) -> Markup:
    lines = clip(text, longest).splitlines()
    return Markup("\n".join(f"> {inline(line, longest)}  " if line.strip() else ">" for line in lines))


def code(text: str) -> Markup:
    """A code span, which also works in a table."""
    line = " ".join(printable(clip(text, 600)).split()).replace("|", "\\|")
    ticks = _longer_than_any_in(line, 1)
    return Markup(f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`")


def fenced(text: str, language: str = "text") -> Markup:
    body = printable(text).rstrip()
    ticks = _longer_than_any_in(body, 3)
    return Markup(f"{ticks}{language}\n{body}\n{ticks}")


def clip(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}… ({len(text) - longest:,} more characters)"


def _longer_than_any_in(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
