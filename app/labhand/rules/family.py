"""Campaigns that continue each other share one allowance of error, so that trying again never makes a win likelier."""

from collections.abc import Iterable

from labhand.record.state import Campaign
from labhand.record.succession import Parent


def parent(campaign: Campaign, where: str, others: Iterable[Campaign], *, has_baseline_moved: bool) -> Parent:
    """The allowance begins anew only once a certified gain has been followed by a new baseline."""
    is_anew = has_baseline_moved and bool(campaign.result or campaign.published)
    family = f"after {campaign.opened.id}" if is_anew else _family(campaign)
    members = (one for one in (campaign, *others) if _family(one) == family)
    counted = max(map(_certifications, members), default=0)
    return Parent(campaign=campaign.opened.id, where=where, family=family, certifications=counted)


def _family(campaign: Campaign) -> str:
    return campaign.opened.parent.family if campaign.opened.parent else campaign.opened.id


def _certifications(campaign: Campaign) -> int:
    """With the one that it is still on its way to."""
    is_due = campaign.brief.metric and not campaign.conclusion and not (campaign.closed and campaign.certification)
    return campaign.certifications + bool(is_due)
