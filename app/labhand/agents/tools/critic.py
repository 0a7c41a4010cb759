"""The critic reads, and gives one verdict."""

from labhand.agents.tools.common import Toolbox, checked
from labhand.agents.turn import Refusal, Tool
from labhand.record import events


class CriticTools(Toolbox):
    def offered(self) -> list[Tool]:
        return [*super().offered(), self.verdict]

    async def verdict(self, accept: bool, reasons: str) -> str:
        """Accepts the work, or sends it back to the implementer, who is shown your reasons. This ends your turn."""
        candidate = self.turn.candidate
        if candidate not in self.campaign.undecided:
            raise Refusal(f"{candidate} has already been decided. End your turn.")
        self.emit(
            events.CandidateJudged(
                candidate=candidate,
                standing="accepted" if accept else "dropped",
                reason=checked(reasons, "reasons"),
                turn=self.turn.id,
            )
        )
        self.over = True
        return "Recorded."
