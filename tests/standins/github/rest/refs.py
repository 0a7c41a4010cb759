from ..messages import Refusal, not_found
from .account_shapes import repository_url
from .routing import route


@route("GET /repos/{repo}/git/ref/{ref}", reads="contents")
def get_ref(request, repo, ref):
    if not (sha := refs_of(repo).get(f"refs/{ref}")):
        raise not_found()
    return shape(repo, f"refs/{ref}", sha)


def refs_of(repo):
    """The git database does not answer for a repository with no commits."""
    if not (refs := repo.refs()):
        raise Refusal(409, "Git Repository is empty.")
    return refs


def shape(repo, ref, sha):
    url = f"{repository_url(repo)}/git"
    target = {"type": "commit", "sha": sha, "url": f"{url}/commits/{sha}"}
    return {"ref": ref, "node_id": f"Ref_{repo.id}_{ref}", "url": f"{url}/{ref}", "object": target}
