"""Where a brief is submitted: which folder is its project, and which repository takes it."""

import re
from dataclasses import dataclass
from pathlib import Path

from labhand.client import address
from labhand.client import hub as hubs
from labhand.client.clone import Clone
from labhand.client.hub import Hub, HubError, Json
from labhand.reading.problems import Problem

DESCRIPTION = "Made by labhand submit"  # tells a second submit that the repository is no namesake


@dataclass(frozen=True)
class Destination:
    name: str  # owner/name
    found: Json  # None if it has to be created
    top: Path
    clone: Clone | None  # only a clone of this very repository
    problems: list[Problem]

    def create(self, hub: Hub) -> Json:
        owner, name = self.name.split("/")
        path = "/user/repos" if owner.lower() == hub.login.lower() else f"/orgs/{owner}/repos"
        try:
            return hub.write("POST", path, {"name": name, "private": True, "description": DESCRIPTION})
        except HubError as error:
            if error.is_unclear:
                if made := hub.find(f"/repos/{self.name}"):
                    return made
                raise
            way_out = "Have it created for you, or name another with -R OWNER/NAME."
            raise HubError(f"{self.name} cannot be created. {error} {way_out}", error.status) from None


def choose(hub: Hub, brief: Path, typed: str | None) -> Destination:
    folder, chosen, objections = brief.parent, address.repository(typed) if typed else None, list[str]()
    clone = Clone.around(folder)
    remotes = clone.remotes() if clone else {}
    ours = [name for name in remotes.values() if name and name.lower() == (chosen or name).lower()]
    if clone and ours:
        name, top = ours[0], clone.top
        if folder != top and _holds_more_than_briefs(folder):
            objections.append(
                f"its jobs start at the top of the repository, not in {folder.relative_to(top)}. Move the brief "
                "there or give the command there, or send its folder as a repository of its own with -R OWNER/NEW-NAME."
            )
    else:
        clone, top = None, folder.parent if folder.name == "briefs" else folder
        owner = address.control(hub.login).partition("/")[0]
        name = chosen or f"{owner}/{re.sub(r'[^A-Za-z0-9_.-]+', '-', top.name).strip('-.')[:100] or 'campaign'}"
        if remotes and not chosen:
            objections.append(f"this clone has no remote on {hubs.host()}. Name the repository with -R OWNER/NAME.")
        if Path.home().resolve().is_relative_to(top):
            raise address.refusal(brief, "this would send your home folder. Give the work a folder of its own.")
    found = hub.find(f"/repos/{name}")
    if objection := _objection(found, is_meant=bool(clone or chosen), must_exist=bool(clone)):
        objections.append(objection)
    name = found["full_name"] if found else name
    return Destination(name, found, top, clone, [Problem(name, None, "", message) for message in objections])


def _holds_more_than_briefs(folder: Path) -> bool:
    shown = [entry for entry in folder.iterdir() if not entry.name.startswith(".")]
    return any(entry.suffix != ".md" or entry.name == "PLAN.md" for entry in shown)


def _objection(found: Json, is_meant: bool, must_exist: bool) -> str | None:
    if not found:
        return "there is no such repository, or you cannot see it. Check `gh auth status`." if must_exist else None
    if not is_meant and found["description"] != DESCRIPTION:
        return "this repository exists, and this folder is no clone of it. Choose it, or a new name, with -R."
    if found["archived"] or not found["has_issues"]:
        return "this repository takes no issues. Turn them on in its settings, or name another with -R."
    if not found.get("permissions", {}).get("push", True):
        return "you cannot write to this repository, so the lab would ignore your issue. Ask for write access."
    return None
