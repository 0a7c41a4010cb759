"""Runs real workflow files on this machine, with act."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

from tests import toy

OFFLINE = (
    *("-P", "self-hosted=-self-hosted", "--action-offline-mode", "--no-cache-server", "--container-daemon-socket", "-"),
    *("--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"),
    *("--github-instance", "github.localhost"),
)


def tool(name):
    """`make test` installs these inside the virtual environment."""
    folders = (f"{sys.prefix}/conda/bin", f"{sys.prefix}/bin", os.environ["PATH"])
    return shutil.which(name, path=os.pathsep.join(folders))


class Run:
    def __init__(self, folder, workspace, event, payload, options, variables=None):
        """Runs in one `folder` share a tool cache, as a runner's do."""
        number = len(list(folder.glob("event-*.json")))
        toy.write(folder, {f"event-{number}.json": json.dumps(payload)})
        self._log = folder / f"act-{number}.log"
        environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "ACT_DISABLE_VERSION_CHECK": "1"}
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [tool("act"), event, "-e", folder / f"event-{number}.json", *OFFLINE, *options],
                cwd=workspace,
                env=environment | (variables or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    @property
    def log(self):
        """Without act's complaints that its folder is no clone."""
        return re.sub(r".*(inside a git repository|unable to get git).*\n", "", self._log.read_text())

    def succeeds(self):
        assert self.process.wait(200) == 0, self.log
        return self


def shift(operator, event="schedule", payload=None, length="5h"):
    """The control repository's workflow, with its secrets."""
    control, hub, folder = operator.control, operator.hub, operator.folder / "act"
    path = ".github/workflows/labhand.yml"
    workspace = toy.write(operator.folder / "workflow", {path: operator.file(path)})
    place = {"API_URL": hub.api_url, "SERVER_URL": hub.api_url, "REPOSITORY": control.full_name}
    options = [f"--env=GITHUB_{name}={value}" for name, value in (place | {"REF": "refs/heads/main"}).items()]
    secrets = control.secrets | {"GITHUB_TOKEN": hub.add_user("ada")}
    options += [f"--var=LABHAND_SHIFT={length}", *(f"--secret={name}={value}" for name, value in secrets.items())]
    variables = {"LABHAND_UV": find_uv_bin(), "LABHAND_PYTHON": str(Path(sys.executable).resolve())}
    variables |= {name: os.environ[name] for name in ["SLURM_CONF"] if name in os.environ} | package_settings()
    return Run(folder, workspace, event, payload or {}, options, variables)


def copy_of_this_labhand(folder):
    top = Path(__file__).parents[2]
    shutil.copytree(top, folder, symlinks=True, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests", "docs"))
    return folder


def package_settings():
    """What an installer needs to reach this machine's package index."""
    return {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "UV_", "SSL_", "REQUESTS_"))}
