import pytest

from labhand.brief import parse
from labhand.lab.authority import Ceilings
from labhand.record import events, fold
from labhand.record.ledger import Amount, Draw, Ledger
from labhand.rules import authority, runs, sharing
from tests import toy
from tests.simulation import SEARCH, World, simulate


@pytest.mark.parametrize(("spent", "approver"), [([0.1], "pi"), ([9], None), ([0.4, 0.4, 0.4], None)])
def test_an_approval_outlives_failures_only_while_they_were_cheap(spent, approver):
    brief = parse(toy.brief(toy.SEARCH, budget="{runs: 20, cpu_hours: 10}")).brief
    failed = {"owner": "ada", "brief": authority.brief_hash(brief), "approved_by": "pi", "failed": True}
    draws = {f"7-{issue}": Draw(amount=Amount(cpu_hours=hours), **failed) for issue, hours in enumerate(spent)}

    assert authority.approver(authority.Ask("7-9", "ada", "c", brief), Ledger(created_at=0, draws=draws)) == approver


def with_one_run_admitted_and_one_queued(at):
    campaign = fold.begin(simulate(SEARCH, World()).opened, at)
    for _ in range(2):
        fold.apply(campaign, runs.next_screen(campaign, campaign.baseline), at)
    fold.apply(campaign, runs.admit(campaign, at), at)
    return campaign


def test_a_free_slot_is_not_kept_for_a_campaign_that_cannot_pay_for_it():
    first, second = with_one_run_admitted_and_one_queued(1), with_one_run_admitted_and_one_queued(2)
    ceilings = Ceilings.model_validate({"lab": {"slots": "4"}})
    assert not sharing.may_take_slot(second, [first, second], ceilings, 3)

    little = first.brief.budget.model_copy(update={"cpu_hours": 0.02})
    fold.apply(first, events.BudgetChanged(budget=little, by="ada", comment=1), 3)

    assert sharing.may_take_slot(second, [first, second], ceilings, 3)
