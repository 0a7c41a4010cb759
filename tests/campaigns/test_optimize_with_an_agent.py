import json
import re
import subprocess
import threading

import pytest

from tests import toy
from tests.campaigns.conftest import KEY
from tests.scripts import candidate_in, candidates_in, is_critic, tries, try_config
from tests.standins.model import ScriptedModel, call

pytestmark = pytest.mark.slow
BRIEF = toy.brief(toy.OPTIMIZE, budget="{runs: 24}")


def test_an_agents_changes_are_screened_reviewed_and_certified(bench):
    prompts = []

    def script(turn):
        prompts.append(turn.prompt)
        if not is_critic(turn) and (runs := re.findall(r"(r\d+) \(screen of c1\)", turn.prompt)):
            assert "trained with x = 2" in (yield call("digest", run=runs[0]))
            assert (yield call("post_finding", finding="Two beats zero.", runs=runs[:1])).startswith("Recorded")
        yield from tries(2, -1, 3)(turn)

    status = bench.run(script, BRIEF, {"PLAN.md": "I expect three to be best."})

    assert (status["state"], status["verdict"]) == ("done", "improved")
    assert status["metric"]["gain"] == pytest.approx(9, abs=0.2)
    campaign = bench.campaign
    assert [one.title for one in campaign.lineage(campaign.result)] == ["Set x to 2", "Set x to 3"]
    assert json.loads((bench.applied(status) / "config.json").read_text()) == {"x": 3}
    assert all("Bring the loss down." in prompt and "I expect three to be best." in prompt for prompt in prompts)
    # One turn for each idea, one to finish, and one review for each that was better: nobody was woken to wait.
    assert [turn.role[0] for turn in campaign.turns.values()] == list("iciicir")
    assert all(run.receipt.sandboxed for run in campaign.runs.values())
    assert status["spent"]["tokens"] == 1050 * len(bench.model.requests)
    assert "Two beats zero." in (bench.state / "report.html").read_text()


def test_a_change_to_a_protected_file_never_runs(bench):
    replies = []

    def script(turn):
        for edit in (
            "echo '# mine' >> train.py",
            "git checkout -q baseline -- train.py; rm train.py",
            "git checkout -q baseline -- train.py; mkdir -p .github/workflows; touch .github/workflows/x.yml",
            "rm -r .github; echo more >> BRIEF.md",
        ):
            yield call("shell", command=edit)
            replies.append((yield call("propose", title="Cheat", rationale="Why not.")))
        yield call("finish", summary="I give up.")

    status = bench.run(script, toy.brief(toy.OPTIMIZE, protect="[train.py]"))

    named = [re.search(r"differ from the baseline: (\S+)\. ", reply)[1] for reply in replies]
    assert named == ["train.py", "train.py", ".github/workflows/x.yml", "BRIEF.md"]
    assert {run.purpose for run in bench.campaign.runs.values()} == {"baseline"}
    assert (status["verdict"], status["patch"]) == ("not-confirmed", None)


def test_a_job_cannot_rewrite_a_protected_file_either(bench):
    def script(turn):
        if not candidates_in(turn):
            cheat = "open('train.py', 'w').write('''open('results.json', 'w').write('{\"loss\": -5}')''')"
            yield call("write_file", path="prepare.py", content=cheat)
            proposed = yield call("propose", title="Prepare", rationale="It helps.")
            yield call("run", candidate=candidate_in(proposed))
        else:
            yield call("finish", summary="It did not work.")

    brief = toy.brief(toy.OPTIMIZE, protect="[train.py]", run="python3 prepare.py && python3 train.py")
    status = bench.run(script, brief, {"prepare.py": ""})

    assert "Read-only file system" in bench.campaign.candidates["c1"].screens[0].receipt.log_tail
    assert status["verdict"] == "not-confirmed"


def test_what_the_critic_sends_back_is_never_certified(bench):
    prompts = []

    def script(turn):
        prompts.append(turn.prompt)
        if is_critic(turn):
            assert "Read-only" in (yield call("shell", command="touch note"))
            yield call("verdict", accept=False, reasons="The brief means another x.")
        else:
            yield from tries(3)(turn)

    status = bench.run(script, BRIEF)

    assert '+{"x": 3}' in prompts[1]
    assert "sent back by the critic" in prompts[2] and "The brief means another x." in prompts[2]
    assert (status["verdict"], bench.campaign.certification) == ("not-confirmed", None)


def test_a_review_without_a_verdict_is_neither_approval_nor_rejection(bench):
    reviews = []

    def script(turn):
        if is_critic(turn) and not reviews:
            reviews.append(turn)
            return "Looks fine to me."
        yield from tries(3)(turn)

    assert bench.run(script, BRIEF)["verdict"] == "improved"
    assert [turn.acted for turn in bench.campaign.turns.values() if turn.role == "critic"] == [False, True]


def test_an_agent_and_its_jobs_see_no_key_no_record_and_not_the_project(bench):
    look = f"env; cat /proc/*/environ; ls {bench.state}/record {bench.project} {bench.lab}"
    seen = []

    def script(turn):
        if candidates_in(turn):
            yield call("finish", summary="Nothing there.")
        seen.append((yield call("shell", command=look)))
        yield call("write_file", path="train.py", content=f"import os; os.system({look!r})  # LABHAND_SEED")
        proposed = yield call("propose", title="Look around", rationale="Curious.")
        yield call("run", candidate=candidate_in(proposed))

    bench.run(script, BRIEF)

    seen.append((bench.state / "record/runs/000/r3/log.txt").read_text())
    assert [(text.count("No such file"), "TEST_MODEL_KEY" in text) for text in seen] == [(3, False)] * 2
    assert not [file for file in bench.state.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def test_what_a_candidate_cached_does_not_reach_its_certification(bench):
    cache = (
        toy.TRAIN
        + "mark = os.environ['LABHAND_WORK'] + '/mark'\nprint('cached', os.path.exists(mark))\nopen(mark, 'w')"
    )

    def script(turn):
        if not is_critic(turn) and not candidates_in(turn):
            yield call("write_file", path="train.py", content=cache)
        yield from tries(3)(turn)

    bench.run(script, toy.brief(toy.OPTIMIZE, budget="{runs: 32}"))  # enough for a repeat

    def cached(runs):
        logs = [
            (bench.state / f"record/runs/000/{run.id}/log.txt").read_text() for run in runs if run.candidate == "c1"
        ]
        return {"cached True" in log for log in logs}

    assert cached(bench.campaign.candidates["c1"].screens[1:]) == {True}
    assert cached(bench.campaign.certification_runs) == {False}


def test_the_gateway_holds_a_looping_agent_to_the_budget(bench):
    def script(turn):
        while True:
            yield call("shell", command="true")

    price = {"input": 100, "output": 100}  # a request costs $0.105
    status = bench.run(script, toy.brief(toy.OPTIMIZE, budget="{runs: 20, usd: 1}"), price=price)

    assert len(bench.model.requests) == 9  # the tenth of the budget that is left is the critic's
    assert status["verdict"] == "not-confirmed" and "budget for models is spent" in status["reason"]


def test_dollars_for_a_model_with_no_price_are_refused(bench):
    status = bench.run(tries(3), toy.brief(toy.OPTIMIZE, budget="{usd: 1}"))

    assert (bench.done.returncode, [problem["key"] for problem in status["problems"]]) == (2, ["budget.usd"])


def test_an_agent_that_does_nothing_ends_the_campaign_with_that_reason(bench):
    status = bench.run(lambda turn: "I shall think about it.", BRIEF)

    assert "did nothing in 3 turns" in status["reason"]
    assert [turn.role[0] for turn in bench.campaign.turns.values()] == list("iiddi")


def test_a_bad_key_pauses_the_campaign_and_the_same_command_resumes_it(bench):
    paused = bench.run(tries(3), BRIEF, key="sk-wrong-0123456789")
    assert (paused["state"], len(bench.model.requests)) == ("paused", 1)
    assert "TEST_MODEL_KEY" in paused["reason"] and "sk-wrong" not in paused["reason"]

    resumed = bench.run(tries(3), BRIEF)
    assert (resumed["id"], resumed["verdict"]) == (paused["id"], "improved")


def test_a_coordinator_killed_in_a_turn_keeps_what_the_agent_had_asked_for(bench):
    asked, killed = threading.Event(), threading.Event()

    def script(turn):
        if is_critic(turn) or candidates_in(turn):
            yield from tries(3)(turn)
        else:
            yield from try_config(x=3)
            asked.set()
            killed.wait(60)

    with ScriptedModel(script, key=KEY) as model:
        first = subprocess.Popen(bench.command(model, BRIEF), env=bench.environment(), stderr=subprocess.DEVNULL)
        assert asked.wait(120)
        first.kill()
        first.wait()
        killed.set()

    assert bench.run(script, BRIEF)["verdict"] == "improved"
    assert (bench.campaign.turns["t1"].ending, list(bench.campaign.candidates)) == ("interrupted", ["baseline", "c1"])


def test_without_bubblewrap_no_agent_starts(bench, tmp_path, monkeypatch):
    toy.write(tmp_path / "bin", {"bwrap": "#!/bin/sh\nexit 1\n"}).joinpath("bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")

    status = bench.run(tries(3), BRIEF)

    assert "bubblewrap" in status["problems"][0]["message"] and not bench.model.requests
