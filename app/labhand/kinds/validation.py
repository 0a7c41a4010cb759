"""What `labhand validate` does in place of a brief's own kind: one smoke run of the project as it stands."""

from random import Random

from labhand.kinds import sweep
from labhand.record import events
from labhand.record.state import Campaign
from labhand.rules import runs


def wants(campaign: Campaign, now: float, rng: Random) -> events.Event | None:
    if campaign.runs:
        return None if campaign.open_runs else events.Concluded(state="done", reason="The smoke run has ended.")
    command = sweep.point(campaign.brief, 0).command or "true"  # a task may have only checks
    spec = runs.spec(campaign, campaign.baseline, campaign.opened.seeds[0], command=command, smoke=True)
    return runs.request(campaign, campaign.baseline, "smoke", spec)


def at_deadline(campaign: Campaign) -> events.Concluded:
    return events.Concluded(state="failed", reason="The deadline passed.")
