"""Candidates, and the searches that propose them."""

from labhand.record import events, tuning
from labhand.record.fold.noting import acted, note
from labhand.record.state import Campaign, Candidate


@note.register
def _(event: events.TrialWanted, campaign: Campaign) -> None:
    campaign.trial_wanted = True


@note.register
def _(event: events.CandidateProposed, campaign: Campaign) -> None:
    campaign.candidates[event.candidate] = Candidate(
        event.candidate, event.commit, event.title, event.parent, event.rationale, event.arguments, event.parameters
    )
    campaign.candidates[event.candidate].holds = campaign.candidates[event.parent].holds | {event.candidate}
    if event.comment is not None:
        campaign.entries.append(campaign.candidates[event.candidate])
    if campaign.tuning and event.parameters:
        campaign.candidates[event.candidate].made_from = campaign.tuning.holds
        campaign.tuning.trials.append(campaign.candidates[event.candidate])
    if event.parameters or not campaign.tuning:
        campaign.trial_wanted = False


@note.register
def _(event: tuning.TuningRequested, campaign: Campaign) -> None:
    acted(campaign, event.turn)
    campaign.tuning = tuning.Tuning(event, campaign.candidates[event.candidate].holds)


@note.register
def _(event: tuning.SpaceExhausted, campaign: Campaign) -> None:
    assert campaign.tuning
    campaign.tuning.is_exhausted, campaign.trial_wanted = True, False


@note.register
def _(event: tuning.TuningEnded, campaign: Campaign) -> None:
    campaign.tuning, campaign.trial_wanted, campaign.news = None, False, True


@note.register
def _(event: events.CandidateJudged, campaign: Campaign) -> None:
    acted(campaign, event.turn)
    candidate = campaign.candidates[event.candidate]
    candidate.standing, candidate.reason, candidate.reviewed = event.standing, event.reason, bool(event.turn)
    candidate.refuted, candidate.clashes, candidate.share = event.refuted, event.clashes, event.share or candidate.share
    was_doubtful = campaign.doubtful.pop(candidate.id, None)
    if event.standing in ("screening", "passed"):
        campaign.undecided[candidate.id] = candidate
        return
    campaign.undecided.pop(candidate.id, None)
    campaign.news |= not was_doubtful
    if event.standing == "doubtful":
        campaign.doubtful[candidate.id] = candidate
    if event.standing == "accepted":
        campaign.head = candidate.id
        for test in () if campaign.revision else campaign.tests.values():
            test.reviewed = True
        if candidate.account and not campaign.revision:
            campaign.accounts[candidate.id] = candidate.account


@note.register
def _(event: events.CandidateVetoed, campaign: Campaign) -> None:
    campaign.candidates[event.candidate].vetoed_by, campaign.head = event.by, event.head
    note(
        events.CandidateJudged(candidate=event.candidate, standing="dropped", reason=f"{event.by} vetoed it"), campaign
    )


@note.register
def _(event: events.CandidatePromoted, campaign: Campaign) -> None:
    candidate = campaign.candidates[event.candidate]
    candidate.promoted_by, candidate.vetoed_by = event.by, ""
    note(events.CandidateJudged(candidate=candidate.id, standing="passed", reason=f"{event.by} promoted it"), campaign)


@note.register
def _(event: events.CandidateRebased, campaign: Campaign) -> None:
    candidate = campaign.candidates[event.candidate]
    campaign.commits.append(candidate.commit)
    candidate.commit, candidate.parent = event.commit, event.parent
    candidate.holds = campaign.candidates[event.parent].holds | {candidate.id}


@note.register
def _(event: events.RemovalsPrepared, campaign: Campaign) -> None:
    campaign.removals = event
    campaign.commits += [removal.commit for removal in event.without.values()]


@note.register
def _(event: events.CandidatePruned, campaign: Campaign) -> None:
    parent = campaign.candidates[event.candidate].parent
    assert campaign.removals and parent
    for name, commit in campaign.removals.without[event.candidate].rebased.items():
        note(events.CandidateRebased(candidate=name, commit=commit, parent=parent), campaign)
        parent = name
    campaign.head, campaign.removals = parent, None
    campaign.pruned.append(event.candidate)
    note(events.CandidateJudged(candidate=event.candidate, standing="dropped", reason=event.reason), campaign)
