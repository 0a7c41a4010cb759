"""Git over HTTP: checks who asks, then hands the request to `git http-backend`."""

import re
import subprocess
from pathlib import Path

from . import access, activity
from .messages import Refusal, Reply
from .objects import ABSENT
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


def respond(world, request):
    name, action = GIT_PATH.fullmatch(request.path).groups()
    pushing = "git-receive-pack" in (action, request.query.get("service"))
    try:
        with world.lock:
            repo = admit(world, request, name, pushing)
    except Refusal as refusal:  # git shows the text of a plain reply
        challenge = {"WWW-Authenticate": 'Basic realm="GitHub"'} if refusal.status == 401 else {}
        headers = {"Content-Type": "text/plain", **challenge, **(refusal.headers or {})}
        return Reply(refusal.status, refusal.message.encode(), headers)
    if action != "git-receive-pack":
        return run_backend(repo, request, action)
    with repo.push_lock:
        before = repo.refs()
        reply = run_backend(repo, request, action)
        after = repo.refs()
        moves = [
            (ref, before.get(ref, ABSENT), new)
            for new, ref in commands_in(request.body)
            if before.get(ref, ABSENT) != new == after.get(ref, ABSENT)
        ]
        if moves:
            with world.lock:
                activity.pushed(repo, request.actor.login, moves)
    return reply


def commands_in(body):
    """The (sha, ref) pairs that a push asks for. The API may be moving other refs meanwhile."""
    start = 0
    while length := int(body[start : start + 4] or b"0", 16):
        words = body[start + 4 : start + length].split(b"\0")[0].decode().split()
        if words[0] != "shallow":
            yield words[1:]
        start += length


def admit(world, request, name, pushing):
    actor, repo = request.actor, world.repository(name)
    if authorization := request.headers["Authorization"]:
        if actor.kind not in ("person", "installation") or not authorization.lower().startswith("basic "):
            raise Refusal(401, "Invalid username or token.")
    elif pushing or not repo or repo.private:
        raise Refusal(401, "No anonymous access.")
    if not repo or not access.sees(actor, repo):
        raise Refusal(404, "Repository not found.")
    if name.lower() != repo.full_name.lower():
        raise request.redirection(request.path.replace(name, repo.full_name, 1))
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
