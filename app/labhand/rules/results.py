"""Reading a run's numbers. A missing, NaN, infinite or non-numeric one makes the run incomplete, never a result."""

import json
import math
import re

from labhand.brief.model import WALL_SECONDS, Brief
from labhand.reading import json_text, patterns

MOST_METRICS = 100


class Incomplete(Exception):
    pass


def metrics(brief: Brief, results: bytes | None, log: str, seconds: float) -> dict[str, float]:
    needed = [wanted.name for wanted in (brief.metric, *brief.guard) if wanted]
    elsewhere: dict[str, object] = {WALL_SECONDS: round(float(seconds), 3)}
    if brief.metric and brief.metric.pattern:
        elsewhere[brief.metric.name] = _last_match(brief.metric.pattern, log)
    found = {} if results is None else _parse(results, [name for name in needed if name not in elsewhere])
    found |= elsewhere
    numbers = {name: value for name, value in found.items() if isinstance(value, float) and math.isfinite(value)}
    for name in needed:
        if name in found and name not in numbers:
            raise Incomplete(f"{name} is {json.dumps(found[name])[:60]}, which is not a finite number")
        if name not in found and results is None:
            raise Incomplete(f'it wrote no results.json. Write {{"{name}": NUMBER}} to $LABHAND_OUT/results.json')
        if name not in found:
            others = ", ".join(key[:40] for key in list(found)[:20] if key not in elsewhere) or "nothing"
            raise Incomplete(f'results.json has no "{name}". It has {others}')
    others_kept = [name for name in numbers if name.isprintable() and len(name) <= 100][:MOST_METRICS]
    return {name: numbers[name] for name in (*needed, *others_kept, WALL_SECONDS)}


def _parse(results: bytes, needed: list[str]) -> dict[str, object]:
    try:
        found = json_text.load_numbers(results)
    except ValueError as error:
        if not needed:  # then a file of that name may hold anything
            return {}
        raise Incomplete(f"results.json cannot be read: {error}") from None
    if isinstance(found, dict):
        return found
    if needed:
        raise Incomplete(f'results.json must hold one object, such as {{"{needed[0]}": 0.5}}')
    return {}


def _last_match(pattern: str, log: str) -> float | str:
    try:
        found = patterns.last_group(pattern, log)
    except TimeoutError:
        way_out = r"Simplify it: start it with fixed text, and repeat nothing within a repeat, as in 'loss=(\S+)'"
        raise Incomplete(f"metric.pattern took over {patterns.LOG_SECONDS:g} s on its log. {way_out}") from None
    if not found:
        raise Incomplete("nothing in its log matches metric.pattern")
    number, following = found
    if exponent := re.match(r"[eEdD][-+]\d+|[eE]\d+", following):
        whole = json.dumps(number[:40] + exponent[0])
        raise Incomplete(rf"metric.pattern leaves out the exponent of {whole}. Write its group as ([-+.\deE]+)")
    try:
        return float(number)
    except ValueError:
        return number
