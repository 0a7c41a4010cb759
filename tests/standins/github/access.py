"""Who may do what: a person by their role in the repository, an installation by its token's permissions."""

from .auth import require_login
from .messages import Refusal, not_found

ROLES = ["none", "read", "triage", "write", "maintain", "admin"]
ROLES_BY_PERMISSION = {"pull": "read", "triage": "triage", "push": "write", "maintain": "maintain", "admin": "admin"}


def granted_role(repo, login):
    """The highest of all that a person was given."""
    if login == repo.owner or repo.world.role_in(repo.owner, login) == "admin":
        return "admin"
    roles = [role for team, role in repo.teams.items() if login in repo.world.teams[team]]
    return max(filter(None, [*roles, repo.collaborators.get(login)]), key=ROLES.index, default=None)


def role_of(repo, login):
    return granted_role(repo, login) or ("none" if repo.private else "read")


def reaches(actor, repo):
    """Whether an installation's token is good for this repository."""
    in_scope = actor.repositories is None or repo in actor.repositories
    return repo.installed and actor.installation.owner == repo.owner and in_scope


def sees(actor, repo):
    if actor.installation:
        return reaches(actor, repo) or not repo.private
    return role_of(repo, actor.login) != "none"


def find_repository(world, actor, full_name):
    repo = world.repository(full_name)
    if not repo or not sees(actor, repo):
        raise not_found()
    return repo


def may_write(actor, repo, permission, role="write"):
    if actor.installation:
        return reaches(actor, repo) and actor.permissions.get(permission) == "write"
    if permission == "workflows" and "workflow" not in actor.scopes:
        return False
    return actor.kind == "person" and ROLES.index(role_of(repo, actor.login)) >= ROLES.index(role)


def require_write(actor, repo, permission, role="write"):
    require_login(actor)
    if not may_write(actor, repo, permission, role):
        raise forbidden(actor)


def require_read(actor, repo, permission):
    if actor.installation and repo.private and permission not in actor.permissions:
        raise forbidden(actor)


def require_privilege(request, repo, permission, role):
    """For settings, which are hidden even where the repository is public."""
    actor = request.actor
    if not (request.method == "GET" and actor.installation):
        require_write(actor, repo, permission, role)
    elif not reaches(actor, repo) or permission not in actor.permissions:
        raise forbidden(actor)


def require_person(actor):
    require_login(actor)
    if actor.installation:
        raise forbidden(actor)


def forbidden(actor):
    if actor.installation:
        return Refusal(403, "Resource not accessible by integration")
    return Refusal(403, "Must have admin rights to Repository.")


def association(repo, login):
    """Members of an organization are not told apart, as GitHub does not for those who keep it private."""
    if login == repo.owner:
        return "OWNER"
    return "COLLABORATOR" if login in repo.collaborators else "NONE"
