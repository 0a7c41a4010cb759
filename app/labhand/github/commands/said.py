"""A member's command, with all that bears on it."""

from dataclasses import dataclass

from labhand.github.thread import Comment
from labhand.lab import Lab
from labhand.reading import settings
from labhand.record import events
from labhand.record.ledger import Ledger
from labhand.record.state import Campaign
from labhand.rules.authority import Person

Response = list[events.Event]  # before there is a campaign, only replies


@dataclass(frozen=True)
class Said:
    comment: Comment
    arguments: str  # the rest of its line
    text: str  # all that follows it
    by: Person
    address: str
    campaign: Campaign | None
    owner: Person | None  # of the campaign, if they are still a member
    thread: list[Comment]  # everyone's comments, ours too
    lab: Lab
    ledger: Ledger  # a command may change it, and the caller saves it
    now: float

    def reply(self, reply: str, **facts: str) -> Response:
        return [events.CommentAnswered(comment=self.comment.id, author=self.by.login, reply=reply, facts=facts)]

    def not_running(self) -> Response:
        if self.campaign and self.campaign.rerun:
            return self.reply("verify-under-way")
        return self.reply("over" if self.campaign else "not-started")

    @property
    def running(self) -> Campaign | None:
        return self.campaign if self.campaign and not self.campaign.conclusion else None

    def settings(self) -> dict[str, str]:
        """Raises ValueError, with the way out."""
        return settings.only(self.arguments)
