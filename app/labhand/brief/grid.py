"""The `grid` key: a sweep's values, and how they reach its command. Values stay the text that was typed."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from labhand.reading.fields import ONE_OR_MORE_NAMES
from labhand.reading.wording import quoted

MOST_RUNS = 10_000
NAME = r"[A-Za-z_][A-Za-z0-9_.-]*"
REPEAT = "repeat"  # in a run's name, beside the grid's own

_TOKEN = re.compile(rf"""\$\{{|\{{({NAME})\}}|.""", re.DOTALL)
# After any of these, quotes no longer mean what a plain scan takes them for.
_NESTED = re.compile(r"""\$[('\[]|\$\{(?!\w+\})|`|<<|(?:^|[\s;&|(])#""")


def _value(value: object) -> str:
    if value is None:
        raise ValueError("this value is empty. Put it in quotes to pass it as text.")
    if not isinstance(value, str):
        raise ValueError(f"expected one value, but found {quoted(value)}. List the values, as in [64, 128].")
    if not value.isprintable():
        raise ValueError(f"{quoted(value)} is not one line of plain text. Put it in a file, and list the file's name.")
    return str(value)


def _distinct(values: tuple[str, ...]) -> tuple[str, ...]:
    if not values:
        raise ValueError("there is nothing to run. List the values, as in [64, 128].")
    seen = set()
    for value in values:
        if value in seen:
            raise ValueError(f"{quoted(value)} is listed twice. Remove one; repeats runs each point several times.")
        seen.add(value)
    return values


Values = Annotated[tuple[Annotated[str, BeforeValidator(_value)], ...], ONE_OR_MORE_NAMES, AfterValidator(_distinct)]


def point(grid: Mapping[str, Sequence[str]], index: int) -> dict[str, str]:
    """Points count from 0, and the last name varies fastest."""
    chosen = {}
    for name in reversed(list(grid)):
        index, place = divmod(index, len(grid[name]))
        chosen[name] = grid[name][place]
    return {name: chosen[name] for name in grid}


def fill(command: str, values: Mapping[str, str]) -> str:
    """Each `{name}` becomes its value, quoted to suit its place. All other braces are the shell's."""
    parts, done = [], 0
    for found, quote in _placeholders(command):
        if (value := values.get(found[1])) is not None:
            word = shlex.quote(value)
            inside = value if word == value or not value else f"{quote}{word}{quote}"
            before = command[done : found.start()]
            apart = '""' if quote != "'" and re.search(r"\$\w+\Z", before) else ""  # as in $NAME{lr}
            parts += [before, apart, inside if quote else word]
            done = found.end()
    return "".join([*parts, command[done:]])


def objections(command: str, grid: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, str]]:
    """The names whose values cannot reach the command as they are, and why."""
    last = {found[1]: found.start() for found, _ in _placeholders(command)}
    for name, values in grid.items():
        if not re.fullmatch(NAME, name):
            yield name, "a name is made of letters, digits and _ . - and starts with a letter. Rename it."
        elif name not in last:
            yield name, f"the command has no {{{name}}} for these values. Add it, as in --{name} {{{name}}}."
        elif nested := _NESTED.search(command, 0, last[name]):
            for odd in [value for value in values if shlex.quote(value) != value][:1]:
                yield (
                    name,
                    f"{quoted(odd)} cannot be quoted safely after the command's {quoted(nested[0].strip())}. "
                    f'Start the command with v={{{name}}}; and use "$v".',
                )


def _placeholders(command: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each with the quote that is open there, if any."""
    quote, escaped = "", False
    for found in _TOKEN.finditer(command):
        if escaped:
            escaped = False
        elif found[1]:
            yield found, quote
        elif found[0] == "\\" and quote != "'":
            escaped = True
        elif found[0] in ("'", '"') and quote in ("", found[0]):
            quote = "" if quote else found[0]
