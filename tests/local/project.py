"""A toy project, and the real `labhand` command at work on it."""

import json
import os
import subprocess
from collections import Counter

from labhand.store import record
from tests import toy

# The smallest campaign: two runs of the baseline, one for each choice, and two pairs.
EXACT = toy.OPTIMIZE | {
    "metric": "{name: loss, goal: minimize, noise: none}",
    "search": "{file: config.json, space: {x: {choices: [3]}}}",
}
EXACT_TRAIN = """\
import json
x = json.load(open("config.json"))["x"]
json.dump({"loss": (x - 3) ** 2}, open("results.json", "w"))
"""
# Notes each start of a payload, then holds candidates back for as long as gate/closed exists.
COUNTED = toy.OPTIMIZE | {
    "run": "sh counted.sh",
    "data": "gate",
    "search": "{file: config.json, space: {x: {low: 2.0, high: 4.0}}}",
}
COUNTED_SH = """\
echo "$LABHAND_CHECKPOINT" >>"$LABHAND_WORK/starts"
while [ -e gate/closed ] && ! grep -q '"x": 0' config.json; do sleep 0.05; done
exec python3 train.py
"""


def git(folder, *arguments):
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def commit_all(folder):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Work")


def contents(folder):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*")}


def labhand(*arguments, **options):
    return subprocess.run([toy.LABHAND, *arguments], capture_output=True, text=True, **options)


class Project:
    def __init__(self, top, name="project"):
        self.folder, self.state = top / name, top / "state"
        self.brief = self.folder / "BRIEF.md"
        self.variables = {name: value for name, value in os.environ.items() if name != "LABHAND_LAB"}
        self.started = []

    def write(self, settings=EXACT, files=(), **changes):
        exact = {"train.py": EXACT_TRAIN} if "noise: none" in (settings | changes)["metric"] else {}
        toy.write(self.folder, toy.files() | exact | {"BRIEF.md": toy.brief(settings, **changes)} | dict(files))
        return self

    def write_counted(self, **changes):
        return self.write(COUNTED, {"counted.sh": COUNTED_SH, "gate/closed": ""}, **changes)

    def open_gate(self):
        (self.folder / "gate/closed").unlink(missing_ok=True)

    def starts(self):
        """How often each run's payload was started."""
        return Counter(line for file in self.state.glob("work/*/starts") for line in file.read_text().splitlines())

    def command(self, *arguments):
        return labhand(*arguments, self.brief, "--state", self.state, env=self.variables)

    def run(self, *arguments, status=0):
        done = self.command("run", "--json", *arguments)
        assert done.returncode == status, done.stderr
        self.stderr = done.stderr
        return json.loads(done.stdout)

    def start(self, *before):
        """In a process group of its own, as a terminal's foreground job is."""
        command = [*before, toy.LABHAND, "run", "--json", self.brief, "--state", self.state]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.started.append(subprocess.Popen(command, env=self.variables, process_group=0, **pipes))
        return self.started[-1]

    def close(self):
        self.open_gate()
        for process in self.started:
            process.kill()
            process.communicate()

    @property
    def campaign(self):
        return record.load(self.state / "record")

    def trials(self):
        """Each trial by its value of x."""
        return {one.parameters["x"]: one for one in self.campaign.candidates.values() if one.parent}
