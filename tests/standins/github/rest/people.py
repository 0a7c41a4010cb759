from .. import access
from ..auth import require_login
from ..messages import not_found
from . import account_shapes, lookup
from .routing import route


@route("GET /user")
def get_user(request, world):
    access.require_person(request.actor)
    return account_shapes.profile(world, request.actor.login)


@route("GET /users/{login}")
def get_account(request, world, login):
    return account_shapes.profile(world, lookup.account(world, login).login)


@route("GET /orgs/{org}")
def get_organization(request, world, org):
    return account_shapes.organization(world, lookup.account(world, org, "Organization").login)


@route("GET /orgs/{org}/teams/{slug}/memberships/{login}")
def get_team_membership(request, world, org, slug, login):
    require_login(request.actor)
    require_insider(world, request.actor, org.lower())
    account = world.account(login)
    if not account or account.login not in world.teams.get(f"{org}/{slug}".lower(), ()):
        raise not_found()
    return {"url": world.url + request.path, "role": "member", "state": "active"}


def require_insider(world, actor, org):
    """Teams are seen by the organization's installation, and by its members."""
    if actor.installation:
        if actor.installation.owner.lower() != org or "members" not in actor.permissions:
            raise access.forbidden(actor)
    elif not world.role_in(org, actor.login):
        raise not_found()
