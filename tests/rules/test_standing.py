"""Rounds of a standing campaign, and the error that continuations share."""

from labhand.record import events, fold
from labhand.record.succession import StandingWoken
from labhand.rules import certification, family, standing
from tests.rules.test_riding import HOURS, world
from tests.simulation import SEARCH, SOLO, World, simulate

WEEK = 7 * 24 * 3600
WEEKLY = HOURS | {"standing": "weekly", "budget": "{gpu_hours: 100, runs: 400, deadline: 30d}"}


def reviewed(campaign, merged):
    for event in (events.PullOpened(number=2, url=""), events.PullClosed(merged=merged)):
        assert standing.stage(campaign) == "in review"
        fold.apply(campaign, event, campaign.updated_at)
    return campaign


def test_a_clear_gain_is_published_at_once_and_its_merge_starts_a_round_on_what_is_left():
    campaign = reviewed(simulate(SOLO, world({2: 50}), **WEEKLY), merged=True)

    assert campaign.closed.reason == "it had a gain to publish" and len(campaign.candidates) < 6
    assert standing.stage(campaign) == "waiting" and standing.due_at(campaign) == 0
    period, budget = standing.following(campaign, WEEK - 1)
    assert (period.began, period.dry, budget.gpu_hours) == (0, 0, 100 - campaign.spent.cost.gpu_hours)
    period, budget = standing.following(campaign, 3.5 * WEEK)
    assert (period.began, budget.gpu_hours) == (3 * WEEK, 100)


def test_a_round_that_spent_most_of_the_week_is_followed_only_in_the_next():
    campaign = reviewed(simulate(SOLO, world({45: 50}), **WEEKLY), merged=True)

    assert standing.due_at(campaign) == WEEK


def test_two_rounds_with_nothing_merged_leave_it_quiet_until_it_is_woken():
    first = reviewed(simulate(SOLO, world({2: 50}), **WEEKLY), merged=False)
    assert standing.stage(first) == "waiting" and standing.due_at(first) == WEEK

    second = simulate(SOLO, world({}), opened={"period": standing.following(first, WEEK)[0]}, **WEEKLY)
    assert standing.stage(second) == "quiet"

    fold.apply(second, StandingWoken(comment=1), second.updated_at)
    assert standing.stage(second) == "waiting" and standing.due_at(second) == 2 * WEEK


def test_a_round_that_was_paused_until_its_deadline_is_not_followed():
    campaign = simulate(SOLO, world({}, outside=[(20_000, events.Paused(reason="ada paused it."))]), **WEEKLY)

    assert campaign.conclusion.state == "done" and standing.stage(campaign) == "quiet"


def test_continuing_until_a_win_spends_no_more_than_one_allowance_of_error():
    chain, parent = [], None
    for seed in range(30):
        chain.append(simulate(SEARCH, World(), seed, opened={"parent": parent, "id": str(seed)}, budget="{runs: 24}"))
        parent = family.parent(chain[-1], "", chain, has_baseline_moved=not chain[-1].result)

    errors = [campaign.certification.error for campaign in chain if campaign.certification]
    assert len(errors) > 10 and sum(errors) < certification.ERROR


def test_siblings_share_the_allowance_and_only_a_gain_with_a_new_baseline_renews_it():
    won = simulate(SOLO, world({2: 50}), **HOURS)
    same = family.parent(won, "", [], has_baseline_moved=False)
    under_way = fold.begin(won.opened.model_copy(update={"parent": same, "id": "sibling"}), 0)

    assert same.certifications == 1
    assert family.parent(won, "", [under_way], has_baseline_moved=False).certifications == 2
    assert family.parent(won, "", [under_way], has_baseline_moved=True).certifications == 0
