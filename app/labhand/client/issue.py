"""The issue that carries a brief: its body, and whether it has been opened before."""

import json
import re

from labhand import brief
from labhand.brief.front_matter import find_front_matter
from labhand.client import campaign
from labhand.client.hub import Hub, HubError, Json


def with_base(text: str, base: str) -> str | None:
    """The brief with one more key, and otherwise as it was typed. None if its layout allows no such edit."""
    front_matter, lines = find_front_matter(text), text.split("\n")
    assert front_matter
    start = front_matter.first_line - 1
    end = start + front_matter.yaml.count("\n") + 1
    first = next(index for index in range(start, end) if re.match(r"\s*[^\s#]", lines[index]))
    entry, indent = f"base: {json.dumps(base)}", lines[first].removesuffix(lines[first].lstrip())
    if lines[first].lstrip().startswith("{"):
        lines[first] = lines[first].replace("{", f"{{{entry}, ", 1)
    else:
        lines.insert(end, indent + entry)  # last, so that the other keys keep their line numbers
    edited = brief.parse(text := "\n".join(lines))
    return text if edited.brief and edited.brief.base == base and not edited.problems else None


def twins(hub: Hub, repository: str, asked: brief.Brief) -> list[Json]:
    """The person's open issues with this brief, newest first, whichever files were sent with it."""
    ignored = {} if asked.base else {"base": None}
    return [
        issue
        for issue in hub.each(f"/repos/{repository}/issues", creator=hub.login)
        if "pull_request" not in issue
        and campaign.state(issue) not in ("stopped", "failed")
        and (theirs := brief.parse(issue["body"] or "").brief)
        and theirs.model_copy(update=ignored) == asked
    ]


def create(hub: Hub, repository: str, title: str, body: str, asked: brief.Brief, earlier: list[Json]) -> Json:
    """Never twice: after an unclear answer the repository says whether it arrived."""
    try:
        return hub.write("POST", f"/repos/{repository}/issues", {"title": title, "body": body})
    except HubError as error:
        known = {issue["number"] for issue in earlier}
        for issue in twins(hub, repository, asked) if error.is_unclear else ():
            if issue["number"] not in known:
                return issue
        raise
