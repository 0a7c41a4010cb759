"""A repository's labels, and putting them on issues. Names match whatever their case."""

import re
from dataclasses import dataclass

from . import access
from .limits import check_length
from .messages import Refusal, invalid

GREY = "ededed"


@dataclass
class Label:
    id: int
    name: str
    color: str = GREY
    description: str | None = None


def check_names(repo, names):
    for name in names:
        if not isinstance(name, str) or not name.strip() or len(name) > repo.world.limits.label_name:
            raise invalid("Label", "invalid", field="name")


def create(repo, actor, name, color, description):
    access.require_write(actor, repo, "issues")
    check_names(repo, [name])
    check_length("Label", "description", description, repo.world.limits.label_description)
    if color is not None and not re.fullmatch(r"[0-9a-fA-F]{6}", color):
        raise invalid("Label", "invalid", field="color")
    if name.lower() in repo.labels:
        raise invalid("Label", "already_exists", field="name")
    return repo.labels.setdefault(name.lower(), Label(next(repo.world.ids), name, color or GREY, description))


def on(issue):
    return [issue.repo.labels[name.lower()] for name in issue.labels]


def replace(issue, actor, names):
    """Creates those that the repository lacks, as GitHub does."""
    repo = issue.repo
    access.require_write(actor, repo, issue.permission, "triage")
    check_names(repo, names)
    if len({name.lower() for name in names}) > repo.world.limits.labels_per_issue:
        raise invalid("Issue", "invalid", field="labels")
    labels = [repo.labels.setdefault(name.lower(), Label(next(repo.world.ids), name)) for name in names]
    names = list(dict.fromkeys(label.name for label in labels))
    if names != issue.labels:
        before, issue.labels = issue.labels, names
        issue.touch()
        for name in sorted(set(before) ^ set(names)):
            issue.announce("labeled" if name in names else "unlabeled", actor.login, label=repo.labels[name.lower()])


def add(issue, actor, names):
    replace(issue, actor, issue.labels + names)


def remove(issue, actor, name):
    kept = [each for each in issue.labels if each.lower() != name.lower()]
    was_absent = kept == issue.labels
    replace(issue, actor, kept)
    if was_absent:
        raise Refusal(404, "Label does not exist")
