"""Check runs, which only an App can write."""

from dataclasses import dataclass, field

from .. import access
from ..limits import check_length
from ..messages import Refusal, invalid, json_reply
from ..names import WEB_URL, timestamp
from ..objects import resolve
from .account_shapes import app, identity, repository_url
from .listing import page
from .lookup import by_id
from .routing import route

STATUSES = ["queued", "in_progress", "completed"]
CONCLUSIONS = ["action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"]
TEXTS = ["name", "external_id", "details_url", "started_at", "completed_at"]


@dataclass
class CheckRun:
    id: int
    head_sha: str
    name: str
    started_at: str
    status: str = "queued"
    conclusion: str | None = None
    completed_at: str | None = None
    external_id: str = ""
    details_url: str | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    annotations: list = field(default_factory=list)


@route("POST /repos/{repo}/check-runs", reads="checks")
def create_check_run(request, repo):
    require_app(request.actor, repo)
    world, name = repo.world, request.value("name", str, required=True)
    sha = commit_named(repo, request.value("head_sha", str, required=True))
    run = CheckRun(next(world.ids), sha, name, timestamp(world.now()))
    change(request, world, run)
    repo.check_runs.append(run)
    namesakes = [each for each in repo.check_runs if (each.head_sha, each.name) == (sha, name)]
    if len(namesakes) > world.limits.check_runs_per_name:
        repo.check_runs.remove(namesakes[0])
    return json_reply(shape(repo, run), 201)


@route("GET /repos/{repo}/check-runs/{id}", reads="checks")
def get_check_run(request, repo, id):
    return shape(repo, by_id(repo.check_runs, id))


@route("PATCH /repos/{repo}/check-runs/{id}", reads="checks")
def update_check_run(request, repo, id):
    require_app(request.actor, repo)
    change(request, repo.world, run := by_id(repo.check_runs, id))
    return shape(repo, run)


@route("GET /repos/{repo}/commits/{ref}/check-runs", reads="checks")
def list_check_runs(request, repo, ref):
    sha, name, status = (
        commit_named(repo, ref),
        request.query.get("check_name"),
        request.option("status", None, *STATUSES),
    )
    found = [run for run in repo.check_runs if run.head_sha == sha and name in (None, run.name)]
    if request.option("filter", "latest", "all") == "latest":
        found = list({run.name: run for run in found}.values())
    found = [run for run in reversed(found) if status in (None, run.status)]
    return page(request, found, lambda run: shape(repo, run), under="check_runs")


def require_app(actor, repo):
    if actor.kind == "person":
        raise Refusal(403, "You must authenticate via a GitHub App.")
    access.require_write(actor, repo, "checks")


def commit_named(repo, name):
    if not (sha := resolve(repo, name)):
        raise Refusal(422, f"No commit found for SHA: {name}")
    return sha


def change(request, world, run):
    changes = {name: request.value(name, str) for name in TEXTS}
    changes["status"] = request.value("status", str, choices=STATUSES)
    finished = (changes["status"] == "completed" or changes["completed_at"]) and not run.conclusion
    if conclusion := request.value("conclusion", str, required=finished, choices=CONCLUSIONS):
        when = changes["completed_at"] or timestamp(world.now())
        changes |= {"conclusion": conclusion, "status": "completed", "completed_at": when}
    at_most(request, "actions", world.limits.check_actions)
    if (output := request.value("output", dict)) is not None:
        changes |= output_in(request.part(output), world.limits, run)
    vars(run).update({name: value for name, value in changes.items() if value is not None})


def output_in(output, limits, run):
    """Annotations are added to those that the run has."""
    texts = {name: output.value(name, str, required=name != "text") for name in ("title", "summary", "text")}
    for name, text in texts.items():
        check_length("CheckRun", name, text, limits.check_text)
    annotations = at_most(output, "annotations", limits.annotations_per_request)
    for annotation in map(output.part, annotations):
        annotation.value("annotation_level", str, required=True, choices=["notice", "warning", "failure"])
        for name, kind in {"path": str, "message": str, "start_line": int, "end_line": int}.items():
            annotation.value(name, kind, required=True)
    return texts | {"annotations": run.annotations + annotations}


def at_most(request, name, most):
    if len(items := request.value(name, list) or []) > most:
        raise invalid("CheckRun", "custom", field=name, message=f"No more than {most} items are allowed")
    return items


def shape(repo, run):
    url = f"{repository_url(repo)}/check-runs/{run.id}"
    annotations = {"annotations_count": len(run.annotations), "annotations_url": f"{url}/annotations"}
    return {
        **identity(run),
        **{name: getattr(run, name) for name in [*TEXTS, "head_sha", "status", "conclusion"]},
        "url": url,
        "html_url": f"{WEB_URL}/{repo.full_name}/runs/{run.id}",
        "output": {"title": run.title, "summary": run.summary, "text": run.text} | annotations,
        "check_suite": {"id": int(run.head_sha[:8], 16)},
        "app": app(repo.world),
        "pull_requests": [],
    }
