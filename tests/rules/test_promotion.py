from labhand.record import events
from tests.simulation import SEARCH, SOLO, World, gaining, rejecting, simulate


def paired(gain):
    """Noise that the seed alone decides, so that every comparison is exact."""
    return lambda idea, seed, rng: seed % 1000 / 1000 - (gain(idea, seed) if idea else 0)


def test_a_candidate_that_trails_costs_one_run_and_a_leader_is_repeated():
    campaign = simulate(SEARCH, World(loss=paired(lambda idea, seed: {1: -1, 2: 1}[idea]), ideas=2))

    trailing, leading = campaign.candidates["c1"], campaign.candidates["c2"]
    assert (trailing.standing, len(trailing.screens)) == ("dropped", 1)
    assert (leading.standing, [run.spec.seed for run in leading.screens]) == ("accepted", list(campaign.opened.seeds))


def test_a_lead_within_the_noise_is_not_promoted():
    leads = iter([1, -0.9])

    campaign = simulate(SEARCH, World(loss=paired(lambda idea, seed: next(leads)), ideas=1))

    assert campaign.candidates["c1"].reason == "its lead over baseline is within the noise"
    assert campaign.certification is None


def test_a_small_lead_on_one_seed_does_not_replace_the_best_candidate():
    campaign = simulate(SOLO, World(loss=paired(lambda idea, seed: 1 + idea / 1e6)), budget="{runs: 13}")

    last = campaign.candidates[campaign.runs["r7"].candidate]
    assert (len(last.screens), last.standing) == (1, "dropped")


def test_a_crash_drops_only_its_own_candidate():
    def crash(run, rng):
        return "incomplete" if run.candidate == "c1" else "complete"

    campaign = simulate(SEARCH, World(loss=gaining(lambda idea: 100), status=crash))

    assert campaign.candidates["c1"].standing == "dropped"
    assert campaign.conclusion.verdict == "improved"


def test_a_candidate_that_breaks_a_guard_is_dropped_and_one_exactly_on_it_is_kept():
    world = World(loss=gaining(lambda idea: 200 / idea), accuracy=lambda idea: 0.5 if idea == 1 else 0.95, ideas=2)

    campaign = simulate(SEARCH, world, budget="{runs: 24}", guard="[{name: accuracy, at_least: 0.95}]")

    assert campaign.candidates["c1"].reason == "accuracy is 0.5, below its guard of 0.95"
    assert campaign.result.id == "c2"


def test_exploring_ends_when_the_target_is_met():
    world = World(loss=gaining(lambda idea: 100 * idea))

    campaign = simulate(SOLO, world, budget="{runs: 100}", metric="{name: loss, goal: minimize, target: -150}")

    assert campaign.closed == events.ExplorationClosed(reason="the target is met on the shared seeds")
    assert campaign.result.id == "c2"


def test_nothing_that_the_critic_rejects_is_certified():
    campaign = simulate(SOLO, World(loss=gaining(lambda idea: 100), critic=rejecting))

    assert (campaign.conclusion.verdict, campaign.certification) == ("not-confirmed", None)


def test_a_baseline_that_cannot_run_fails_the_campaign_before_any_idea():
    campaign = simulate(SEARCH, World(status=lambda run, rng: "incomplete"))

    assert (campaign.conclusion.state, campaign.conclusion.run) == ("failed", "r1")
    assert list(campaign.candidates) == ["baseline"]


def test_a_baseline_run_stuck_in_the_queue_does_not_let_the_budget_go_on_unjudged_ideas():
    world = World(loss=gaining(lambda idea: 100), wait=lambda run, rng: 5000 * (run.id == "r2"))

    campaign = simulate(SEARCH, world, budget="{runs: 60}")

    assert len(campaign.result.screens) == len(campaign.opened.seeds)
