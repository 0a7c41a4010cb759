import pytest

from tests import toy

pytestmark = pytest.mark.slow
SLOW = """for step in $(seq 9999); do echo "epoch $step of 9999"; echo $step >$LABHAND_OUT/last; sleep 0.2; done"""


def test_with_no_director_a_person_is_told_once_and_the_status_shows_the_forecast(lab):
    keys = {"monitor": r"'epoch (?P<step>\d+) of (?P<total>\d+)'", "resources": "{time: 2m}"}
    issue = (
        lab.with_project({"slow.sh": SLOW})
        .start()
        .open_issue(toy.brief({"kind": "sweep", "run": "sh slow.sh"}, **keys))
    )

    assert "`/cancel r1`" in issue.says("@ada **r1 may be wasting its time:** at ")
    lab.until(lambda: "of 9999 (0%), and due to finish at about" in issue.status and "⚠️" in issue.status)
    issue.comment("/cancel r1")
    issue.reaches("failed")

    assert sum("wasting" in body for body in issue.bot_comments) == 1
