from .. import access
from ..auth import Actor, issue_token
from ..messages import Refusal, json_reply, not_found
from ..names import timestamp
from . import account_shapes, lookup
from .listing import page
from .routing import route


@route("GET /app", by_jwt=True)
def get_app(request, world):
    return account_shapes.app(world)


@route("GET /app/installations", by_jwt=True)
def list_installations(request, world):
    return page(request, list(world.app.installations.values()), lambda each: account_shapes.installation(world, each))


@route("GET /repos/{repo}/installation", by_jwt=True)
def get_installation(request, repo):
    return account_shapes.installation(repo.world, repo.world.app.installation_on(repo.owner))


@route("GET /orgs/{login}/installation", by_jwt=True)
@route("GET /users/{login}/installation", by_jwt=True)
def get_account_installation(request, world, login):
    account = lookup.account(world, login, "Organization" if request.path.startswith("/orgs/") else None)
    if not (installation := world.app.installation_on(account.login)):
        raise not_found()
    return account_shapes.installation(world, installation)


@route("GET /apps/{slug}")
def get_app_by_slug(request, world, slug):
    hidden = request.actor.kind == "anonymous" and not world.app.manifest.get("public")
    if hidden or not world.app.exists or slug != world.app.slug:
        raise not_found()
    return account_shapes.app(world)


@route("POST /app/installations/{installation}/access_tokens", by_jwt=True)
def create_token(request, world, installation):
    installation = world.app.installations.get(int(installation))
    if not installation:
        raise not_found()
    actor = Actor(
        "installation",
        world.app.bot,
        installation,
        narrowed_permissions(request, world.app.permissions),
        narrowed_repositories(request, world, installation),
        expires_at=world.now() + world.limits.token_seconds,
    )
    token = {"token": issue_token(world, actor), "expires_at": timestamp(actor.expires_at)}
    return json_reply(token | {"permissions": actor.permissions, "repository_selection": installation.selection}, 201)


@route("GET /installation/repositories")
def list_repositories(request, world):
    if not request.actor.installation:
        raise Refusal(403, "This endpoint needs an installation access token.")
    reached = [repo for repo in world.repositories.values() if access.reaches(request.actor, repo)]
    return page(request, reached, account_shapes.repository, under="repositories")


def narrowed_permissions(request, granted):
    asked = request.value("permissions", dict) or granted
    if any(name not in granted or level not in ("read", granted[name]) for name, level in asked.items()):
        raise Refusal(422, "The permissions requested are not granted to this installation.")
    return asked | {"metadata": "read"}


def narrowed_repositories(request, world, installation):
    asked = (request.value("repositories", list) or []) + (request.value("repository_ids", list) or [])
    ours = [repo for repo in world.repositories.values() if repo.installed and repo.owner == installation.owner]
    by_name_or_id = {key: repo for repo in ours for key in (repo.name, repo.id)}
    if any(key not in by_name_or_id for key in asked):
        raise Refusal(422, "At least one repository does not exist or is not accessible to the installation.")
    return [by_name_or_id[key] for key in asked] or None
