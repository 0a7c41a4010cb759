"""The drafter reworks the draft of a continuation, for the person who asked. It starts nothing."""

from labhand import brief
from labhand.agents.tools.arguments import checked
from labhand.agents.tools.common import Toolbox
from labhand.agents.turn import Refusal, Tool
from labhand.record import events


class DrafterTools(Toolbox):
    def offered(self) -> list[Tool]:
        return [*super().offered(), self.offer_brief]

    async def offer_brief(self, text: str) -> str:
        """Shows the person the whole brief, front matter included. This ends your turn."""
        wanted, reading = self.campaign.drafts_wanted[0], brief.parse(checked(text, "brief"), "brief")
        if not reading.brief or reading.problems:
            raise Refusal("Nothing was shown. Correct this:\n" + "\n".join(map(str, reading.problems[:10])))
        if reading.brief.continues != (issue := str(self.campaign.opened.origin.issue)) or reading.brief.standing:
            raise Refusal(f"Nothing was shown. Keep `continues: {issue}`, and add no `standing`.")
        facts = {"brief": text, "problems": "", "by_agent": "yes"}
        self.bench.emit(
            events.CommentAnswered(comment=wanted.comment, author=wanted.author, reply="draft", facts=facts)
        )
        self.over = True
        return "Shown."
