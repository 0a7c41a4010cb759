from .. import access
from ..auth import require_login
from ..messages import Refusal
from . import account_shapes
from .routing import route

COARSE_ROLES = {"maintain": "write", "triage": "read"}


@route("GET /repos/{repo}")
def get_repository(request, repo):
    return account_shapes.repository(repo) | {"subscribers_count": 0, "network_count": 0}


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
