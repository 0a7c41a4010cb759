"""A team's turns, in simulated time."""

from labhand.record import events
from labhand.record.ideas import QueueRanked
from tests.rules.test_riding import HOURS, kept, world
from tests.simulation import TEAM, World, eager, simulate, suggesting, tuner


def suggests(count):
    """An analyst who has that many ideas, all at once."""
    return lambda simulation, turn: None if simulation.campaign.ideas else suggesting(simulation, turn, count)


def roles(campaign):
    return "".join(turn.role[0] for turn in campaign.turns.values())


def test_implementers_work_at_once_in_the_leads_order_and_every_turn_acts():
    at_once = []
    campaign = simulate(
        TEAM,
        World(turn_seconds=2),
        watch=lambda campaign, event: at_once.append(sum(bool(turn.idea) for turn in campaign.open_turns)),
        slots="8",
        budget="{runs: 100}",
    )

    assert max(at_once) > 2
    assert [turn.idea for turn in campaign.turns.values() if turn.idea][:3] == ["i3", "i2", "i1"]
    assert all(turn.acted for turn in campaign.turns.values() if turn.role != "reporter")


def test_one_idea_needs_no_lead_and_a_dry_analyst_waits_for_its_result():
    campaign = simulate(TEAM, world({}, analyst=suggests(1)), **HOURS)

    assert roles(campaign) == "aiaar" and campaign.closed.reason == "the analyst had no more ideas"


def test_an_analyst_whose_ideas_the_lead_drops_is_not_asked_for_ever():
    def dropping(simulation, turn):
        simulation.emit(
            QueueRanked(turn=turn.id, order=(), dropped=[one.id for one in simulation.campaign.teams[""].queue])
        )

    assert roles(simulate(TEAM, world({}, lead=dropping), **HOURS)) == "alr"


def test_a_conflict_goes_back_to_an_implementer_who_starts_from_the_winner():
    clashing = world({1: 50, 2: 40, 3: 40}, analyst=suggests(2), merges=lambda *_: False)

    campaign = simulate(TEAM, clashing, **HOURS | {"slots": "2"})

    [again] = [idea for idea in campaign.ideas.values() if len(idea.turns) == 2]
    assert again.turns[1].candidate != "baseline" and len(kept(campaign)) == 2 and 3 in kept(campaign)


def test_a_crash_goes_back_once_and_a_fair_loss_never():
    crashing = world(
        {},
        analyst=suggests(2),
        status=lambda run, rng: "complete" if run.candidate in ("baseline", "c1") else "incomplete",
    )

    campaign = simulate(TEAM, crashing, **HOURS)

    assert sorted(len(idea.turns) for idea in campaign.ideas.values()) == [1, 2]


def test_a_failed_turn_of_the_lead_or_an_implementer_stalls_nothing():
    def fails_first(simulation, turn):
        return "failed" if turn.id == "t3" else eager(simulation, turn)

    shaky = world({1: 50}, analyst=suggests(6), lead=lambda simulation, turn: "failed", implementer=fails_first)
    seen = []

    campaign = simulate(TEAM, shaky, watch=lambda campaign, event: seen.append(event.type), **HOURS)

    assert "paused" not in seen and campaign.conclusion.verdict == "improved"
    assert all(idea.candidate for idea in campaign.ideas.values())


def test_guidance_goes_to_the_lead():
    guidance = events.GuidanceReceived(comment=1, author="ada", text="Try less.")

    campaign = simulate(TEAM, world({}, analyst=suggests(1), outside=((12_000, guidance),)), **HOURS)

    assert campaign.turns[campaign.guidance[1].given_in].role == "lead"


def test_turns_that_fail_in_one_outage_count_once_and_lose_no_idea():
    def in_an_outage(simulation, turn):
        return "failed" if len(simulation.campaign.turns) < 16 else eager(simulation, turn)

    seen, outage = [], world({}, analyst=suggests(6), implementer=in_an_outage)
    campaign = simulate(TEAM, outage, watch=lambda _, event: seen.append(event.type), **HOURS | {"slots": "6"})

    assert "paused" not in seen and all(idea.candidate for idea in campaign.ideas.values())


def test_implementers_who_run_nothing_end_the_work():
    campaign = simulate(TEAM, world({}, implementer=lambda simulation, turn: None), **HOURS)

    assert "ran nothing in" in campaign.closed.reason and len(campaign.turns) < 12


def test_a_lead_who_only_suggests_is_not_woken_for_its_own_ideas():
    campaign = simulate(TEAM, world({}, analyst=suggests(2), lead=suggesting), **HOURS)

    assert roles(campaign).count("l") == 1 and all(idea.candidate for idea in campaign.ideas.values())


def test_a_search_gets_the_slots():
    def tunes_once(simulation, turn):
        return (tuner if len(simulation.campaign.turns) == 8 else eager)(simulation, turn)

    campaign = simulate(TEAM, world({}, implementer=tunes_once), **HOURS)

    assert sum(run.purpose == "trial" for run in campaign.runs.values()) == 7
