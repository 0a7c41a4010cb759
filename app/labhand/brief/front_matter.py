"""Finding the YAML in a brief, however it was pasted: under a title, in a code fence, or with a `---` missing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_RULE = re.compile(r"\s*-{3,}\s*")
_END = re.compile(r"\s*(-{3,}|\.\.\.)\s*")
_FENCE = re.compile(r"\s*(```|~~~)")
_KEY = re.compile(r"""\s*(\{|["']?[\w-]+( [\w-]+)?["']? ?:)""")
_HEADING = re.compile(r" {0,3}#{1,6}\s(.*)")
_UNDERLINE = re.compile(r" {0,3}(=+|-{3,})\s*")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)

_KEY_START = r"""(?im)^[ \t]*["']?"""
_KIND = re.compile(_KEY_START + r"""kind["']?[ \t]*:[ \t"']*(optimi[sz]e|task|investigate|falsify|sweep)\b""")
_OWN_KEY = re.compile(_KEY_START + r"""(budget|crew|guard|protect|held[_ -]out)["']?[ \t]*:""")
_METRIC = re.compile(r"(?im)^[ \t]*metric[ \t]*:")
_KUBERNETES = re.compile(r"(?m)^apiVersion:")


@dataclass(frozen=True)
class FrontMatter:
    yaml: str
    first_line: int
    prose: str
    fault: str | None  # why it cannot be read as it stands
    distinctive: bool  # whether it could hardly be anything but a brief's


def find_front_matter(text: str) -> FrontMatter | None:
    """The block of keys at the top; failing that, a later one that names a kind of campaign."""
    lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))
    for number, (start, end) in enumerate(_blocks(lines)):
        yaml = "\n".join(lines[start:end])
        keys = re.sub(r"[{,]", "\n", yaml) if yaml.lstrip().startswith("{") else yaml
        names_kind = bool(_KIND.search(keys)) and not _KUBERNETES.search(keys)
        at_top = number == 0 and start > 0 and _only_title(_without_opening(lines[:start]))
        if not (at_top or names_kind):
            continue
        fenced = _is_fenced(lines, start)
        fault = None
        if start == 0:
            fault = "the front matter has no opening line. Put --- above it."
        elif not at_top:
            fault = "only a title may come above the front matter. Move the other text below it."
        elif end == len(lines) or (_FENCE.match(lines[end]) and not fenced):
            fault = f"the front matter never ends. Put {'```' if fenced else '---'} below its last key."
        # Other tools' files have a `metric` too, but not as front matter.
        has_metric = _RULE.fullmatch(lines[start - 1]) and _METRIC.search(keys)
        distinctive = bool(names_kind or _OWN_KEY.search(keys) or has_metric)
        return FrontMatter(yaml, start + 1, _prose(lines, start, end), fault, distinctive)
    return None


def first_heading(prose: str) -> str:
    lines = _COMMENT.sub("", prose).split("\n")
    in_code = False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if _FENCE.match(line):
            in_code = not in_code
        elif in_code:
            continue
        elif heading := _HEADING.fullmatch(line):
            return re.sub(r"\s#+$", "", heading[1].rstrip()).strip()
        elif line.strip() and _UNDERLINE.fullmatch(following):
            return line.strip()
    return ""


def _blocks(lines: list[str]) -> Iterator[tuple[int, int]]:
    """The spans between rules and fences that hold a key. One with nothing to open it must begin with a key."""
    start = indent = 0
    has_keys = has_text = False
    for index, line in enumerate(lines):
        text = line.lstrip()
        # A rule or a fence that is indented below a key is part of its value.
        if (_END.fullmatch(line) or _FENCE.match(line)) and not (has_keys and len(line) - len(text) > indent):
            if has_keys:
                yield start, index
            start, has_keys = index + 1, False
        elif not has_keys and text and not text.startswith("#"):
            has_keys = bool(_KEY.match(line)) and (start > 0 or not has_text)
            has_text, indent = True, len(line) - len(text)
    if has_keys:
        yield start, len(lines)


def _without_opening(above: list[str]) -> list[str]:
    """The lines above a block, less the rule and the fence that open it."""
    end = len(above)
    for opens in (_RULE.fullmatch, _FENCE.match):
        if end and opens(above[end - 1]):
            end -= 1
        while end and not above[end - 1].strip():
            end -= 1
    return above[:end]


def _is_fenced(lines: list[str], start: int) -> bool:
    return any(_FENCE.match(line) for line in lines[len(_without_opening(lines[:start])) : start])


def _only_title(lines: list[str]) -> bool:
    visible = [line for line in _COMMENT.sub("", "\n".join(lines)).split("\n") if line.strip()]
    underlined = len(visible) == 2 and _UNDERLINE.fullmatch(visible[1])
    return bool(underlined) or all(_HEADING.fullmatch(line) for line in visible)


def _prose(lines: list[str], start: int, end: int) -> str:
    above, below = _without_opening(lines[:start]), lines[end + 1 :]
    if _is_fenced(lines, start) and end < len(lines) and not _FENCE.match(lines[end]):
        # The fence closes right after the front matter, or else it wraps the whole brief.
        filled = [index for index, line in enumerate(below) if line.strip()]
        fences = [index for index in filled if _FENCE.match(below[index])]
        if fences:
            del below[fences[0] if fences[0] == filled[0] else fences[-1]]
    parts = (re.sub(r"\A\s*\n", "", "\n".join(part)).rstrip() for part in (above, below))
    return "\n\n".join(part for part in parts if part)
