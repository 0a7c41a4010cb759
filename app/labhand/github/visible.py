"""A comment's text, less what its writer did not mean to say: hidden text, quoted mail and a signature."""

import re

from mailparser_reply.constants import MAIL_LANGUAGES  # type: ignore[import-untyped]
from markdown_it import MarkdownIt

# Inline parsing is quadratic on hostile text, and only the blocks are needed.
BLOCKS = MarkdownIt("commonmark", {"inline_definitions": True}).disable("inline")
# A quote ends at the first line with no ">", as its writer means it to. Markdown's own rule is quadratic too.
BLOCKS.block.ruler.push("end_of_quote", lambda state, start, end, asking: asking, {"alt": ["blockquote"]})

# The library's patterns, tried on a few short lines at a time. Its parser takes minutes on one long line, and
# drops all that follows a list item or "Thanks, but".
_MAIL = MAIL_LANGUAGES["en"]
_WROTE = re.compile(_MAIL["wrote_header"])
_HEADERS = re.compile(_MAIL["from_header"])
_SIGNATURE = re.compile(rf"--|(?:{'|'.join(_MAIL['signatures'])})[,.!]?|(?:{_MAIL['sent_from']}).{{,60}}", re.I)
_SEPARATOR = re.compile(r"-{5,} ?Original Message ?-{5,}|_{32}", re.I)
_LONGEST_HEADER = 200


def visible_text(body: str) -> str:
    text = re.sub(r"\r\n?", "\n", body.removeprefix("\ufeff"))
    return _without_mail(_without_hidden(text))


def _lines_in(text: str, *types: str) -> list[set[int]]:
    """For each type of block, the numbers of its lines."""
    blocks = [(token.type, range(*token.map)) for token in BLOCKS.parse(text) if token.map]
    return [{number for found, span in blocks if found == wanted for number in span} for wanted in types]


def _without_hidden(text: str) -> str:
    """Drops HTML comments, except where a code block shows them, and the `[//]: # (note)` kind."""
    if "<!--" not in text and "]:" not in text:
        return text
    fenced, indented, html, definitions = _lines_in(text, "fence", "code_block", "html_block", "definition")
    last_closing = text.count("\n", 0, text.rfind("-->")) if "-->" in text else -1
    kept, hiding = [], False
    for number, line in enumerate(text.split("\n")):
        if not hiding and (number in fenced or number in indented):
            kept.append(line + "\n")
        elif hiding or number not in definitions or re.fullmatch(r"\[[\w .-]{1,40}\]: *https?://\S+", line):
            # In a paragraph, a comment that never closes is shown as typed.
            comment = r"<!(?=--).*?(?:(-->)|\Z)" if number in html or number <= last_closing else "(?!)"
            marked = f"<!-- {line}\n" if hiding else f"{line}\n"
            hiding = any(not found[1] for found in re.finditer(comment, marked, re.DOTALL))
            kept.append(re.sub(comment, "", marked, flags=re.DOTALL))
    return "".join(kept)


def _without_mail(text: str) -> str:
    """Keeps what was written above the quoted mail, and between or below its lines."""
    lines = text.split("\n")
    [fenced] = _lines_in(text, "fence") if "```" in text or "~~~" in text else [set()]
    kept: list[str] = []
    number, in_mail, has_words = 0, False, False
    while number < len(lines):
        line = lines[number]
        if number in fenced:
            kept.append(line)
        elif length := _attribution(lines[number : number + 2]):
            header, below = lines[number : number + length], lines[number + length : number + length + 3]
            if "".join(below).lstrip().startswith(">"):
                in_mail, number = True, number + length - 1
            elif "@" in "".join(header):  # the mail follows with no marks
                break
            else:
                kept.append(line)
        elif _starts_unmarked_mail(lines[number : number + 4]) or (has_words and _SIGNATURE.fullmatch(line.strip())):
            break
        else:
            kept.append("" if in_mail and line.startswith(">") else line)
        has_words = has_words or bool(kept and kept[-1].strip())
        number += 1
    return "\n".join(kept)


def _attribution(lines: list[str]) -> int:
    """How many of these lines "On Monday, Ada wrote:" takes up; 0 if they do not start with that."""
    for length in (1, 2):
        header = " ".join(lines[:length]).rstrip()
        if len(header) <= _LONGEST_HEADER and header.startswith("On ") and header.endswith("wrote:"):
            return length if _WROTE.match(header) else 0
    return 0


def _starts_unmarked_mail(lines: list[str]) -> bool:
    """Outlook quotes a mail below a rule or its headers."""
    top = "\n".join(line[:_LONGEST_HEADER] for line in lines)
    if _SEPARATOR.fullmatch(lines[0].strip()):
        return "From:" in top
    return "From:" in lines[0][:8] and "@" in top and _HEADERS.match(top) is not None
