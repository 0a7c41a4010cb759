"""state = fold(events). The fold only notes what happened; every decision is an event of its own."""

from collections.abc import Iterable

from labhand.record import events
from labhand.record.fold import candidates, course, oversight, research, review, runs, teams, toolshed, turns  # noqa: F401 - each registers itself
from labhand.record.fold.noting import note
from labhand.record.state import Campaign, Candidate
from labhand.record.values import BASELINE


def begin(opened: events.Opened, at: float) -> Campaign:
    baseline = Candidate(BASELINE, opened.baseline, "Baseline", standing="accepted")
    campaign = Campaign(opened, opened.brief, at, at, at, candidates={BASELINE: baseline})
    campaign.artifacts = {artifact.name: artifact for artifact in opened.artifacts}
    campaign.certifications = opened.parent.certifications if opened.parent else 0
    return campaign


def apply(campaign: Campaign, event: events.Event, at: float) -> None:
    campaign.seq += 1
    campaign.updated_at = at
    if (comment := getattr(event, "comment", None)) is not None:
        campaign.comments.add(comment)
    note(event, campaign)


def fold(entries: Iterable[events.Entry]) -> Campaign:
    first, *rest = entries
    assert isinstance(first.event, events.Opened)
    campaign = begin(first.event, first.at)
    for entry in rest:
        apply(campaign, entry.event, entry.at)
    return campaign
