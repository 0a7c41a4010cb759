"""Git over HTTP: checks who asks, then hands the request to `git http-backend`."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from . import access
from .messages import Refusal, Reply
from .pulls import follow_branches
from .repository import git_environment

GIT_PATH = re.compile(r"/(?P<repo>[^/]+/[^/]+?)(?:\.git)?/(?P<action>info/refs|git-upload-pack|git-receive-pack)")
SETTINGS = {
    "core.hooksPath": Path(__file__).with_name("hooks"),
    "http.getanyfile": "false",
    "http.receivepack": "true",
    "receive.autogc": "false",
    "receive.fsckObjects": "true",
    "receive.hideRefs": "refs/pull",
    "uploadpack.allowAnySHA1InWant": "true",
    "uploadpack.allowFilter": "true",
}


class Push(NamedTuple):
    time: int
    repo: str
    refs: list


def respond(world, request, pushes):
    name, action = GIT_PATH.fullmatch(request.path).groups()
    pushing = "git-receive-pack" in (action, request.query.get("service"))
    try:
        with world.lock:
            repo = admit(world, request, name, pushing)
    except Refusal as refusal:  # git shows the text of a plain reply
        challenge = {"WWW-Authenticate": 'Basic realm="GitHub"'} if refusal.status == 401 else {}
        return Reply(refusal.status, refusal.message.encode(), {"Content-Type": "text/plain", **challenge})
    if action != "git-receive-pack":
        return run_backend(repo, request, action)
    with repo.push_lock:
        before = repo.refs()
        reply = run_backend(repo, request, action)
        moved = {ref for ref, _ in before.items() ^ repo.refs().items() if not ref.startswith("refs/pull/")}
        if moved:
            with world.lock:
                repo.pushed_at = world.now()
                pushes.append(Push(repo.pushed_at, repo.full_name, sorted(moved)))
                follow_branches(repo)
    return reply


def admit(world, request, name, pushing):
    actor, repo = request.actor, world.repositories.get(name.lower())
    if authorization := request.headers["Authorization"]:
        if actor.kind not in ("person", "installation") or not authorization.lower().startswith("basic "):
            raise Refusal(401, "Invalid username or token.")
    elif pushing or not repo or repo.private:
        raise Refusal(401, "No anonymous access.")
    if not repo or not access.sees(actor, repo):
        raise Refusal(404, "Repository not found.")
    access.require_read(actor, repo, "contents")
    if pushing and not access.may_write(actor, repo, "contents"):
        raise Refusal(403, "Write access to repository not granted.")
    return repo


def run_backend(repo, request, action):
    environment = git_environment() | {
        "GIT_PROJECT_ROOT": str(repo.path.parent),
        "GIT_HTTP_EXPORT_ALL": "1",
        "PATH_INFO": f"/{repo.path.name}/{action}",
        "QUERY_STRING": f"service={request.query.get('service', '')}",
        "REQUEST_METHOD": request.method,
        "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
        "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        "MAY_CHANGE_WORKFLOWS": "1" if access.may_write(request.actor, repo, "workflows") else "",
        "LARGEST_FILE": str(repo.world.limits.file_bytes),
    }
    settings = [word for name, value in SETTINGS.items() for word in ("-c", f"{name}={value}")]
    command = ["git", *settings, "http-backend"]
    done = subprocess.run(command, input=request.body, env=environment, cwd=repo.path, capture_output=True)
    head, _, body = done.stdout.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return Reply(int(headers.pop("Status", "200").split()[0]), body, headers)
