from .. import access
from ..auth import require_login
from ..messages import Refusal
from . import account_shapes
from .listing import page
from .routing import route

COARSE_ROLES = {"maintain": "write", "triage": "read"}


@route("GET /repos/{repo}")
def get_repository(request, repo):
    return in_full(request, repo)


@route("GET /user/repos")
def list_own_repositories(request, world):
    access.require_person(request.actor)
    found = [repo for _, repo in sorted(world.repositories.items()) if access.granted_role(repo, request.actor.login)]
    return page(request, found, lambda repo: account_shapes.repository(repo) | rights(request, repo))


@route("GET /repos/{repo}/collaborators/{login}/permission")
def get_permission(request, repo, login):
    actor = request.actor
    require_login(actor)
    if not (access.reaches(actor, repo) if actor.installation else access.may_write(actor, repo, "contents")):
        raise Refusal(403, "Must have push access to view collaborator permission.")
    if not (account := repo.world.account(login)):
        raise Refusal(404, f"{login} is not a user")
    role = access.role_of(repo, account.login)
    named = {"role_name": "" if role == "none" else role}
    return {"permission": COARSE_ROLES.get(role, role), "user": account_shapes.user(repo.world, login) | named, **named}


def in_full(request, repo):
    return account_shapes.repository(repo) | {"subscribers_count": 0, "network_count": 0} | rights(request, repo)


def rights(request, repo):
    if request.actor.kind != "person":
        return {}
    return {"permissions": account_shapes.permissions(access.role_of(repo, request.actor.login))}
