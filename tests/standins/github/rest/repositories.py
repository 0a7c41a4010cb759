import re

from .. import access
from ..auth import require_login
from ..messages import Refusal, Reply, invalid, json_reply
from ..repository import Repository
from . import account_shapes, lookup
from .listing import page
from .routing import route

LONGEST_NAME = 100
COARSE_ROLES = {"maintain": "write", "triage": "read"}


@route("GET /repos/{repo}")
def get_repository(request, repo):
    return in_full(request, repo)


@route("GET /user/repos")
def list_own_repositories(request, world):
    access.require_person(request.actor)
    found = [repo for _, repo in sorted(world.repositories.items()) if access.granted_role(repo, request.actor.login)]
    return page(request, found, lambda repo: account_shapes.repository(repo) | rights(request, repo))


@route("POST /user/repos")
@route("POST /orgs/{org}/repos")
def create_repository(request, world, org=None):
    access.require_person(request.actor)
    login = request.actor.login
    owner = lookup.account(world, org, "Organization").login if org else login
    if org and not world.role_in(org, login):
        raise Refusal(403, "You need admin access to the organization before adding a repository to it.")
    name = re.sub(r"[^A-Za-z0-9._-]+", "-", request.value("name", str, required=True))
    if not name.strip(".") or len(name) > LONGEST_NAME:
        raise invalid("Repository", "invalid", field="name")
    if f"{owner}/{name}".lower() in world.repositories:
        raise invalid("Repository", "custom", field="name", message="name already exists on this account")
    private = request.value("private", bool) or request.value("visibility", str) == "private"
    repo = Repository(world, f"{owner}/{name}", private, {login: "admin"} if org else {}, installed=False)
    repo.description = request.value("description", str)
    if request.value("auto_init", bool):
        repo.commit_first({"README.md": f"# {name}\n"})
    world.add_repository(repo)
    return json_reply(in_full(request, repo), 201)


@route("DELETE /repos/{repo}")
def delete_repository(request, repo):
    access.require_write(request.actor, repo, "administration", "admin")
    if "delete_repo" not in request.actor.scopes:
        raise access.forbidden(request.actor)
    world = repo.world
    del world.repositories[repo.full_name.lower()]
    world.former_names = {name: each for name, each in world.former_names.items() if each is not repo}
    return Reply(204)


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
