"""`tune`: in an optimization, the implementer leaves a search for good numbers to Optuna."""

import asyncio
from typing import Any

from pydantic import ValidationError

from labhand.agents.tools import requests
from labhand.agents.tools.arguments import look_up
from labhand.agents.tools.implementer import OptimizingTools
from labhand.agents.turn import Refusal, Tool
from labhand.brief.model import Search
from labhand.record.state import Candidate
from labhand.record.tuning import TuningRequested
from labhand.rules import budget, certification, protection, tuning
from labhand.search import config_file


class TuningTools(OptimizingTools):
    def offered(self) -> list[Tool]:
        return [*super().offered(), self.tune]

    async def tune(self, file: str, space: dict[str, dict[str, Any]], trials: int, candidate: str = "") -> str:
        """Has Optuna search values in a YAML or JSON file, so that you spend no turn on it. Each trial costs a run.

        space is such as {"optim.lr": {"low": 1e-4, "high": 0.1, "log": true}, "width": {"choices": [64, 128]}}.
        candidate is whose file it is; by default the one that your turn began with. The best trial is then tested as
        an idea of yours.
        """
        campaign = self.campaign
        start = look_up(campaign.candidates, candidate, "candidate") if candidate else self.parent
        try:
            search = Search.model_validate({"file": file, "space": space})
        except ValidationError as error:
            raise Refusal(f"No search was started. {requests.problems(error)}") from None
        if not 2 <= trials <= tuning.MOST_TRIALS:
            raise Refusal(f"A search has 2 to {tuning.MOST_TRIALS} trials.")
        await asyncio.to_thread(self._check_file, start, search)
        if vetoed := next((name for name in start.holds if campaign.candidates[name].vetoed_by), None):
            raise Refusal(f"{campaign.candidates[vetoed].vetoed_by} vetoed {vetoed}, whose change is in that commit.")
        self._heed_director()
        if campaign.tuning:
            raise Refusal("A search is under way, and there is only one at a time. Choose values yourself, or wait.")
        if why := budget.shortage(campaign, self.bench.record.clock(), tuning.reserve(campaign)):
            raise Refusal(f"No search can be started, as {why}.")
        parent = start.id if start.standing == "accepted" else start.parent
        assert parent
        seed = certification.seed_of_repeat(campaign.opened.seeds[0], campaign.seq)
        origin = {"candidate": start.id, "commit": start.commit, "parent": parent}
        self.emit(TuningRequested(turn=self.turn.id, search=search, trials=trials, seed=seed, **origin))
        return f"Started a search of up to {trials} trials. End your turn now."

    def _check_file(self, start: Candidate, search: Search) -> None:
        code, file = self.bench.code, search.file or ""
        if file not in code.files(start.commit):
            raise Refusal(f"{start.id} has no {file}. If it is new, call propose first, and name that candidate.")
        if protection.protected(self.campaign.opened.protect, [file]):
            raise Refusal(f"{file} is protected.")
        try:
            config_file.edit(code.read(start.commit, file), dict.fromkeys(search.space), is_json=search.is_json)
        except config_file.BadConfig as error:
            raise Refusal(f"{file} cannot be searched: {error}.") from None
