"""When the director is called, in simulated time."""

from labhand.record.oversight import DirectorDecided, TroubleSeen
from tests.rules.test_riding import HOURS, world
from tests.simulation import SOLO, TEAM, simulate

HOUR = 3600


def deciding(replan=""):
    def director(simulation, turn):
        simulation.emit(DirectorDecided(turn=turn.id, feasible=True, useful=not replan, reasons="So.", replan=replan))

    return director


def calls(campaign):
    return [turn for turn in campaign.turns.values() if turn.role == "director"]


def troubled(*numbers):
    """Trouble in the middle of each of those runs, which take an hour in turn."""
    return [((n - 0.5) * HOUR, TroubleSeen(kind="stall", detail="it hangs", run=f"r{n}")) for n in numbers]


def test_a_healthy_campaign_never_calls_it():
    assert not any(calls(simulate(crew, world({2: 5}), seed, **HOURS)) for crew in (SOLO, TEAM) for seed in range(5))


def test_it_is_not_called_when_it_is_off_or_for_a_run_that_it_could_not_stop():
    assert len(calls(simulate(SOLO, world({}, outside=troubled(5), director=deciding()), **HOURS))) == 1
    assert not calls(simulate(SOLO, world({}, outside=troubled(5)), director="off", **HOURS))
    assert not calls(simulate(SOLO, world({}, outside=troubled(1)), **HOURS))


def test_a_director_that_fails_or_always_goes_on_is_soon_left_alone_and_holds_nothing_up():
    seen, failing = [], world({}, outside=troubled(5), director=lambda simulation, turn: "needs-person")
    campaign = simulate(SOLO, failing, watch=lambda _, event: seen.append(event.type), **HOURS)
    assert len(calls(campaign)) == 2 and "paused" not in seen

    assert len(calls(simulate(SOLO, world({}, outside=troubled(*range(5, 15)), director=deciding()), **HOURS))) == 3


def test_an_interval_calls_it_only_while_there_is_a_run_to_judge():
    turns = calls(simulate(SOLO, world({}, director=deciding()), director="5h", **HOURS))

    assert [turn.started // HOUR for turn in turns[:3]] == [5, 10, 15]


def test_agents_who_run_nothing_are_replanned_twice_before_they_are_given_up_on():
    idle = {"implementer": lambda simulation, turn: None}

    for director, roles in ((deciding("Run something."), "iidiidiii"), (deciding(), "iidi")):
        campaign = simulate(SOLO, world({}, director=director, **idle), **HOURS)
        assert "".join(turn.role[0] for turn in campaign.turns.values() if turn.role != "reporter") == roles
