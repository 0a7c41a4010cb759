import re

import pytest

from tests import toy
from tests.scripts import candidate_in, is_critic
from tests.standins.model import call

pytestmark = pytest.mark.slow
ASK = "# Add up the squares\n\nCompute the sum of the first 100 squares in a job, and write it to ANSWER.md.\n"


def strict_critic(turn):
    listing = yield call("shell", command="git diff --name-only baseline")
    extra = set(re.findall(r"\w+\.\w+", listing)) - {"ANSWER.md", "squares.py"}
    yield call(
        "verdict", accept=not extra, reasons=f"Nobody asked for {extra}." if extra else "All of it, and no more."
    )


def test_a_task_is_sent_back_until_it_is_what_was_asked(bench):
    def script(turn):
        if is_critic(turn):
            yield from strict_critic(turn)
        elif "Nobody asked for {'extra.txt'}" in turn.prompt:
            yield call("shell", command="rm extra.txt")
            yield call("finish", summary="The sum is in ANSWER.md.")
        elif run := re.search(r"(r\d+) \(task of c\d+\): complete", turn.prompt):
            yield call("shell", command=f"cp /runs/{run[1]}/sum ANSWER.md; echo bonus > extra.txt")
            yield call("finish", summary="The sum is in ANSWER.md, with a bonus.")
        else:
            yield call("write_file", path="squares.py", content="print(sum(n * n for n in range(101)))\n")
            proposed = yield call("propose", title="Add a script", rationale="It adds them up.")
            yield call("run", candidate=candidate_in(proposed), command="sleep 2; python3 squares.py >$LABHAND_OUT/sum")
            assert "has not ended" in (yield call("finish", summary="Too soon."))

    status = bench.run(script, toy.brief(toy.TASK, ASK))

    assert (status["state"], status["verdict"], status["runs"]) == ("done", "accepted", 1)
    project = bench.applied(status)
    assert (project / "ANSWER.md").read_text() == "338350\n" and not (project / "extra.txt").exists()
    campaign = bench.campaign
    assert [turn.role[0] for turn in campaign.turns.values()] == list("iicic")
    assert campaign.turns["t1"].ended < campaign.runs["r1"].receipt.ended < campaign.turns["t2"].started
    assert len(campaign.lineage(campaign.result)) == 1


def test_the_briefs_checks_come_before_the_critic(bench):
    def script(turn):
        if is_critic(turn):
            yield from strict_critic(turn)
        else:
            answer = "338350" if "a check exited with status 1" in turn.prompt else "7"
            yield call("write_file", path="ANSWER.md", content=answer)
            yield call("finish", summary="Done.")

    status = bench.run(script, toy.brief(toy.TASK, ASK, checks="['grep -q 338350 ANSWER.md']"))

    assert status["verdict"] == "accepted"
    assert [turn.role[0] for turn in bench.campaign.turns.values()] == list("iic")


def test_edits_outlast_the_turn_that_made_them(bench):
    def script(turn):
        if is_critic(turn):
            yield from strict_critic(turn)
        elif "338350" in (yield call("read_file", path="ANSWER.md")):
            yield call("finish", summary="Done.")
        else:
            yield call("write_file", path="ANSWER.md", content="338350")

    assert bench.run(script, toy.brief(toy.TASK, ASK))["verdict"] == "accepted"


def test_an_output_that_is_never_accepted_leaves_no_patch(bench):
    def script(turn):
        if is_critic(turn):
            yield from strict_critic(turn)
        else:
            yield call("write_file", path="poem.txt", content="Squares are fair.")
            yield call("finish", summary="Done.")

    status = bench.run(script, toy.brief(toy.TASK, ASK))

    assert (status["verdict"], status["patch"]) == ("not-accepted", None)
    assert "sent back 5 times" in status["reason"]


def test_a_task_that_asks_for_nothing_is_refused(bench):
    status = bench.run(strict_critic, toy.brief(toy.TASK, ""))

    assert "nothing says what to do" in status["problems"][0]["message"]
