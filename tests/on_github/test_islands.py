import re
import threading

import pytest

from tests import toy
from tests.on_github.conftest import Issue
from tests.scripts import team, try_config
from tests.standins.model import call

pytestmark = pytest.mark.slow


def test_each_island_is_a_sub_issue_that_takes_guidance_and_can_be_closed(lab):
    go_on, refusals, told = threading.Event(), [], []

    def implement(title):
        yield from try_config(title, x=int(title[-1]))

    def script(turn):
        island = re.search(r"^## Your island, (\w)", turn.prompt, re.MULTILINE)
        if "found" in turn.tools:
            refusals.append((yield call("found", directions=["Only one"])))
            yield call("found", directions=["Move x, as @grace says", "Move y"])
            return
        if "New, from ada: Mind the sign" in turn.prompt:
            told.append(island[1])
        elif island:
            go_on.wait(120)
        has_idea = island and island[1] == "A" and "Set x to 3" not in turn.prompt
        yield from team(["Set x to 3"] if has_idea else [], implement)(turn)

    lab.script = script
    lab.settings["turns"] = {"at_once": 4}
    issue = lab.with_project().start().open_issue(toy.brief(toy.OPTIMIZE, crew="islands", budget="{runs: 30}"))
    lab.until(lambda: len(issue.shown.sub_issues) == 2)
    a, b = (Issue(lab, number) for number in issue.shown.sub_issues)

    assert "2 to 8 different" in refusals[0] and "@grace" not in a.shown.title + a.shown.body
    assert f"give other commands on #{issue.number}" in a.command("/stop")
    a.comment("Mind the sign", by="carl")
    b.comment("Mind the sign")
    lab.until(lambda: told)
    lab.hub.gh("ada", "issue", "close", b.number, "-R", lab.repo.full_name)
    lab.until(lambda: "**Retired**" in b.shown.body)
    lab.kill()
    go_on.set()
    lab.start()
    issue.reaches("in-review")

    assert told == ["B"] and len(lab.repo.issues) == 3
    assert "Set x to 3" in a.shown.body and a.shown.state == "closed"
    lab.until(lambda: f"| B #{b.number} | Move y | 0 |  | Retired, as its issue was closed |" in issue.status)
