"""Notices which of a repository's issues have changed. While none has, a look costs one uncounted request."""

from dataclasses import dataclass
from datetime import UTC, datetime

from labhand.github import speech
from labhand.github.api import Json
from labhand.github.identity import Repository


@dataclass(frozen=True)
class Issue:
    """An issue, or a pull request."""

    number: int
    author: str
    body: str
    labels: frozenset[str]
    is_open: bool
    is_pull: bool
    comments: int
    updated_at: str

    @classmethod
    def of(cls, found: Json) -> "Issue":
        return cls(
            number=found["number"],
            author=login(found["user"]),
            body=found["body"] or "",
            labels=frozenset(label["name"] for label in found["labels"]),
            is_open=found["state"] == "open",
            is_pull="pull_request" in found,
            comments=found["comments"],
            updated_at=found["updated_at"],
        )


def login(user: Json) -> str:
    return str(user["login"]) if user else "ghost"


async def unanswered(repository: Repository, commands: set[str], since: float) -> set[int]:
    """The issues on which someone gave one of those commands since then, and labhand has posted nothing after it."""
    waiting: set[int] = set()
    start = datetime.fromtimestamp(since, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    async for found in repository.api.each(f"{repository.path}/issues/comments", since=start):
        number, body = int(found["issue_url"].rpartition("/")[2]), found["body"] or ""
        if login(found["user"]) == repository.bot and body.startswith("<!-- labhand:"):
            waiting.discard(number)
        elif isinstance(said := speech.read(body), speech.Command) and said.name in commands:
            waiting.add(number)
    return waiting


class Inbox:
    def __init__(self) -> None:
        self._seen: dict[int, int] = {}  # by content, since timestamps count only whole seconds
        self._up_to: str | None = None

    async def changed(self, repository: Repository) -> list[Issue]:
        """At first every open issue; afterwards those that changed, closed ones too."""
        api, path, issues = repository.api, f"{repository.path}/issues", list[Issue]()
        async for found in api.each(path, state="all", sort="updated", direction="desc"):
            if found["updated_at"] < (self._up_to or "") or (issues and self._up_to is None):
                break
            issues.append(Issue.of(found))
        newest = issues[0].updated_at if issues else self._up_to or ""
        if self._up_to is None:
            issues += [Issue.of(found) async for found in api.each(path, state="open")]
        self._up_to = newest
        latest = {issue.number: issue for issue in issues}.values()
        changed = [issue for issue in latest if self._seen.get(issue.number) != hash(issue)]
        self._seen |= {issue.number: hash(issue) for issue in changed}
        return sorted(changed, key=lambda issue: issue.number)
