"""The operator's copy of the lab's keys. GitHub shows the App's key once, and never gives a secret back."""

import shlex
from pathlib import Path

import platformdirs

from cluster_runner.files import publish, read
from labhand.client import hub
from labhand.store import files

APP_ID, APP_KEY = "LABHAND_APP_ID", "LABHAND_APP_KEY"
RECORD_KEY, WEBHOOK_SECRET = "LABHAND_RECORD_KEY", "LABHAND_WEBHOOK_SECRET"


class Keys:
    """A file that a shell can source before `labhand serve`."""

    def __init__(self, control: str) -> None:
        self.path = Path(platformdirs.user_config_path("labhand"), hub.host(), f"{control.lower()}.env")
        words = (word.partition("=") for word in shlex.split(read(self.path), comments=True))
        self.values = {name: value for name, equals, value in words if equals}

    @property
    def has_app(self) -> bool:
        return APP_ID in self.values and APP_KEY in self.values

    def keep(self, values: dict[str, str]) -> None:
        self.values |= values
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        publish(self.path, "".join(f"export {name}={shlex.quote(v)}\n" for name, v in self.values.items()), 0o600)
        files.sync(self.path)
        files.sync(self.path.parent)
