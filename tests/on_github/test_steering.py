import subprocess
import threading

import pytest

from tests import toy
from tests.on_github.conftest import BOT
from tests.scripts import candidates_in, tries, try_config
from tests.standins.model import call

pytestmark = pytest.mark.slow
BRIEF = toy.brief(toy.OPTIMIZE, resources="{time: 5m}")


def waits_on_a_long_job(prompts):
    def script(turn):
        prompts.append(turn.prompt)
        if not candidates_in(turn):
            yield from try_config(x=3, sleep=200)

    return script


def a_job_is_running(issue):
    return issue.campaign and any(run.running for run in issue.campaign.open_runs.values() if run.purpose == "screen")


def test_guidance_reaches_the_next_turn_and_is_marked_then(lab):
    prompts, in_turn, go_on = [], threading.Event(), threading.Event()

    def script(turn):
        prompts.append(turn.prompt)
        if len(prompts) == 1:
            in_turn.set()
            go_on.wait(60)
        yield call("finish", summary="Nothing to do.")

    lab.script = script
    issue = lab.with_project(private=False).start().open_issue(BRIEF)
    lab.until(in_turn.is_set)
    others = [
        ("// just a note", "ada"),
        ("@grace what do you think?", "ada"),
        ("Use x = 9", "stranger"),
        ("Or 8", "carl"),
    ]
    left_alone = [issue.comment(body, by) for body, by in others]
    guidance = issue.comment("Try a negative x.", by="grace")

    lab.until(lambda: guidance.reactions == [(BOT, "eyes")] and "waits for the next turn" in issue.status)
    go_on.set()
    issue.reaches("done")

    assert guidance.reactions == [(BOT, "eyes"), (BOT, "rocket")]
    assert ["New, from grace: Try a negative x." in prompt for prompt in prompts] == [False, True]
    assert not any(body in prompt for body, _ in others for prompt in prompts)
    assert [comment.reactions for comment in left_alone] == [[]] * 4
    issue.says("given to the implementer in turn t2")


def test_waiting_is_free_and_stop_cancels_the_job(lab, slurm):
    prompts = []
    lab.script = waits_on_a_long_job(prompts)
    issue = lab.with_project().on_slurm().start().open_issue(BRIEF)
    lab.until(lambda: a_job_is_running(issue))
    issue.says("Waiting for 1 run under way, since")

    issue.comment("/stop", by="carl")
    lab.settle()  # which holds only while every request is an uncounted 304
    assert (issue.state_labels, len(prompts)) == (["labhand:running"], 1)

    issue.comment("/Stop please")
    issue.reaches("stopped").says("**Stopped.** ada stopped it.")
    run = issue.campaign.candidates["c1"].screens[0]
    assert run.receipt.status == "cancelled"
    toy.eventually(lambda: not subprocess.run(["squeue", "-hj", run.job], capture_output=True).stdout)

    issue.comment("/resume")
    issue.says("this campaign is over")


def test_a_paused_campaign_starts_nothing_until_it_is_resumed(lab):
    lab.script = tries(3)
    issue = lab.with_project().open_issue(BRIEF)
    pause = issue.comment("/pause")

    lab.start()
    issue.reaches("paused").says("Waiting for a person to resume it")
    issue.comment("/paws")
    issue.says("there is no command `/paws`")
    lab.settle()
    assert (issue.campaign.runs, pause.reactions) == ({}, [(BOT, "+1")])

    issue.comment("/resume")
    issue.reaches("in-review")


def test_a_comment_that_was_edited_is_not_obeyed(lab):
    lab.script = waits_on_a_long_job([])
    issue = lab.with_project().open_issue(BRIEF)
    comment = issue.comment("Good luck.")
    lab.hub.advance(2)
    lab.hub.rest("carl").patch(f"/repos/lab/toy/issues/comments/{comment.id}", json={"body": "/stop"})

    lab.start()
    issue.says("it had been edited")
    assert issue.campaign.conclusion is None

    lab.hub.gh("ada", "issue", "close", issue.number)
    issue.reaches("stopped")


def test_a_model_that_cannot_be_paid_for_pauses_and_tells_the_owner_once(lab):
    lab.model.fail(402, times=1)
    issue = lab.with_project().start().open_issue(BRIEF).reaches("paused")
    issue.says("@ada **Paused.**")
    lab.settle()
    assert (len(lab.model.requests), len(issue.bot_comments)) == (1, 2)

    issue.comment("/resume")
    issue.reaches("in-review")
