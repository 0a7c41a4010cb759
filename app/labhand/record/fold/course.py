"""A campaign's course: people's steering, certification, the end and what follows it."""

from labhand.record import events, succession
from labhand.record.fold.noting import note
from labhand.record.state import Campaign, Guidance


@note.register
def _(event: events.GuidanceReceived, campaign: Campaign) -> None:
    campaign.guidance[event.comment] = Guidance(event.comment, event.author, event.text, event.island)
    campaign.empty_turns = 0


@note.register
def _(event: events.CommentAnswered, campaign: Campaign) -> None:
    campaign.answers.append(event)
    if any(one.comment == event.comment for one in campaign.drafts_wanted):
        campaign.drafts_wanted = [one for one in campaign.drafts_wanted if one.comment != event.comment]
        campaign.pause = None  # by which the lab refused the drafter its turn


@note.register
def _(event: events.BudgetChanged, campaign: Campaign) -> None:
    campaign.brief = campaign.brief.model_copy(update={"budget": event.budget})


@note.register
def _(event: events.Paused, campaign: Campaign) -> None:
    campaign.pause, campaign.paused_at = event, campaign.updated_at


@note.register
def _(event: events.Resumed, campaign: Campaign) -> None:
    campaign.pause = None
    campaign.setbacks.clear()


@note.register
def _(event: events.ExplorationClosed, campaign: Campaign) -> None:
    campaign.closed, campaign.trial_wanted, campaign.tuning = event, False, None


@note.register
def _(event: events.CertificationPlanned, campaign: Campaign) -> None:
    campaign.certification, campaign.certification_runs = event, []
    campaign.certifications += 1


@note.register
def _(event: events.Concluded, campaign: Campaign) -> None:
    campaign.ended_paused = bool(campaign.pause)
    campaign.conclusion, campaign.pause, campaign.trial_wanted, campaign.tuning = event, None, False, None
    for remark in campaign.open_remarks:
        if remark.answer or remark.seq < campaign.remarks_seen_up_to or event.state == "stopped":
            remark.closed_in = campaign.round


@note.register
def _(event: events.Ended, campaign: Campaign) -> None:
    campaign.ended_at, campaign.ended_seq = campaign.updated_at, campaign.seq


@note.register
def _(event: events.RecordDisturbed, campaign: Campaign) -> None:
    campaign.foreign_commits.append(event.commit)


@note.register
def _(event: succession.DraftWanted, campaign: Campaign) -> None:
    campaign.drafts_wanted.append(event)


@note.register
def _(event: succession.FollowUpWanted, campaign: Campaign) -> None:
    campaign.follow_ups.append(succession.FollowUp(event))


@note.register
def _(event: succession.FollowUpFiled, campaign: Campaign) -> None:
    next(one for one in campaign.follow_ups if not one.issue).issue = event.issue


@note.register
def _(event: succession.StandingEnded, campaign: Campaign) -> None:
    campaign.standing_ended = event.reason


@note.register
def _(event: succession.StandingWoken, campaign: Campaign) -> None:
    campaign.standing_woken = True
