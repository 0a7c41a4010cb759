"""What a comment says to labhand: a command, guidance for the agents, or nothing."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

from labhand.github.visible import BLOCKS, visible_text

NAMES = (
    *("approve", "pause", "resume", "stop", "cancel", "budget", "idea"),
    *("veto", "promote", "enter", "never", "continue", "verify", "status", "help"),
)
LONGEST = 65_536  # characters, as GitHub documents
NEAR = 0.75  # /stpo is a slip, and /store is a folder

_ADDRESS = re.compile(r"\A\s*@labhand(?:\[bot\])?(?![\w/-])[,:]?\s*", re.IGNORECASE)
_ASIDE = re.compile(r"//|@\w")
_COMMAND = re.compile(r"/(\w[\w-]*+)[^\w\s/]*+(?:\s+(.*))?")
_CODE_SPAN = re.compile(r"(?<!`)(`++).+?(?<!`)\1(?!`)", re.DOTALL)


@dataclass(frozen=True)
class Command:
    name: str  # in lower case, with no slash; not always one of NAMES
    arguments: str  # the rest of its line


@dataclass(frozen=True)
class Guidance:
    text: str


def read(body: str) -> Command | Guidance | None:
    """Different commands in one comment give the name "several", with those commands as its arguments.

    A comment past the limit is not read, and gives the name "too long".
    """
    if len(body) > LONGEST:
        return Command("too long", "")
    text = visible_text(body)
    lines = [_ADDRESS.sub("", line).strip() for line in text.split("\n")]
    quoted, plain = _quoted_and_plain(text)
    own = [number for number, line in enumerate(lines) if line and number not in quoted]
    if not own or (own[0] in plain and _ASIDE.match(lines[own[0]]) and not _ADDRESS.match(text)):
        return None

    commands = []
    for number in own:
        if number in plain and (typed := _COMMAND.fullmatch(lines[number])):
            command = Command(typed[1].lower(), typed[2] or "")
            if command.name in NAMES or (number == own[0] and _is_meant(command, alone=len(own) == 1)):
                commands.append(command)
    match list(dict.fromkeys(commands)):
        case []:
            return Guidance(re.sub(r"\A\s*\n", "", _ADDRESS.sub("", text)).rstrip())
        case [only]:
            return only
        case several:
            return Command("several", ", ".join(f"/{each.name} {each.arguments}".strip() for each in several))


def _is_meant(unknown: Command, alone: bool) -> bool:
    """Whether an unknown word is an attempt at a command, rather than a path."""
    return (alone and not unknown.arguments) or bool(get_close_matches(unknown.name, NAMES, cutoff=NEAR))


def _quoted_and_plain(text: str) -> tuple[set[int], set[int]]:
    """The numbers of the lines in quotes, and of those that start outside code and HTML."""
    quoted: set[int] = set()
    plain: set[int] = set()
    for token in BLOCKS.parse(text):
        if token.map and token.type == "blockquote_open":
            quoted.update(range(*token.map))
        elif token.map and token.type == "inline":
            masked = _CODE_SPAN.sub(lambda span: "`" + "\n`" * span[0].count("\n"), token.content)
            plain.update(n for n, line in enumerate(masked.split("\n"), token.map[0]) if not line.startswith("`"))
    return quoted, plain
