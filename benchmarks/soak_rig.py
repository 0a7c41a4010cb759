"""One `labhand serve` with two Slurm clusters, `near` and `far` over SSH, on a testbed and disks of its own."""

import contextlib
import importlib
import json
import multiprocessing
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from pathlib import Path
from unittest import mock

from tests import scripts, toy
from tests.on_github.conftest import Issue, Lab
from tests.over_ssh.rig import Far
from tests.standins.github import GitHubStandIn
from tests.standins.model import ScriptedModel, call

TESTBED = Path(__file__).parents[1] / "tests/slurm-testbed.sh"
IMPORTED_ONCE = ["labhand.cli", "labhand.coordinator.service.host", "cluster_runner.ssh.library", "optuna"]
IMPORTED_ONCE += ["matplotlib.figure", "scipy.stats", "githubkit.rest", "labhand.agents.server"]
IMPORTED_ONCE += ["labhand.agents.builtin.agent", "labhand.agents.harnesses.running", "anthropic.resources.beta"]
IMPORTED_ONCE += ["genai_prices.data", "openai.resources.chat", "openai.resources.responses", "matplotlib.pyplot"]
# Days of faults are packed into minutes, so the waits are shorter and the allowances of writes larger.
HURRIED = {
    "labhand.store.lease.TERM": 10,
    "labhand.store.replica.holding.LONGEST_RETRY": 2,
    "labhand.coordinator.loop.RETRY": 3,
    "labhand.coordinator.reconnection.INTERVAL": 2,
    "labhand.coordinator.service.desk.LONGEST_RETRY": 3,
    "labhand.github.branches.PUSHES": (3, 6),
    "labhand.github.branches.ROUTINE_INTERVAL": 3,
    "labhand.github.branches.RETRY": 1,
    "labhand.github.pace.LIMITS": {"writes": (800, 60), "minute": (390, 60), "hour": (24_900, 3600)},
}
# The marks go to a socket, which no full or wiped disk can take away. Any x beats 0.
JOB = """\
mark() {{ echo "$1 $LABHAND_OUT" >/dev/tcp/127.0.0.1/{port}; }}
mark began
sleep 0.$((RANDOM % 10))
echo "{{\\"loss\\": $((LABHAND_SEED % 97 + 1000 * $(grep -c '"x": 0}}' config.json)))}}" >"$LABHAND_OUT/results.json" &&
    mark finished
"""
COMMON = {"run": "bash job.sh", "resources": "{time: 2m, mem: 200M}", "network": "true", "slots": 3}
BRIEFS = {
    "sweep": {"kind": "sweep", "grid": "{n: [1, 2, 3, 4, 5, 6]}", **COMMON, "run": "bash job.sh {n}"},
    "optimize": toy.OPTIMIZE | COMMON,
    "search": toy.SEARCH | COMMON,
    "task": toy.TASK | COMMON,
}


class Marks:
    """What the payloads say of themselves: (`began` or `finished`, the attempt's folder)."""

    def __init__(self):
        self.heard, self._listener = [], socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        while True:
            with self._listener.accept()[0] as payload:
                word, _, out = payload.makefile().readline().strip().partition(" ")
                self.heard.append((word, out.removesuffix("/run/out")))


def agents(turn):
    """One change serves both the task and the optimization. A full disk can make any tool fail."""
    if scripts.is_critic(turn):
        yield call("verdict", accept=True, reasons="It only changes a setting.")
    elif not scripts.candidates_in(turn):
        yield call("write_file", path="config.json", content='{"x": 3}\n')
        if "candidate c" in (proposed := (yield call("propose", title="Set x to 3", rationale="It is better."))):
            yield call("run", candidate=scripts.candidate_in(proposed))
    elif " of c1)" not in turn.prompt:  # its turn was cut short
        yield call("run", candidate="c1")
    else:
        yield call("finish", summary="x is 3.")


def _serve(arguments, environment, log):
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT), 2)
    os.environ.update(environment)
    for name, value in HURRIED.items():
        mock.patch(name, value).start()
    importlib.import_module("labhand.cli").main(arguments)


class Rig(Lab):
    def __init__(self, folder, hub, model, far):
        super().__init__(folder, hub, model)
        self.testbed, self.far, self.marks, self.issues = folder / "testbed", far, Marks(), []
        self.roots = {"near": folder / "near/root", "far": far.root}
        self.disks = {"coordinator": self.disk, "near": folder / "near", "far": far.top}
        self.settings["poll_interval"] = "1s"
        self.with_project({"job.sh": JOB.format(port=self.marks.port), "config.json": '{"x": 0}\n'}).with_control()
        self.ada = hub.rest("ada")
        for limit in ("requests_per_hour", "points_per_minute", "content_per_minute", "content_per_hour"):
            setattr(hub.limits, limit, 100 * getattr(hub.limits, limit))
        near = {"kind": "slurm", "root": str(self.roots["near"]), "poll_interval": "1s"}
        files = {"near": near, "far": near | {"root": str(far.root), "ssh": "far"}}
        toy.write(self.folder, {f"clusters/{name}.yaml": json.dumps(one) for name, one in files.items()})
        toy.write(self.folder, {"lab.yaml": scripts.lab_file(model, **self.settings)})
        self._forks = multiprocessing.get_context("forkserver")
        self._forks.set_forkserver_preload([__name__, *IMPORTED_ONCE])

    def start(self):
        """Forked with its imports done, so that a kill falls in its work."""
        arguments = ["serve", "--lab", str(self.folder), "--state", str(self.disk / "state")]
        environment = self.environment() | {"LABHAND_SSH_CONFIG": str(self.far.config)}
        self.process = self._forks.Process(target=_serve, args=(arguments, environment, self.log))
        self.process.start()

    def kill(self):
        self.process.kill()
        self.process.join()

    def open_campaign(self, kind, cluster):
        prose = "# Set x\n\nSet x to 3.\n" if kind == "task" else "# Lower the loss\n\nBring it down.\n"
        body = {"title": f"A {kind} on {cluster}", "body": toy.brief(BRIEFS[kind], prose, cluster=cluster)}
        self.issues.append(Issue(self, self.ada.post("/repos/lab/toy/issues", json=body).json()["number"]))

    def say(self, issue, words):
        self.ada.post(f"/repos/lab/toy/issues/{issue.number}/comments", json={"body": words}).raise_for_status()

    def record_of(self, issue):
        """As its cluster has it."""
        return self.roots[issue.shown.title.split()[-1]] / "campaigns" / f"{self.repo.id}-{issue.number}" / "record"


def testbed(verb, folder):
    subprocess.run([TESTBED, verb, folder], check=True, stdout=subprocess.DEVNULL)


@contextlib.contextmanager
def rig(port):
    """Its folder is kept, with copies of the disks, if anything goes wrong."""
    folder = Path(tempfile.mkdtemp(prefix="labhand-soak-", dir="/tmp"))
    folder.chmod(0o755)
    os.environ |= {"TESTBED_PORT": str(port), "SLURM_CONF": f"{folder}/testbed/etc/slurm.conf"}
    with contextlib.ExitStack() as stack:
        stack.callback(testbed, "down", folder / "testbed")
        testbed("up", folder / "testbed")
        far = stack.enter_context(contextlib.closing(Far(folder / "testbed", folder)))
        hub, model = stack.enter_context(GitHubStandIn(folder)), stack.enter_context(ScriptedModel(agents))
        lab = Rig(folder, hub, model, far)
        for disk in lab.disks.values():
            disk.mkdir(exist_ok=True)
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "soak", disk], check=True)
            stack.callback(subprocess.run, ["umount", "--lazy", disk])
        try:
            yield lab
        except BaseException:
            for name, disk in lab.disks.items():
                subprocess.run(["cp", "-a", disk, folder / f"kept-{name}"])
            print(f"The logs and the disks are kept in {folder}")
            raise
        finally:
            if lab.process:
                lab.kill()
    shutil.rmtree(folder)
