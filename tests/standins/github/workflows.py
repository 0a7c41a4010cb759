"""Workflows, as the default branch has them. A dispatch queues a run, which stays so until a test changes it."""

import json
import zlib
from dataclasses import dataclass
from typing import NamedTuple

from ruamel.yaml import YAML, YAMLError

from . import access, objects
from .messages import Refusal


@dataclass
class Workflow:
    id: int
    path: str
    name: str
    triggers: dict

    @property
    def file_name(self):
        return self.path.rpartition("/")[2]


@dataclass
class WorkflowRun:
    id: int
    workflow: Workflow
    number: int
    event: str
    actor: str
    branch: str
    sha: str
    created_at: int
    status: str = "queued"
    conclusion: str | None = None


class Dispatch(NamedTuple):
    event: str  # workflow_dispatch or repository_dispatch
    name: str  # the workflow's file name, or the event type
    actor: str
    ref: str
    payload: dict  # the inputs, or the client payload


def of(repo):
    files = objects.entries(repo, repo.default_branch, "--", ".github/workflows/")
    return [read(repo, file) for file in files if file.path.endswith((".yml", ".yaml"))]


def read(repo, file):
    """One that does not parse is listed, and has no triggers."""
    try:
        data = YAML(typ="safe").load(repo.git_bytes("cat-file", "blob", file.sha))
    except YAMLError:
        data = None
    data = data if isinstance(data, dict) else {}
    on = data.get("on") or {}
    triggers = on if isinstance(on, dict) else dict.fromkeys([on] if isinstance(on, str) else on)
    triggers = {event: settings or {} for event, settings in triggers.items()}
    return Workflow(zlib.crc32(file.path.encode()), file.path, data.get("name", file.path), triggers)


def dispatch_workflow(repo, actor, workflow, ref, inputs):
    access.require_write(actor, repo, "actions")
    if "workflow_dispatch" not in workflow.triggers:
        raise Refusal(422, "Workflow does not have 'workflow_dispatch' trigger")
    if not {ref, f"refs/heads/{ref}", f"refs/tags/{ref}"} & repo.refs().keys():
        raise Refusal(422, f"No ref found for: {ref}")
    check_size(repo, inputs, repo.world.limits.dispatch_inputs)
    declared = workflow.triggers["workflow_dispatch"].get("inputs") or {}
    if unexpected := sorted(inputs.keys() - declared.keys()):
        raise Refusal(422, f"Unexpected inputs provided: {json.dumps(unexpected)}")
    for name, settings in declared.items():
        if settings and settings.get("required") and "default" not in settings and name not in inputs:
            raise Refusal(422, f"Required input '{name}' not provided")
    repo.dispatches.append(Dispatch("workflow_dispatch", workflow.file_name, actor.login, ref, inputs))
    return queue_run(repo, workflow, repo.dispatches[-1])


def dispatch_event(repo, actor, event_type, payload):
    access.require_write(actor, repo, "contents")
    check_size(repo, payload, repo.world.limits.dispatch_keys)
    repo.dispatches.append(Dispatch("repository_dispatch", event_type, actor.login, repo.default_branch, payload))
    for workflow in of(repo):
        settings = workflow.triggers.get("repository_dispatch")
        if settings is not None and event_type in settings.get("types", [event_type]):
            queue_run(repo, workflow, repo.dispatches[-1])


def check_size(repo, payload, most_keys):
    if len(payload) > most_keys or len(json.dumps(payload)) > repo.world.limits.dispatch_characters:
        raise Refusal(422, f"Invalid request. The payload is too large, or has more than {most_keys} properties.")


def queue_run(repo, workflow, dispatch):
    number = 1 + sum(run.workflow.id == workflow.id for run in repo.workflow_runs)
    place = dispatch.ref.removeprefix("refs/heads/"), objects.resolve(repo, dispatch.ref)
    run = WorkflowRun(next(repo.world.ids), workflow, number, dispatch.event, dispatch.actor, *place, repo.world.now())
    repo.workflow_runs.append(run)
    return run
