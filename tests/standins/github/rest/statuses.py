"""Commit statuses: what a person's token can write in place of a check run."""

from dataclasses import dataclass

from .. import access
from ..limits import check_length
from ..messages import invalid, json_reply
from .account_shapes import identity, repository, repository_url, unchanged_since, user
from .checks import commit_named
from .listing import page
from .routing import route


@dataclass
class Status:
    id: int
    sha: str
    state: str
    context: str
    description: str | None
    target_url: str | None
    creator: str
    created_at: int


@route("POST /repos/{repo}/statuses/{sha}", reads="statuses")
def create_status(request, repo, sha):
    access.require_write(request.actor, repo, "statuses")
    world, sha = repo.world, commit_named(repo, sha)
    state = request.value("state", str, required=True, choices=["error", "failure", "pending", "success"])
    context, description = request.value("context", str) or "default", request.value("description", str)
    check_length("Status", "description", description, world.limits.status_description)
    if sum((each.sha, each.context) == (sha, context) for each in repo.statuses) >= world.limits.statuses_per_context:
        raise invalid("Status", "custom", message="This SHA and context has reached the maximum number of statuses.")
    said = state, context, description, request.value("target_url", str)
    repo.statuses.append(Status(next(world.ids), sha, *said, request.actor.login, world.now()))
    return json_reply(shape(repo, repo.statuses[-1]), 201)


@route("GET /repos/{repo}/commits/{ref}/statuses", reads="statuses")
def list_statuses(request, repo, ref):
    sha = commit_named(repo, ref)
    return page(request, [each for each in reversed(repo.statuses) if each.sha == sha], lambda each: shape(repo, each))


@route("GET /repos/{repo}/commits/{ref}/status", reads="statuses")
def get_combined_status(request, repo, ref):
    sha = commit_named(repo, ref)
    latest = {each.context: each for each in repo.statuses if each.sha == sha}.values()
    states, url = {each.state for each in latest}, f"{repository_url(repo)}/commits/{sha}"
    return {
        "state": "failure" if states & {"error", "failure"} else "success" if states == {"success"} else "pending",
        "statuses": [shape(repo, each) for each in latest],
        "total_count": len(latest),
        "sha": sha,
        "repository": repository(repo),
        "commit_url": url,
        "url": f"{url}/status",
    }


def shape(repo, status):
    return {
        **identity(status),
        **unchanged_since(status.created_at),
        **{name: getattr(status, name) for name in ("state", "context", "description", "target_url")},
        "url": f"{repository_url(repo)}/statuses/{status.sha}",
        "avatar_url": None,
        "creator": user(repo.world, status.creator),
    }
