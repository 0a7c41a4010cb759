"""`/approve` covers the brief of the last plan card before it, and no other."""

import re

from labhand.github.commands.said import Response, Said
from labhand.github.thread import Comment
from labhand.record.ledger import Card

FRESH = 30  # seconds in which a card that replaced another may not have been read


def approve(said: Said) -> Response:
    cards = said.ledger.cards.get(said.address, [])
    earlier = [card for card in cards if card.comment < said.comment.id]
    if not said.by.is_admin:
        return said.reply("admins-only", name="approve")
    if said.campaign or not earlier:
        return said.reply("nothing-to-approve")
    card, named = earlier[-1], set(re.findall(r"\b[0-9a-f]{12}\b", said.arguments.lower()))
    if not (shown := untouched(card, said.thread)):
        return said.reply("card-changed")
    may_be_unread = len(earlier) > 1 and said.comment.at < shown.at + FRESH
    if named != {card.brief} and (named or may_be_unread):
        return said.reply("card-is-new", brief=card.brief)
    cards[cards.index(card)] = card.model_copy(update={"approved_by": said.by.login})
    return []


def untouched(card: Card, thread: list[Comment]) -> Comment | None:
    """The card's comment, if it is as it was posted. Timestamps miss an edit within the same second."""
    return next((one for one in thread if (one.id, one.digest) == (card.comment, card.digest) and not one.edited), None)
