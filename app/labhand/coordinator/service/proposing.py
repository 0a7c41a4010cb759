"""Takes the entries that agents propose to the toolshed's repository, as draft pull requests."""

import re
from urllib.parse import urlsplit

from markupsafe import Markup

from labhand.coordinator.workplace import Workplace
from labhand.github import additions
from labhand.github.api import GitHubError
from labhand.github.identity import Repository
from labhand.github.thread import Thread
from labhand.lab import Lab
from labhand.record.state import Campaign
from labhand.record.toolshed import EntryFiled, EntryProposed
from labhand.toolshed.catalog import FOLDER
from labhand.views import pages
from labhand.views.render import render


async def file(place: Workplace, thread: Thread, links: pages.Links) -> None:
    campaign = place.campaign
    for name, proposed in list(campaign.toolshed.proposed.items()):
        if name not in campaign.toolshed.filed:
            place.emit(await _filed(place.lab, campaign, thread.repository, proposed))
        facts = {"proposed": proposed, "filed": campaign.toolshed.filed[name]}
        await thread.tell(f"entry:{name}", pages.notice("entry", campaign, links, **facts))


def toolshed_repository(lab: Lab, project: Repository) -> str | None:
    """The toolshed that lab.yaml names, if it is on the project's GitHub; or else the control repository."""
    host = re.escape(urlsplit(project.html_url).netloc)
    address = rf"(?:\w+://)?(?:\w+@)?{host}[:/]([\w-]+/[\w.-]+?)(?:\.git)?/?"
    return found[1] if lab.toolshed and (found := re.fullmatch(address, lab.toolshed.git)) else lab.control


async def _filed(lab: Lab, campaign: Campaign, project: Repository, proposed: EntryProposed) -> EntryFiled:
    name, opened = proposed.name, campaign.opened
    if not (target := toolshed_repository(lab, project)):
        return EntryFiled(name=name, problem="the lab's toolshed is not on GitHub")
    try:
        repository = Repository.of(await project.api.get(f"/repos/{target}"), project.api, project.bot)
        if project.private and not repository.private:
            return EntryFiled(name=name, problem=f"{target} is public, and this repository is not")
        files = {f"{FOLDER}/{name}/{path}": text for path, text in proposed.files.items()}
        issue = f"{project.html_url}/issues/{opened.origin.issue}"
        body = render("github/entry.md", proposed=proposed, issue=Markup(issue), is_pinned=target != lab.control)
        branch = f"labhand/toolshed-{name}-{opened.id[:6]}"
        pull = await additions.once(repository, branch, files, f"Add {name} to the toolshed", body)
    except GitHubError as error:
        if error.status not in (403, 404, 409, 422):
            raise
        return EntryFiled(name=name, problem=f"labhand may not write to {target} (GitHub answered {error.status})")
    return EntryFiled(name=name, url=pull.url)
