"""Numbers and units, from text and back. Each parser raises ValueError with a sentence for the person who typed it."""

import math
import re
from decimal import Decimal

from labhand.reading.wording import quoted

MAX_DURATION_DAYS = 3650
MAX_AMOUNT = 10**15

_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_UNSIGNED = rf"(?:{_DIGITS}(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]{{1,3}})?"
_NUMBER = re.compile(rf"[-+]?{_UNSIGNED}")
_NUMBER_AND_UNIT = re.compile(rf"({_NUMBER.pattern}) ?([a-z%$ ]*)")
_DURATION_PART = re.compile(rf"({_UNSIGNED}) ?([a-z]+)(?:,? and |,? )?")
_SLURM_CLOCK = re.compile(r"(?:([0-9]+)-)?([0-9]+):([0-5][0-9])(?::([0-5][0-9]))?")
_MAX_LENGTH = 400  # the longest float, written without an exponent, fits


def _units(sizes: dict[str, int]) -> dict[str, int]:
    return {spelling: size for spellings, size in sizes.items() for spelling in spellings.split()}


_MILLISECONDS = _units(
    {
        "ms": 1,
        "s sec secs second seconds": 1000,
        "m min mins minute minutes": 60_000,
        "h hr hrs hour hours": 3_600_000,
        "d day days": 86_400_000,
        "w week weeks": 604_800_000,
    }
)
_KILOBYTES = _units({"k kb ki kib": 1, "m mb mi mib": 1024, "g gb gi gib": 1024**2, "t tb ti tib": 1024**3})
_MULTIPLES = {"": 1} | _units({"k thousand": 10**3, "m million": 10**6, "b billion": 10**9})
UNITS = frozenset({*_MILLISECONDS, *_MULTIPLES, "usd", "dollar", "dollars"} - {""})  # of times, counts and money


def parse_number(text: str) -> float:
    typed = _tidy(text)
    if not _NUMBER.fullmatch(typed):
        raise ValueError(f"{quoted(text)} is not a number. Write one such as 12, 0.5 or 1e-4.")
    if math.isinf(number := float(typed)):
        raise ValueError(f"{quoted(text)} is too large.")
    return number


def parse_count(text: str) -> int:
    typed = _tidy(text)
    if re.fullmatch(r"[0-9]+\.[0-9]{3}", typed):
        raise ValueError(f"{quoted(text)} is ambiguous: the point may mark thousands. Write digits only.")
    count = _amount(typed, _MULTIPLES)
    if count is None or count != int(count):
        raise ValueError(f"{quoted(text)} is not a whole number. Write one such as 8, 500k or 2M.")
    return int(count)


def parse_dollars(text: str) -> float:
    bare = re.sub(r"^(?:us\$|usd|\$) ?| ?(?:usd|dollars?|\$)$", "", _tidy(text))
    dollars = _amount(bare, {"": 1, "k": 1000})
    if dollars is None:
        raise ValueError(f"{quoted(text)} is not an amount of US dollars. Write one such as 50 or $12.50.")
    return float(dollars)


def parse_percentage(text: str) -> float:
    """A fraction: 0.005 for "0.5%"."""
    typed = _tidy(text)
    if _NUMBER.fullmatch(typed):
        raise ValueError(f"{quoted(text)} is ambiguous: a fraction or a percentage? Write a percentage, such as 0.5%.")
    percent = _amount(typed, {"%": 1, "percent": 1})
    if percent is None:
        raise ValueError(f"{quoted(text)} is not a percentage. Write one such as 0.5%.")
    return float(percent / 100)


def parse_memory(text: str) -> int:
    """Megabytes, rounded up. As in Slurm, a gigabyte is 1024 of them."""
    typed = _tidy(text)
    if _NUMBER.fullmatch(typed):
        raise ValueError(f"{quoted(text)} is ambiguous without a unit. Write {typed}GB or {typed}MB.")
    kilobytes = _amount(typed, _KILOBYTES)
    if kilobytes is None:
        raise ValueError(f"{quoted(text)} is not an amount of memory. Write one such as 512MB or 8GB.")
    return math.ceil(kilobytes / 1024)


def parse_duration(text: str) -> float:
    """Seconds, to the millisecond."""
    typed = _tidy(text)
    if _NUMBER.fullmatch(typed):
        raise ValueError(f"{quoted(text)} is ambiguous without a unit. Write {typed}s, {typed}m, {typed}h or {typed}d.")
    if clock := _SLURM_CLOCK.fullmatch(typed):
        days, hours, minutes, seconds = clock.groups()
        if days is None and seconds is None:
            raise ValueError(f"{quoted(text)} is ambiguous. Write {hours}h {minutes}m or {hours}m {minutes}s.")
        typed = f"{days or 0}d {hours}h {minutes}m {seconds or 0}s"
    parts = _DURATION_PART.findall(typed)
    if not parts or _DURATION_PART.sub("", typed) or any(unit not in _MILLISECONDS for _, unit in parts):
        raise ValueError(f"{quoted(text)} is not a length of time. Write one such as 90m, 1h 30m, 3d or 1-12:00:00.")
    milliseconds = round(sum(Decimal(number) * _MILLISECONDS[unit] for number, unit in parts))
    if milliseconds > MAX_DURATION_DAYS * _MILLISECONDS["d"]:
        raise ValueError(f"{quoted(text)} is longer than the limit of {MAX_DURATION_DAYS} days.")
    return milliseconds / 1000


def parse_hours(text: str) -> float:
    """For keys whose name gives the unit, so that a bare number is not ambiguous."""
    hours = _amount(_tidy(text), {"": 1, "k": 1000})
    return parse_duration(text) / 3600 if hours is None else float(hours)


def format_duration(seconds: float) -> str:
    """For people: to the second, or to a tenth of one below ten seconds."""
    return format_exact_duration(max(0, round(seconds, 1 if seconds < 10 else 0)))


def format_exact_duration(seconds: float) -> str:
    """The text that `parse_duration` reads back as the same value."""
    left = round(seconds * 1000)
    parts = []
    for unit in "dhm":
        whole, left = divmod(left, _MILLISECONDS[unit])
        if whole:
            parts.append(f"{whole}{unit}")
    if left or not parts:
        parts.append(f"{left / 1000:g}s")
    return " ".join(parts)


def format_memory(megabytes: int) -> str:
    return f"{megabytes}MB" if megabytes % 1024 else f"{megabytes // 1024}GB"


def format_percentage(fraction: float) -> str:
    return f"{(Decimal(repr(fraction)) * 100).normalize():f}%"


def _tidy(text: str) -> str:
    typed = " ".join(text.lower().replace("−", "-").split())
    if len(typed) > _MAX_LENGTH:
        raise ValueError(f"{quoted(text)} is too long to be a quantity.")
    if re.search(r"[0-9],[0-9]", typed):
        raise ValueError(ambiguous_comma(text))
    return typed


def ambiguous_comma(text: str) -> str:
    return f"{quoted(text)} is ambiguous: a comma may mark decimals or thousands. Write 1.5 or 1500, with no comma."


def _amount(typed: str, units: dict[str, int]) -> Decimal | None:
    """The number times its unit's size; None unless `typed` is a number with one of these units."""
    match = _NUMBER_AND_UNIT.fullmatch(typed)
    if match is None or match[2] not in units:
        return None
    amount = Decimal(match[1]) * units[match[2]]
    if abs(amount) > MAX_AMOUNT:
        raise ValueError(f"{quoted(typed)} is too large.")
    return amount
