"""A campaign's pull request: opening it, keeping its text and its check true, and answering its reviewers."""

import re
from dataclasses import dataclass

from labhand.github.api import GitHubError, Json
from labhand.github.identity import Repository
from labhand.github.inbox import login
from labhand.github.thread import keyed, last_words

CHECK = "labhand evidence"
_ANSWER = re.compile(r"<!-- labhand:(answer:\w+) -->")


@dataclass(frozen=True)
class Pull:
    number: int
    url: str
    body: str
    head: str
    branch: str
    base_branch: str
    is_open: bool
    merged: bool
    mergeable: bool | None  # None while GitHub works it out

    @classmethod
    def of(cls, found: Json) -> "Pull":
        refs = (found["head"]["sha"], found["head"]["ref"], found["base"]["ref"])
        state = (found["state"] == "open", bool(found.get("merged_at")), found.get("mergeable"))
        return cls(found["number"], found["html_url"], (found["body"] or "").replace("\r\n", "\n"), *refs, *state)


@dataclass(frozen=True)
class Remark:
    """A request for changes, or a comment on a line."""

    node: str
    author: str
    place: str = ""
    thread: int | None = None


class Pulls:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._answers: set[str] = set()
        self._checks: dict[str, str] = {}  # by commit: the title that it shows

    @property
    def _path(self) -> str:
        return f"{self._repository.path}/pulls"

    async def find(self, branch: str) -> Pull | None:
        repository = self._repository
        found = await repository.api.get(self._path, head=f"{repository.name.partition('/')[0]}:{branch}", state="all")
        return next((Pull.of(one) for one in found if login(one["user"]) == repository.bot), None)

    async def open(self, title: str, branch: str, base: str, body: str) -> Pull:
        api, request = self._repository.api, {"title": title, "head": branch, "base": base, "body": body}
        try:
            return Pull.of(await api.write("POST", self._path, {**request, "draft": True}))
        except GitHubError as error:
            if error.status == 422 and "draft" in str(error).lower():  # some plans have no drafts
                return Pull.of(await api.write("POST", self._path, request))
            raise

    async def read(self, number: int) -> Pull:
        return Pull.of(await self._repository.api.get(f"{self._path}/{number}"))

    async def rewrite(self, number: int, body: str) -> None:
        await self._repository.api.write("PATCH", f"{self._path}/{number}", {"body": body})

    async def remarks(self, number: int) -> list[Remark]:
        """Also notes which answers of ours are there, so it must follow any write that failed."""
        api, found = self._repository.api, []
        self._checks.clear()
        async for review in api.each(f"{self._path}/{number}/reviews"):
            own = login(review["user"]) == self._repository.bot  # GitHub lets nobody request changes of themselves
            if review["state"] == "CHANGES_REQUESTED" or (own and review["state"] == "COMMENTED" and review["body"]):
                found.append(Remark(review["node_id"], login(review["user"])))
        async for comment in api.each(f"{self._path}/{number}/comments"):
            author, ours = login(comment["user"]), _ANSWER.match(comment["body"])
            if ours and author == self._repository.bot:
                self._answers.add(ours[1])
            else:
                line = comment.get("line") or comment.get("original_line")
                place = f"{comment['path']}:{line}" if line else comment["path"]
                found.append(Remark(comment["node_id"], author, place, comment.get("in_reply_to_id") or comment["id"]))
        return found

    async def words(self, remark: Remark) -> tuple[str, str]:
        """Its text, and who last wrote it. Only GraphQL tells an edit from the submitting of a pending review."""
        body, editor = await last_words(self._repository, remark.node)
        return body, editor or remark.author

    async def answer(self, number: int, thread: int, remark: str, body: str) -> None:
        if (key := f"answer:{remark}") in self._answers:
            return
        try:
            path = f"{self._path}/{number}/comments/{thread}/replies"
            await self._repository.api.write("POST", path, {"body": keyed(key, body)})
        except GitHubError as error:
            if error.status not in (404, 422):  # the thread was deleted
                raise
        self._answers.add(key)

    async def check(self, commit: str, *, holds: bool, title: str, summary: str, url: str) -> None:
        """Only an App can make a check run, so a person's token sets a commit status."""
        if self._checks.get(commit) == title:
            return
        api, repository = self._repository.api, self._repository.path
        if self._repository.as_app:
            runs = (await api.get(f"{repository}/commits/{commit}/check-runs", check_name=CHECK))["check_runs"]
            if title not in [run["output"]["title"] for run in runs[:1]]:
                check = {"name": CHECK, "head_sha": commit, "details_url": url, "status": "completed"}
                outcome = {
                    "conclusion": "success" if holds else "neutral",
                    "output": {"title": title, "summary": summary},
                }
                await api.write("POST", f"{repository}/check-runs", check | outcome)
        else:
            statuses = [
                one for one in await api.get(f"{repository}/commits/{commit}/statuses") if one["context"] == CHECK
            ]
            if title not in [status["description"] for status in statuses[:1]]:
                status = {"state": "success" if holds else "pending", "description": title, "target_url": url}
                await api.write("POST", f"{repository}/statuses/{commit}", status | {"context": CHECK})
        self._checks[commit] = title
