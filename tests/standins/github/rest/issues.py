from .. import access, labels
from ..messages import Refusal, json_reply
from ..threads import open_issue
from . import thread_shapes
from .labels import names_in
from .listing import in_state, ordered, page, updated_since
from .routing import route


@route("GET /repos/{repo}/issues", reads="issues")
def list_issues(request, repo):
    """Pull requests are listed too."""
    wanted = {name.strip().lower() for name in request.query.get("labels", "").split(",")} - {""}
    found = updated_since(request, in_state(request, repo.threads.values()))
    found = [issue for issue in found if wanted <= {name.lower() for name in issue.labels}]
    if creator := request.query.get("creator"):
        found = [issue for issue in found if issue.author.lower() == creator.lower()]
    return page(request, ordered(request, found, "created", "updated", "comments"), thread_shapes.issue)


@route("GET /repos/{repo}/issues/{issue}", reads="issues")
def get_issue(request, issue):
    return thread_shapes.issue(issue)


@route("POST /repos/{repo}/issues", reads="issues")
def create_issue(request, repo):
    names = labels_to_set(request, repo)
    issue = open_issue(repo, request.actor, request.value("title", str, required=True), request.value("body", str))
    if names:
        labels.replace(issue, request.actor, names)
    return json_reply(thread_shapes.issue(issue), 201)


@route("PATCH /repos/{repo}/issues/{issue}", reads="issues")
def update_issue(request, issue):
    names = labels_to_set(request, issue.repo)
    reason = request.value("state_reason", str, choices=["completed", "not_planned", "duplicate", "reopened"])
    issue.edit(request.actor, **changes_in(request), state_reason=reason)
    if names is not None:
        labels.replace(issue, request.actor, names)
    return thread_shapes.issue(issue)


@route("POST /repos/{repo}/issues/{issue}/sub_issues", reads="issues")
def add_sub_issue(request, issue):
    """It goes by its id, not its number, and has one parent."""
    access.require_write(request.actor, issue.repo, "issues", "triage")
    wanted, issues = request.value("sub_issue_id", int, required=True), issue.repo.issues.values()
    if not (child := next((one for one in issues if one.id == wanted), None)):
        raise Refusal(404, "The provided sub-issue does not exist")
    if any(child.number in one.sub_issues for one in issues):
        raise Refusal(422, "Sub issue may only have one parent")
    issue.repo.world.meter.spend_content(request.actor)
    issue.sub_issues.append(child.number)
    return json_reply(thread_shapes.issue(issue), 201)


def changes_in(request):
    state = request.value("state", str, choices=["open", "closed"])
    return {"title": request.value("title", str), "body": request.value("body", str), "state": state}


def labels_to_set(request, repo):
    """Labels from someone who cannot push are dropped without a word."""
    asked = request.value("labels", list)
    if asked is None or not access.may_write(request.actor, repo, "issues"):
        return None
    labels.check_names(repo, names_in(asked))
    return names_in(asked)
