"""Members read the control repository, which lets them see the board and wake the lab. They never get write access."""

from collections.abc import Sequence

from labhand.setup.control import Control
from labhand.setup.steps import Steps


def ensure(control: Control, members: Sequence[str], steps: Steps) -> None:
    if not control.in_organization:  # a person's repository has only collaborators who can write
        return
    for member in members:
        if member.lower() != control.hub.login.lower() and not _has_access(control, member):
            if member.startswith("@"):
                organization, _, team = member[1:].partition("/")
                path = f"/orgs/{organization}/teams/{team}{control.path}"
            else:
                path = f"{control.path}/collaborators/{member}"
            steps.do(f"let {member} read {control.name}", control.hub.write, "PUT", path, {"permission": "pull"})


def _has_access(control: Control, member: str) -> bool:
    if member.startswith("@"):
        return member.partition("/")[2].lower() in (team["slug"] for team in control.each("teams"))
    found = control.hub.find(f"{control.path}/collaborators/{member}/permission")
    if found and found["permission"] != "none":
        return True
    return any(
        one["invitee"]["login"].lower() == member.lower() for one in control.each("invitations") if one["invitee"]
    )
