"""Who may ask for work: someone whom the lab file names, who can also write to the repository."""

from collections.abc import Sequence

from labhand.github.app import Repository


async def is_member(repository: Repository, members: Sequence[str], login: str) -> bool:
    """Never from a label or `author_association`, which say nothing about permission."""
    if login.endswith("[bot]") or not await _is_named(repository, members, login):
        return False
    found = await repository.api.find(f"{repository.path}/collaborators/{login}/permission")
    return found is not None and found["permission"] in ("write", "admin")


async def _is_named(repository: Repository, members: Sequence[str], login: str) -> bool:
    if login.lower() in map(str.lower, members):
        return True
    for team in (member for member in members if member.startswith("@")):
        organization, _, slug = team[1:].partition("/")
        found = await repository.api.find(f"/orgs/{organization}/teams/{slug}/memberships/{login}")
        if found and found["state"] == "active":
            return True
    return False
