"""The two charts of an optimization, as SVG. Each point links to its receipt."""

import io
import warnings
from collections.abc import Callable
from statistics import quantiles

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from labhand.record.state import Campaign, Run
from labhand.record.values import BASELINE, Interval
from labhand.rules import comparison
from labhand.views import status

GREY, BLUE, GREEN, AMBER = "#6e7781", "#0969da", "#1a7f37", "#9a6700"

matplotlib.rcParams.update(
    {
        "svg.fonttype": "none",
        "svg.hashsalt": "labhand",
        "text.parse_math": False,
        "font.size": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "legend.frameon": False,
    }
)
warnings.filterwarnings("ignore", "Glyph .* missing from font")  # the browser draws the text, in its own fonts


def progress(campaign: Campaign, link: Callable[[str], str]) -> str:
    metric, axes = campaign.metric, _axes()
    order = {run.id: number for number, run in enumerate(campaign.runs.values(), 1)}
    runs = [run for run in campaign.runs.values() if run.complete and run.purpose not in ("smoke", "pilot")]
    worst = _worst_shown(campaign, runs)
    clamp = min if metric.goal == "minimize" else max
    groups = {
        ("baseline", GREY): [run for run in runs if run.candidate == BASELINE],
        ("trials", BLUE): [run for run in runs if run.purpose in ("screen", "trial", "ablation")],
        ("certification", GREEN): [run for run in runs if run.purpose == "certify" and run.candidate != BASELINE],
    }
    for (label, colour), group in groups.items():
        if group:
            heights = [clamp(run.metrics[metric.name], worst) for run in group]
            fill = [colour if y == run.metrics[metric.name] else "white" for run, y in zip(group, heights, strict=True)]
            positions = [order[run.id] for run in group]
            axes.scatter([], [], s=20, color=colour, label=label)  # the legend would copy a hollow first point
            points = axes.scatter(positions, heights, s=20, facecolors=fill, edgecolors=colour, zorder=3)
            points.set_urls([link(run.id) for run in group])
    heads = [
        one
        for one in campaign.candidates.values()
        if one.standing == "accepted" and comparison.values(one.screens, metric.name)
    ]
    if heads:
        steps = sorted((order[one.screens[-1].id], status.mean(campaign, one) or 0) for one in heads)
        end = max(order[run.id] for run in runs if run.purpose != "certify")
        x, y = zip(*steps, (max(end, steps[-1][0]), steps[-1][1]), strict=True)
        axes.step(x, [clamp(value, worst) for value in y], where="post", color=BLUE, linewidth=1, label="best so far")
    if any(clamp(run.metrics[metric.name], worst) != run.metrics[metric.name] for run in runs):
        axes.set_xlabel("run (hollow points are off the scale)")
    else:
        axes.set_xlabel("run")
    axes.set_ylabel(f"{metric.name} ({'lower' if metric.goal == 'minimize' else 'higher'} is better)")
    return _svg(axes)


def certification(campaign: Campaign, found: Interval, link: Callable[[str], str]) -> str:
    axes, pairs = _axes(), status.pairs(campaign)
    colour = GREEN if campaign.result else AMBER
    axes.axhspan(found.low, found.high, color=colour, alpha=0.15, linewidth=0, label="interval")
    axes.axhline(found.gain, color=colour, label="mean gain")
    axes.axhline(0, color=GREY, linestyle="--", linewidth=1, label="no gain")
    gains = [pair.gain or 0 for pair in pairs]
    points = axes.scatter(range(1, len(pairs) + 1), gains, s=24, color=colour, label="pair", zorder=3)
    points.set_urls([link(pair.candidate.id) for pair in pairs if pair.candidate])
    axes.set(xlabel="pair of runs on a fresh seed", ylabel=f"gain in {campaign.metric.name}")
    return _svg(axes)


def _worst_shown(campaign: Campaign, runs: list[Run]) -> float:
    """A few diverged trials must not flatten the rest. The baseline and the certification are always on the scale."""
    sign = 1 if campaign.metric.goal == "minimize" else -1
    losses = [sign * run.metrics[campaign.metric.name] for run in runs]
    low, _, high = quantiles(losses, n=4) if len(losses) > 3 else (min(losses), 0, max(losses))
    always = [loss for run, loss in zip(runs, losses, strict=True) if run.purpose != "screen"]
    return sign * max([high + 2 * (high - low), *always])


def _axes() -> Axes:
    axes = Figure(figsize=(5, 3.3), layout="constrained").subplots()
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y", color="#eaeef2")
    axes.set_axisbelow(True)
    return axes


def _svg(axes: Axes) -> str:
    figure, drawn = axes.figure, io.StringIO()
    assert isinstance(figure, Figure)
    figure.legend(loc="outside upper center", ncols=4, columnspacing=1, handletextpad=0.4, handlelength=1.2)
    figure.savefig(drawn, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = drawn.getvalue()
    return svg[svg.index("<svg") :].replace(' target="_blank"', "")
