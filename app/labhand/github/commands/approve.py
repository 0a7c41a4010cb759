"""`/approve` covers the brief of the last plan card before it, and no other."""

from labhand.github.commands.said import Response, Said

FRESH = 30  # seconds in which a card that replaced another may not have been read


def approve(said: Said) -> Response:
    cards = said.ledger.cards.get(said.address, [])
    earlier = [card for card in cards if card.comment < said.comment.id]
    if not said.by.is_admin:
        return said.reply("admins-only", name="approve")
    if said.campaign or not earlier:
        return said.reply("nothing-to-approve")
    card, named = earlier[-1], said.arguments.split()[:1]
    shown = next((comment for comment in said.thread if comment.id == card.comment), None)
    is_named = bool(named) and named[0].strip("`.").lower() == card.brief
    if not shown or shown.edited:
        return said.reply("card-changed")
    if len(earlier) > 1 and not is_named and said.comment.at < shown.at + FRESH:
        return said.reply("card-is-new", brief=card.brief)
    cards[cards.index(card)] = card.model_copy(update={"approved_by": said.by.login})
    return []
