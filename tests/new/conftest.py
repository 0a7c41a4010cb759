import json

import pytest
from click.testing import CliRunner

from labhand import brief
from labhand.cli import main
from tests import toy


def labhand(*arguments, status=0):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return json.loads(done.stdout) if "--json" in arguments else done.output


class Drafted:
    """The draft as a brief, with the notes that came with it."""

    def __init__(self, said, file):
        self.script, self.guessed, self.to_do = said["script"], "\n".join(said["guessed"]), "\n".join(said["to_do"])
        self.text = file.read_text()
        self.reading = brief.parse(self.text)
        self.brief = self.reading.brief


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(toy.write(tmp_path / "vision", {"train.py": "print('trained')\n"}))
    return tmp_path / "vision"


@pytest.fixture
def draft(project):
    def of(script, *options, files=(), source="."):
        toy.write(project, {**({"job.sh": script} if script else {}), **dict(files)})
        return Drafted(labhand("new", "--from", source, "--json", *options), project / "BRIEF.md")

    return of
