"""In an investigation the implementer also registers tests, which labhand then runs and judges."""

from dataclasses import replace
from random import SystemRandom
from typing import Literal

from pydantic import ValidationError

from labhand.agents.tools import requests
from labhand.agents.tools.arguments import checked, look_up
from labhand.agents.tools.requests import Size
from labhand.agents.tools.task import TaskTools
from labhand.agents.turn import Refusal, Tool
from labhand.brief.evidence import Test
from labhand.reading.formulas import ONLY_RUN
from labhand.record.commitments import TestRegistered
from labhand.rules import budget, certification, claims, testing


class InvestigationTools(TaskTools):
    def offered(self) -> list[Tool]:
        owed: list[Tool] = [self.start_briefs_test] if testing.still_owed(self.campaign) else []
        return [*super().offered(), self.register_test, *owed]

    async def register_test(
        self,
        claim: str,
        rule: str,
        candidate: str,
        arms: dict[str, str],
        noise: Literal["seed", "none"] = "seed",
        seeds: int | None = None,
        size: Size | None = None,
        uses: list[str] | None = None,
    ) -> str:
        """Fixes a test, the only way to confirm a claim. labhand runs each arm's command on fresh seeds, and judges.

        arms maps names to commands; the rule compares their numbers, as in "a.loss < b.loss - 0.01". With noise "seed"
        it must be shown on average over `seeds` (6 by default), so use LABHAND_SEED. "none" is for exact computations.
        Every test is reported, whatever its outcome, and each makes later ones harder to pass.
        """
        terms = _terms(rule=rule, claim=checked(claim, "claim", 500), arms=arms, noise=noise, seeds=seeds)
        fixed = claims.own_figures(" ".join([rule, *arms.values()]))
        if unfounded := [figure for figure in claims.own_figures(claim) if figure not in fixed]:
            raise Refusal(
                f"The claim says {unfounded[0]}, which the rule does not test. Put it in the rule, or leave it out."
            )
        return await self._register(terms, False, candidate, size, uses or [])

    async def start_briefs_test(
        self,
        candidate: str,
        arms: dict[str, str] | None = None,
        size: Size | None = None,
        uses: list[str] | None = None,
    ) -> str:
        """Runs the test that the brief fixes, on a candidate. Its result is final, so try the code with `run` first.

        arms gives a command for each name in the rule for which the brief gives none.
        """
        if not (owed := testing.still_owed(self.campaign)):
            raise Refusal("The brief's test has been started, and is not run again.")
        usual = {ONLY_RUN: run} if (run := self.campaign.brief.run) and ONLY_RUN in owed.formula.owners else {}
        terms = _terms(**owed.model_dump() | {"arms": (arms or {}) | usual | owed.arms})
        return await self._register(terms, True, candidate, size, uses or [])

    async def _register(
        self, terms: Test, by_researcher: bool, candidate: str, size: Size | None, uses: list[str]
    ) -> str:
        campaign, code = self.campaign, look_up(self.campaign.candidates, candidate, "candidate")
        requests.check_fresh(campaign, uses)
        commands = list(terms.arms.values())
        spec, instruments = self._spec(code, commands, 0, size, uses), await self._instruments(code, commands)
        self._heed_director()
        kept = budget.reserve(campaign) if by_researcher else self._reserve()
        needed = replace(kept, runs=kept.runs + terms.runs - 1)
        if why := budget.shortage(campaign, self.bench.record.clock(), needed, spec.resources):
            raise Refusal(f"The test takes {terms.runs} runs, which cannot be started, as {why}.")
        name = f"x{len(campaign.tests) + 1}"
        self.emit(
            TestRegistered(
                test=name,
                turn=self.turn.id,
                candidate=code.id,
                terms=terms,
                by_researcher=by_researcher,
                spec=spec,
                seeds=certification.fresh_seeds(campaign, terms.repeats, SystemRandom()),
                error=testing.error_for(campaign, by_researcher),
                instruments=instruments,
            )
        )
        return f"Registered test {name}, of {terms.runs} runs. End your turn: its outcome wakes you."

    def _reserve(self) -> budget.Reserve:
        """Also the runs of the brief's test, and those of registered ones that are about to be asked for."""
        campaign, usual, owed = self.campaign, budget.reserve(self.campaign), testing.still_owed(self.campaign)
        due = sum(test.registered.terms.runs - len(test.runs) for test in campaign.tests.values())
        held = campaign.opened.longest_hold if owed else 0
        return replace(usual, runs=usual.runs + due + (owed.runs if owed else 0), held=usual.held + held)

    def _check_done(self) -> None:
        campaign, now = self.campaign, self.bench.record.clock()
        if waiting := [name for name, test in campaign.tests.items() if not test.judged]:
            raise Refusal(f"{', '.join(waiting)} has no outcome yet. End your turn; its outcome wakes you.")
        owed, kept = testing.still_owed(campaign), budget.reserve(campaign)
        if owed and not budget.shortage(campaign, now, replace(kept, runs=kept.runs + owed.runs - 1)):
            raise Refusal("The brief's test has no result yet. Call start_briefs_test.")
        used = [name for run in campaign.runs.values() if run.complete for name in run.instruments]
        if lacking := campaign.brief.instruments.lacking(used):
            raise Refusal(f"The brief requires {lacking}, which no complete run has used.")


def _terms(**typed: object) -> Test:
    try:
        terms = Test.model_validate(typed)
    except ValidationError as error:
        raise Refusal(f"No test was registered. {requests.problems(error)}") from None
    if objection := terms.objection():
        raise Refusal(f"No test was registered: {objection}")
    if missing := [arm for arm in terms.formula.owners if arm not in terms.arms]:
        raise Refusal(f"No test was registered: give arms a command for {', '.join(missing)}.")
    return terms
