"""What follows a campaign on GitHub: the issue that continues it, and what that one takes over."""

import asyncio
import tempfile
import time
from pathlib import Path

from labhand.brief import Reading, writing
from labhand.brief.parsing import load_keys
from labhand.coordinator.service.floor import Address, Floor
from labhand.coordinator.workplace import Workplace
from labhand.github import filing, pushes
from labhand.github.branches import Branches
from labhand.github.identity import Repository
from labhand.reading.problems import Refused
from labhand.reading.scalars import Unquoted
from labhand.record import events
from labhand.record.state import Campaign
from labhand.record.succession import FollowUpFiled, FollowUpWanted
from labhand.rules import standing
from labhand.store import record as records
from labhand.views import pages, text


def is_due(campaign: Campaign) -> bool:
    return standing.stage(campaign) == "waiting" and time.time() >= standing.due_at(campaign)


async def file(place: Workplace, repository: Repository) -> None:
    campaign, opened = place.campaign, place.campaign.opened
    if is_due(campaign):
        keys = load_keys(opened.keys, "", 1).data | {"continues": Unquoted(opened.origin.issue)}
        place.emit(FollowUpWanted(brief=writing.whole(keys, opened.brief.prose), owner=opened.origin.owner))
    for number, follow_up in enumerate(campaign.follow_ups):
        if not follow_up.issue:
            title, body = text.title(opened.title), pages.filed_brief(follow_up.wanted.brief)
            filed = await filing.once(repository, _mark(campaign, number), title, body, campaign.opened_at)
            place.emit(FollowUpFiled(issue=filed["number"]))


async def parent_named(floor: Floor, branches: Branches, reading: Reading) -> Campaign | None:
    """The campaign that a brief continues. Raises `Refused` if there is none, or it has not ended."""
    if not (reading.brief and (named := reading.brief.continues)):
        return None
    number, repository = named.removeprefix(f"{branches.repository.html_url}/issues/").lstrip("#"), branches.repository
    if not (number.isascii() and number.isdigit()):
        message = f"give the number of an issue of {repository.name}, as in continues: 12."
    elif not (parent := await _read(floor, branches, Address(repository.id, int(number)))):
        message = f"issue {number} of {repository.name} has no campaign. Correct the number, or remove this key."
    elif parent.ended_at is None:
        message = f"the campaign of issue {number} has not ended. Wait for it or stop it, then edit this brief."
    else:
        return parent
    raise Refused([*reading.problems, reading.problem("continues", message)])


def is_next_round(parent: Campaign, our_text: str) -> bool:
    """Whether an issue that only labhand has written is the one that `parent`, a standing campaign, opened."""
    follow_up = standing.next_round(parent)
    return bool(follow_up and our_text.rstrip().endswith(_mark(parent, parent.follow_ups.index(follow_up))))


def as_next_round(opened: events.Opened, parent: Campaign) -> events.Opened:
    period, budget = standing.following(parent, time.time())
    return opened.model_copy(update={"period": period, "brief": opened.brief.model_copy(update={"budget": budget})})


def _mark(campaign: Campaign, number: int) -> str:
    return pushes.mark(f"after_{campaign.opened.id}", number, campaign.follow_ups[number].wanted.owner)


async def _read(floor: Floor, branches: Branches, address: Address) -> Campaign | None:
    """Without taking it up again. One that another coordinator keeps is read from its branch."""
    if address in floor.campaigns:
        return floor.campaigns[address].campaign
    for storage in floor.premises.present:
        await storage.recall(str(address))
        if campaign := await asyncio.to_thread(records.load, address.record(storage)):
            return campaign
    with tempfile.TemporaryDirectory(prefix="labhand-") as scratch:
        fetched = Path(scratch, "record")
        return await asyncio.to_thread(records.load, fetched) if await branches.fetch(address.issue, fetched) else None
