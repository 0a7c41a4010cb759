"""Islands, in simulated time."""

from labhand.record import events
from labhand.record.ideas import IslandRetired, IslandsFounded
from tests.rules.test_riding import HOURS, world
from tests.simulation import ISLANDS, SOLO, eager, number, ranking, simulate, suggesting

ROOMY = HOURS | {"budget": "{gpu_hours: 80, runs: 400, deadline: 30d}", "slots": "2"}


def gaining(**gains):
    """A world in which each of an island's ideas gains that much."""
    effects = {}

    def implementer(simulation, turn):
        effects[len(simulation.campaign.candidates)] = gains[turn.island]
        eager(simulation, turn)

    return lambda **more: world(effects, implementer=implementer, **more)


def test_islands_that_do_alike_share_the_ideas_and_each_builds_on_the_others_gains():
    campaign = simulate(ISLANDS, gaining(A=30, B=30)(), **ROOMY)

    a, b = campaign.islands
    assert not (a.retired or b.retired) and abs(len(a.taken) - len(b.taken)) <= 1
    assert a.kept[0].candidate.id in campaign.candidates[b.taken[-1].turns[0].candidate].holds
    assert {a.kept[0].candidate.id, b.kept[0].candidate.id} <= campaign.result.holds
    assert all(turn.acted for turn in campaign.turns.values() if turn.role != "reporter")


def test_a_stalled_island_is_retired_and_its_budget_moves():
    campaign = simulate(ISLANDS, gaining(A=-30, B=30)(), **ROOMY)

    a, b = campaign.islands
    assert "was kept, while island B gained" in a.retired and not b.retired
    assert len(a.taken) <= 11 and len(b.taken) > 2 * len(a.taken)


def test_no_island_is_retired_for_another_that_does_no_better():
    campaign = simulate(ISLANDS, gaining(A=-30, B=-30)(), **ROOMY)

    assert [island.retired for island in campaign.islands] == ["", ""]


def test_islands_with_no_idea_left_end_the_work_once_their_results_are_in():
    def once(simulation, turn):
        return None if simulation.campaign.teams[turn.island].ideas else suggesting(simulation, turn, 2)

    campaign = simulate(ISLANDS, gaining(A=30, B=30)(analyst=once), **ROOMY)

    assert campaign.closed.reason == "every island was retired"
    assert set(map(number, campaign.result.holds)) == {1, 2, 3, 4}


def test_the_lead_names_directions_that_the_brief_leaves_out():
    def lead(simulation, turn):
        if turn.island:
            return ranking(simulation, turn)
        return simulation.emit(IslandsFounded(directions=("up", "down", "sideways"), turn=turn.id))

    campaign = simulate(SOLO, gaining(A=0, B=0, C=0)(lead=lead), crew="islands", **HOURS)

    assert [bool(island.taken) for island in campaign.islands] == [True] * 3


def test_guidance_goes_once_to_its_own_island_or_to_another_once_that_is_retired():
    def said(at, comment, island):
        return at, events.GuidanceReceived(comment=comment, author="ada", text="Try less.", island=island)

    closing = 30_000, IslandRetired(island="B", reason="its issue was closed")
    outside = (said(15_000, 1, "B"), said(20_000, 2, ""), closing, said(31_000, 3, "B"))

    campaign = simulate(ISLANDS, gaining(A=0, B=0)(outside=outside), **ROOMY)

    given = [(turn.role, turn.island, turn.guidance) for turn in campaign.turns.values() if turn.guidance]
    assert [given[0], given[1][2], *given[2:]] == [("lead", "B", (1,)), (2,), ("lead", "A", (3,))]
