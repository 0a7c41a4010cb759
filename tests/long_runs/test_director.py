"""A job that would take a hundred times its limit is found, stopped and replaced, on each kind of machine."""

import json
import re

import pytest

from tests import scripts, toy
from tests.local.project import labhand
from tests.over_ssh.conftest import far, laptop
from tests.standins.model import ScriptedModel, call

__all__ = ["far", "laptop"]
pytestmark = pytest.mark.slow

# With `steps` of 60,000 it needs 100 times its minute. It prints FLASH's step lines.
SOLVE = """\
echo "{\\"total\\": $1}" >>"$LABHAND_OUT/progress.jsonl"
for step in $(seq "$1"); do
    printf '%8d %.4E 1.0000E+00  ( 0.000E+00, 0.000E+00, 0.000E+00) |  1.000E+00\\n' "$step" "$step"
    echo "$step" >"$LABHAND_OUT/state"
    sleep 0.1
done
echo '{"drift": 0.001}' >"$LABHAND_OUT/results.json"
"""
BRIEF = {"kind": "falsify", "budget": "{runs: 6, deadline: 1h}", "resources": "{time: 1m}", "monitor": "flash"}


def study(steps, replies):
    def script(turn):
        if "decide" in turn.tools:
            replies["told"] = turn.prompt
            replies["no plan"] = yield call("decide", feasible=False, useful=True, reasons="Slow.", stop=["r1"])
            yield call("decide", feasible=False, useful=True, reasons="Slow.", replan="Take fewer steps.", stop=["r1"])
        elif scripts.is_critic(turn):
            yield call("verdict", accept=True, reasons="It holds.")
        elif "The director has replanned" in turn.prompt:
            replies["woken"] = turn.prompt
            replies["held"] = yield call("probe", hypothesis="h1", command="sh solve.sh 3")
            replies["short"] = yield call("run", candidate="baseline", command="true", size={"time": "5s"})
            yield call("answer_replan", answer="Three steps will do.")
            yield call("probe", hypothesis="h1", command="sh solve.sh 3")
        elif "h1: supported" in turn.prompt:
            yield call("finish", summary="No drift was found.")
        elif re.search(r"probe of .*: complete", turn.prompt):
            yield call("conclude", hypothesis="h1", argument="The probe shows none.")
        elif "- h1" not in turn.prompt:
            terms = {"statement": "It never drifts.", "scope": "Any.", "prediction": "None.", "refuted_if": "drift > 1"}
            yield call("commit_hypothesis", candidate="baseline", simulation=False, **terms)
            yield call("probe", hypothesis="h1", command=f"sh solve.sh {steps}")

    return script


def assert_it_was_replaced(campaign, status, replies):
    slow, [decision] = campaign.runs["r1"], campaign.oversight.decisions
    assert "and its time limit leaves" in replies["told"] and "say in `replan`" in replies["no plan"]
    assert slow.receipt.status == "cancelled" and "run/out/state" in [one.path for one in slow.receipt.outputs]
    assert "r1 was stopped, and its outputs so far are kept" in replies["woken"]
    assert "Call answer_replan first" in replies["held"] and "Queued" in replies["short"]
    assert decision.answer.text == "Three steps will do." and not slow.metrics
    assert (status["verdict"], list(campaign.hypotheses)) == ("supported", ["h1"])
    assert campaign.deadline == campaign.opened_at + 3600


@pytest.mark.parametrize("where", [pytest.param("here", marks=pytest.mark.long), "on Slurm"])
def test_a_run_that_cannot_finish_is_replaced(bench, where, request, tmp_path):
    replies = {}
    if where == "on Slurm":
        request.getfixturevalue("slurm")
        cluster = {"kind": "slurm", "root": str(tmp_path / "root"), "partition": "cpu", "poll_interval": "2s"}
        toy.write(bench.lab, {"clusters/c.yaml": json.dumps(cluster)})

    status = bench.run(study(60_000, replies), toy.brief(BRIEF), {"solve.sh": SOLVE})

    assert_it_was_replaced(bench.campaign, status, replies)
    assert labhand("verify", bench.state).returncode == 0


@pytest.mark.long
def test_it_is_replaced_over_ssh_too(laptop, monkeypatch):
    replies = {}
    laptop.write(BRIEF, {"solve.sh": SOLVE})
    with ScriptedModel(study(60_000, replies), key="sk-test") as model:
        monkeypatch.setenv("TEST_MODEL_KEY", "sk-test")
        toy.write(laptop.lab, {"lab.yaml": scripts.lab_file(model)})
        status = laptop.run()

    assert_it_was_replaced(laptop.campaign, status, replies)


def test_a_healthy_run_is_followed_and_calls_no_director(bench):
    status = bench.run(study(90, {}), toy.brief(BRIEF), {"solve.sh": SOLVE})

    run = bench.campaign.runs["r1"]
    assert status["verdict"] == "supported" and run.observed.total == 90 and run.observed.finish_at
    assert "director" not in bench.campaign.last_turn and not bench.campaign.oversight.troubles
