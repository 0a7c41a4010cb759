"""Self-hosted runners. The paths under /_runners are not GitHub's: a stand-in for the runner's program uses them."""

import hashlib
import secrets
from dataclasses import dataclass

from .. import access
from ..limits import HOUR
from ..messages import Refusal, Reply, json_reply, not_found
from ..names import timestamp
from .listing import page
from .lookup import by_id
from .routing import route

DEFAULT_LABELS = ["self-hosted", "Linux", "X64"]


@dataclass
class Runner:
    id: int
    name: str
    labels: list
    status: str = "offline"
    busy: bool = False


@route("GET /repos/{repo}/actions/runners")
def list_runners(request, repo):
    require_admin(request, repo)
    found = [runner for runner in repo.runners if request.query.get("name") in (None, runner.name)]
    return page(request, found, shape, under="runners")


@route("DELETE /repos/{repo}/actions/runners/{id}")
def delete_runner(request, repo, id):
    require_admin(request, repo)
    return remove(repo, by_id(repo.runners, id))


@route("POST /repos/{repo}/actions/runners/registration-token")
@route("POST /repos/{repo}/actions/runners/remove-token")
def create_token(request, repo):
    require_admin(request, repo)
    token, expiry = f"A{secrets.token_hex(14).upper()}", repo.world.now() + HOUR
    repo.runner_tokens[token] = request.path.rpartition("/")[2], expiry
    return json_reply({"token": token, "expires_at": timestamp(expiry)}, 201)


@route("GET /repos/{repo}/actions/runners/downloads")
def list_downloads(request, repo):
    require_admin(request, repo)
    if (tarball := repo.world.runner_tarball) is None:
        return []
    names = {
        (os, cpu): f"actions-runner-{os}-{cpu}-2.330.0.tar.gz" for os in ("osx", "linux") for cpu in ("x64", "arm64")
    }
    checksum = {"sha256_checksum": hashlib.sha256(tarball).hexdigest()}
    return [
        {"os": os, "architecture": cpu, "filename": name, "download_url": f"{repo.world.url}/_runners/{name}"}
        | checksum
        for (os, cpu), name in names.items()
    ]


@route("GET /_runners/{name}")
def download(request, world, name):
    if world.runner_tarball is None:
        raise not_found()
    return Reply(200, world.runner_tarball, {"Content-Type": "application/octet-stream"})


@route("POST /_runners")
def register(request, world):
    """Takes `token`, `name`, and optionally `labels` and `replace`."""
    repo, name = repository_of(request, world, "registration-token"), request.value("name", str, required=True)
    runner = next((each for each in repo.runners if each.name == name), None)
    if runner and not request.value("replace", bool):
        raise Refusal(409, "A runner exists with the same name")
    if not runner:
        repo.runners.append(runner := Runner(next(world.ids), name, []))
    runner.labels, runner.status = DEFAULT_LABELS + (request.value("labels", list) or []), "offline"
    return json_reply(shape(runner), 201)


@route("PUT /_runners/{id}")
def report(request, world, id):
    """Takes `status`, and optionally `busy`."""
    runner = by_id([each for repo in world.repositories.values() for each in repo.runners], id)
    runner.status = request.value("status", str, required=True, choices=["online", "offline"])
    runner.busy = bool(request.value("busy", bool))
    return shape(runner)


@route("DELETE /_runners/{id}")
def unregister(request, world, id):
    """Takes `token`."""
    repo = repository_of(request, world, "remove-token")
    return remove(repo, by_id(repo.runners, id))


def require_admin(request, repo):
    access.require_privilege(request, repo, "administration", "admin")


def repository_of(request, world, purpose):
    for repo in world.repositories.values():
        granted, expiry = repo.runner_tokens.get(request.value("token", str, required=True), (None, 0))
        if granted == purpose and world.now() < expiry:
            return repo
    raise not_found()


def remove(repo, runner):
    if runner.busy:
        raise Refusal(422, f"Bad request - Runner {runner.name} is currently running a job and cannot be deleted.")
    repo.runners.remove(runner)
    return Reply(204)


def shape(runner):
    labels = [{"name": name, "type": "read-only" if name in DEFAULT_LABELS else "custom"} for name in runner.labels]
    return vars(runner) | {"os": "Linux", "labels": labels}
