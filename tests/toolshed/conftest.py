"""A lab with a toolshed: a small solver that is really compiled, a data set, and a knowledge source."""

import contextlib
import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from labhand.store import record
from tests import scripts, toy
from tests.over_ssh.conftest import far  # noqa: F401
from tests.standins.model import ScriptedModel

ROOT_C = """\
#include <stdio.h>
#include <stdlib.h>
int main(int count, char **words) {
    double square = atof(words[1]), root = 1;
    for (int step = 0; step < 50; step++) root = (root + square / root) / 2;
    return printf("%.12f\\n", root) < 0;
}
"""
CHECK = """\
check:
  run: |
    echo "{\\"root\\": $(root 2)}" >"$LABHAND_OUT/results.json"
  expect: abs(root - sqrt(2)) < 1e-9
"""
HEAD = "kind: tool\nsummary: Square roots\nversion: '1.0'\nidentity: bin/*\n"
COMPILE = 'mkdir "$LABHAND_PREFIX/bin" && cc root.c -o "$LABHAND_PREFIX/bin/root"'
NEWTON = {
    "entry.yaml": f"{HEAD}install:\n  script: {COMPILE}\n{CHECK}",
    "root.c": ROOT_C,
    "GUIDE.md": "`root N` prints a square root.",
}
SQUARES = {"train/n": "49\n", "test/n": "81\n"}
DOCS_KEY = "docs-key-0123456789"


def hash_of(files):
    lines = (f"{hashlib.sha256(files[name].encode()).hexdigest()}  ./{name}\n" for name in sorted(files))
    return hashlib.sha256("".join(lines).encode()).hexdigest()


FETCHED = {
    "entry.yaml": f"""\
kind: data
summary: Squares
version: 2026-01
sha256: {hash_of(SQUARES)}
fetch: echo 7 9 >roots
prepare: |
  read first second <roots; cd "$LABHAND_PREFIX"; mkdir train test
  echo $((first * first)) >train/n; echo $((second * second)) >test/n
""",
    "GUIDE.md": "Each file holds one square.",
}


def source(more="", server=None):
    server = server or f"command: {sys.executable} {Path(__file__).with_name('handbook.py')}"
    keys = f"kind: knowledge\nsummary: The handbook\n{server}\nroles: implementer\nkey_env: DOCS_KEY\n{more}"
    return {"entry.yaml": keys, "GUIDE.md": "Look up one word at a time."}


def entries(**files_by_name):
    return {f"toolshed/{name}/{path}": text for name, files in files_by_name.items() for path, text in files.items()}


class Shed:
    def __init__(self, top):
        self.top, self.lab, self.project, self.state = top, top / "lab", top / "project", top / "state"
        self.variables = {"XDG_DATA_HOME": str(top / "data"), "TEST_MODEL_KEY": "sk-test", "DOCS_KEY": DOCS_KEY}
        self.before = []
        toy.write(self.lab, {"lab.yaml": "source_keys: DOCS_KEY"})

    def holds(self, **files_by_name):
        toy.write(self.lab, entries(**files_by_name))
        return self

    def on(self, name, cluster_file):
        toy.write(self.lab, {f"clusters/{name}.yaml": cluster_file})
        return self

    def over_ssh(self, far):  # noqa: F811
        self.before = far.hidden()
        return self.on("far", far.cluster_file())

    def command(self, *arguments, status=0):
        command = [*self.before, toy.LABHAND, *arguments, "--lab", self.lab]
        done = subprocess.run(command, env=os.environ | self.variables, cwd=self.top, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def tools(self, *arguments, status=0):
        return json.loads(self.command("tools", *arguments, "--json", status=status))

    def one(self, *arguments, status=0):
        [row] = self.tools(*arguments, status=status)["entries"]
        return row

    def states(self, name):
        [entry] = [one for one in self.tools("list")["entries"] if one["name"] == name]
        return {cluster: found["state"] for cluster, found in entry["clusters"].items()}

    @contextlib.contextmanager
    def model(self, script):
        with ScriptedModel(script) as model:
            toy.write(self.lab, {"lab.yaml": scripts.lab_file(model, source_keys="DOCS_KEY")})
            yield model

    def run(self, brief, files=(), status=0):
        toy.write(self.project, {"BRIEF.md": brief, **dict(files)})
        return json.loads(
            self.command("run", self.project / "BRIEF.md", "--state", self.state, "--json", status=status)
        )

    @property
    def campaign(self):
        return record.load(self.state / "record")


@pytest.fixture
def shed(tmp_path, bubblewrap):
    return Shed(tmp_path)
