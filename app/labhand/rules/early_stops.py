"""Stopping an idea's first run a quarter of the way in, when its curve trails what the head's would be."""

from statistics import median

from labhand.record import events
from labhand.record.state import Campaign, Run
from labhand.rules import budget, estimates, riding

FRACTION, LATEST = 0.25, 0.6  # of a run's steps: where its curve is read, and beyond which that is too late
FEWEST_CURVES, RECENT_RUNS = 3, 40
MARGIN = 0.3  # of the noise, by which a curve must lead: one that is only level is seldom worth the rest of its run
SPARED = 24  # one in so many goes on whatever its curve, which shows whether bad starts end well


def wants_glimpse(campaign: Campaign, run: Run) -> bool:
    """The baseline's curves are read too, as the first to learn from."""
    is_open = run.running and run.glimpse is None and run.purpose in ("baseline", "screen") and not campaign.closed
    return (
        is_open
        and not campaign.revision
        and riding.applies(campaign)
        and (not campaign.screened or _writes_curves(campaign))
    )


def _writes_curves(campaign: Campaign) -> bool:
    outputs = (one for run in campaign.screened[-3:] if run.receipt for one in run.receipt.outputs)
    return any(output.path == "run/out/progress.jsonl" for output in outputs)


def next_step(campaign: Campaign) -> events.Event | None:
    for run in campaign.open_runs.values():
        if run.glimpse is not None and not run.cancelling and _may_stop(campaign, run) and _trails(campaign, run):
            # A stopped run still counts as a run, so stopping buys nothing where runs will run out first.
            return events.CancelRequested(run=run.id, early=True) if budget.runs_to_spare(campaign) else None
    return None


def _may_stop(campaign: Campaign, run: Run) -> bool:
    """Only an idea's first run. Some are spared, to show how curves end whatever their start."""
    is_first = run.purpose == "screen" and campaign.candidates[run.candidate].screens[0] is run
    return is_first and int(run.id.removeprefix("r")) % SPARED != 0


def _trails(campaign: Campaign, run: Run) -> bool:
    assert run.glimpse is not None
    name, found = campaign.metric.name, estimates.of(campaign)
    ended = [one for one in campaign.screened[-RECENT_RUNS:] if one.glimpse is not None]
    if len(ended) < FEWEST_CURVES:
        return False
    rises = [estimates.gain(campaign, one.metrics[name]) - estimates.gain(campaign, one.glimpse or 0) for one in ended]
    # Those that survived a look began luckily, so they understate how much a curve usually rises.
    fair = [rise for one, rise in zip(ended, rises, strict=True) if not _may_stop(campaign, one)]
    usual = median(fair if len(fair) >= FEWEST_CURVES else rises)
    expected = found.expected(run.holds - {run.candidate}, run.spec.seed)
    return estimates.gain(campaign, run.glimpse) + usual < expected + MARGIN * found.noise
