"""Campaigns that continue each other share one allowance of error, so that trying again never makes a win likelier."""

from collections.abc import Iterable, Iterator

from labhand.record.state import Campaign
from labhand.record.succession import Parent
from labhand.rules import testing

MOST_REVIEWS, LONGEST = 20, 400
EARLIER = "From an earlier campaign: "


def parent(campaign: Campaign, where: str, others: Iterable[Campaign], *, has_baseline_moved: bool) -> Parent:
    """The allowance begins anew only once a certified gain has been followed by a new baseline."""
    is_anew = has_baseline_moved and bool(campaign.result or campaign.published)
    family = f"after {campaign.opened.id}" if is_anew else _family(campaign)
    members = [one for one in (campaign, *others) if _family(one) == family]
    return Parent(
        campaign=campaign.opened.id,
        where=where,
        family=family,
        certifications=max(map(_certifications, members), default=0),
        tests=max(map(testing.spent, [campaign, *members])),
        open_reviews=tuple(_open_reviews(campaign))[:MOST_REVIEWS],
    )


def _open_reviews(campaign: Campaign) -> Iterator[str]:
    if campaign.pull and not campaign.pull_closed:
        yield "Its pull request had not been merged."
    for hypothesis in campaign.hypotheses.values():
        if hypothesis.awaits_review:
            yield f"The critic had not reviewed this hypothesis: {hypothesis.committed.statement[:LONGEST]}"
    for objection in campaign.open_objections:
        yield f"The critic's objection had no answer: {objection.raised.text[:LONGEST]}"
    for remark in campaign.remarks.values():
        if not remark.answer:
            yield f"A remark of {remark.received.author} had no answer: {remark.received.text[:LONGEST]}"
    yield from (one if one.startswith(EARLIER) else EARLIER + one for one in _inherited_reviews(campaign))


def _inherited_reviews(campaign: Campaign) -> list[str]:
    reviews = campaign.opened.parent.open_reviews if campaign.opened.parent else ()
    return [one for one in reviews if not one.startswith("Its pull request")]


def _family(campaign: Campaign) -> str:
    return campaign.opened.parent.family if campaign.opened.parent else campaign.opened.id


def _certifications(campaign: Campaign) -> int:
    """With the one that it is still on its way to."""
    is_due = campaign.brief.metric and not campaign.conclusion and not (campaign.closed and campaign.certification)
    return campaign.certifications + bool(is_due)
