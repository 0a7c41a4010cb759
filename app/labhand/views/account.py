"""A campaign's account: an agent's words where there are any, and always what code knows of it."""

from collections.abc import Iterator
from typing import Any

from labhand.reading import formulas
from labhand.reading.formulas import Undefined
from labhand.record.commitments import Hypothesis, RegisteredTest
from labhand.record.state import Campaign, Candidate, Run
from labhand.rules import claims, hypotheses, testing
from labhand.views import claims as claim_text
from labhand.views.render import render
from labhand.views.text import number

NEXT_BRIEF = "next-brief.md"


def sentences(campaign: Campaign, topic: str) -> list[str]:
    """What code can say of the `failures`, the `limits`, or the `next` steps."""
    failed = [run for run in campaign.runs.values() if run.receipt and run.attempt and not run.complete]
    by_problem: dict[str, list[Run]] = {}
    for run in failed:
        by_problem.setdefault(" ".join(run.receipt.problem.split()) if run.receipt else "", []).append(run)
    facts = {
        "by_problem": by_problem,
        "tree": tree,
        "has_own_figures": has_own_figures,
        "silent_probes": _silent_probes,
    }
    written = render(f"account/{topic}.txt", campaign=campaign, **facts)
    return [line for line in written.split("\n") if line.strip()]


def share(campaign: Campaign, change: Candidate) -> str:
    """What one of several changes seemed to add. A lone change's share is the certified gain."""
    if not (change.share and campaign.result and len(campaign.lineage(campaign.result)) > 1):
        return ""
    if any(run.holds.intersection(campaign.pruned) for run in change.screens):  # then it was estimated for other code
        return ""
    return render("account/share.txt", share=change.share, metric=campaign.metric).strip()


def has_own_figures(campaign: Campaign) -> bool:
    written = campaign.account
    texts = [
        *(finding.text for finding in campaign.findings),
        *(written.model_dump(exclude={"brief"}).values() if written else ()),
    ]
    return any(map(claims.own_figures, texts))


def _silent_probes(campaign: Campaign) -> dict[str, list[str]]:
    """Of each supported hypothesis. A crash or a NaN may be just where it breaks."""
    supported = (one for one in campaign.hypotheses.values() if one.standing == "supported")
    found = {
        one.id: [seen.run.id for seen in hypotheses.observations(one) if seen.refutes is None] for one in supported
    }
    return {name: runs for name, runs in found.items() if runs}


def tree(campaign: Campaign, parent: str = "", depth: int = 0) -> Iterator[tuple[int, Hypothesis, str]]:
    """Each hypothesis after the one that it repairs, with its depth and how it stands."""
    for one in campaign.hypotheses.values():
        if one.committed.parent == parent:
            is_settled = one.standing in ("supported", "falsified") or (
                campaign.conclusion and one.standing != "withdrawn"
            )
            yield depth, one, hypotheses.outcome(campaign, one) if is_settled else one.standing
            yield from tree(campaign, one.id, depth + 1)


def in_words(standing: str) -> str:
    return "falsified, then repaired" if standing == "repaired" else standing


def telling(hypothesis: Hypothesis, most: int) -> list[tuple[hypotheses.Observation, str]]:
    """Its first counterexamples and its latest probes, each with the numbers that its rules read."""
    seen, fixed = hypotheses.observations(hypothesis), hypothesis.committed
    kept = {one.run.id for one in [one for one in seen if one.refutes][:most] + seen[-most:]}
    names = [name for rule in (fixed.refuted_if, fixed.within) if rule for _, name in formulas.rule(rule).names]
    names += [hypotheses.RESOLUTION] if fixed.tolerances else []

    def numbers(run: Run) -> str:
        return ", ".join(f"{name} {number(run.metrics[name])}" for name in dict.fromkeys(names) if name in run.metrics)

    return [(one, numbers(one.run)) for one in seen if one.run.id in kept]


def rows(test: RegisteredTest) -> Iterator[tuple[int, list[tuple[Run | None, str]], bool | None]]:
    """For each seed: the run and the name of each number in the rule, and whether the rule holds there."""
    formula = test.registered.terms.formula
    for seed in test.registered.seeds:
        runs = {run.name: run for run in test.runs if run.spec.seed == seed}
        try:
            holds = formula.holds({arm: run.metrics for arm, run in runs.items()})
        except Undefined:
            holds = None
        yield seed, [(runs.get(arm), name) for arm, name in formula.names], holds


def as_json(campaign: Campaign) -> dict[str, Any]:
    written, end = campaign.account, campaign.conclusion
    assert end

    def own(text: str) -> list[str]:
        return [claim_text.plain(text, campaign)] if text else []

    return {
        "by": "an agent" if written else "code",
        "answer": claim_text.plain(written.answer, campaign) if written else end.reason,
        "findings": [claim_text.plain(finding.text, campaign) for finding in campaign.findings],
        "failures": sentences(campaign, "failures"),
        "limits": own(written.limits if written else "") + sentences(campaign, "limits"),
        "open_objections": [one.raised.text for one in campaign.open_objections],
        "next": own(written.next_steps if written else "") or sentences(campaign, "next"),
    }


def standing(campaign: Campaign, test: RegisteredTest) -> str:
    """A test that passed confirms its claim only once a critic has accepted the code and the answer behind it."""
    if not test.judged:
        return "cut short" if campaign.conclusion else "under way"
    if test.judged.outcome != "passed":
        return test.judged.outcome
    return "confirmed" if test.reviewed else "passed, but not accepted" if campaign.conclusion else "passed"


def confirms(campaign: Campaign) -> bool:
    """Whether the brief's test is confirmed, or if it has none, any other."""
    tests = testing.researchers(campaign) if campaign.brief.test else list(campaign.tests.values())
    return any(standing(campaign, test) == "confirmed" for test in tests)


def tests_as_json(campaign: Campaign) -> list[dict[str, Any]]:
    return [
        {
            "test": name,
            "claim": test.registered.terms.claim,
            "rule": test.registered.terms.rule,
            "by_researcher": test.registered.by_researcher,
            "standing": standing(campaign, test),
            "reason": test.judged and test.judged.reason,
            "runs": [run.id for run in test.runs],
        }
        for name, test in campaign.tests.items()
    ]


def hypotheses_as_json(campaign: Campaign) -> list[dict[str, Any]]:
    keys = {"hypothesis", "statement", "scope", "prediction", "refuted_if", "parent"}
    return [
        one.committed.model_dump(include=keys) | {"standing": stands, "runs": [run.id for run in one.runs]}
        for _, one, stands in tree(campaign)
    ]
