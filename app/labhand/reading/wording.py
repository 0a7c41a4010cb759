"""The pieces that messages are made of."""

from collections.abc import Iterable
from difflib import get_close_matches


def quoted(value: object) -> str:
    """What was typed, short enough for a one-line message."""
    if isinstance(value, dict):
        return "a set of keys"
    if isinstance(value, list | tuple):
        return "a list"
    if value is None:
        return "an empty value"
    text = " ".join(str(value).split())
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'


def listed(words: Iterable[str], last: str = "and") -> str:
    *most, final = words
    return f"{', '.join(most)} {last} {final}" if most else final


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is probably a slip for."""
    return next(iter(get_close_matches(word, list(known), n=1, cutoff=0.65)), None)
