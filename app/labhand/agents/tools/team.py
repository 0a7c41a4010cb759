"""A team: the analyst suggests ideas, the lead ranks them, and an implementer tries the one that it is given."""

from labhand.agents.tools.arguments import checked, look_up
from labhand.agents.tools.common import Bench, Toolbox
from labhand.agents.tools.implementer import LONGEST_TITLE
from labhand.agents.tools.tuning import TuningTools
from labhand.agents.turn import Refusal, Tool
from labhand.brief.model import different_directions
from labhand.record import events
from labhand.record.ideas import IdeaSuggested, IslandRetired, IslandsFounded, QueueRanked
from labhand.rules import budget

MOST_SUGGESTED = 16  # in one turn


class AnalystTools(Toolbox):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._suggested: list[str] = []

    def offered(self) -> list[Tool]:
        return [*super().offered(), self.suggest]

    async def suggest(self, title: str, rationale: str) -> str:
        """Adds one idea to the queue. The title names one change. The rationale says how to make it, and why."""
        title, rationale = " ".join(checked(title, "title", LONGEST_TITLE).split()), checked(rationale, "rationale")
        ideas = self.campaign.ideas
        if same := next((one for one in ideas.values() if one.title.casefold() == title.casefold()), None):
            raise Refusal(f"That is {same.id}, which was {same.standing}. Suggest something else.")
        if len(self._suggested) >= MOST_SUGGESTED:
            raise Refusal(f"A turn may suggest {MOST_SUGGESTED} ideas.")
        name = f"i{len(ideas) + 1}"
        self.emit(IdeaSuggested(idea=name, turn=self.turn.id, title=title, rationale=rationale))
        self._suggested.append(name)
        return f"Suggested idea {name}."


class LeadTools(AnalystTools):
    def offered(self) -> list[Tool]:
        return [*super().offered(), self.rank, self.finish]

    async def rank(self, order: list[str], drop: list[str] | None = None, merge: dict[str, str] | None = None) -> str:
        """Sets the queue, most promising first, as in ["i4", "i2"]. This ends your turn.

        drop lists ideas that are not worth a run. merge maps each near-duplicate to the idea that stands for it, as in
        {"i5": "i2"}. A waiting idea that you do not name goes to the back.
        """
        ideas, waiting = self.campaign.ideas, [one.id for one in self.campaign.teams[self.turn.island].queue]
        ranked, dropped = ([look_up(ideas, name, "idea").id for name in names] for names in (order, drop or []))
        merged = {
            look_up(ideas, one, "idea").id: look_up(ideas, kept, "idea").id for one, kept in (merge or {}).items()
        }
        named = [*ranked, *dropped, *merged]
        if twice := next((name for name in named if named.count(name) > 1), None):
            raise Refusal(f"Nothing was recorded: {twice} is named twice. Rank it, drop it or merge it.")
        if lost := next((name for name in merged.values() if name in merged or name in dropped), None):
            raise Refusal(f"Nothing was recorded: {lost} is dropped or merged, so it cannot stand for another.")
        ranked += [name for name in waiting if name not in named]
        self.emit(  # an implementer may have taken an idea meanwhile
            QueueRanked(
                turn=self.turn.id,
                order=tuple(name for name in ranked if name in waiting),
                dropped=tuple(name for name in dropped if name in waiting),
                merged={name: kept for name, kept in merged.items() if name in waiting},
            )
        )
        self.over = True
        return "Recorded."

    async def finish(self, summary: str) -> str:
        """Says that your team has nothing more that is worth trying. This ends your turn."""
        turn, summary = self.turn, checked(summary, "summary")
        retired = IslandRetired(island=turn.island, reason=f"its lead finished: {summary}", turn=turn.id)
        self.emit(retired if turn.island else events.WorkFinished(turn=turn.id, summary=summary))
        self.over = True
        return "Finished."


class FounderTools(Toolbox):
    """The lead's first turn, where the brief gives its islands no directions."""

    def offered(self) -> list[Tool]:
        return [*super().offered(), self.found]

    async def found(self, directions: list[str]) -> str:
        """Starts one island for each direction, which is a sentence on where its team should look. Ends your turn."""
        lines = tuple(" ".join(checked(one, "direction").split()) for one in directions)
        try:
            self.emit(IslandsFounded(directions=different_directions(lines or ("",)), turn=self.turn.id))
        except ValueError as error:
            raise Refusal(f"Nothing was recorded: {error}") from None
        self.over = True
        return "Recorded."


class TeamImplementerTools(TuningTools):
    def offered(self) -> list[Tool]:
        return [tool for tool in super().offered() if tool != self.finish]

    def _reserve(self) -> budget.Reserve:
        """Its run was promised when it was woken, and only the certification's have a better claim."""
        return budget.to_certify(self.campaign)

    async def run(self, candidate: str, smoke: bool = False) -> str:
        """Tests a candidate, such as c1, with the brief's command. This ends your turn. Leave smoke out."""
        if smoke:
            raise Refusal("A team has no smoke runs. Run it in full: if it crashes, the idea comes back once.")
        reply = await super().run(candidate)
        self.over = self.turn.acted
        return "Queued." if self.over else reply
