"""Runs or campaigns side by side: as JSON, as text and as a page."""

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from labhand.record.state import Campaign, Run
from labhand.record.values import Receipt
from labhand.rules import refuted
from labhand.views import status, text
from labhand.views.render import render, signed, size

LABELS = "ABCDEFGH"
MOST_CURVES = 12
BARS, WIDTH = "▁▂▃▄▅▆▇█", 32
_HASHES = ("commit", "environment", "baseline commit")

Points = Sequence[tuple[float, float]]
Line = tuple[str, Points]  # what its x counts, and its points


@dataclass(frozen=True)
class Side:
    name: str
    campaign: Campaign
    setup: dict[str, str]  # shown where it differs
    results: dict[str, str]
    data: dict[str, Any]  # the results, unrounded
    curves: Mapping[str, Line] = field(default_factory=dict)
    note: str = ""


def of_run(name: str, campaign: Campaign, run: Run, curves: Mapping[str, Line], note: str) -> Side:
    receipt, spec = run.receipt, run.spec
    setup = {
        "commit": spec.commit,
        "command": spec.command,
        "seed": str(spec.seed),
        "hardware": _hardware(receipt) if receipt else "",
        "resources": size(spec.resources),
        "environment": receipt.environment if receipt else "",
        "toolshed": ", ".join(f"{one.name} {one.version} ({one.identity[:12]})" for one in receipt.toolshed)
        if receipt
        else "",
        "artifacts": ", ".join(f"{one.name} ({one.sha256[:12]})" for one in spec.uses),
    }
    state = status.run_state(run) + (f": {receipt.problem}" if receipt and receipt.problem else "")
    what = run.name or f"{campaign.candidates[run.candidate].title} ({run.purpose})"
    numbers = {f"· {key}": text.number(value) for key, value in run.metrics.items()}
    data = {"run": run.id, "purpose": run.purpose, "state": status.run_state(run), "numbers": run.metrics}
    return Side(name, campaign, setup, {"run": what, "state": state, **numbers}, data, curves, note)


def of_campaign(name: str, campaign: Campaign) -> Side:
    summary, spent, result = status.summary(campaign), campaign.spent, campaign.result
    receipts = (run.receipt for run in campaign.runs.values() if run.receipt)
    setup = {
        "kind": campaign.brief.kind,
        "metric": refuted.aim(campaign.brief.metric),
        "baseline commit": campaign.opened.baseline,
        "command": campaign.brief.run or "",
        "hardware": "; ".join(sorted(set(filter(None, map(_hardware, receipts))))),
    }
    changes = [one.title for one in campaign.lineage(result)] if result else []
    found = campaign.conclusion.interval if campaign.conclusion else None
    results = {"title": campaign.opened.title, "verdict": summary["verdict"] or summary["state"]}
    if campaign.brief.metric:
        results["certified gain"] = signed(found.gain) if found and result else "none"
    if found:
        confidence = text.number(100 * (status.confidence(campaign) or 0))
        results["interval"] = f"{signed(found.low)} to {signed(found.high)} ({confidence}%)"
        results["baseline → candidate"] = f"{text.number(found.baseline)} → {text.number(found.candidate)}"
    results |= {
        "runs": str(spent.runs),
        "hours": f"{spent.cost.cpu_hours:.3g} CPU, {spent.cost.gpu_hours:.3g} GPU",
        "models": f"{spent.tokens:,} tokens" + ("" if spent.unpriced else f", ${spent.usd:.2f}"),
        "changes": "; ".join(changes) or "none",
    }
    data = {key: summary[key] for key in ("id", "title", "state", "verdict", "metric", "runs", "spent")}
    data |= {"certified_gain": found.gain if found and result else None, "changes": changes}
    return Side(name, campaign, setup, results, data, _best_so_far(campaign))


@dataclass(frozen=True)
class Comparison:
    of: str  # runs, or campaigns
    sides: dict[str, Side]  # by label

    @property
    def differing(self) -> list[str]:
        first, *others = (side.setup for side in self.sides.values())
        return [key for key in first if any(other[key] != first[key] for other in others)]

    @property
    def same(self) -> list[str]:
        return [key for key, value in self.sides["A"].setup.items() if value and key not in self.differing]

    @property
    def cautions(self) -> list[str]:
        sides = self.sides.values()
        facts = {
            "hardware": len({side.setup["hardware"] for side in sides} - {""}) > 1,
            "metrics": sorted({refuted.aim(side.campaign.brief.metric) for side in sides} - {""}),
            "smoke": [label for label, side in self.sides.items() if side.data.get("purpose") == "smoke"],
        }
        return _clean(render("terminal/compare-cautions.txt", comparison=self, **facts)).splitlines()

    def rows(self) -> list[list[str]]:
        sides = self.sides.values()
        keys = dict.fromkeys(key for side in sorted(sides, key=lambda one: -len(one.results)) for key in side.results)
        rows = [[key, *(side.results.get(key, "") for side in sides)] for key in keys]
        rows += [
            [key, *(side.setup[key][: 12 if key in _HASHES else None] for side in sides)] for key in self.differing
        ]
        return [[_clean(cell) or "–" for cell in row] for row in rows]

    def curve_names(self) -> list[str]:
        return list(dict.fromkeys(name for side in self.sides.values() for name in side.curves))

    def panels(self) -> dict[str, dict[str, Line]]:
        return {
            name: {label: side.curves[name] for label, side in self.sides.items() if name in side.curves}
            for name in self.curve_names()[:MOST_CURVES]
        }

    def as_json(self) -> dict[str, Any]:
        sides = [
            {"label": label, "name": side.name, **side.data, "setup": side.setup, "curves": _json(side.curves)}
            for label, side in self.sides.items()
        ]
        return {self.of: sides, "differs": self.differing, "cautions": self.cautions}

    def as_text(self, table: str) -> str:
        return text.printable(render("terminal/compare.txt", comparison=self, table=table, sparks=_sparks))

    def as_html(self) -> str:
        from labhand.views import curve_chart

        panels = self.panels()
        chart = base64.b64encode(curve_chart.draw(panels)).decode() if panels else ""
        return render("report/compare.html", comparison=self, chart=chart)


def _hardware(receipt: Receipt) -> str:
    return ", ".join(filter(None, [receipt.gpu, receipt.cpu]))


def _best_so_far(campaign: Campaign) -> dict[str, Line]:
    """After each run of the search."""
    if not campaign.brief.metric:
        return {}
    accepted = (one for one in campaign.candidates.values() if one.standing == "accepted" and one.screens)
    means = {one.screens[-1 if one.parent else 0].id: status.mean(campaign, one) for one in accepted}
    best, points = None, list[tuple[float, float]]()
    for number, run in enumerate((run for run in campaign.runs.values() if run.purpose != "certify"), 1):
        best = best if means.get(run.id) is None else means[run.id]
        points += [] if best is None else [(number, best)]
    return {f"{campaign.metric.name}, best so far (not certified)": ("run", points)} if points else {}


def _sparks(lines: Mapping[str, Line]) -> dict[str, str]:
    """All on one scale of heights. Each spans its own x."""
    finite = [y / 2 for _, points in lines.values() for _, y in points if math.isfinite(y)]  # so that no span overflows
    low, high = min(finite, default=0), max(finite, default=0)

    def bar(y: float) -> str:
        return BARS[round((y / 2 - low) / (high - low or 1) * (len(BARS) - 1))] if math.isfinite(y) else "!"

    return {
        label: "".join(bar(points[round((len(points) - 1) * n / (WIDTH - 1))][1]) for n in range(WIDTH))
        for label, (_, points) in lines.items()
    }


def _json(curves: Mapping[str, Line]) -> dict[str, Any]:
    """JSON has no NaN."""
    return {
        name: {"axis": axis, "points": [[x, y if math.isfinite(y) else None] for x, y in points]}
        for name, (axis, points) in curves.items()
    }


def _clean(written: str) -> str:
    return text.printable(written).strip()
