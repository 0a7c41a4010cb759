"""ada, who owns the organization `lab`, at a terminal and a browser."""

import contextlib
import html
import json
import os
import re
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

import httpx
import psutil

from tests import toy
from tests.lab_setup import standins

CONTROL = "lab/labhand-control"


class Operator:
    def __init__(self, folder, hub):
        self.hub, self.folder, self.bin, self.root = hub, folder, folder / "bin", folder / "cluster"
        hub.add_organization("lab", owners=["ada"], members=["grace"])
        hub.offer_runner(standins.runner_archive(hub.api_url))
        self.source = standins.source(folder / "source")
        forbidden = dict.fromkeys(["systemctl", "loginctl", "scrontab"], standins.FORBIDDEN)
        standins.programs(self.bin, crontab=standins.CRONTAB, browser=standins.BROWSER, **forbidden)
        self.environment = hub.gh_environment("ada") | {"GITHUB_API_URL": hub.api_url, "NO_PROXY": "127.0.0.1"}
        self.environment |= {"PATH": f"{self.bin}:{os.environ['PATH']}", "BROWSER": str(self.bin / "browser")}
        self.environment |= {name: os.environ[name] for name in ["SLURM_CONF"] if name in os.environ}
        self.home, self.owner, self.installs_on = Path(self.environment["HOME"]), "lab", None

    @property
    def control(self):
        return self.hub.repository(f"{self.owner}/labhand-control")

    @property
    def keys(self):
        return self.home / f".config/labhand/github.localhost/{self.owner}/labhand-control.env"

    @property
    def runner_folder(self):
        return self.home / f".local/share/labhand/runners/{self.control.id}-c"

    def file(self, path):
        return self.control.try_git("show", f"main:{path}")

    def commits(self):
        return int(self.control.git("rev-list", "--count", "main"))

    def lab(self, command, *arguments, status=0, **variables):
        """Does in the browser whatever the command asks for. Returns its JSON, with what it `said`."""
        line = [toy.LABHAND, "lab", command, self.owner, *map(str, arguments), "--json"]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen(line, env=self.environment | variables, text=True, **pipes) as process:
            try:
                said = "".join(self._react(one.strip(), process) or one for one in process.stderr)
            except BaseException:
                process.kill()
                raise
            assert process.wait() == status and "Traceback" not in said, said + process.stdout.read()
            return json.load(process.stdout) | {"said": said}

    def init(self, *arguments, **options):
        return self.lab("init", "--source", self.source, *arguments, **options)

    def runner(self, *arguments, **options):
        return self.lab("runner", "--cluster", "c", *arguments, **options)

    def with_lab(self, cluster=None, **settings):
        """An initialized lab with one cluster, `c`."""
        cluster = {"kind": "workstation", "root": str(self.root), "runner": "labhand-c"} | (cluster or {})
        settings = {"members": ["ada", "grace"], "poll_interval": "0.3s"} | settings
        files = {"lab.yaml": json.dumps(settings), "clusters/c.yaml": json.dumps(cluster)}
        self.init("--lab", toy.write(self.folder / "files", files), TEST_MODEL_KEY="sk-test")
        return self

    def doctor(self, *arguments, **options):
        return self.lab("doctor", *arguments, **options)["checks"]

    def stop_runners(self):
        for file in self.home.glob(".local/share/labhand/runners/*/pid"):
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(int(file.read_text().split()[1]))
                if Path(process.cwd()).is_relative_to(self.home):
                    process.kill()

    def _react(self, line, process):
        if line.startswith("data:text/html,"):
            print("a slip of the hand", self._confirm(unquote(line)), sep="\n", file=process.stdin, flush=True)
        elif line.startswith("http://127.0.0.1") and not line.startswith(self.hub.api_url):
            assert httpx.get(line.rpartition("/")[0] + "/?code=guess", trust_env=False).status_code == 404
            httpx.get(self._confirm(httpx.get(line, trust_env=False).text), trust_env=False).raise_for_status()
        elif line.startswith("http") and line.endswith("/installations/new"):
            self.hub.install_app(self.owner, self.installs_on)

    def _confirm(self, page):
        action, manifest = (html.unescape(re.search(f'{name}="([^"]*)"', page)[1]) for name in ("action", "value"))
        return self.hub.rest("ada").post(urlsplit(action).path, data={"manifest": manifest}).headers["Location"]
