"""Splits shell text into commands and words, and expands nothing."""

import re
from collections.abc import Callable, Iterator

_PIECE = r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`"""
_WORD = re.compile(rf"(?:(?!\\\n)(?:{_PIECE}|\S))+", re.DOTALL)
_HERE_DOCUMENT = r"""(?<!<)<<-?[ \t]*['"\\]?(?P<end>[A-Za-z_]\w*)['"]?.*?\n[ \t]*(?P=end)$"""
_TOKEN = re.compile(
    rf"{_HERE_DOCUMENT}|{_PIECE}|(?P<comment>(?<!\S)#[^\n]*)|(?P<joint>[ \t]*(?:&&\s*|;;|;[ \t]*|\n))|.",
    re.DOTALL | re.MULTILINE,
)


def lines(script: str) -> Iterator[list[tuple[str, str]]]:
    """Each is its commands, with the ; or && after them. Quotes, a backslash and a here-document continue a line."""
    line, command = [], ""
    for token in _TOKEN.finditer(script + "\n"):
        if joint := token["joint"]:
            line.append((command, joint))
            command = ""
            if joint.lstrip(" \t") == "\n":
                yield line
                line = []
        elif not token["comment"]:
            command += token[0]


def words(command: str) -> list[re.Match[str]]:
    return list(_WORD.finditer(command))


def outside_single_quotes(text: str, change: Callable[[str], str]) -> str:
    """Changes only the parts in which the shell expands a variable."""
    parts, done = [], 0
    for token in _TOKEN.finditer(text):
        if token["end"] or (token[0].startswith("'") and len(token[0]) > 1):
            parts += [change(text[done : token.start()]), token[0]]
            done = token.end()
    return "".join([*parts, change(text[done:])])
