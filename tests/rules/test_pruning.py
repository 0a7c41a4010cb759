"""Which kept changes leave the head before it is certified."""

from random import Random

import pytest

from labhand.views import pages
from tests.rules.test_choices import steered
from tests.rules.test_riding import HOURS, kept, world
from tests.simulation import SOLO, TURN_TOKENS, World, eager, only, simulate

EXACT = {"metric": "{name: loss, goal: minimize, noise: none}"}
EITHER_NOISE = pytest.mark.parametrize("noise", [0, 1], ids=["exact", "noisy"])


def covering(noise, **more):
    """The second idea does all that the first does, and more. The third stands alone, and the rest are harmful."""

    def joint(ideas, seed, rng):
        gain = max(50 * (1 in ideas), 90 * (2 in ideas)) + 30 * (3 in ideas) - 20 * len(ideas - {1, 2, 3})
        return Random(seed).gauss(0, noise) + rng.gauss(0, noise) - gain

    settings = {"joint": joint, "merges": lambda *_: True, "seconds": lambda *_: 3600, "implementer": only(3)}
    return World(**settings | more)


def run(noise, world, seed=0, **changes):
    return simulate(SOLO, world, seed, **HOURS | ({} if noise else EXACT) | changes)


def ablations(campaign):
    return [run for run in campaign.runs.values() if run.purpose == "ablation"]


@EITHER_NOISE
def test_a_change_that_a_later_one_covers_is_dropped_and_gets_no_credit(noise):
    campaign = run(noise, covering(noise))

    assert kept(campaign) == {2, 3} and campaign.result.holds == {"c2", "c3"}
    assert campaign.conclusion.interval.gain == pytest.approx(120, abs=4)
    assert campaign.candidates["c1"].reason.startswith("it was kept, but the other changes did as well without it")
    pull = pages.pull_request(campaign, pages.Links("https://example.org/record"))
    assert pull.count("**An idea**") == 2 and "is estimated at" not in pull


@EITHER_NOISE
@pytest.mark.parametrize(
    "need",
    [
        {"merges": lambda idea, others: idea != 2 or 1 in others},
        {"status": lambda run, rng: "incomplete" if "c2" in run.holds and "c1" not in run.holds else "complete"},
    ],
    ids=["in git", "to run"],
)
def test_a_change_that_another_needs_stays(noise, need):
    campaign = run(noise, covering(noise, **need))

    assert campaign.result.holds == {"c1", "c2", "c3"}


@EITHER_NOISE
def test_a_change_that_keeps_a_guard_stays(noise):
    accuracies = {}

    def status(run, rng):
        accuracies["now"] = 0.5 if run.purpose == "ablation" else 0.95
        return "complete"

    guarded = covering(noise, status=status, accuracy=lambda idea: accuracies["now"])
    campaign = run(noise, guarded, guard="[{name: accuracy, at_least: 0.9}]")

    assert ablations(campaign) and campaign.result.holds == {"c1", "c2", "c3"}


def test_a_change_that_a_person_promoted_stays(monkeypatch):
    def is_dropped(campaign):
        return "c1" in campaign.candidates and campaign.candidates["c1"].standing == "dropped"

    harmful = world({1: -10, 2: 50, 3: 50}, implementer=only(3))
    campaign, _ = steered(monkeypatch, "promote", "c1", is_dropped, SOLO, harmful, **HOURS)

    assert campaign.result.holds == {"c1", "c2", "c3"}


def test_pruning_needs_no_turn_of_the_critics():
    tokens = f"{{gpu_hours: 40, runs: 400, deadline: 30d, tokens: {int(6.1 * TURN_TOKENS)}}}"

    campaign = run(0, covering(0), budget=tokens)

    assert campaign.closed.reason == "the budget for models is spent" and campaign.result.holds == {"c2", "c3"}


@pytest.mark.parametrize("budget", ["{runs: 30, gpu_hours: 99, deadline: 30d}", "{gpu_hours: 30, deadline: 30d}"])
def test_without_noise_runs_are_kept_back_from_an_implementer_who_never_finishes(budget):
    assert run(0, covering(0, implementer=eager), budget=budget).result.holds == {"c2", "c3"}


@EITHER_NOISE
def test_pruning_never_takes_the_certifications_runs(noise):
    budgets = (f"{{runs: {runs}, gpu_hours: 99, deadline: 30d}}" for runs in range(9, 24))

    campaigns = [run(noise, covering(noise), budget=budget) for budget in budgets]

    assert {campaign.conclusion.verdict for campaign in campaigns} == {"improved"}
    assert {bool(ablations(campaign)) for campaign in campaigns} == {False, True}


def test_an_ablation_that_waits_in_the_queue_gives_way_to_the_certification():
    stuck = covering(0, wait=lambda run, rng: 1e9 * (run.purpose == "ablation"))

    campaign = run(0, stuck)

    assert [run.receipt.status for run in ablations(campaign)] == ["cancelled"]
    assert campaign.result.holds == {"c1", "c2", "c3"}


def test_noise_drops_idle_changes_far_more_often_than_real_gains():
    def joint(ideas, seed, rng):
        return rng.gauss(0, 1) - max(6 * (1 in ideas), 12 * (2 in ideas)) - 2.5 * len(ideas - {1, 2})

    roomy = {"budget": "{gpu_hours: 100, runs: 400, deadline: 30d}"}

    campaigns = [run(1, covering(1, joint=joint, implementer=only(8)), seed, **roomy) for seed in range(30)]

    pruned = [name for campaign in campaigns for name in campaign.pruned]
    assert pruned.count("c1") >= max(15, 0.8 * len(pruned))
