"""What lets a laptop tell that a campaign's coordinator has gone. There is no heartbeat, since waiting is free."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from labhand.record.state import Campaign

UNPUSHED = "The record cannot be pushed yet, and is safe on the cluster."
QUIET_TURN = 3600  # seconds; each request to a model is an event


def facts(campaign: "Campaign", left_at: float | None) -> dict[str, float | None]:
    """For `status.json`. By `news_by`, a coordinator that is alive will have recorded something more."""
    running = [run for run in campaign.open_runs.values() if run.running]
    limits = [run.since + run.admission.seconds for run in running if run.admission]
    limits += [campaign.updated_at + QUIET_TURN] if campaign.open_turns else []
    limits += [] if campaign.pause else [campaign.deadline]
    if campaign.ended:
        return {"left_at": None, "news_by": None}
    return {"left_at": left_at, "news_by": max(min(limits), campaign.updated_at) if limits else None}
