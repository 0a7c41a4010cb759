import time

import pytest

from labhand.github.pace import Pace
from tests import toy
from tests.on_github.conftest import BOT


def test_the_next_coordinator_goes_on_from_what_was_sent(tmp_path, monkeypatch):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    sent = 0
    for _ in range(50):  # a restart each minute
        pace = Pace(tmp_path / "sent.json")
        while not pace.wait(content=True, routine=True):
            pace.take(content=True)
            sent += 1
        now += 61

    assert sent == 244
    assert not pace.wait(content=True, routine=False) and not pace.wait(content=False, routine=True)
    now += 3600
    assert not Pace(tmp_path / "sent.json").wait(content=True, routine=True)


@pytest.mark.parametrize("text", ["", "[]", '{"held_until": 0}', '{"held_until": 0, "writes": ["x"]}'])
def test_a_damaged_count_stops_nothing(tmp_path, text):
    (tmp_path / "sent.json").write_text(text)

    assert not Pace(tmp_path / "sent.json").wait(content=True, routine=True)


@pytest.mark.slow
def test_a_restart_does_not_ignore_being_told_to_wait(lab):
    fault = lab.hub.fail("POST", "/reactions$", status=403, headers={"Retry-After": "600"}, actor=BOT)
    issue = lab.with_project().start().open_issue(toy.brief(toy.SEARCH))
    lab.until(lambda: not fault.times)
    lab.until(lambda: any('"held_until": 0.0' not in file.read_text() for file in lab.root.glob("lab/sent/*.json")))
    lab.kill()

    seen = len(lab.hub.requests)
    lab.start().until(lambda: any(request.path == "/app/installations" for request in lab.hub.requests[seen:]))
    lab.stop()

    assert [request for request in lab.hub.requests[seen:] if request.actor == BOT] == [] and not issue.bot_comments


@pytest.mark.slow
def test_a_shift_does_not_search_the_pushes_that_the_last_one_did(lab):
    lab.cluster["runner"] = "login-node"
    lab.with_project().with_control()
    assert lab.start("--shift", "c").process.wait(60) == 0
    lab.repo.push("ada", {"README.md": "No brief."})
    assert lab.start("--shift", "c").process.wait(60) == 0

    seen = len(lab.hub.requests)
    assert lab.start("--shift", "c").process.wait(60) == 0

    searched = [index for index, request in enumerate(lab.hub.requests) if "/toy/contents/briefs" in request.path]
    assert searched and max(searched) < seen
