"""Which comments are the lab's own. Anyone can type a marker, so its author counts too."""

import functools

from labhand.client.hub import Hub, HubError, Json


def is_the_lab(hub: Hub, repository: str, user: Json) -> bool:
    """An installed App, or someone who can write: a student's coordinator speaks under their own name."""
    if not user:
        return False
    if user["type"] == "Bot":
        return bool(user["login"] != "github-actions[bot]")  # a workflow may repeat a stranger's words
    return user["login"].lower() == repository.partition("/")[0].lower() or _can_write(hub, repository, user["login"])


def marked(hub: Hub, repository: str, comments: list[Json], marker: str) -> list[Json]:
    """The lab's comments that start with the marker, an App's before a person's."""
    found = [one for one in comments if (one["body"] or "").startswith(f"<!-- labhand:{marker}")]
    ours = [one for one in found if is_the_lab(hub, repository, one["user"])]
    return sorted(ours, key=lambda one: one["user"]["type"] != "Bot")


@functools.cache
def _can_write(hub: Hub, repository: str, login: str) -> bool:
    try:
        return hub.get(f"/repos/{repository}/collaborators/{login}/permission")["permission"] in ("write", "admin")
    except HubError as error:
        if error.status in (403, 404):  # only those who can write may ask
            return False
        raise
