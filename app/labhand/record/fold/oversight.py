"""What is seen of running jobs, and the director's decisions."""

from labhand.record import oversight
from labhand.record.fold.noting import acted, note
from labhand.record.state import Campaign


@note.register
def _(event: oversight.RunObserved, campaign: Campaign) -> None:
    campaign.open_runs[event.run].observed = event


@note.register
def _(event: oversight.TroubleSeen, campaign: Campaign) -> None:
    campaign.oversight.troubles.append(trouble := oversight.Trouble(event, campaign.updated_at))
    if event.run:
        campaign.open_runs[event.run].troubles.append(trouble)


@note.register
def _(event: oversight.DirectorDecided, campaign: Campaign) -> None:
    acted(campaign, event.turn)
    campaign.oversight.decisions.append(oversight.Decision(event))
    for trouble in campaign.oversight.troubles:
        if event.turn in trouble.turns:
            trouble.decision = event
    for name in event.stop:
        campaign.runs[name].cancelling, campaign.runs[name].stopped_by = True, event.turn
    if event.replan:
        campaign.empty_turns = 0
        campaign.news |= not event.stop  # a stopped run's end is the news


@note.register
def _(event: oversight.ReplanAnswered, campaign: Campaign) -> None:
    for decision in campaign.oversight.open_replans:
        decision.answer = event
