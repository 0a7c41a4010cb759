"""JSON that a job wrote."""

import json


def load_numbers(content: bytes) -> object:
    """Every number becomes a float. Raises ValueError, also for a key that is there twice."""
    try:
        return json.loads(content, parse_int=float, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for name, value in pairs:
        if name in found:
            raise ValueError(f"{json.dumps(name[:60])} is in it twice")
        found[name] = value
    return found
