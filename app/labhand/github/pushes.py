"""Briefs that arrive as `briefs/NAME.md` on the default branch. Each new one is filed as an issue."""

import base64
import hashlib
import re
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

from labhand.github.identity import Repository
from labhand.github.inbox import Issue, login

FOLDER = "briefs"
_FILED = re.compile(r"\s*<!-- labhand:filed (?P<file>\w+) (?P<push>\d+) for (?P<owner>[\w-]+) -->\s*\Z")
_FENCED = re.compile(r"(`{3,})markdown\n(.*\n)\1", re.DOTALL)


@dataclass(frozen=True)
class Push:
    id: int
    by: str  # who pushed or merged, which unlike a commit's author cannot be made up
    before: str
    after: str


@dataclass(frozen=True)
class PushedBrief:
    path: str
    blob: str
    is_new: bool


def mark(key: str, version: int, owner: str) -> str:
    """Ends the text of an issue that labhand files on a member's behalf."""
    return f"<!-- labhand:filed {key} {version} for {owner} -->"


def filed_for(body: str) -> tuple[str, str | None]:
    """An issue's body without our mark and fence, and for whom it was filed."""
    if not (filed := _FILED.search(body[-200:])):
        return body, None
    body = body.removesuffix(filed[0]).replace("\r\n", "\n")
    fenced = _FENCED.fullmatch(body)
    return fenced[2] if fenced else body, filed["owner"]


async def since(repository: Repository, last: int, not_before: float) -> list[Push]:
    """Oldest first."""
    found = await repository.api.get(f"{repository.path}/activity", ref=repository.default_branch, per_page=100)
    recent = [one for one in found if datetime.fromisoformat(one["timestamp"]).timestamp() >= int(not_before)]
    return [
        Push(one["id"], login(one["actor"]), one["before"], one["after"]) for one in recent[::-1] if one["id"] > last
    ]


async def changed_briefs(repository: Repository, push: Push) -> list[PushedBrief]:
    """A file that was only renamed is not new."""
    after = await _listing(repository, push.after)
    before = await _listing(repository, push.before) if after else {}
    return [PushedBrief(path, blob, path not in before) for path, blob in after.items() if blob not in before.values()]


async def text(repository: Repository, brief: PushedBrief) -> str:
    blob = await repository.api.get(f"{repository.path}/git/blobs/{brief.blob}")
    return base64.b64decode(blob["content"]).decode("utf-8-sig", "replace")


async def file(repository: Repository, push: Push, brief: PushedBrief, title: str, body: str) -> None:
    """A new file opens an issue, once. A changed one only mends its issue, and only until that has started."""
    api, path = repository.api, f"{repository.path}/issues"
    key = hashlib.sha256(brief.path.encode()).hexdigest()[:16]
    request = {"title": title, "body": f"{body}\n\n{mark(key, push.id, push.by)}"}
    async for found in api.each(path, state="all", creator=repository.bot):
        issue = Issue.of(found)
        if issue.author != repository.bot or not (filed := _FILED.search(issue.body[-200:])) or filed["file"] != key:
            continue
        if int(filed["push"]) >= push.id:
            return
        states = {label for label in issue.labels if label.startswith("labhand:")}
        if issue.is_open and states <= {"labhand:invalid", "labhand:awaiting-approval"}:
            await api.write("PATCH", f"{path}/{issue.number}", request)
            return
        break
    if brief.is_new:
        await api.write("POST", path, request)


async def _listing(repository: Repository, commit: str) -> dict[str, str]:
    found = commit.strip("0") and await repository.api.find(f"{repository.path}/contents/{FOLDER}?ref={quote(commit)}")
    files = found if isinstance(found, list) else []
    return {one["path"]: one["sha"] for one in files if one["type"] == "file" and one["name"].lower().endswith(".md")}
