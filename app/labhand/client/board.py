"""The lab's board: what its coordinators say of themselves, and the place to wake them."""

import contextlib
import json
import re
from dataclasses import dataclass, field
from importlib import metadata

from packaging.version import InvalidVersion, Version

from labhand.client import address, voice
from labhand.client.hub import Hub, HubError, Json
from labhand.github import labels

_NAME = re.compile(r"<!-- labhand:board:(\S+) -->")
_DATA = re.compile(r"<!-- labhand-data ")


@dataclass(frozen=True)
class Board:
    hub: Hub
    control: str
    issue: Json = None  # None in a lab without a control repository
    coordinators: list[Json] = field(default_factory=list)
    trouble: str = ""  # why it could not be read

    @classmethod
    def of(cls, hub: Hub, owner: str) -> "Board":
        """Never fails for GitHub's sake: every command but `capacity` can do without it."""
        control = address.control(owner)
        try:
            if not (issues := hub.find(f"/repos/{control}/issues", labels=labels.BOARD, direction="asc")):
                return cls(hub, control)
            comments = list(hub.each(f"/repos/{control}/issues/{issues[0]['number']}/comments"))
            ours = voice.marked(hub, control, comments, "board:")
        except HubError as error:
            return cls(hub, control, trouble=str(error))
        found = {data["name"]: data for one in reversed(ours) if (data := _data(one["body"]))}
        return cls(hub, control, issues[0], [found[name] for name in sorted(found)])

    def upgrade(self) -> str:
        """What to do if this labhand is too old for the lab; else empty."""
        ours = metadata.version("labhand")
        for one in self.coordinators:
            with contextlib.suppress(InvalidVersion):
                if Version(ours) < (oldest := Version(str(one.get("oldest_client")))):
                    return (
                        f"This is labhand {ours}, and the lab needs {oldest} or later. Upgrade it as you installed it "
                        "(in a clone of labhand: `git pull && pip install .`), then run `labhand install`."
                    )
        return ""

    def wake(self) -> list[str]:
        """A comment starts the shift's workflow. Returns a note if that failed."""
        clusters = [cluster for one in self.coordinators for cluster in one.get("clusters", ())]
        trouble = self.trouble
        if self.issue and (not self.coordinators or any(cluster.get("on_shift") for cluster in clusters)):
            path = f"/repos/{self.control}/issues"
            try:
                comment = self.hub.write("POST", f"{path}/{self.issue['number']}/comments", {"body": "/wake"})
            except HubError as error:
                trouble = str(error)
            else:
                with contextlib.suppress(HubError):  # it has done its work
                    self.hub.write("DELETE", f"{path}/comments/{comment['id']}")
        return [f"The lab could not be woken, so an idle one may take five minutes. {trouble}"] if trouble else []


def _data(body: str) -> Json:
    """The JSON that ends the comment. A campaign's title may look like its start."""
    if name := _NAME.match(body):
        for start in _DATA.finditer(body):
            with contextlib.suppress(ValueError, TypeError):
                return {**json.loads(body[start.end() :].rstrip().removesuffix("-->")), "name": name[1]}
    return None
