from datetime import UTC, datetime
from pathlib import Path

import pytest

from cluster_runner.site import Site
from labhand import brief
from labhand.lab import Lab
from labhand.lab.authority import Grant, Never
from labhand.record.ledger import Amount, Card, Draw, Ledger
from labhand.rules import authority
from tests import toy

NOW = datetime(2027, 6, 30, 23, tzinfo=UTC).timestamp()
DAY = 24 * 3600
ADA = authority.Person("Ada", frozenset({"ada", "@lab/ml"}), is_admin=False)
SITES = {"hpc": Site("hpc", "slurm", Path("/x"), partition="gpu"), "any": Site("any", "slurm", Path("/y"))}


def ask(gpu_hours=10, cluster="hpc", resources="{gpus: 1, gpu_type: a100}"):
    text = toy.brief(toy.OPTIMIZE, budget=f"{{gpu_hours: {gpu_hours}, usd: 5}}", resources=resources)
    return authority.Ask("1-9", "Ada", cluster, brief.parse(text).brief)


def ledger(*draws, **more):
    return Ledger(created_at=0, draws={f"1-{number}": draw for number, draw in enumerate(draws)}, **more)


def lab(**settings):
    return Lab(**settings, clusters=SITES)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"to": ["grace"]}, "Ada has no grant."),
        ({"cluster": "any"}, "A grant is only for cluster any."),
        ({"partition": "cpu"}, "A grant is only for partition cpu."),
        ({"gpu_hours": 9}, "A grant has 9 of 9 GPU-hours left, and this may take 10."),
        ({"usd": None}, "A grant has 0 of 0 USD left, and this may take 5."),
        ({"expires": "2027-06-29"}, "A grant expired after 2027-06-29."),
    ],
)
def test_each_limit_of_a_grant_binds(changes, reason):
    whole = {
        "to": ["@Lab/ML"],
        "cluster": "hpc",
        "partition": "gpu",
        "gpu_hours": 10,
        "usd": 5,
        "expires": "2027-06-30",
    }
    assert authority.granting(ask(), ADA, lab(grants=[whole]), ledger(), NOW) == Grant(**whole)
    assert authority.granting(ask(), ADA, lab(grants=[whole | changes]), ledger(), NOW) == [reason]


def test_a_grant_is_used_up_by_its_holder_alone():
    grant = Grant(gpu_hours=15, usd=50)

    def drawn_by(owner):
        draws = ledger(Draw(owner=owner, amount=Amount(gpu_hours=6), grant=grant.key, settled_at=0))
        return authority.granting(ask(), ADA, lab(grants=[grant]), draws, NOW)

    assert drawn_by("grace") == grant
    assert drawn_by("ada") == ["A grant has 9 of 15 GPU-hours left, and this may take 10."]


def test_ceilings_count_open_campaigns_and_those_that_ended_in_the_period():
    ceilings = lab(ceilings={"person": {"gpu_hours": 20}, "lab": {"gpu_hours": 30}, "period": "7d"})

    def over(owner, hours, settled_at):
        draw = Draw(owner=owner, amount=Amount(gpu_hours=hours), settled_at=settled_at)
        return authority.over_ceiling(ask(), ceilings, ledger(draw), NOW)

    assert over("ada", 11, None).startswith("Ada's ceiling has 9 of 20")
    assert over("ada", 11, NOW - 6 * DAY) and not over("ada", 11, NOW - 8 * DAY)
    assert not over("grace", 20, None) and over("grace", 21, None).startswith("the lab's ceiling has 9 of 30")


@pytest.mark.parametrize(
    ("rule", "asked", "forbidden"),
    [
        ({"person": "ADA"}, ask(), True),
        ({"person": "ada", "cluster": "any"}, ask(), False),
        ({"partition": "gpu"}, ask(), True),
        ({"partition": "debug"}, ask(), False),
        ({"partition": "debug"}, ask(cluster="any"), True),  # the scheduler might choose it
        ({"gpu_type": "h200"}, ask(), False),
        ({"gpu_type": "h200"}, ask(resources="{gpus: 1}"), True),
    ],
)
def test_a_never_forbids_what_matches_all_that_it_names(rule, asked, forbidden):
    assert bool(authority.forbidding(asked, lab(never=[rule]), ledger())) == forbidden
    assert bool(authority.forbidding(asked, lab(), ledger(nevers=[Never(**rule)]))) == forbidden


def test_an_approval_covers_one_brief_and_is_asked_again_only_if_it_was_used():
    approved = authority.brief_hash(ask().brief)
    cards = {"1-9": [Card(comment=1, digest="", brief=approved, approved_by="pi")]}
    assert [authority.approver(ask(hours), ledger(cards=cards)) for hours in (10, 11)] == ["pi", None]

    def earlier(failed):
        return Draw(owner="Ada", amount=Amount(), brief=approved, approved_by="pi", failed=failed)

    assert authority.approver(ask(), ledger(earlier(failed=True))) == "pi"
    assert authority.approver(ask(), ledger(earlier(failed=True), earlier(failed=False))) is None
