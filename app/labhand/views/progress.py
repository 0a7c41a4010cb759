"""How far running jobs say they are, and what is wrong with them. It is never evidence."""

from typing import Any

from labhand.record.oversight import Trouble
from labhand.record.state import Campaign, Run
from labhand.rules import directing
from labhand.views.render import moment


def running(campaign: Campaign) -> list[Run]:
    """Those in trouble first, and then those that report."""
    runs = (run for run in campaign.open_runs.values() if run.running)
    return sorted(runs, key=lambda run: (not run.troubles, not run.observed))


def words(run: Run) -> str:
    if not (seen := run.observed):
        return f"no progress reported since it started, at {moment(run.since)}"
    place = f"at {seen.step:.6g}" + (f" of {seen.total:.6g} ({seen.step / seen.total:.0%})" if seen.total else "")
    if seen.is_stale:
        return f"{place}, with no progress since {moment(seen.moved_at)}"
    if seen.finish_at:
        return f"{place}, and due to finish at about {moment(seen.finish_at)}"
    return place if seen.total else f"{place}, with no total to forecast from"


def stop(run: Run) -> str:
    """Of a run that the director stopped. Only its receipt confirms that."""
    if not run.receipt:
        return "is being stopped"
    if run.receipt.status != "cancelled":
        return "had ended before it could be stopped"
    kept = sum(output.path.startswith("run/out/") for output in run.receipt.outputs) + run.receipt.unlisted_outputs
    return f"was stopped, and its outputs so far are kept ({kept} file{'s' * (kept != 1)})"


def for_a_person(campaign: Campaign) -> dict[str, Trouble]:
    """For each kind, the first trouble of a running job that no director has dealt with, or will."""
    troubles = [one for run in campaign.open_runs.values() if not run.cancelling for one in run.troubles]
    unjudged = (one for one in reversed(troubles) if not one.decision)
    left = (one for one in unjudged if campaign.pause or not directing.awaits_director(campaign, one))
    return {trouble.seen.kind: trouble for trouble in left}


def as_json(campaign: Campaign) -> list[dict[str, Any]]:
    nothing = dict.fromkeys(("step", "total", "moved_at", "finish_at", "is_stale"))
    return [
        {
            "run": run.id,
            **(run.observed.model_dump(include=set(nothing)) if run.observed else nothing),
            "troubles": [one.seen.model_dump(include={"kind", "detail"}) for one in run.troubles],
        }
        for run in running(campaign)
    ]
