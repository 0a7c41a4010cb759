"""The real gh, the extension, and the real `labhand serve`."""

import json
from pathlib import Path

import pytest

from tests import toy
from tests.client.laptop import Laptop
from tests.local.project import EXACT, EXACT_TRAIN
from tests.on_github.conftest import lab  # noqa: F401

pytestmark = pytest.mark.slow


def test_a_campaign_from_submit_to_pull_through_gh(lab, tmp_path):  # noqa: F811
    def gh_labhand(*arguments, status=0):
        return json.loads(laptop.run("gh", "labhand", *arguments, "--json", status=status))

    laptop = Laptop(lab.hub, tmp_path / "laptop").clone(lab.with_project().repo)
    laptop.write({"BRIEF.md": toy.brief(EXACT), "train.py": EXACT_TRAIN + "print('not committed')\n"})
    laptop.labhand("install")
    sent = gh_labhand("submit")
    laptop.labhand("pause", "1", "--wait", "0")
    lab.start()

    assert gh_labhand("watch", "1", "--interval", "0.2", "--timeout", "90", status=1)["state"] == "paused"
    assert laptop.json("pause", "1", status=1)["answer"] == "declined"
    assert laptop.json("steer", "1", "/stop is not meant as a command")["answer"] == "accepted"
    assert laptop.json("resume", "1")["answer"] == "accepted"
    lab.until(lambda: "labhand:paused" not in lab.repo.issues[1].labels)
    ended = laptop.json("watch", "1", "--interval", "0.2", "--timeout", "120")

    assert (ended["state"], ended["verdict"], ended["metric"]["best"]) == ("in-review", "improved", 0)
    assert ended["pull_request"].endswith("/pull/2") and lab.repo.pulls[2].base == sent["base"]
    assert laptop.json("logs", "1")["log"] == "not committed\n"
    assert "<svg" in Path(gh_labhand("pull", "1")["report"]).read_text()
