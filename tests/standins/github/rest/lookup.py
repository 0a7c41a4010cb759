"""From the names in a path to the things that they stand for, wherever those have gone."""

import re

from .. import access
from ..activity import follow_branches
from ..messages import Refusal, not_found

BY_NAME = re.compile(r"^/repos/[^/]+/[^/]+")


def by_id(things, id):
    for thing in things:
        if thing.id == int(id):
            return thing
    raise not_found()


def account(world, login, type=None):
    found = world.account(login)
    if not found or type not in (None, found.type):
        raise not_found()
    return found


def repository(world, request, name, id):
    """A former name leads to the same path under the repository's id."""
    repo = world.repository(name) if name else by_id(world.repositories.values(), id)
    if not repo or not (repo.installed if request.actor.kind == "app" else access.sees(request.actor, repo)):
        raise not_found()
    if name and name.lower() != repo.full_name.lower():
        raise request.redirection(BY_NAME.sub(f"/repositories/{repo.id}", request.path))
    return repo


def inside(request, repo, names, reads):
    """A handler gets the innermost thing that its path names, and any plain names."""
    access.require_read(request.actor, repo, reads)
    if reads == "pull_requests":
        follow_branches(repo)  # a test may have pushed straight to the bare repository
    if "comment" in names:
        return names | {"comment": repo.comment(int(names["comment"]))}
    if "review_comment" in names:
        return {"comment": by_id(repo.review_comments, names["review_comment"])}
    if "issue" in names and int(names["issue"]) in repo.departed:
        raise departure(request, repo.departed[int(names["issue"])])
    for key, threads in (("issue", repo.threads), ("pull", repo.pulls)):
        if key in names:
            if int(names[key]) not in threads:
                raise not_found()
            return names | {key: threads[int(names[key])]}
    return names | {"repo": repo}


def departure(request, issue):
    if issue is None:
        return Refusal(410, "This issue was deleted")
    if not access.sees(request.actor, issue.repo):
        return not_found()
    rest = re.split(r"/issues/\d+", request.path)[-1]
    return request.redirection(f"/repositories/{issue.repo.id}/issues/{issue.number}{rest}")
