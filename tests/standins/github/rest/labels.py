from functools import partial

from .. import labels
from ..messages import json_reply
from . import thread_shapes
from .listing import page
from .routing import route


@route("GET /repos/{repo}/labels", reads="issues")
def list_labels(request, repo):
    return page(request, [repo.labels[name] for name in sorted(repo.labels)], partial(thread_shapes.label, repo))


@route("POST /repos/{repo}/labels", reads="issues")
def create_label(request, repo):
    name = request.value("name", str, required=True)
    label = labels.create(repo, request.actor, name, request.value("color", str), request.value("description", str))
    return json_reply(thread_shapes.label(repo, label), 201)


@route("GET /repos/{repo}/issues/{issue}/labels", reads="issues")
def list_issue_labels(request, issue):
    return page(request, labels.on(issue), partial(thread_shapes.label, issue.repo))


@route("POST /repos/{repo}/issues/{issue}/labels", reads="issues")
def add_labels(request, issue):
    asked = request.json if isinstance(request.json, list) else request.value("labels", list, required=True)
    labels.add(issue, request.actor, names_in(asked))
    return thread_shapes.labels_on(issue)


@route("DELETE /repos/{repo}/issues/{issue}/labels/{name}", reads="issues")
def remove_label(request, issue, name):
    labels.remove(issue, request.actor, name)
    return thread_shapes.labels_on(issue)


def names_in(asked):
    return [each.get("name") if isinstance(each, dict) else each for each in asked]
