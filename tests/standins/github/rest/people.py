from .. import access
from ..auth import require_login
from ..messages import not_found
from . import account_shapes
from .routing import route


@route("GET /user")
def get_user(request, world):
    access.require_person(request.actor)
    return account_shapes.profile(world, request.actor.login)


@route("GET /orgs/{org}/teams/{slug}/memberships/{login}")
def get_team_membership(request, world, org, slug, login):
    require_login(request.actor)
    require_insider(world, request.actor, org.lower())
    account = world.account(login)
    if not account or account.login not in world.teams.get(f"{org}/{slug}".lower(), ()):
        raise not_found()
    return {"url": world.url + request.path, "role": "member", "state": "active"}


def require_insider(world, actor, org):
    """Teams are seen by the organization's installation, and by whoever is in one of them."""
    if actor.installation:
        if actor.installation.owner.lower() != org or "members" not in actor.permissions:
            raise access.forbidden(actor)
    elif not any(name.startswith(f"{org}/") and actor.login in members for name, members in world.teams.items()):
        raise not_found()
