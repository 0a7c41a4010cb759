"""The person's own calls to GitHub, with gh's token. It stays in memory, and no write is ever retried."""

import itertools
import os
import subprocess
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from github import Auth, Github, GithubException
from requests import RequestException

from labhand.reading.problems import Fault
from labhand.store.mirror import Remote
from labhand.views.text import printable

PAGE = 100
Json = Any


class HubError(Fault):
    """`status` is None when no reply came."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_unclear(self) -> bool:
        """Whether a write may have been applied all the same, and a read is worth another try."""
        return self.status is None or self.status >= 500


def host() -> str:
    return os.environ.get("GH_HOST", "").lower() or "github.com"


def api_url() -> str:
    if chosen := os.environ.get("GITHUB_API_URL"):
        return chosen.rstrip("/")
    if host() == "github.localhost":
        return "http://api.github.localhost"
    hosted = host() == "github.com" or host().endswith(".ghe.com")
    return f"https://api.{host()}" if hosted else f"https://{host()}/api/v3"


def gh(*arguments: str, cwd: Path | None = None) -> str:
    """What gh prints. An extension is told by GH_PATH which gh started it."""
    command = [os.environ.get("GH_PATH") or "gh", *arguments]
    try:
        done = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except FileNotFoundError:
        raise Fault("gh is not on PATH. Install it from https://cli.github.com, then run `gh auth login`.") from None
    if done.returncode:
        raise HubError(f"`gh {' '.join(arguments)}` failed: {done.stderr.strip()}")
    return done.stdout.strip()


def token() -> str:
    try:
        return gh("auth", "token", "--hostname", host())
    except HubError:
        raise Fault(f"gh is not logged in to {host()}. Run `gh auth login --hostname {host()}`.") from None


class Hub:
    """Paths start with a slash, and replies are GitHub's JSON."""

    def __init__(self) -> None:
        self._token = token()
        self._requester = Github(
            auth=Auth.Token(self._token),
            base_url=api_url(),
            user_agent="labhand",
            timeout=30,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester
        self._replies: dict[str, tuple[str, Json]] = {}

    @cached_property
    def login(self) -> str:
        return str(self.get("/user")["login"])

    def remote(self, repository: Json) -> Remote:
        """For git's fetches and pushes."""
        return Remote(repository["clone_url"], self._token)

    def get(self, path: str, **params: str | int) -> Json:
        """Asking again is not counted by GitHub unless the answer has changed."""
        url = f"{path}?{urlencode(params)}" if params else path
        tag, known = self._replies.get(url, ("", None))
        headers, found = self._send("GET", url, headers={"If-None-Match": tag} if tag else {})
        if found is None:  # 304
            return known
        self._replies[url] = headers.get("etag", ""), found
        return found

    def find(self, path: str, **params: str | int) -> Json | None:
        """None for what does not exist, or is hidden from this person."""
        try:
            return self.get(path, **params)
        except HubError as error:
            if error.status in (404, 410):
                return None
            raise

    def each(self, path: str, *, under: str = "", **params: str | int) -> Iterator[Json]:
        """Goes by the page's length: a full page's ETag stays the same when a next page appears."""
        for number in itertools.count(1):
            reply = self.get(path, per_page=PAGE, page=number, **params)
            page = reply[under] if under else reply
            yield from page
            if len(page) < PAGE:
                return

    def write(self, method: str, path: str, body: Json = None) -> Json:
        return self._send(method, path, body=body)[1]

    def _send(
        self, method: str, url: str, *, body: Json = None, headers: dict[str, str] | None = None
    ) -> tuple[dict[str, Any], Json]:
        what = f"{method} {url.partition('?')[0]}"
        try:
            return self._requester.requestJsonAndCheck(method, url, headers=headers, input=body)
        except GithubException as error:
            raise HubError(f"GitHub answered {what} with {error.status}: {_cause(error)}", error.status) from None
        except RequestException as error:
            message = f"{api_url()} did not answer {what} ({type(error).__name__}). Check the network, and try again."
            raise HubError(message) from None


def _cause(error: GithubException) -> str:
    data = error.data if isinstance(error.data, dict) else {}
    details = (one.get("message") if isinstance(one, dict) else one for one in data.get("errors", ()))
    said = ". ".join(str(part).rstrip(".") for part in (data.get("message"), *details) if part) or "no reason given"
    if error.status == 401:
        said += f". Run `gh auth login --hostname {host()}`"
    elif error.status >= 500 or "rate limit" in said.lower():
        said += ". Try again in a few minutes"
    return f"{printable(said)}."
