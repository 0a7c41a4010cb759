"""What holds in every campaign, whatever its brief and its world."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labhand.record import events, fold
from tests.simulation import (
    ISLANDS,
    SEARCH,
    SOLO,
    TASK,
    TEAM,
    TURN_TOKENS,
    World,
    accepting,
    eager,
    gaining,
    ranking,
    rejecting,
    simulate,
    suggesting,
    tuner,
)

pytestmark = pytest.mark.slow

LIMIT = 60  # seconds for one run
HOLDS = {"workstation": 63, "slurm": 120}


def keeps_its_promises(campaign, event):
    budget, spent = campaign.brief.budget, campaign.spent
    admitted = [run.admission for run in campaign.open_runs.values() if run.admission]
    committed = sum((admission.reservation for admission in admitted), spent.cost)
    assert len(admitted) <= campaign.opened.slots
    assert spent.runs <= budget.runs
    assert committed.cpu_hours <= budget.cpu_hours + 1e-9
    assert committed.gpu_hours <= budget.gpu_hours + 1e-9
    assert spent.tokens < budget.tokens + TURN_TOKENS
    if event.type in ("run-admitted", "turn-started", "trial-wanted"):
        assert campaign.updated_at < campaign.deadline
        assert not campaign.pause and bool(campaign.conclusion) == (getattr(event, "role", "") == "reporter")
    if event.type == "certification-planned":
        assert not campaign.certification_runs
        assert len(set(event.seeds) - {run.spec.seed for run in campaign.runs.values()}) == len(event.seeds)


def erratic(acts):
    def play(simulation, turn):
        ending = simulation.rng.choice(["ended", "failed", "timeout", "needs-person", *["ended"] * 8])
        if simulation.rng.random() < 0.8:
            simulation.rng.choice(acts)(simulation, turn)
        return ending

    return play


def hasty(simulation, turn):
    for _ in range(3 if simulation.campaign.brief.metric else 1):
        eager(simulation, turn)


@st.composite
def people(draw):
    happenings = st.sampled_from(["pause", "resume", "resume", "stop", "guide"])
    planned = draw(st.lists(st.tuples(st.floats(0, 600), happenings), max_size=5))
    return tuple(
        (
            at,
            {
                "pause": events.Paused(reason="asked"),
                "resume": events.Resumed(),
                "stop": events.Concluded(state="stopped", reason="asked"),
                "guide": events.GuidanceReceived(comment=number, author="ada", text="Try harder."),
            }[what],
        )
        for number, (at, what) in enumerate(planned)
    )


@st.composite
def worlds(draw):
    gain, noise = draw(st.sampled_from([0, 1, 50])), draw(st.sampled_from([0, 1, 1]))
    longest, queue = draw(st.sampled_from([0.1, 10, 59, 70])), draw(st.sampled_from([0, 5, 300]))
    mishaps = ["incomplete"] * draw(st.integers(0, 2)) + ["lost"] * draw(st.sampled_from([0, 2, 30]))
    return World(
        loss=gaining(lambda idea: gain * (idea % 3), lambda rng: rng.gauss(0, noise)),
        accuracy=lambda idea: 0.5 if idea % 4 == 2 else 0.95,
        seconds=lambda idea, rng: rng.uniform(0, longest),
        wait=lambda run, rng: rng.uniform(0, queue),
        status=lambda run, rng: rng.choice(["complete"] * 20 + mishaps),
        ideas=draw(st.none() | st.integers(0, 5)),
        implementer=draw(st.sampled_from([eager, hasty, tuner, erratic([eager, hasty, tuner])])),
        analyst=draw(st.sampled_from([suggesting, erratic([suggesting])])),
        lead=draw(st.sampled_from([ranking, erratic([ranking])])),
        critic=draw(st.sampled_from([accepting, erratic([accepting, rejecting])])),
        turn_seconds=draw(st.sampled_from([1, 100])),
        outside=draw(people()),
        site=draw(st.sampled_from(list(HOLDS))),
    )


@st.composite
def briefs(draw):
    brief, gpus = dict(draw(st.sampled_from([SEARCH, SOLO, TEAM, ISLANDS, TASK]))), draw(st.integers(0, 2))
    budget = {
        "runs": draw(st.integers(1, 60)),
        "cpu_hours": draw(st.floats(0.04, 1) | st.just(500)),
        "gpu_hours": draw(st.floats(0.04, 1) | st.just(500)),
        "tokens": draw(st.sampled_from([0, 2500, 10**6, 10**6])),
        "deadline": f"{draw(st.integers(LIMIT, 2000) | st.just(10**5))}s",
    }
    brief |= {"budget": budget, "resources": {"time": "1m", "cpus": 2, "gpus": gpus}, "slots": draw(st.integers(1, 6))}
    if "metric" not in brief:
        return brief | {"checks": draw(st.sampled_from([None, "[make test]"]))}
    metric = {"name": "loss", "goal": "minimize", "noise": draw(st.sampled_from(["seed", "seed", "timing", "none"]))}
    guard = draw(st.sampled_from([None, "[{name: accuracy, at_least: 0.9}]", "[{name: accuracy, within: 1%}]"]))
    metric["noise"] = "seed" if brief.keys() & {"crew", "directions"} and metric["noise"] == "none" else metric["noise"]
    brief["checks"] = "[./check]" if metric["noise"] == "timing" else None
    return brief | {"metric": metric | draw(st.sampled_from([{}, {"target": -20}])), "guard": guard}


@settings(max_examples=400, deadline=None, derandomize=True)
@given(briefs(), worlds(), st.integers(0, 1000))
def test_a_campaign_ends_within_its_ceilings_and_folds_back_from_its_events(brief, world, seed):
    journal = []

    def watch(campaign, event):
        keeps_its_promises(campaign, event)
        journal.append(events.Entry(v=events.FORMAT, seq=campaign.seq, at=campaign.updated_at, event=event))

    campaign = simulate(brief, world, seed, watch)

    assert campaign.ended_at < campaign.deadline + 2
    assert not (campaign.open_runs or campaign.open_turns)
    assert fold.fold([events.Entry(v=events.FORMAT, seq=1, at=0, event=campaign.opened), *journal]) == campaign
    if campaign.conclusion.verdict == "improved":
        assert campaign.conclusion.interval.low > 0
        assert [run.complete for run in campaign.certification_runs] == [True] * 2 * len(campaign.certification.seeds)
        assert not brief["guard"] or world.accuracy(int(campaign.result.commit)) > 0.9


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    brief=st.sampled_from([SEARCH, SOLO]),
    noise=st.sampled_from(["seed", "none"]),
    binding=st.sets(st.sampled_from(["runs", "cpu_hours", "gpu_hours", "deadline", "tokens"]), min_size=1),
    runs=st.integers(14, 60),
    slots=st.integers(1, 8),
    seconds=st.floats(0.5, 25),
    slowdown=st.sampled_from([0.2, 1, 2]),
    queue=st.sampled_from([0, 3, 100]),
    site=st.sampled_from(list(HOLDS)),
    seed=st.integers(0, 1000),
)
def test_a_clear_gain_is_certified_whichever_budget_binds(
    brief, noise, binding, runs, slots, seconds, slowdown, queue, site, seed
):
    longest = seconds * max(1, slowdown)
    hours = (runs * longest + 2 * HOLDS[site]) / 3600
    at_once = 1 if binding & {"cpu_hours", "gpu_hours"} else slots
    deadline = max(LIMIT, (runs / at_once + 6) * (longest + queue) + 20)
    tight = {"runs": runs, "cpu_hours": hours, "gpu_hours": hours, "deadline": f"{deadline:.0f}s", "tokens": 10_000}
    world = World(
        loss=gaining(lambda idea: 1000 + idea, lambda rng: rng.gauss(0, noise == "seed")),
        seconds=lambda idea, rng: seconds * (slowdown if idea else 1) * rng.uniform(0.8, 1),
        wait=lambda run, rng: queue * rng.uniform(0.5, 1),
        site=site,
    )

    campaign = simulate(
        brief,
        world,
        seed,
        keeps_its_promises,
        metric={"name": "loss", "goal": "minimize", "noise": noise},
        budget={"runs": 150} | {key: tight[key] for key in sorted(binding)},
        resources={"time": "1m", "gpus": 1},
        slots=slots,
    )

    assert campaign.conclusion.verdict == "improved", campaign.conclusion.reason
