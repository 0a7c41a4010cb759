import json
import os
import subprocess
from pathlib import Path

import pytest

from labhand.store import record
from tests import scripts, toy
from tests.standins.model import ScriptedModel

KEY = "sk-test-0123456789abcdef"


class Bench:
    """`labhand run` on the toy project, with a scripted model."""

    def __init__(self, folder):
        self.project, self.state, self.lab = folder / "project", folder / "state", folder / "lab"

    def command(self, model, brief, files=None, **agent):
        toy.write(self.project, {**toy.files(), **(files or {}), "BRIEF.md": brief})
        lab = json.loads(scripts.lab_file(model))
        lab["agents"]["default"] |= agent
        toy.write(self.lab, {"lab.yaml": json.dumps(lab)})
        return [toy.LABHAND, "run", self.project / "BRIEF.md", "--state", self.state, "--lab", self.lab, "--json"]

    def environment(self, key=KEY):
        return {**os.environ, "TEST_MODEL_KEY": key}

    def run(self, script, brief, files=None, key=KEY, **agent):
        with ScriptedModel(script, key=KEY) as self.model:
            command = self.command(self.model, brief, files, **agent)
            self.done = subprocess.run(command, env=self.environment(key), capture_output=True, text=True)
        return json.loads(self.done.stdout)

    @property
    def campaign(self):
        return record.load(self.state / "record")

    def applied(self, status):
        subprocess.run(["git", "apply", status["patch"]], cwd=self.project, check=True)
        return Path(self.project)


@pytest.fixture
def bench(tmp_path, bubblewrap):
    return Bench(tmp_path)
