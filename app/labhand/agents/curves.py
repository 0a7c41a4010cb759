"""The numbers in a run's progress.jsonl, in a few lines each. A job wrote the file, so it may hold anything."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from labhand.agents.excerpts import Span
from labhand.reading import json_text

PIECES, PIECE_BYTES = 64, 64 << 10  # of a larger file, this many are read, spread evenly from its start to its end
POINTS = 20
MOST_NAMES, LONGEST_NAME = 200, 60
AXES = ("step", "_step", "global_step", "iteration", "iter", "epoch", "time", "t")

Row = dict[str, float]


@dataclass(frozen=True)
class Curve:
    axis: str
    points: list[tuple[float, float]]


@dataclass(frozen=True)
class Progress:
    curves: dict[str, Curve]
    bad_lines: int
    sampled: bool


def spans(size: int) -> list[Span]:
    if size <= PIECES * PIECE_BYTES:
        return [(0, size)]
    starts = ((size - PIECE_BYTES) * number // (PIECES - 1) for number in range(PIECES))
    return [(start, start + PIECE_BYTES) for start in starts]


def parse(pieces: Sequence[bytes], clean: Callable[[str], str]) -> Progress:
    found, bad, names = defaultdict[str, list[tuple[int, Row]]](list), 0, dict[str, str]()
    for number, line in enumerate(_whole_lines(pieces), 1):
        bad += (row := _numbers(line)) is None
        for key in row or ():
            if key not in names and len(names) < MOST_NAMES:
                names[key] = " ".join(clean(key).split())[:LONGEST_NAME]
            if row and key in names:
                found[key].append((number, row))
    curves = {names[key]: _curve(key, its_rows, len(pieces) > 1) for key, its_rows in found.items()}
    return Progress(curves, bad, len(pieces) > 1)


def rows(pieces: Sequence[bytes]) -> Iterator[Row]:
    return filter(None, map(_numbers, _whole_lines(pieces)))


def table(name: str, curve: Curve) -> str:
    points = curve.points
    finite = [point for point in points if math.isfinite(point[1])]
    marks = {"first": points[0], "last": points[-1]}
    if finite:
        marks |= {"min": min(finite, key=lambda point: point[1]), "max": max(finite, key=lambda point: point[1])}
    facts = [f"{len(points)} points", *(f"{mark} {y:.6g} at {x:.10g}" for mark, (x, y) in marks.items())]
    if broken := [x for x, y in points if not math.isfinite(y)]:
        facts.append(f"{len(broken)} not finite, the first at {broken[0]:.10g}")
    shown = [points[index] for index in sorted({(len(points) - 1) * n // (POINTS - 1) for n in range(POINTS)})]
    xs, ys = " ".join(f"{x:.10g}" for x, _ in shown), " ".join(f"{y:.5g}" for _, y in shown)
    return f"{name}: {'; '.join(facts)}\n  {curve.axis}: {xs}\n  {name}: {ys}"


def _whole_lines(pieces: Sequence[bytes]) -> Iterator[bytes]:
    for number, piece in enumerate(pieces):
        lines = piece.replace(b"\r", b"\n").split(b"\n")[number > 0 : None if number == len(pieces) - 1 else -1]
        yield from filter(bytes.strip, lines)


def _numbers(line: bytes) -> Row | None:
    try:
        row = json_text.load_numbers(line)
    except ValueError:
        return None
    return {key: value for key, value in row.items() if isinstance(value, float)} if isinstance(row, dict) else None


def _curve(key: str, rows: list[tuple[int, Row]], sampled: bool) -> Curve:
    for axis in AXES:
        if axis != key and all(math.isfinite(row.get(axis, math.nan)) for _, row in rows):
            return Curve(axis, [(row[axis], row[key]) for _, row in rows])
    return Curve("sampled line" if sampled else "line", [(number, row[key]) for number, row in rows])
