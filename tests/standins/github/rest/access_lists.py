"""Who has been given a role in a repository, or invited to one; and refs by their start."""

from .. import access
from . import git_shapes
from .listing import page
from .refs import refs_of
from .routing import route
from .sharing import invitation


@route("GET /repos/{repo}/teams")
def list_teams(request, repo):
    access.require_privilege(request, repo, "administration", "admin")
    return page(request, sorted(repo.teams), lambda name: team(repo, name))


def team(repo, name):
    organization, _, slug = name.partition("/")
    id, url = list(repo.world.teams).index(name) + 1, f"{repo.world.url}/orgs/{organization}/teams/{slug}"
    names = {"id": id, "node_id": f"Team_{id}", "name": slug, "slug": slug, "description": None, "parent": None}
    urls = {"url": url, "html_url": url, "members_url": url + "/members{/member}", "repositories_url": f"{url}/repos"}
    return names | urls | {"type": "organization", "permission": repo.teams[name]}


@route("GET /repos/{repo}/invitations")
def list_invitations(request, repo):
    access.require_privilege(request, repo, "administration", "admin")
    return page(request, sorted(repo.invitations), lambda login: invitation(repo, login, request.actor.login))


@route("GET /repos/{repo}/git/matching-refs/{ref}", reads="contents")
def list_matching_refs(request, repo, ref):
    return [git_shapes.ref(repo, name, sha) for name, sha in refs_of(repo).items() if name.startswith(f"refs/{ref}")]
