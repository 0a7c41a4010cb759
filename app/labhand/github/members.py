"""Who may ask for work: someone whom the lab file names, who can also write to the repository."""

from labhand.github.identity import Repository
from labhand.lab import Lab
from labhand.rules.authority import Person


async def member(repository: Repository, lab: Lab, login: str) -> Person | None:
    """Never from a label or `author_association`, which say nothing about permission."""
    if login.endswith("[bot]"):
        return None
    members, admins = ({name.lower() for name in names} for names in (lab.members, lab.admins))
    if not repository.as_app and not members:
        members = {repository.bot.lower()}  # someone alone, serving with their own login
    named = members | admins | {name.lower() for grant in lab.grants for name in grant.to}
    names = {login.lower()} | {
        team for team in sorted(named) if team[0] == "@" and await _in_team(repository, team, login)
    }
    if not names & (members | admins):
        return None
    found = await repository.api.find(f"{repository.path}/collaborators/{login}/permission")
    if not found or found["permission"] not in ("write", "admin"):
        return None
    return Person(login, frozenset(names), is_admin=bool(names & admins) or not lab.needs_approval)


async def _in_team(repository: Repository, team: str, login: str) -> bool:
    organization, _, slug = team[1:].partition("/")
    found = await repository.api.find(f"/orgs/{organization}/teams/{slug}/memberships/{login}")
    return found is not None and found["state"] == "active"
