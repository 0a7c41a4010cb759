"""W&B: each run has a fixed place there, and one that could not reach it is uploaded afterwards."""

from cluster_runner import wandb
from cluster_runner.environment import EnvironmentUnavailable
from labhand.coordinator import storage
from labhand.coordinator.attempt import Attempt
from labhand.coordinator.wandb_project import KEY, WEB
from labhand.record.layout import tracking_id


def variables(attempt: Attempt, stage: str) -> dict[str, str]:
    """With no key, what a job logs stays in $LABHAND_WORK/wandb."""
    run, opened = attempt.run, attempt.place.campaign.opened
    if run.spec.smoke or stage != "run":
        return {"WANDB_MODE": "disabled"}
    named = {
        "WANDB_MODE": "online" if _is_online(attempt) else "offline",
        "WANDB_RUN_GROUP": opened.id,
        "WANDB_NAME": run.name or f"{run.id}-{run.purpose}-{run.candidate}",
    }
    if not (tracking := opened.tracking):
        return named
    server = {"WANDB_BASE_URL": tracking.site} if tracking.site != WEB else {}
    where = {"WANDB_ENTITY": tracking.entity, "WANDB_PROJECT": tracking.project, **server}
    staged = {"WANDB_DATA_DIR": str(attempt.own_folders["WANDB_DIR"] / "data")}  # where the upload can see it
    return named | where | staged | {"WANDB_RUN_ID": tracking_id(opened.id, run.id), "WANDB_RESUME": "allow"}


async def upload(attempt: Attempt) -> str:
    """Why an offline run could not be uploaded. That never costs a run its result."""
    place, access, tracking = attempt.place, attempt.access, attempt.place.campaign.opened.tracking
    if not tracking or attempt.run.spec.smoke or _is_online(attempt):
        return ""
    folder = attempt.own_folders["WANDB_DIR"]
    if not await storage.ask(access, f"{storage.line('ls', '-A', folder)} 2>/dev/null | head -n 1"):
        return ""
    server = tracking.site if tracking.site != WEB else None
    try:
        environment, key = await place.environment(access), {KEY: place.secrets()[KEY]}
    except (EnvironmentUnavailable, PermissionError) as error:
        return str(error)
    try:
        return await wandb.sync(
            access.host, environment, folder, key, server, project=tracking.project, entity=tracking.entity
        )
    except OSError as error:
        return str(error)


def _is_online(attempt: Attempt) -> bool:
    campaign = attempt.place.campaign
    return bool(campaign.opened.tracking and campaign.brief.network and attempt.access.site.compute_network)
