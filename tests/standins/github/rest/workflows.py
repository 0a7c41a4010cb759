from .. import workflows
from ..messages import Reply, not_found
from ..names import WEB_URL
from .account_shapes import identity, links, repository, repository_url, unchanged_since, user
from .listing import page
from .lookup import by_id
from .routing import route


@route("GET /repos/{repo}/actions/workflows", reads="actions")
def list_workflows(request, repo):
    return page(request, workflows.of(repo), lambda each: workflow_shape(repo, each), under="workflows")


@route("GET /repos/{repo}/actions/workflows/{name}", reads="actions")
def get_workflow(request, repo, name):
    return workflow_shape(repo, find(repo, name))


@route("POST /repos/{repo}/actions/workflows/{name}/dispatches", reads="actions")
def dispatch_workflow(request, repo, name):
    ref, inputs = request.value("ref", str, required=True), request.value("inputs", dict) or {}
    run = run_shape(repo, workflows.dispatch_workflow(repo, request.actor, find(repo, name), ref, inputs))
    if request.headers["X-GitHub-Api-Version"] != "2026-03-10" and not request.value("return_run_details", bool):
        return Reply(204)
    return {"workflow_run_id": run["id"], "run_url": run["url"], "html_url": run["html_url"]}


@route("POST /repos/{repo}/dispatches", reads="contents")
def dispatch_event(request, repo):
    event_type, payload = request.value("event_type", str, required=True), request.value("client_payload", dict) or {}
    workflows.dispatch_event(repo, request.actor, event_type, payload)
    return Reply(204)


@route("GET /repos/{repo}/actions/runs", reads="actions")
@route("GET /repos/{repo}/actions/workflows/{name}/runs", reads="actions")
def list_runs(request, repo, name=None):
    workflow_id, asked = name and find(repo, name).id, request.query.get
    found = [
        run
        for run in reversed(repo.workflow_runs)
        if workflow_id in (None, run.workflow.id)
        and asked("status") in (None, run.status, run.conclusion)
        and all(asked(key) in (None, getattr(run, key)) for key in ("event", "actor", "branch"))
    ]
    return page(request, found, lambda run: run_shape(repo, run), under="workflow_runs")


@route("GET /repos/{repo}/actions/runs/{id}", reads="actions")
def get_run(request, repo, id):
    return run_shape(repo, by_id(repo.workflow_runs, id))


def find(repo, name):
    for workflow in workflows.of(repo):
        if name in (str(workflow.id), workflow.file_name):
            return workflow
    raise not_found()


def workflow_shape(repo, workflow):
    return {
        **identity(workflow),
        **unchanged_since(repo.created_at),
        **links(f"{repository_url(repo)}/actions/workflows/{workflow.id}", "badge"),
        "name": workflow.name,
        "path": workflow.path,
        "state": "active",
        "html_url": f"{WEB_URL}/{repo.full_name}/blob/{repo.default_branch}/{workflow.path}",
    }


def run_shape(repo, run):
    return {
        **identity(run),
        **unchanged_since(run.created_at),
        **links(f"{repository_url(repo)}/actions/runs/{run.id}", "artifacts cancel check_suite jobs logs rerun"),
        **dict.fromkeys(["name", "display_title"], run.workflow.name),
        **dict.fromkeys(["repository", "head_repository"], repository(repo)),
        **{key: getattr(run, key) for key in ("event", "status", "conclusion")},
        "actor": user(repo.world, run.actor),
        "run_number": run.number,
        "head_branch": run.branch,
        "head_sha": run.sha,
        "head_commit": None,
        "path": run.workflow.path,
        "workflow_id": run.workflow.id,
        "workflow_url": workflow_shape(repo, run.workflow)["url"],
        "html_url": f"{WEB_URL}/{repo.full_name}/actions/runs/{run.id}",
        "pull_requests": [],
    }
