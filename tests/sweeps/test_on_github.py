import json
from pathlib import Path

import pytest

from tests.client.laptop import Laptop
from tests.on_github.conftest import Issue, lab  # noqa: F401
from tests.sweeps.conftest import FILES

pytestmark = pytest.mark.slow


def test_a_command_from_a_laptop_takes_one_approval_and_ends_in_a_table(lab, tmp_path):  # noqa: F811
    lab.settings["admins"] = ["pi"]
    laptop = Laptop(lab.hub, tmp_path / "laptop").clone(lab.with_project(FILES).repo)
    lab.start()
    laptop.labhand("install")
    submit = ["submit", "--json", "--time", "1m", "--grid", "v=ab,crash", "--", "python3", "train.py", "{v}"]
    laptop.run("gh", "labhand", *submit)
    assert json.loads(laptop.labhand(*submit).stdout)["already_submitted"]

    issue = Issue(lab, 1).reaches("awaiting-approval")
    card = issue.says("asks to run this")
    assert "no model" in card and "ab, crash" in card and "USD" not in card
    issue.comment("/approve", by="pi")
    last = issue.reaches("done").says("@ada **Incomplete.** 1 of 2 runs")

    for comment in (last, lab.until(lambda: "results.csv" in issue.status and issue.status)):
        assert "/runs/000/r1/README.md) | complete | [2](" in comment
    assert "sweep" in issue.shown.labels and not lab.repo.pulls
    assert laptop.json("watch", "1", status=1)["verdict"] == "incomplete"
    assert "r1,v=ab,ab,2.0" in Path(laptop.json("pull", "1")["csv"]).read_text()
