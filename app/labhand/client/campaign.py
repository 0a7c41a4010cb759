"""A campaign as GitHub shows it: its label and status comment, which are fresh, and its record, which is exact."""

import re
from dataclasses import dataclass

from labhand.client import presence, voice
from labhand.client.address import Address, refusal
from labhand.client.hub import PAGE, Hub, Json
from labhand.record.layout import result_branch
from labhand.views.text import printable

SUBMITTED = "submitted"  # no coordinator has answered yet
OVER = ("done", "stopped", "failed")
NEEDS_A_PERSON = ("invalid", "awaiting-approval", "paused", "in-review")
_MARKUP = re.compile(r"\\(\W|_)|\[((?:\\.|[^\\\]\n])*)\]\([^)\s]*\)|<!--.*?-->|<sub>.*</sub>|\*\*|^\|[-|]+\|\n", re.M)


@dataclass(frozen=True)
class Look:
    address: Address
    title: str
    url: str
    state: str
    is_open: bool
    status: str  # the status comment, as plain text
    coordinator_gone: str = ""  # the sign of that, and what to do. It also heads `status`.


def look(hub: Hub, address: Address) -> Look:
    """Looking again costs no counted request while nothing has changed."""
    if not (issue := hub.find(address.path)):
        raise refusal(address, "there is no such issue, or you cannot see it. Check the name, and `gh auth status`.")
    if "pull_request" in issue or not _is_campaign(issue):
        raise refusal(address, f"this is not a campaign's issue. `labhand status -R {address.repository}` lists them.")
    thread, now, is_open = comments(hub, address), state(issue), issue["state"] == "open"
    posted = next((one["body"] for one in voice.marked(hub, address.repository, thread, "status -->")), "")
    is_attended = now in ("running", "paused")  # for any other, a lab's shift may be asleep
    gone = printable(presence.gone(hub, address, posted, thread)) if is_attended else ""
    status = f"{gone}\n\n{plain(posted)}".strip()
    return Look(address, printable(issue["title"]), issue["html_url"], now, is_open, status, gone)


def comments(hub: Hub, address: Address) -> list[Json]:
    return list(hub.each(f"{address.path}/comments"))


def state(issue: Json) -> str:
    labels = {label["name"] for label in issue["labels"]}
    return next((name for name in (*OVER, *NEEDS_A_PERSON, "running") if f"labhand:{name}" in labels), SUBMITTED)


def summary(hub: Hub, seen: Look) -> dict[str, Json]:
    """What `status --json` prints of a local campaign, once there is a record, and where to find the rest."""
    recorded = presence.recorded(hub, seen.address)
    ended = seen.state in (*OVER, "in-review")
    return {
        **recorded,
        "campaign": str(seen.address),
        "url": seen.url,
        "title": seen.title,
        "state": recorded.get("state", SUBMITTED) if seen.state == SUBMITTED else seen.state,
        "status": seen.status,
        "coordinator_gone": seen.coordinator_gone or None,
        "pull_request": _pull_request(hub, seen.address, str(recorded["id"])) if ended and "id" in recorded else None,
    }


def listed(hub: Hub, repository: str) -> list[dict[str, Json]]:
    """The latest hundred, and new issues that no coordinator has labelled yet."""
    path = f"/repos/{repository}/issues"
    if (labelled := hub.find(path, labels="labhand", state="all", per_page=PAGE)) is None:
        raise refusal(repository, "there is no such repository, or you cannot see it. Check `gh auth status`.")
    issues = {one["number"]: one for one in [*labelled, *hub.get(path, per_page=PAGE)] if "pull_request" not in one}
    return [
        {
            "campaign": str(Address(repository, number)),
            "url": issue["html_url"],
            "title": printable(issue["title"]),
            "state": state(issue),
            "owner": issue["user"]["login"] if issue["user"] else "ghost",
        }
        for number, issue in sorted(issues.items(), reverse=True)
        if _is_campaign(issue)
    ]


def plain(markdown: str) -> str:
    text = _MARKUP.sub(lambda found: found[1] or found[2] or "", printable(markdown))
    return re.sub(r"\n{3,}", "\n\n", text.replace("\u2060", "")).strip()


def _is_campaign(issue: Json) -> bool:
    if state(issue) != SUBMITTED:
        return True
    from labhand import brief  # slow to load, and seldom needed

    return brief.looks_like_brief(issue["body"] or "")


def _pull_request(hub: Hub, address: Address, campaign: str) -> str | None:
    head = f"{address.repository.partition('/')[0]}:{result_branch(address.number, campaign)}"
    found = hub.get(f"/repos/{address.repository}/pulls", head=head, state="all")
    return found[0]["html_url"] if found else None
