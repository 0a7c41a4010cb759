"""Live progress on standard error: a panel on a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from labhand.reading.quantities import format_duration
from labhand.record.state import Campaign
from labhand.record.values import BASELINE
from labhand.views import progress, status, text
from labhand.views.text import number

LINE_INTERVAL = 10  # seconds
MOST_RUNS = 4


@contextmanager
def display() -> Iterator[Callable[[Campaign], None]]:
    console = Console(stderr=True)
    if not console.is_interactive:
        yield _Lines(console)
        return
    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield lambda campaign: live.update(_panel(campaign), refresh=True)


class _Lines:
    def __init__(self, console: Console) -> None:
        self._console, self._shown, self._seq, self._at = console, ("", ""), 0, 0.0

    def __call__(self, campaign: Campaign) -> None:
        if campaign.ended:
            return
        news = (status.phase(campaign), campaign.head)
        if news != self._shown or (campaign.seq != self._seq and time.monotonic() > self._at + LINE_INTERVAL):
            self._shown, self._seq, self._at = news, campaign.seq, time.monotonic()
            facts = "; ".join(f"{name.lower()} {value}" for name, value in _facts(campaign).items())
            self._console.print(Text(f"{news[0].capitalize()}: {facts}"), soft_wrap=True)


def _panel(campaign: Campaign) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_row("Campaign", Text(f"{text.printable(campaign.opened.title)}: {status.phase(campaign)}", style="bold"))
    if not campaign.opened.validation:
        table.add_row("", ProgressBar(campaign.brief.budget.runs, campaign.spent.runs, width=40))
    for name, value in _facts(campaign).items():
        table.add_row(name, Text(value))
    return table


def _facts(campaign: Campaign) -> dict[str, str]:
    if campaign.opened.validation:
        wait = status.waiting_for(campaign)
        return {"Waiting for": text.printable(wait.what)} if wait else {}
    spent, budget = campaign.spent, campaign.brief.budget
    facts = {"Runs": f"{spent.runs} of {budget.runs}"}
    if campaign.brief.metric and (baseline := status.mean(campaign, campaign.baseline)) is not None:
        noise = status.noise(campaign)
        facts["Baseline"] = f"{campaign.metric.name} {number(baseline)}" + (f" ± {noise:.2g}" if noise else "")
        if (
            campaign.head != BASELINE
            and (best := status.mean(campaign, campaign.candidates[campaign.head])) is not None
        ):
            facts["Best so far"] = f"{number(best)} ({campaign.head}, not certified)"
    used = [f"{spent.cost.cpu_hours:.2f} of {budget.cpu_hours:g} CPU-hours"]
    if campaign.brief.resources.gpus:
        used.append(f"{spent.cost.gpu_hours:.2f} of {budget.gpu_hours:g} GPU-hours")
    if campaign.turns:
        used.append(f"{spent.tokens:,} tokens" if spent.unpriced else f"${spent.usd:.2f} of ${budget.usd:g}")
    left = max(round(campaign.deadline - time.time()), 0)
    facts["Budget"] = f"{', '.join(used)}, {format_duration(left if left < 3600 else left // 60 * 60)} left"
    for run in progress.running(campaign)[:MOST_RUNS]:
        if run.observed or run.troubles:
            troubles = "".join(f". Trouble: {one.seen.detail}" for one in run.troubles)
            facts[run.id] = text.printable(progress.words(run) + troubles)
    if wait := status.waiting_for(campaign):
        facts["Waiting for"] = text.printable(wait.what)
    return facts
