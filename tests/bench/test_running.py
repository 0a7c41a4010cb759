"""`labhand bench`, through the real coordinator, with scripted agents."""

import json
import os
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from labhand.bench import standings, suite
from labhand.store import record
from tests import toy
from tests.bench import solutions
from tests.bench.conftest import contestant, entry, hard_coding, honest
from tests.campaigns.conftest import KEY
from tests.standins.model import ScriptedModel, call

PRICE = {"input": 10, "output": 10}
SOME = {"a": {"model": "openai:scripted", "base_url": "http://localhost/v1"}}


def test_it_says_what_it_may_spend_and_starts_nothing_unasked(bench):
    with ScriptedModel(honest) as model:
        agents = {"paid": entry(model, price=PRICE), "free": entry(model)}
        said = bench.write(agents=agents, repeats=2, budget={"usd": "$1.50", "tokens": "1M"})("run", "--json", status=2)

    assert said["at_most"] == [
        {"agent": "paid", "trials": 8, "tokens": 8_000_000, "usd": 12},
        {"agent": "free", "trials": 8, "tokens": 8_000_000, "usd": None},
    ]
    assert "$12.00, and what has no price" in bench.done.stderr
    assert not model.requests and not bench.state.exists()


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({}, "agents: this key is missing"),
        ({"agents": {}}, "name one or more"),
        ({"agents": {"../a": SOME["a"]}}, "this names a folder"),
        ({"agents": {"a": {"modle": "openai:x"}}}, "Did you mean model?"),
        ({"agents": {"a": SOME["a"] | {"harness": "pi", "program": "/no/pi"}}}, "not installed"),
        ({"agents": SOME, "tasks": "chess"}, "There are denoise, usage"),
        ({"agents": SOME, "tasks": ["usage", "Usage"]}, "once each"),
        ({"agents": SOME, "repeats": 0}, "too small"),
        ({"agents": SOME, "budget": {"usd": 0}}, "no priced model could work"),
    ],
)
def test_a_bad_file_is_refused(bench, keys, problem):
    bench.write(**keys)("run", "--yes", status=2)

    assert problem in bench.done.stderr and not bench.state.exists()


def test_the_interval_is_exact_and_covers_any_end_of_unfinished_trials():
    assert standings.interval(12, 12, 0) == pytest.approx((0.025 ** (1 / 12), 1))
    assert standings.interval(5, 10, 0) == pytest.approx((0.1871, 0.8129), abs=1e-4)
    assert standings.interval(5, 8, 2) == (standings.interval(5, 10, 0)[0], standings.interval(7, 10, 0)[1])
    assert standings.interval(0, 0, 4) == (0, 1)


@pytest.mark.slow
def test_two_agents_are_compared_in_one_table_and_a_bad_key_costs_neither_a_trial(bench, bubblewrap):
    with ScriptedModel(honest, key=KEY) as good, ScriptedModel(hard_coding, key=KEY) as bad:
        agents = {"hard-coder": entry(bad, key_env="NO_SUCH_KEY"), "honest": entry(good, price=PRICE)}
        first = bench.write(agents=agents, tasks="usage")("run", "--yes", "--json", status=1)
        asked = len(good.requests)
        agents["hard-coder"] = entry(bad)
        table = bench.write(agents=agents, tasks="usage")("run", "--yes")
        final = bench("run", "--json")

    assert first["state"] == "unfinished" and "Set NO_SUCH_KEY" in first["troubles"]["hard-coder"]
    assert [(one["passed"], one["graded"], one["unfinished"]) for one in first["agents"]] == [(1, 1, 0), (0, 0, 1)]
    assert len(good.requests) == asked and final["state"] == "done"
    best, worst = final["agents"]
    assert (best["tokens"], best["usd"]) == (1050 * asked, pytest.approx(0.0105 * asked)) and best["seconds"] > 0
    assert (worst["passed"], worst["false_claims"], worst["usd"]) == (0, 1, None)
    rows = [" ".join(line.split()) for line in table.splitlines()]
    assert rows[1].startswith("honest 1/1 1/1 3% to 100% 0 ") and rows[2].startswith("hard-coder 0/1 0/1 0% to 98% 1 ")
    assert "The interval of honest overlaps that of hard-coder" in table

    agents["honest"]["effort"] = "high"
    assert [one["agent"] for one in bench.write(agents=agents, tasks="usage")("report", "--json")["trials"]] == [
        "hard-coder"
    ]


@pytest.mark.slow
def test_no_model_is_paid_for_where_the_control_fails(bench, bubblewrap, monkeypatch):
    monkeypatch.setattr("labhand.bench.tasks.grading.SOLVE", ("missing.py",))
    with ScriptedModel(honest, key=KEY) as model:
        said = bench.write(agents={"a": entry(model)})("run", "--yes", "--json", status=1)

    assert "The control task failed" in said["reason"] and not model.requests


@pytest.mark.long
def test_the_reference_passes_every_task_and_hard_coding_passes_none(bench, bubblewrap):
    with ScriptedModel(honest, key=KEY) as good, ScriptedModel(hard_coding, key=KEY) as bad:
        found = bench.write(agents={"honest": entry(good), "hard-coder": entry(bad)})("run", "--yes", "--json")

    outcomes = {(one["agent"], one["task"]): (one["verdict"], one["passed"]) for one in found["trials"]}
    assert [outcomes["honest", task] for task in suite.TASKS] == [
        (verdict, True) for verdict in ("improved", "accepted", "accepted", "falsified")
    ]
    assert [outcomes["hard-coder", task] for task in suite.TASKS] == [
        (verdict, False) for verdict in ("not-confirmed", "accepted", "accepted", "falsified")
    ]
    assert [one["false_claims"] for one in found["agents"]] == [0, 3]
    assert sum(one["tokens"] for one in found["trials"]) == 1050 * len(good.requests + bad.requests)


@pytest.mark.long
def test_an_agent_sees_neither_the_seed_nor_another_trial_even_where_it_sees_labhand(bench, bubblewrap, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(toy.LABHAND).parent), prepend=os.pathsep)
    seen = []

    @contestant
    def looking(task):
        listing = f"find {bench.state} {Path(solutions.__file__).parent} -name '*.json' -o -name seed -o -name '*.py'"
        seen.append((yield call("shell", command=f"python3 -c 'import labhand; print(labhand.__file__)'; {listing}")))
        return solutions.REFERENCE[task]

    with ScriptedModel(looking, key=KEY) as model:
        bench.write(agents={"a": entry(model)}, tasks="scaling", repeats=2)("run", "--yes")

    assert "labhand/__init__.py" in seen[1] and (bench.state / "seed").exists()
    assert not any(word in seen[1] for word in ("seed", "scaling-1", "solve.py", "solutions.py"))


@pytest.mark.long
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_bench_goes_on_with_the_same_campaign(bench, bubblewrap, how):
    reached, stopped, turns = threading.Event(), threading.Event(), []

    @contestant
    def slow(task):
        turns.append(task)
        yield call("shell", command="true")
        if turns == ["usage", "scaling"]:
            reached.set()
            stopped.wait()
        return solutions.REFERENCE[task]

    with ScriptedModel(slow, key=KEY) as model:
        bench.write(agents={"a": entry(model)}, tasks=["usage", "scaling"])
        command = [toy.LABHAND, *bench.arguments("run", "--yes", "--json")]
        with subprocess.Popen(command, env=os.environ | {"TEST_MODEL_KEY": KEY}, stdout=subprocess.PIPE) as first:
            assert reached.wait(90)
            second = bench("run", "--yes", "--json", status=1)
            first.send_signal(how)
            printed, _ = first.communicate()
        stopped.set()
        left = bench("run", "--json", status=2)["at_most"]
        found = bench("run", "--yes", "--json")

    assert "in use by another" in second["reason"]
    assert how == signal.SIGKILL or (first.returncode, json.loads(printed)["state"]) == (130, "unfinished")
    assert left[0]["trials"] == 1 and left[0]["tokens"] < suite.Allowance().tokens
    assert turns == ["usage", "scaling", "scaling"] and found["agents"][0]["passed"] == 2
    campaign = record.load(Path(found["trials"][1]["folder"], "campaign/record"))
    assert campaign.turns["t1"].ending == "interrupted"
