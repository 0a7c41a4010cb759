"""Requests under one token: reads that are free while nothing changes, and writes that are paced and never retried."""

import asyncio
import itertools
import re
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextvars import ContextVar
from typing import Any, Protocol

import httpx
from githubkit import GitHub
from githubkit.exception import GitHubException, RequestFailed

from labhand.github.pace import Pace
from labhand.reading.problems import Fault

PAGE = 100
REMEMBERED_REPLIES = 2000
Json = Any
_NOT_CONTENT = re.compile(r"/(labels(/[^/]+)?|reactions|check-runs|statuses/\w+|dispatches)$")
# Awaited before each write of the task that sets it, when the text is fixed, so GitHub is never ahead of a cluster.
BEFORE_WRITE: ContextVar[Callable[[], Awaitable[None]] | None] = ContextVar("before_write", default=None)


class GitHubError(Fault):
    """`status` is None when no clear reply came, so a write may or may not have been applied."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Later(Exception):
    """Nothing was sent, because a rate limit is near or reached."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class Token(Protocol):
    async def get(self) -> str: ...

    def forget(self) -> None: ...


def client(api_url: str) -> GitHub[Any]:
    return GitHub(base_url=api_url, auto_retry=False, http_cache=False, timeout=30, user_agent="labhand")


class Api:
    def __init__(self, github: GitHub[Any], token: Token, pace: Pace | None = None) -> None:
        self._github, self.token, self._pace = github, token, pace or Pace()
        self._replies: OrderedDict[str, tuple[str, Json]] = OrderedDict()
        self._writing = asyncio.Lock()

    async def get(self, path: str, **params: str | int) -> Json:
        url = str(httpx.URL(path).copy_merge_params(params))
        tag, known = self._replies.get(url, ("", None))
        response = await self.send("GET", url, headers={"If-None-Match": tag} if tag else {})
        if response.status_code != 304:
            tag, known = response.headers.get("etag", ""), response.json()
        self._replies[url] = tag, known
        self._replies.move_to_end(url)
        if len(self._replies) > REMEMBERED_REPLIES:
            self._replies.popitem(last=False)
        return known

    async def find(self, path: str) -> Json | None:
        try:
            return await self.get(path)
        except GitHubError as error:
            if error.status in (404, 410):
                return None
            raise

    async def each(self, path: str, *, under: str = "", **params: str | int) -> AsyncIterator[Json]:
        """Goes by the page's length: a full page's ETag stays the same when a next page appears."""
        for number in itertools.count(1):
            reply = await self.get(path, per_page=PAGE, page=number, **params)
            page = reply[under] if under else reply
            for item in page:
                yield item
            if len(page) < PAGE:
                return

    async def query(self, query: str, **variables: object) -> Json:
        url = str(self._github.config.base_url).removesuffix("/").removesuffix("/v3") + "/graphql"
        reply = (await self.send("POST", url, json={"query": query, "variables": variables})).json()
        if reply.get("errors"):
            raise GitHubError(f"GitHub refused a query: {reply['errors'][0]['message']}")
        return reply["data"]

    async def write(self, method: str, path: str, body: Json = None, *, routine: bool = False) -> Json:
        if before := BEFORE_WRITE.get():
            await before()
        async with self._writing:
            content = not _NOT_CONTENT.search(path)
            if wait := self._pace.wait(content=content, routine=routine):
                raise Later(wait)
            self._pace.take(content=content)
            try:
                response = await self.send(method, path, json=body)
            except Later as later:  # it was sent, so the caller must look before it writes again
                raise GitHubError(f"GitHub answered {method} {path} with a wait of {later.seconds:.0f} s.") from None
        return response.json() if response.content else None

    async def send(
        self, method: str, url: str, *, json: Json = None, headers: dict[str, str] | None = None
    ) -> httpx.Response:
        if wait := self._pace.held():
            raise Later(wait)
        headers = {"Authorization": f"Bearer {await self.token.get()}", **(headers or {})}
        try:
            return (await self._github.arequest(method, url, json=json, headers=headers)).raw_response
        except RequestFailed as failure:
            response = failure.response.raw_response
        except GitHubException as error:
            raise GitHubError(f"GitHub did not answer {method} {url}: {error.__cause__ or error!r}") from None
        if response.status_code == 401:
            self.token.forget()
        if wait := _told_to_wait(response):
            self._pace.hold(wait)
            raise Later(wait)
        message = f"GitHub answered {method} {url} with {response.status_code}: {response.text[:300]}"
        raise GitHubError(message, response.status_code)


def _told_to_wait(response: httpx.Response) -> float:
    headers = response.headers
    if response.status_code not in (403, 429):
        return 0
    if headers.get("retry-after", "").isdigit():
        return max(int(headers["retry-after"]), 1)
    if headers.get("x-ratelimit-remaining") == "0":
        return max(int(headers.get("x-ratelimit-reset", 0)) - time.time(), 1)
    return 60 if response.status_code == 429 or "rate limit" in response.text.lower() else 0
