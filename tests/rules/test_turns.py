from labhand.kinds import task
from labhand.record import events
from labhand.rules import turns
from tests.simulation import SOLO, TASK, World, eager, gaining, rejecting, simulate


def roles(campaign):
    return [turn.role for turn in campaign.turns.values()]


def pauses(brief, world):
    seen = []
    campaign = simulate(brief, world, watch=lambda _, event: event.type == "paused" and seen.append(event.reason))
    return campaign, seen


def test_a_task_is_done_when_the_critic_accepts_it_and_nobody_wakes_while_its_job_runs():
    campaign = simulate(TASK, World())

    assert campaign.conclusion.verdict == "accepted"
    assert roles(campaign) == ["implementer", "implementer", "critic"]
    assert campaign.turns["t2"].started == campaign.runs["r1"].receipt.ended


def test_a_task_that_is_always_sent_back_ends():
    campaign = simulate(TASK, World(critic=rejecting))

    assert (campaign.conclusion.verdict, roles(campaign).count("critic")) == ("not-accepted", task.MOST_RETURNS)


def test_work_that_fails_its_checks_never_reaches_the_critic_and_ends_when_they_cannot_run():
    world = World(status=lambda run, rng: "incomplete")

    campaign = simulate(TASK, world, checks="[make test]", budget="{runs: 2}")

    assert roles(campaign) == ["implementer", "implementer", "reporter"]
    assert campaign.conclusion.reason.endswith("its checks cannot be run, as the budget of runs is spent.")


def test_an_accepted_output_stands_when_late_guidance_leads_to_no_other():
    def gives_up(simulation, turn):
        if not turn.guidance and simulation.campaign.head == "baseline":
            eager(simulation, turn)

    guidance = events.GuidanceReceived(comment=1, author="ada", text="Also tidy up.")

    campaign = simulate(TASK, World(implementer=gives_up, outside=((22, guidance),)))

    assert campaign.guidance[1].given_in == "t4"
    assert campaign.conclusion.verdict == "accepted"


def test_an_implementer_that_does_nothing_is_not_woken_for_ever():
    campaign = simulate(SOLO, World(implementer=lambda simulation, turn: None), director="off")

    assert (campaign.conclusion.verdict, len(campaign.turns)) == ("not-confirmed", turns.MOST_EMPTY_TURNS)


def test_a_critic_with_no_verdict_is_asked_again_with_back_off_and_then_a_person_is():
    campaign, reasons = pauses(SOLO, World(loss=gaining(lambda idea: 100), critic=lambda simulation, turn: None))

    first, second, third = (turn for turn in campaign.turns.values() if turn.role == "critic")
    assert 0 < second.started - first.ended < third.started - second.ended
    assert reasons == ["The critic's last 3 turns failed: it gave no verdict"]
    assert campaign.head == "baseline"


def test_a_model_that_needs_a_person_pauses_at_once_and_is_tried_again_on_resuming():
    def out_of_credit(simulation, turn):
        return "needs-person" if turn.id == "t1" else eager(simulation, turn)

    campaign, reasons = pauses(TASK, World(implementer=out_of_credit, outside=((500, events.Resumed()),)))

    assert (len(reasons), campaign.turns["t2"].started) == (1, 500)
    assert campaign.conclusion.verdict == "accepted"


def test_stopping_cancels_every_run_before_the_campaign_ends():
    campaign = simulate(SOLO, World(outside=((3, events.Concluded(state="stopped", reason="asked")),)))

    assert [run.receipt.status for run in campaign.runs.values()] == ["cancelled", "cancelled"]
    assert campaign.conclusion.state == "stopped"
