from .. import branches
from ..messages import Refusal, Reply, json_reply, not_found
from ..names import WEB_URL
from ..objects import ABSENT, is_ancestor, resolve
from . import git_shapes
from .account_shapes import repository_url
from .checks import commit_named
from .listing import page
from .routing import route


@route("GET /repos/{repo}/git/ref/{ref}", reads="contents")
@route("GET /repos/{repo}/git/refs/{ref}", reads="contents")
def get_ref(request, repo, ref):
    if not (sha := refs_of(repo).get(f"refs/{ref}")):
        raise not_found()
    return git_shapes.ref(repo, f"refs/{ref}", sha)


@route("POST /repos/{repo}/git/refs", reads="contents")
def create_ref(request, repo):
    name = request.value("ref", str, required=True)
    if name in refs_of(repo):
        raise Refusal(422, "Reference already exists")
    if not name.startswith("refs/") or name.count("/") < 2:
        raise Refusal(422, "Reference name must start with 'refs/' and have at least two slashes.")
    branches.move(
        repo, request.actor, name, ABSENT, sha := object_named(repo, request.value("sha", str, required=True))
    )
    return json_reply(git_shapes.ref(repo, name, sha), 201)


@route("PATCH /repos/{repo}/git/refs/{ref}", reads="contents")
def update_ref(request, repo, ref):
    before, after = present_value(repo, ref), object_named(repo, request.value("sha", str, required=True))
    if not request.value("force", bool) and not is_ancestor(repo, before, after):
        raise Refusal(422, "Update is not a fast forward")
    branches.move(repo, request.actor, f"refs/{ref}", before, after)
    return git_shapes.ref(repo, f"refs/{ref}", after)


@route("DELETE /repos/{repo}/git/refs/{ref}", reads="contents")
def delete_ref(request, repo, ref):
    if ref == f"heads/{repo.default_branch}":
        raise Refusal(422, "Cannot delete the default branch")
    branches.move(repo, request.actor, f"refs/{ref}", present_value(repo, ref), ABSENT)
    return Reply(204)


@route("GET /repos/{repo}/branches", reads="contents")
def list_branches(request, repo):
    heads = [
        (ref.removeprefix("refs/heads/"), sha) for ref, sha in repo.refs().items() if ref.startswith("refs/heads/")
    ]
    listed = [
        {"name": name, "commit": git_shapes.pointer(repo, "commit", sha), "protected": False} for name, sha in heads
    ]
    return page(request, listed, dict)


@route("GET /repos/{repo}/branches/{ref}", reads="contents")
def get_branch(request, repo, ref):
    if not (sha := repo.refs().get(f"refs/heads/{ref}")):
        raise Refusal(404, "Branch not found")
    url = f"{repository_url(repo)}/branches/{ref}"
    return {
        "name": ref,
        "commit": git_shapes.commit(repo, sha),
        "_links": {"self": url, "html": f"{WEB_URL}/{repo.full_name}/tree/{ref}"},
        "protected": False,
        "protection": {"enabled": False},
        "protection_url": f"{url}/protection",
    }


@route("GET /repos/{repo}/commits/{name}", reads="contents")
def get_commit(request, repo, name):
    refs_of(repo)
    return git_shapes.commit(repo, commit_named(repo, name))


def refs_of(repo):
    """The git database does not answer for a repository with no commits."""
    if not (refs := repo.refs()):
        raise Refusal(409, "Git Repository is empty.")
    return refs


def present_value(repo, ref):
    if not (sha := refs_of(repo).get(f"refs/{ref}")):
        raise Refusal(422, "Reference does not exist")
    return sha


def object_named(repo, sha, kind="commit"):
    """By its whole hash: a branch's name will not do."""
    if len(sha) != len(ABSENT) or not (found := resolve(repo, sha, kind)):
        raise Refusal(422, f"Object does not exist: {sha} is not a {kind}")
    return found
