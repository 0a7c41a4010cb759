"""Acting as the App or as one person: tokens, and the repositories that they reach."""

import asyncio
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

import jwt
from githubkit import GitHub

from labhand.github.api import Api, Json
from labhand.github.credentials import Credentials
from labhand.github.pace import Pace
from labhand.lab import Lab
from labhand.store.mirror import Remote

RENEW_EARLY = 600  # seconds before a token expires, so that it outlasts a long push
RELIST_INSTALLATIONS = 3000  # that request is counted, so it is made about as often as a token is renewed


@dataclass
class Repository:
    id: int
    name: str  # owner/name
    private: bool
    default_branch: str
    clone_url: str
    html_url: str
    api: Api
    bot: str  # the login that our own comments carry

    @classmethod
    def of(cls, found: Json, api: Api, bot: str) -> "Repository":
        names = ("private", "default_branch", "clone_url", "html_url")
        return cls(found["id"], found["full_name"], **{name: found[name] for name in names}, api=api, bot=bot)

    def update(self, latest: "Repository") -> None:
        """In place, so that all who hold it follow a new name."""
        vars(self).update(vars(latest))

    @property
    def as_app(self) -> bool:
        return self.bot.endswith("[bot]")

    @property
    def path(self) -> str:
        return f"/repos/{self.name}"

    async def remote(self) -> Remote:
        return Remote(self.clone_url, await self.api.token.get())


class Identity(Protocol):
    WHAT_TO_CHECK: str

    @property
    def has_answered(self) -> bool:
        """Whether GitHub has ever accepted these credentials."""

    async def repositories(self) -> list[Repository]: ...


def of(github: GitHub[Any], credentials: Credentials, lab: Lab, counts: Path) -> Identity:
    """`counts` is the folder that keeps what has been sent."""
    if credentials.app_id:
        return App(github, credentials, counts)
    api = Api(github, PersonalToken(credentials.secret), Pace(counts / "person.json"))
    return Person(api, [*lab.repositories, *filter(None, [lab.control])])


@dataclass(repr=False)
class PersonalToken:
    token: str

    async def get(self) -> str:
        return self.token

    def forget(self) -> None:
        """There is no other."""


class Person:
    WHAT_TO_CHECK = "Check `gh auth status`, and the repository's name."

    def __init__(self, api: Api, names: list[str]) -> None:
        self._api, self._names, self._login, self.has_answered = api, list(dict.fromkeys(names)), "", False

    async def repositories(self) -> list[Repository]:
        self._login = self._login or (await self._api.get("/user"))["login"]
        found = [Repository.of(await self._api.get(f"/repos/{name}"), self._api, self._login) for name in self._names]
        self._names, self.has_answered = [repository.name for repository in found], True
        return found


class AppToken:
    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials

    async def get(self) -> str:
        now = int(time.time())
        claims = {"iss": self._credentials.app_id, "iat": now - 60, "exp": now + 480}
        return jwt.encode(claims, self._credentials.secret, "RS256")

    def forget(self) -> None:
        """Each request signs a new one."""


class InstallationToken:
    def __init__(self, app: Api, installation: int) -> None:
        self._app, self._path = app, f"/app/installations/{installation}/access_tokens"
        self._token, self._good_until, self._minting = "", 0.0, asyncio.Lock()

    async def get(self) -> str:
        async with self._minting:
            if time.time() >= self._good_until:
                minted = (await self._app.send("POST", self._path)).json()
                self._token = minted["token"]
                self._good_until = datetime.fromisoformat(minted["expires_at"]).timestamp() - RENEW_EARLY
            return self._token

    def forget(self) -> None:
        self._good_until = 0


class App:
    WHAT_TO_CHECK = "Check LABHAND_APP_ID, LABHAND_APP_KEY and GITHUB_API_URL."

    def __init__(self, github: GitHub[Any], credentials: Credentials, counts: Path) -> None:
        self._github, self._api, self._counts = github, Api(github, AppToken(credentials)), counts
        self._installations: dict[int, Api] = {}
        self._listed_at, self._bot = 0.0, ""

    @property
    def has_answered(self) -> bool:
        return bool(self._bot)

    async def repositories(self) -> list[Repository]:
        if not self._installations or time.time() > self._listed_at + RELIST_INSTALLATIONS:
            self._bot = f"{(await self._api.get('/app'))['slug']}[bot]"
            ids = [one["id"] async for one in self._api.each("/app/installations") if not one.get("suspended_at")]
            self._installations = {id: self._installations.get(id) or self._installation(id) for id in ids}
            self._listed_at = time.time()
        return [
            Repository.of(found, api, self._bot)
            for api in self._installations.values()
            async for found in api.each("/installation/repositories", under="repositories")
            if found["has_issues"] and not found["archived"]
        ]

    def _installation(self, id: int) -> Api:
        return Api(self._github, InstallationToken(self._api, id), Pace(self._counts / f"{id}.json"))
