"""Which repository and issue a person means."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from labhand.client import hub
from labhand.client.clone import Clone
from labhand.reading.problems import Problem, Refused

_NAME = r"(?:(?:https?://)?(?P<host>[^/]+)/)?(?P<name>[\w-]+/(?!\.+(?:[/#]|$))[\w.-]+?)(?:\.git)?"
_REPOSITORY = re.compile(_NAME + "/?", re.ASCII)
_ISSUE = re.compile(_NAME + r"(?:#|/issues/)(?P<number>\d+)(?:[/?#].*)?", re.ASCII)


@dataclass(frozen=True)
class Address:
    repository: str  # owner/name
    number: int

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"

    @property
    def path(self) -> str:
        return f"/repos/{self.repository}/issues/{self.number}"


def refusal(place: object, message: str) -> Refused:
    return Refused([Problem(str(place), None, "", message)])


def repository(typed: str) -> str:
    if not (found := _REPOSITORY.fullmatch(typed)):
        raise refusal(typed, "this is not a repository. Give it as OWNER/NAME.")
    return _on_our_host(found)


def current_repository(chosen: str | None) -> str | None:
    if chosen:
        return repository(chosen)
    clone = Clone.around(Path.cwd())
    return clone.repository() if clone else None


def issue(typed: str, chosen: str | None) -> Address:
    if found := _ISSUE.fullmatch(typed):
        return Address(_on_our_host(found), int(found["number"]))
    if not re.fullmatch("#?[0-9]+", typed):
        raise refusal(typed, "this is not an issue. Give its number, OWNER/NAME#NUMBER, or its URL.")
    if not (name := current_repository(chosen)):
        raise refusal(typed, f"this folder is no clone of a repository on {hub.host()}. Add -R OWNER/NAME.")
    return Address(name, int(typed.removeprefix("#")))


def control(owner: str) -> str:
    """The lab's control repository, which need not exist."""
    chosen = os.environ.get("LABHAND_CONTROL")
    return repository(chosen) if chosen else f"{owner}/labhand-control"


def _on_our_host(found: re.Match[str]) -> str:
    host = (found["host"] or hub.host()).lower().removeprefix("www.")
    if host != hub.host() and not hub.api_url().endswith(f"//{host}"):
        raise refusal(found[0], f"this is on {host}, not on {hub.host()}. Set GH_HOST={host} if you mean it.")
    return found["name"]
