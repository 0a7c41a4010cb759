"""Giving people and teams a role in a repository."""

from .. import access
from ..auth import require_login
from ..messages import Reply, json_reply, not_found
from ..names import WEB_URL, timestamp
from . import account_shapes, lookup
from .people import require_insider
from .routing import route


@route("PUT /repos/{repo}/collaborators/{login}")
def add_collaborator(request, repo, login):
    """Someone from outside is only invited, and has no role until they accept."""
    access.require_write(request.actor, repo, "administration", "admin")
    world, login, role = repo.world, lookup.account(repo.world, login, "User").login, role_in(request)
    if login in repo.collaborators or world.role_in(repo.owner, login):
        repo.collaborators[login] = role
        return Reply(204)
    repo.invitations[login] = role
    return json_reply(invitation(repo, login, request.actor.login), 201)


def invitation(repo, login, inviter):
    world, role, id = repo.world, repo.invitations[login], list(repo.invitations).index(login) + 1
    return {
        "id": id,
        "node_id": f"Invitation_{id}",
        "repository": account_shapes.repository(repo),
        "invitee": account_shapes.user(world, login),
        "inviter": account_shapes.user(world, inviter),
        "permissions": role,
        "created_at": timestamp(world.now()),
        "url": f"{world.url}/user/repository_invitations/{id}",
        "html_url": f"{WEB_URL}/{repo.full_name}/invitations",
    }


@route("PUT /orgs/{org}/teams/{slug}/repos/{owner}/{name}")
def set_team_role(request, world, **names):
    team, repo = team_and_repository(request, world, **names)
    access.require_write(request.actor, repo, "administration", "admin")
    repo.teams[team] = role_in(request)
    return Reply(204)


@route("GET /orgs/{org}/teams/{slug}/repos/{owner}/{name}")
def get_team_role(request, world, **names):
    """The role is told only to a request for the repository media type."""
    team, repo = team_and_repository(request, world, **names)
    if not (role := repo.teams.get(team)):
        raise not_found()
    if "repository+json" not in request.headers.get("Accept", ""):
        return Reply(204)
    return account_shapes.repository(repo) | {"role_name": role, "permissions": account_shapes.permissions(role)}


def team_and_repository(request, world, org, slug, owner, name):
    require_login(request.actor)
    require_insider(world, request.actor, org.lower())
    if (team := f"{org}/{slug}".lower()) not in world.teams or owner.lower() != org.lower():
        raise not_found()
    return team, access.find_repository(world, request.actor, f"{owner}/{name}")


def role_in(request):
    return access.ROLES_BY_PERMISSION[request.value("permission", str, choices=access.ROLES_BY_PERMISSION) or "push"]
