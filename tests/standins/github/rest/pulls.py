from ..activity import follow_branches
from ..messages import json_reply
from ..pulls import open_pull
from . import thread_shapes
from .issues import changes_in
from .listing import in_state, ordered, page
from .routing import route


@route("GET /repos/{repo}/pulls", reads="pull_requests")
def list_pulls(request, repo):
    found = in_state(request, repo.pulls.values())
    if ":" in (head := request.query.get("head", "")):  # GitHub ignores a head that does not name its owner
        found = [pull for pull in found if f"{repo.owner}:{pull.head}" == head]
    if base := request.query.get("base"):
        found = [pull for pull in found if pull.base == base]
    direction = "asc" if request.query.get("sort") == "updated" else "desc"
    return page(request, ordered(request, found, "created", "updated", direction=direction), thread_shapes.listed_pull)


@route("GET /repos/{repo}/pulls/{pull}", reads="pull_requests")
def get_pull(request, pull):
    return thread_shapes.pull(pull, asked=True)


@route("POST /repos/{repo}/pulls", reads="pull_requests")
def create_pull(request, repo):
    title, head, base = (request.value(name, str, required=True) for name in ("title", "head", "base"))
    draft = bool(request.value("draft", bool))
    pull = open_pull(repo, request.actor, title, request.value("body", str), head, base, draft)
    return json_reply(thread_shapes.pull(pull), 201)


@route("PATCH /repos/{repo}/pulls/{pull}", reads="pull_requests")
def update_pull(request, pull):
    """`draft` is ignored: only GraphQL changes it."""
    pull.edit(request.actor, **changes_in(request))
    if base := request.value("base", str):
        pull.retarget(request.actor, base)
    follow_branches(pull.repo)
    return thread_shapes.pull(pull)


@route("PUT /repos/{repo}/pulls/{pull}/merge", reads="pull_requests")
def merge_pull(request, pull):
    method = request.value("merge_method", str, choices=["merge", "squash", "rebase"]) or "merge"
    expected_sha, title, message = (request.value(name, str) for name in ("sha", "commit_title", "commit_message"))
    sha = pull.merge(request.actor, method, expected_sha, title, message)
    return {"sha": sha, "merged": True, "message": "Pull Request successfully merged"}
