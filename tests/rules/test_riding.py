"""The promotion rule for agents' changes, in worlds where those add up."""

import re
from random import Random

import pytest

from labhand.record import events
from labhand.record.values import Output
from labhand.rules import doubts, estimates
from labhand.views import pages
from tests.simulation import SOLO, World, eager, number, simulate

HOURS = {"budget": "{gpu_hours: 40, runs: 400, deadline: 30d}", "resources": "{gpus: 1, time: 70m}", "slots": "1"}


def world(effects, noise=1.0, **more):
    def joint(ideas, seed, rng):
        return Random(seed).gauss(0, noise) + rng.gauss(0, noise) - sum(effects.get(idea, -3) for idea in ideas)

    return World(**{"joint": joint, "merges": lambda idea, others: True, "seconds": lambda idea, rng: 3600} | more)


def kept(campaign):
    return {number(one.id) for one in campaign.lineage(campaign.candidates[campaign.head])}


def test_the_fit_finds_effects_of_any_size_and_the_noise_without_the_seeds():
    rng, effects = Random(0), {"c1": 0.002, "c2": -0.002, "c3": -50.0}
    sets = [frozenset(name for name in ("c1", "c2") if rng.random() < 0.5) for _ in range(100)] + [frozenset({"c3"})]
    rows = [(one, n % 3, n % 3 + sum(map(effects.get, one)) + rng.gauss(0, 0.001)) for n, one in enumerate(sets)]

    found = estimates.fit(rows, baseline_spread=1)

    assert found.effects == pytest.approx(effects, rel=0.25)
    assert found.noise == pytest.approx(0.001, rel=0.25)


def test_a_gain_that_one_run_cannot_show_is_found_by_riding_and_not_by_repeats():
    campaigns = [simulate(SOLO, world({2: 2}), seed, **HOURS) for seed in range(10)]

    found = [campaign for campaign in campaigns if kept(campaign) == {2}]
    assert len(found) >= 6
    assert sum(len(campaign.candidates["c2"].screens) for campaign in found) < 2 * len(found)
    assert sum("c2" in run.riders for campaign in found for run in campaign.runs.values()) > 2 * len(found)


@pytest.mark.parametrize(("hours", "seeds", "is_repeated"), [(25, 2, False), (60, 3, True)])
def test_a_small_budget_goes_on_ideas_and_not_on_measuring_the_noise(hours, seeds, is_repeated):
    campaign = simulate(SOLO, world({1: 50}), **HOURS | {"budget": f"{{gpu_hours: {hours}, deadline: 30d}}"})

    assert 1 in kept(campaign) and len(campaign.baseline.screens) == seeds
    assert (len(campaign.candidates["c1"].screens) > 1) == is_repeated


def test_a_winner_from_an_older_head_is_rebased_on_the_best():
    def two_at_once(simulation, turn):
        eager(simulation, turn)
        eager(simulation, turn)

    campaign = simulate(SOLO, world({1: 50, 2: 40}, implementer=two_at_once), **HOURS)

    assert kept(campaign) >= {1, 2}
    assert campaign.conclusion.interval.gain == pytest.approx(90, abs=8)

    campaign = simulate(SOLO, world({1: 50, 2: 40}, implementer=two_at_once, merges=lambda *_: False), **HOURS)

    [loser] = {1, 2} - kept(campaign)
    assert "cannot be merged with" in campaign.candidates[f"c{loser}"].reason


def test_the_pages_tell_each_changes_estimated_share_from_the_certified_total(tmp_path):
    def shares_shown(campaign):
        pull = pages.pull_request(campaign, pages.Links("https://example.org/record"))
        both = pull, pages.final_pages(campaign, "", tmp_path)["report.html"]
        return [[float(one) for one in re.findall(r"is estimated at \\?([-+][\d.]+),", page)] for page in both]

    two, one = (simulate(SOLO, world(effects), **HOURS) for effects in ({1: 50, 2: 30}, {1: 50}))

    assert (kept(two), kept(one)) == ({1, 2}, {1})
    assert shares_shown(two) == [pytest.approx([50, 30], abs=4)] * 2
    assert shares_shown(one) == [[], []]


def test_an_idea_that_crashes_only_beside_a_rider_is_run_again_alone():
    def status(run, rng):
        return "incomplete" if run.riders and run.candidate == "c9" else "complete"

    effects = dict.fromkeys(range(1, 9), 0.7) | {9: 50}
    campaigns = [simulate(SOLO, world(effects, status=status), seed, **HOURS) for seed in range(6)]

    retried = [campaign for campaign in campaigns if not campaign.candidates["c9"].screens[0].complete]
    assert retried and all(campaign.candidates["c9"].screens[1].complete for campaign in retried)


def test_no_change_that_breaks_a_guard_is_kept_or_rides():
    breaking = world({1: 50, 2: 40}, accuracy=lambda idea: 0.5 if idea == 1 else 0.95)

    campaign = simulate(SOLO, breaking, guard="[{name: accuracy, at_least: 0.9}]", **HOURS)

    assert 2 in kept(campaign) and [run.id for run in campaign.runs.values() if "c1" in run.holds] == ["r4"]


def test_bad_curves_are_stopped_only_where_that_buys_more_ideas():
    plain = world({20: 30})
    curved = world({20: 30}, glimpse=lambda ideas, newest, seed, rng: 9 + plain.joint(ideas, seed, rng))

    by_hours, by_runs = (
        simulate(SOLO, curved, **HOURS),
        simulate(SOLO, curved, **HOURS | {"budget": "{runs: 40, gpu_hours: 99, deadline: 30d}"}),
    )

    assert len(by_hours.candidates) > 2 * len(simulate(SOLO, plain, **HOURS).candidates)
    assert 20 in kept(by_hours) and by_hours.conclusion.verdict == "improved"
    assert {run.purpose for run in by_hours.runs.values() if run.stopped_early} == {"screen"}
    assert not any(run.stopped_early for run in by_runs.runs.values())


def test_doubts_are_settled_when_the_implementer_finishes():
    def three_ideas(simulation, turn):
        if len(simulation.campaign.candidates) > 3:
            simulation.emit(events.WorkFinished(turn=turn.id, summary="No more."))
        else:
            eager(simulation, turn)

    campaigns = [simulate(SOLO, world({3: 2.5}, implementer=three_ideas), seed, **HOURS) for seed in range(10)]

    assert sum(3 in kept(campaign) for campaign in campaigns) >= 7
    assert not any(campaign.doubtful for campaign in campaigns)


def test_a_pilot_screens_many_ideas_and_never_certifies():
    plain = world({30: 30})
    rough = world({30: 30}, pilot=lambda ideas, seed, rng: 100 + 2 * plain.joint(ideas, seed, rng))

    campaign = simulate(SOLO, rough, pilot="true", **HOURS | {"budget": "{gpu_hours: 25, runs: 400, deadline: 30d}"})

    in_full = [one for one in campaign.candidates.values() if one.screens]
    assert 30 in kept(campaign) and len(campaign.candidates) > 5 * len(in_full)
    assert campaign.conclusion.interval.gain == pytest.approx(30, abs=8)
    assert not any(one.refuted for one in campaign.candidates.values() if not one.screens)


def test_being_the_best_of_a_few_pilots_does_not_earn_a_full_run():
    effects = {1: -10, 2: -10, 3: 5, 4: 50}
    steady = world(effects, pilot=world(effects, noise=0.1).joint)

    campaign = simulate(SOLO, steady, pilot="true", **HOURS | {"budget": "{gpu_hours: 15, runs: 30, deadline: 30d}"})

    assert not campaign.candidates["c3"].screens and 4 in kept(campaign)


def test_an_idea_that_only_its_pilot_likes_is_not_kept():
    flattering = world({1: -30}, pilot=lambda ideas, seed, rng: rng.gauss(0, 1) - 99 * (1 in ideas))

    campaign = simulate(SOLO, flattering, pilot="true", **HOURS)

    assert campaign.candidates["c1"].refuted and campaign.conclusion.verdict == "not-confirmed"


def test_a_pilot_that_cannot_run_fails_the_campaign():
    broken = world({}, status=lambda run, rng: "incomplete" if run.purpose == "pilot" else "complete")

    assert simulate(SOLO, broken, pilot="false", **HOURS).conclusion.reason.startswith("The pilot cannot run")


def test_the_same_outputs_from_other_code_are_noticed():
    campaign = simulate(SOLO, world({}), **HOURS)
    baseline, first, second = campaign.screened[2:5]
    for run, sha256 in ((baseline, "a"), (first, "a"), (second, "b")):
        output = Output(path="run/out/results.json", sha256=sha256, size=1)
        run.receipt = run.receipt.model_copy(update={"outputs": (output,)})

    assert [(run.id, twin.id) for run, twin in doubts.twins([first, second], campaign.screened)] == [
        (first.id, baseline.id)
    ]
