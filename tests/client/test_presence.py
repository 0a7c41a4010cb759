"""`status` tells when a coordinator has gone without a word."""

import json
import time

import pytest

from labhand.views import pages, presence
from tests.client.laptop import bot, person, push, show

RUNNING = "**Exploring** on bcr." + pages.started_mark("bcr", "1-1")


def gone(laptop):
    return laptop.json("status", "lab/toy#1")["coordinator_gone"]


def promise_news(repo, by):
    push(repo, "labhand/record-1", {"status.json": json.dumps({"coordinator": {"left_at": None, "news_by": by}})})


def test_news_that_is_long_overdue_is_a_sign_unless_the_status_gives_a_reason(hub, laptop, repo, issue):
    show(hub, issue, "running", RUNNING)
    for no_sign in (time.time() - 60, None, "soon", -1e99):
        promise_news(repo, no_sign)
        assert gone(laptop) is None

    promise_news(repo, time.time() - 3600)
    assert "there should have been news by" in gone(laptop) and "start `labhand serve` again" in gone(laptop)
    assert "seems to have gone" in laptop.labhand("watch", "lab/toy#1", "--timeout", "0.1").output

    for reason in ("<!-- away since 1 -->", presence.UNPUSHED):
        show(hub, issue, "running", f"{reason}\n{RUNNING}")
        assert gone(laptop) is None


@pytest.mark.parametrize(("age", "by", "is_sign"), [(600, "ada", True), (0, "ada", False), (600, "dana", False)])
def test_a_command_that_nobody_answers_is_a_sign(hub, laptop, repo, issue, age, by, is_sign):
    hub.advance(-age)
    issue.comment(person(hub, by), "/status")
    assert ("ada's /status" in (gone(laptop) or "")) == bool(gone(laptop)) == is_sign

    issue.comment(bot(repo), "<!-- labhand:reply:1 -->\nExploring.")
    assert gone(laptop) is None
