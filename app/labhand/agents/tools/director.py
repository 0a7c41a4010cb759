"""The director judges whether the work under way can finish and is worth finishing. It has no other power."""

from labhand.agents.tools.arguments import checked, look_up
from labhand.agents.tools.common import Toolbox
from labhand.agents.turn import Refusal, Tool
from labhand.record.oversight import DirectorDecided
from labhand.rules import directing

LONGEST = 2000


class DirectorTools(Toolbox):
    def offered(self) -> list[Tool]:
        return [*(tool for tool in super().offered() if tool != self.answer), self.decide]

    async def decide(
        self, feasible: bool, useful: bool, reasons: str, replan: str = "", stop: list[str] | None = None
    ) -> str:
        """Lets the work go on, or replans it. This ends your turn.

        feasible: it can finish within its limit and the deadline. useful: its result would serve the brief.
        To replan, say in `replan` what should be done instead, and name in `stop` any runs to stop, such as ["r4"].
        """
        reasons, replan = checked(reasons, "reasons", LONGEST), replan.strip() and checked(replan, "replan", LONGEST)
        named = {run.id: run for run in (look_up(self.campaign.runs, name, "run") for name in stop or ())}
        if named and not replan:
            raise Refusal("Nothing was recorded. To stop a run, say in `replan` what should be done in its place.")
        running = [run for run in named.values() if not (run.receipt or run.cancelling)]
        if needed := next((run for run in running if not directing.may_stop(run)), None):
            raise Refusal(f"Nothing was recorded. A result rests on {needed.id}, so leave it out of `stop`.")
        verdicts = {"feasible": feasible, "useful": useful}
        stopped = tuple(run.id for run in running)
        self.emit(DirectorDecided(turn=self.turn.id, reasons=reasons, replan=replan, stop=stopped, **verdicts))
        self.over = True
        return "Recorded."
