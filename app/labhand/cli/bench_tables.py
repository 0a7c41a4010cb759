"""A bench's tables, as text for a terminal."""

from collections.abc import Callable

from labhand.bench import suite
from labhand.bench.standings import CONFIDENCE, Ceiling, Standing
from labhand.cli import remote
from labhand.reading.quantities import format_duration


def ceilings(found: list[Ceiling]) -> str:
    rows = [[one.agent, one.trials, f"{one.tokens:,}", _shown(one.usd, _dollars, "no known price")] for one in found]
    priced = [one.usd for one in found if one.usd is not None]
    total = _dollars(sum(priced)) + ("" if len(priced) == len(found) else ", and what has no price")
    rows.append(["in all", sum(one.trials for one in found), f"{sum(one.tokens for one in found):,}", total])
    table = remote.table([["agent", "trials", "tokens", "cost"], *rows], indent="  ")
    return f"This may spend at most the following, and a last request in each trial:\n{table}"


def standings(found: list[Standing]) -> str:
    best, *others = found
    head = ["agent", *best.tasks, "passed", f"{CONFIDENCE:.0%} interval", "false claims", "time", "tokens", "cost"]
    lines = [
        remote.table([[*head, "cost/pass"], *map(_row, found)]),
        f"\nVersion {suite.VERSION} of the tasks. Time, tokens and cost are means for one trial.",
    ]
    if unfinished := sum(one.unfinished for one in found):
        lines.append(f"Unfinished trials, which widen the intervals: {unfinished}. `labhand bench run` resumes them.")
    elif close := [one.agent for one in others if one.interval[1] >= best.interval[0]]:
        lines.append(f"The interval of {best.agent} overlaps that of {', '.join(close)}. More repeats narrow them.")
    return "\n".join(lines)


def _row(one: Standing) -> list[object]:
    return [
        one.agent,
        *(f"{passed}/{graded}" for passed, graded in (*one.tasks.values(), (one.passed, one.graded))),
        f"{one.interval[0]:.0%} to {one.interval[1]:.0%}",
        one.false_claims,
        _shown(one.seconds, format_duration),
        _shown(one.tokens, "{:,.0f}".format),
        _shown(one.usd, _dollars),
        _shown(one.usd_per_pass, _dollars),
    ]


def _shown(value: float | None, form: Callable[[float], str], otherwise: str = "-") -> str:
    return otherwise if value is None else form(value)


def _dollars(amount: float) -> str:
    return f"${amount:,.{3 if 0 < amount < 0.1 else 2}f}"
