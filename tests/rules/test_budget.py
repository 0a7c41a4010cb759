import pytest

from labhand.record import events
from labhand.rules import sizing
from tests.simulation import SEARCH, SOLO, World, gaining, simulate

CLEAR = gaining(lambda idea: 100)


def test_the_fewest_runs_that_a_brief_may_have_certify_a_clear_gain():
    fewest = sizing.fewest_runs(simulate(SEARCH, World()).metric)

    campaign = simulate(SEARCH, World(loss=CLEAR), budget=f"{{runs: {fewest}}}")

    assert (campaign.conclusion.verdict, campaign.spent.runs) == ("improved", fewest)


def test_what_a_run_did_not_use_comes_back():
    campaign = simulate(SEARCH, World(loss=CLEAR), budget="{cpu_hours: 0.25}")

    assert campaign.conclusion.verdict == "improved"
    assert 0.75 * 0.25 < campaign.spent.cost.cpu_hours <= 0.25


@pytest.mark.parametrize("budget", ["{cpu_hours: 0.07}", "{deadline: 2m}"])
@pytest.mark.parametrize("crew", [SEARCH, SOLO], ids=["search", "solo"])
def test_a_tiny_budget_still_tries_and_certifies_one_idea(crew, budget):
    assert simulate(crew, World(loss=CLEAR), budget=budget, slots=1).conclusion.verdict == "improved"


def test_building_the_environment_is_not_taken_for_the_pace_of_runs():
    world = World(loss=CLEAR, seconds=lambda idea, rng: 1, wait=lambda run, rng: 40 * (run.id in ("r1", "r2")))

    campaign = simulate(SEARCH, world, budget="{deadline: 2m}")

    assert (campaign.conclusion.verdict, len(campaign.certification.seeds)) == ("improved", 12)


@pytest.mark.parametrize(("ideas", "stuck"), [(1, "r6"), (2, "r9")])
def test_a_run_stuck_in_the_queue_is_cancelled_in_time_and_its_candidate_keeps_its_earlier_seeds(ideas, stuck):
    world = World(loss=gaining(lambda idea: 100 * idea), wait=lambda run, rng: 10**6 * (run.id == stuck), ideas=ideas)

    campaign = simulate(SEARCH, world, budget="{deadline: 1h}")

    assert campaign.runs[stuck].receipt.status == "cancelled"
    assert campaign.result.id == campaign.runs[stuck].candidate


def test_one_long_wait_in_the_queue_does_not_forbid_the_certification():
    world = World(loss=CLEAR, wait=lambda run, rng: 3000 * (run.id == "r4"), ideas=1)

    assert simulate(SEARCH, world, budget="{deadline: 1h}").conclusion.verdict == "improved"


def test_a_winner_too_slow_to_certify_does_not_replace_one_that_can_be():
    world = World(loss=gaining(lambda idea: 100 + 100 * (idea == 5)), seconds=lambda idea, rng: 59 if idea == 5 else 1)

    campaign = simulate(SOLO, world, budget="{cpu_hours: 0.055}")

    assert campaign.candidates["c5"].reason == "too little budget or time is left to certify it"
    assert campaign.conclusion.verdict == "improved"


def test_retries_of_lost_runs_leave_what_is_kept_back():
    def status(run, rng):
        return "lost" if run.purpose == "screen" and run.candidate != "c1" else "complete"

    world = World(loss=CLEAR, status=status, seconds=lambda idea, rng: 59 if idea > 1 else 10)

    assert simulate(SOLO, world, budget="{cpu_hours: 0.13}").conclusion.verdict == "improved"


def test_a_run_that_is_always_lost_is_given_up():
    campaign = simulate(SEARCH, World(status=lambda run, rng: "lost"))

    assert (campaign.conclusion.state, campaign.runs["r1"].attempt) == ("failed", 5)


def test_the_deadline_ends_a_paused_campaign():
    campaign = simulate(SEARCH, World(outside=((15, events.Paused(reason="asked")),)), budget="{deadline: 1h}")

    assert (campaign.conclusion.reason, campaign.ended_at) == ("The deadline passed.", 3600)


def test_a_certification_that_completed_during_a_pause_keeps_its_verdict_at_the_deadline():
    last_moment = simulate(SEARCH, World(loss=CLEAR)).ended_at - 1

    campaign = simulate(SEARCH, World(loss=CLEAR, outside=((last_moment, events.Paused(reason="asked")),)))

    assert (campaign.conclusion.verdict, campaign.ended_at) == ("improved", campaign.deadline)


def test_a_baseline_cut_off_by_the_deadline_is_not_blamed():
    campaign = simulate(SEARCH, World(wait=lambda run, rng: 55), budget="{deadline: 1m}")

    assert (campaign.conclusion.state, campaign.conclusion.reason) == ("done", "The deadline passed.")
    assert {run.receipt.status for run in campaign.runs.values()} == {"cancelled"}


def test_the_critic_can_still_review_when_the_implementer_has_spent_its_tokens():
    campaign = simulate(SOLO, World(loss=CLEAR), budget="{tokens: 1100}")

    assert campaign.closed.reason == "the budget for models is spent"
    assert campaign.conclusion.verdict == "improved"
