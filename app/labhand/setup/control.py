"""The lab's private control repository."""

import re
from functools import cached_property

from github.PublicKey import encrypt

from labhand.client.hub import Hub, Json
from labhand.lab import Lab
from labhand.reading.problems import Problem, Refused
from labhand.setup import pin
from labhand.setup.lab_files import LabFiles
from labhand.setup.repository import Repository

DEFAULT_NAME = "labhand-control"


class Control(Repository):
    def __init__(self, hub: Hub, typed: str) -> None:
        found = re.fullmatch(r"(?:https?://[^/]+/)?([\w-]+)(?:/(\w[\w.-]*?)(?:\.git)?)?/?", typed, re.ASCII)
        if not found:
            raise Refused([Problem(typed, None, "", "write the lab as OWNER, or as OWNER/CONTROL_REPOSITORY.")])
        super().__init__(hub, f"{found[1]}/{found[2] or DEFAULT_NAME}")

    @cached_property
    def owner(self) -> Json:
        login = self.name.partition("/")[0]
        if account := self.found["owner"] if self.found else self.hub.find(f"/users/{login}"):
            return account
        raise self.refusal(f'GitHub has no user or organization "{login}". Check its spelling.')

    @property
    def in_organization(self) -> bool:
        return bool(self.owner["type"] == "Organization")

    @property
    def is_admin(self) -> bool:
        return bool(self.facts["permissions"]["admin"])

    @cached_property
    def files(self) -> LabFiles:
        return LabFiles.in_repository(self)

    @property
    def pinned(self) -> str | None:
        return pin.read(self.read(pin.FILE) or "")

    def refusal(self, message: str) -> Refused:
        return Refused([Problem(self.name, None, "", message)])

    def require_existing(self) -> None:
        if not self.found or not self.files.texts:
            raise self.refusal(f"there is no such lab, or you cannot see it. Run `labhand lab init {self.name}`.")

    def require_private(self) -> None:
        if not self.facts["private"] or self.facts.get("visibility") == "internal":
            raise self.refusal(
                "this repository is not private, so strangers could reach a runner on the cluster. Make it private."
            )

    def require_admin(self) -> None:
        if not self.is_admin:
            raise self.refusal(f"{self.hub.login} is not an admin of this repository. Ask one to run this.")

    def lab(self) -> Lab:
        try:
            return self.files.load()
        except Refused as refused:
            if not (pinned := self.pinned) or pinned == pin.own():
                raise
            hint = f"if these files are right, this labhand is too old for them: {pin.install_command(pinned)}"
            raise Refused([*refused.problems, Problem(f"{self.name}/{pin.FILE}", None, "", hint)]) from None

    def runners(self) -> list[Json]:
        return self.each("actions/runners", under="runners")

    def secrets(self) -> set[str]:
        """Their names, which GitHub keeps in upper case. It never gives a value back."""
        return {secret["name"].upper() for secret in self.each("actions/secrets", under="secrets")}

    def set_secret(self, name: str, value: str) -> None:
        key = self.hub.get(f"{self.path}/actions/secrets/public-key")
        body = {"encrypted_value": encrypt(key["key"], value), "key_id": key["key_id"]}
        self.hub.write("PUT", f"{self.path}/actions/secrets/{name}", body)
