import json
import subprocess
from types import SimpleNamespace

import pytest

from labhand.reading.problems import Refused
from labhand.setup import pin
from tests.lab_setup import standins

COMMIT = "a" * 40


@pytest.fixture
def installed_from(monkeypatch):
    def pretend(origin):
        distribution = SimpleNamespace(read_text=lambda _: origin and json.dumps(origin))
        monkeypatch.setattr(pin.metadata, "distribution", lambda _: distribution)

    return pretend


def git(folder, command):
    return subprocess.check_output(["git", *command.split()], cwd=folder, text=True).strip()


def test_an_install_from_git_pins_its_commit_without_the_token(installed_from):
    installed_from({"url": "https://token@git.example/lab/labhand", "vcs_info": {"commit_id": COMMIT}})

    assert pin.own() == f"https://git.example/lab/labhand@{COMMIT}"


def test_a_clone_stands_for_its_origin_only_once_its_commit_is_there(installed_from, tmp_path):
    standins.source(tmp_path / "origin")
    git(tmp_path, "clone -q origin clone")
    clone = tmp_path / "clone"
    git(clone, "remote set-url origin git@git.example:lab/labhand.git")
    installed_from({"url": clone.as_uri(), "dir_info": {}})

    assert pin.own() == f"git@git.example:lab/labhand.git@{git(clone, 'rev-parse HEAD')}"
    assert "git+ssh://git@git.example/lab/labhand.git@" in pin.install_command(pin.own())
    standins.source(clone, "v2")
    assert pin.own() == f"{clone.as_uri()}@{git(clone, 'rev-parse HEAD')}"


def test_an_install_from_a_wheel_asks_for_a_source(installed_from):
    installed_from(None)

    with pytest.raises(Refused, match="--source"):
        pin.choose(None, None)


def test_only_a_commit_or_a_tag_is_a_pin(tmp_path):
    tagged = standins.source(tmp_path)
    url, branch = tmp_path.as_uri(), git(tmp_path, "branch --show-current")

    assert pin.read(pin.text(pin.checked(f"git+{tagged}"))) == tagged
    assert pin.checked(f"{url}@{COMMIT}")
    for typed in (url, f"{url}@{branch}", f"{url}@abc123", f"https://ada:secret@git.example/x@{COMMIT}"):
        with pytest.raises(Refused) as refused:
            pin.checked(typed)
        assert "secret" not in str(refused.value)
