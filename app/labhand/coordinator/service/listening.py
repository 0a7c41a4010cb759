"""Turns an issue's comments into events, each once. Text from anyone but a member goes no further than this."""

import contextlib
import time
from collections.abc import AsyncIterator

from labhand.coordinator.service import entering
from labhand.coordinator.service.floor import Address, Floor
from labhand.coordinator.workplace import Workplace
from labhand.github import commands, members, speech
from labhand.github.api import Later
from labhand.github.thread import Comment, Thread
from labhand.github.visible import visible_text
from labhand.record import events
from labhand.rules.authority import Person
from labhand.views import pages

MOST_STRANGERS_ANSWERED = 3  # on one issue, so that strangers cannot spend the lab's allowance of writes

Speech = speech.Command | speech.Guidance


class Listener:
    def __init__(self, floor: Floor, thread: Thread, address: Address) -> None:
        self._floor, self._thread, self._address = floor, thread, address
        self._passed_over: set[int] = set()
        self._strangers: dict[str, None] = {}

    async def before_start(self, only: str | None = None) -> None:
        """There is no record yet, so the ledger notes that a command is done. Guidance waits."""
        async for comment, said, person in self._unheard(set()):
            if isinstance(said, speech.Command) and said.name != "idea" and only in (None, said.name):
                response = await self._respond(comment, said, person, None)
                answers = (event for event in response if isinstance(event, events.CommentAnswered))
                self._floor.ledger.early_commands[comment.id] = next(answers, None)
                self._floor.books.save()

    async def listen(self, place: Workplace) -> None:
        campaign = place.campaign
        async for comment, said, person in self._unheard(campaign.comments):
            if isinstance(said, speech.Command):
                response = await self._respond(comment, said, person, place)
            elif campaign.conclusion or (campaign.revision and comment.at < int(campaign.round_began)):
                self._passed_over.add(comment.id)  # people talking about a result
                continue
            elif await self._thread.was_edited(comment):
                response = [events.CommentAnswered(comment=comment.id, author=comment.author, reply="edited")]
            else:
                response = [events.GuidanceReceived(comment=comment.id, author=comment.author, text=said.text)]
            self._floor.books.save()
            for event in response:
                place.emit(event)
            self._floor.account(self._address)

    async def listen_on_island(self, place: Workplace, island: str) -> None:
        """A sub-issue takes guidance alone, so that nobody stops the whole campaign who meant one island."""
        async for comment, said, _ in self._unheard(place.campaign.comments):
            is_guidance = isinstance(said, speech.Guidance) or (said.name == "idea" and said.arguments)
            if is_guidance and not await self._thread.was_edited(comment):
                text = said.text if isinstance(said, speech.Guidance) else visible_text(comment.body)
                place.emit(events.GuidanceReceived(comment=comment.id, author=comment.author, text=text, island=island))
            else:
                reply = "edited" if is_guidance else "on-island"
                answer = events.CommentAnswered(comment=comment.id, author=comment.author, reply=reply)
                await self._thread.tell(f"reply:{comment.id}", pages.reply(answer, place.campaign))

    async def answer(self) -> None:
        """What no campaign's record holds: commands from before the start, and those of strangers."""
        thread, early = self._thread, self._floor.ledger.early_commands
        for comment in [comment.id for comment in thread.comments if comment.id in early]:
            if answer := early[comment]:
                await thread.tell(f"reply:{comment}", pages.reply(answer, None))
            else:
                await thread.react("+1", comment)
        with contextlib.suppress(Later):  # no member waits for these
            for login in list(self._strangers)[:MOST_STRANGERS_ANSWERED]:
                await thread.tell(f"stranger:{login}", pages.stranger(login), routine=True)

    async def _unheard(self, heard: set[int]) -> AsyncIterator[tuple[Comment, Speech, Person]]:
        floor, thread = self._floor, self._thread
        for comment in list(thread.comments):
            if any(comment.id in done for done in (heard, self._passed_over, floor.ledger.early_commands)):
                continue
            # What was turned down stays so, though its author becomes a member, or the ledger is lost.
            if thread.follows(f"reply:{comment.id}", comment) or thread.follows(f"stranger:{comment.author}", comment):
                continue
            said = speech.read(comment.body)
            if said and (person := await members.member(thread.repository, floor.lab, comment.author)):
                yield comment, said, person
                continue
            self._passed_over.add(comment.id)
            if isinstance(said, speech.Command) and said.name in speech.NAMES and not comment.author.endswith("[bot]"):
                self._strangers[comment.author] = None

    async def _respond(
        self, comment: Comment, command: speech.Command, by: Person, place: Workplace | None
    ) -> commands.Response:
        floor, thread, campaign = self._floor, self._thread, place.campaign if place else None
        if await thread.was_edited(comment):
            return [events.CommentAnswered(comment=comment.id, author=comment.author, reply="edited")]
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
        response = commands.respond(command.name, said)
        if command.name == "enter" and place and not response:
            return await entering.enter(said, place, thread.repository)
        return response
