"""Turns an issue's comments into events, each once. Text from anyone but a member goes no further than this."""

import time
from collections.abc import AsyncIterator

from labhand.coordinator.service.floor import Address, Floor
from labhand.coordinator.workplace import Workplace
from labhand.github import commands, members, speech
from labhand.github.thread import Comment, Thread
from labhand.github.visible import visible_text
from labhand.record import events
from labhand.record.state import Campaign
from labhand.rules.authority import Person
from labhand.views import pages

MOST_STRANGERS_ANSWERED = 3  # on one issue, so that strangers cannot spend the lab's allowance of writes

Speech = speech.Command | speech.Guidance


class Listener:
    def __init__(self, floor: Floor, thread: Thread, address: Address) -> None:
        self._floor, self._thread, self._address = floor, thread, address
        self._passed_over: set[int] = set()
        self._strangers: dict[str, None] = {}

    async def before_start(self, only: set[str] | None = None) -> None:
        """There is no record yet, so our reply or reaction is what marks a command as done. Guidance waits."""
        async for comment, said, person in self._unheard(set()):
            if not isinstance(said, speech.Command) or said.name == "idea" or (only and said.name not in only):
                continue
            if said.name == "approve" and not only and self._floor.ledger.cards.get(str(self._address)):
                continue
            response = await self._respond(comment, said, person, None)
            self._floor.books.save()
            for answer in response:
                assert isinstance(answer, events.CommentAnswered)
                await self._thread.post(f"reply:{comment.id}", pages.reply(answer, None))
            if not response:
                await self._thread.react("+1", comment.id)
        await self.answer_strangers()

    async def listen(self, place: Workplace) -> None:
        campaign = place.campaign
        async for comment, said, person in self._unheard(campaign.comments):
            if isinstance(said, speech.Command):
                early = said.name == "approve" and comment.at <= campaign.opened_at
                response = [] if early else await self._respond(comment, said, person, campaign)
            else:
                response = _guidance(comment, said, campaign)
            if not response:
                self._passed_over.add(comment.id)
            self._floor.books.save()
            for event in response:
                place.emit(event)
            self._floor.account(self._address)

    async def answer_strangers(self) -> None:
        for login in list(self._strangers)[:MOST_STRANGERS_ANSWERED]:
            await self._thread.post(f"stranger:{login.removesuffix('[bot]')}", pages.stranger(login))

    async def _unheard(self, heard: set[int]) -> AsyncIterator[tuple[Comment, Speech, Person]]:
        thread = self._thread
        for comment in list(thread.comments):
            if comment.id in heard or comment.id in self._passed_over or thread.posted(f"reply:{comment.id}"):
                continue
            said = speech.read(comment.body)
            if said and (person := await members.member(thread.repository, self._floor.lab, comment.author)):
                yield comment, said, person
                continue
            self._passed_over.add(comment.id)
            if isinstance(said, speech.Command) and said.name in speech.NAMES and not comment.author.endswith("[bot]"):
                self._strangers[comment.author] = None

    async def _respond(
        self, comment: Comment, command: speech.Command, by: Person, campaign: Campaign | None
    ) -> commands.Response:
        floor, thread = self._floor, self._thread
        owner = await members.member(thread.repository, floor.lab, campaign.opened.origin.owner) if campaign else None
        text = visible_text(comment.body)
        said = commands.Said(
            comment=comment,
            arguments=command.arguments,
            text=text[text.lower().find(f"/{command.name}") + len(command.name) + 1 :].lstrip(": "),
            by=by,
            address=str(self._address),
            campaign=campaign,
            owner=owner,
            thread=thread.everything,
            lab=floor.lab,
            ledger=floor.ledger,
            now=time.time(),
        )
        return commands.respond(command.name, said)


def _guidance(comment: Comment, said: speech.Guidance, campaign: Campaign) -> commands.Response:
    if campaign.conclusion:  # people talking about a result
        return []
    if comment.edited:
        return [events.CommentAnswered(comment=comment.id, author=comment.author, reply="edited")]
    return [events.GuidanceReceived(comment=comment.id, author=comment.author, text=said.text)]
