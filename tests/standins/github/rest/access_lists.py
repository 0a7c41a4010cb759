"""Who has been given a role in a repository, or invited to one; and refs by their start."""

from .. import access
from . import account_shapes, git_shapes
from .listing import page
from .refs import refs_of
from .routing import route


@route("GET /repos/{repo}/teams")
def list_teams(request, repo):
    access.require_privilege(request, repo, "administration", "admin")
    return page(request, sorted(repo.teams), lambda team: {"slug": team.partition("/")[2]})


@route("GET /repos/{repo}/invitations")
def list_invitations(request, repo):
    access.require_privilege(request, repo, "administration", "admin")
    return page(request, sorted(repo.invitations), lambda login: {"invitee": account_shapes.user(repo.world, login)})


@route("GET /repos/{repo}/git/matching-refs/{ref}", reads="contents")
def list_matching_refs(request, repo, ref):
    return [git_shapes.ref(repo, name, sha) for name, sha in refs_of(repo).items() if name.startswith(f"refs/{ref}")]
