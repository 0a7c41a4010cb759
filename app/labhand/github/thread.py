"""One issue's comments, labels and reactions. Each write first looks at what is there, so it is safe to repeat."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from urllib.parse import quote

import structlog

from labhand.github.api import GitHubError, Json
from labhand.github.identity import Repository
from labhand.github.inbox import Issue, login
from labhand.github.labels import COLOURS, LABEL, STATES

_KEY = re.compile(r"<!-- labhand:([\w:.-]+) -->")
_EDITOR = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    issue(number: $number) { title body lastEditedAt editor { __typename login } }
  }
}"""
_WRITER = "query($id: ID!) { node(id: $id) { ... on Comment { body lastEditedAt editor { login } } } }"

log = structlog.get_logger()


@dataclass(frozen=True)
class Comment:
    id: int
    node: str
    author: str
    body: str
    at: float
    edited: bool
    reactions: frozenset[str]

    @classmethod
    def of(cls, found: Json) -> "Comment":
        body = (found["body"] or "").replace("\r\n", "\n")
        at, edited = datetime.fromisoformat(found["created_at"]).timestamp(), found["updated_at"] != found["created_at"]
        return cls(found["id"], found["node_id"], login(found["user"]), body, at, edited, _reactions(found))

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.body.encode(errors="replace")).hexdigest()[:32]


@dataclass(frozen=True)
class Text:
    """An issue's text and who last wrote it, from one reply, so that no edit can come between the two."""

    title: str
    body: str
    editor: str | None


class Thread:
    def __init__(self, repository: Repository, number: int) -> None:
        self.repository, self.number = repository, number
        self.comments: list[Comment] = []  # other people's
        self._ours: dict[str, Comment] = {}
        self._labels: set[str] = set()
        self._reactions: set[tuple[int | None, str]] = set()
        self._refused: set[object] = set()

    @property
    def address(self) -> str:
        return f"{self.repository.id}-{self.number}"

    @property
    def everything(self) -> list[Comment]:
        return [*self.comments, *self._ours.values()]

    @property
    def _path(self) -> str:
        return f"{self.repository.path}/issues/{self.number}"

    async def read(self) -> Issue | None:
        """Must follow any write that failed, since GitHub may have applied it. None if the issue is gone."""
        if not (found := await self.repository.api.find(self._path)):
            return None
        redirected = not found["repository_url"].lower().endswith(self.repository.path.lower())
        if redirected and (await self.repository.api.get(found["repository_url"]))["id"] != self.repository.id:
            return None  # by a transfer, and not by a new name
        comments = [Comment.of(one) async for one in self.repository.api.each(f"{self._path}/comments")]
        keys = {one.id: _KEY.match(one.body) for one in comments if one.author == self.repository.bot}
        self._ours = {key[1]: one for one in reversed(comments) if (key := keys.get(one.id))}
        self.comments = [one for one in comments if not keys.get(one.id)]
        self._reactions |= {(one.id, content) for one in comments for content in one.reactions}
        self._reactions |= {(None, content) for content in _reactions(found)}
        issue = Issue.of(found)
        self._labels = set(issue.labels)
        return issue

    async def text(self) -> Text:
        owner, name = self.repository.name.split("/")
        found = (await self.repository.api.query(_EDITOR, owner=owner, name=name, number=self.number))["repository"]
        issue = found["issue"]
        editor = login(issue["editor"]) + ("[bot]" if (issue["editor"] or {}).get("__typename") == "Bot" else "")
        return Text(issue["title"], issue["body"], editor if issue["lastEditedAt"] else None)

    async def was_edited(self, comment: Comment) -> bool:
        """Its timestamps miss an edit within the same second, which a script can make."""
        return comment.edited or (await last_words(self.repository, comment.node))[1] is not None

    def follows(self, key: str, comment: Comment) -> bool:
        """Whether we posted that after the comment."""
        return key in self._ours and self._ours[key].id > comment.id

    def posted(self, key: str) -> str | None:
        return self._ours[key].body if key in self._ours else None

    def shows(self, key: str, body: str) -> bool:
        return (self.posted(key) or "").strip() == keyed(key, body)

    async def post(self, key: str, body: str, *, routine: bool = False) -> Comment:
        """Once for each key, which the comment carries unseen."""
        if key not in self._ours:
            request = {"body": keyed(key, body)}
            posted = await self.repository.api.write("POST", f"{self._path}/comments", request, routine=routine)
            self._ours[key] = Comment.of(posted)
        return self._ours[key]

    async def tell(self, key: str, body: str, *, routine: bool = False) -> None:
        """Posts what the campaign can do without."""
        if key not in self._refused:
            with self._unless_refused(key):
                await self.post(key, body, routine=routine)

    async def put(self, key: str, body: str, *, routine: bool = False) -> None:
        """Posts the comment, or edits it in place."""
        await self.post(key, body)
        if not self.shows(key, body):
            path = f"{self.repository.path}/issues/comments/{self._ours[key].id}"
            await self.repository.api.write("PATCH", path, {"body": keyed(key, body)}, routine=routine)
            self._ours[key] = replace(self._ours[key], body=keyed(key, body))

    async def react(self, content: str, comment: int | None = None) -> None:
        exists = comment is None or any(one.id == comment for one in self.comments)
        if exists and (comment, content) not in self._reactions and (comment, content) not in self._refused:
            path = f"{self.repository.path}/issues/comments/{comment}" if comment else self._path
            with self._unless_refused((comment, content)):
                await self.repository.api.write("POST", f"{path}/reactions", {"content": content})
                self._reactions.add((comment, content))

    @contextmanager
    def _unless_refused(self, what: object) -> Iterator[None]:
        """A thread that is full or locked must not keep back the status or the result."""
        try:
            yield
        except GitHubError as error:
            if error.status != 403:
                raise
            log.warning("GitHub refused a comment or a reaction", issue=self.address, error=str(error))
            self._refused.add(what)

    async def label(self, state: str, kind: str | None = None) -> None:
        """The one place that sets the state label. Labels that are not ours stay."""
        api, current = self.repository.api, f"{LABEL}:{state}"
        for stale in sorted(self._labels & STATES.keys() - {current}):
            await api.write("DELETE", f"{self._path}/labels/{quote(stale)}")
            self._labels.discard(stale)
        present = {name.lower() for name in self._labels}
        if missing := [name for name in (LABEL, kind, current) if name and name not in present]:
            await self._create_labels(missing)
            await api.write("POST", f"{self._path}/labels", {"labels": missing})
            self._labels.update(missing)

    async def _create_labels(self, names: list[str]) -> None:
        api, path = self.repository.api, f"{self.repository.path}/labels"
        existing = {label["name"].lower() async for label in api.each(path)}
        for name in (name for name in names if name not in existing):
            try:
                await api.write("POST", path, {"name": name, "color": COLOURS[name]})
            except GitHubError as error:
                if error.status != 422:  # another campaign made it first
                    raise


async def last_words(repository: Repository, node: str) -> tuple[str, str | None]:
    """The text of a comment or a review, and who last edited it, if anyone has."""
    found = (await repository.api.query(_WRITER, id=node))["node"]
    return found["body"], login(found["editor"]) if found["lastEditedAt"] else None


def keyed(key: str, body: str) -> str:
    return f"<!-- labhand:{key} -->\n{body}".strip()


def _reactions(found: Json) -> frozenset[str]:
    return frozenset(
        name for name, count in found.get("reactions", {}).items() if name in ("eyes", "rocket", "+1") and count
    )
