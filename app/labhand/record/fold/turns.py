"""Agents' turns, and what they say in them."""

from labhand.record import events
from labhand.record.fold.noting import acted, note
from labhand.record.state import Campaign, Objection, Turn


@note.register
def _(event: events.TurnStarted, campaign: Campaign) -> None:
    turn = Turn(event.turn, event.role, event.candidate, event.guidance, campaign.updated_at, event.hypothesis)
    campaign.turns[turn.id] = campaign.playing[turn.id] = campaign.last_turn[turn.role] = turn
    team, turn.island, turn.draft = campaign.teams[event.island], event.island, event.draft
    team.last_turn[turn.role] = turn
    for number in event.troubles:
        campaign.oversight.troubles[number].turns.append(turn.id)
    if event.idea:
        idea = campaign.ideas[event.idea]
        turn.idea, idea.standing = idea.id, "taken"
        idea.turns.append(turn)
        team.queue = [one for one in team.queue if one is not idea]
        team.taken += [idea] if len(idea.turns) == 1 else []
    elif turn.role == "implementer":
        campaign.news, campaign.finished, campaign.remarks_seen_up_to = False, None, campaign.seq
    elif turn.role == "analyst":
        campaign.news = False
    elif turn.role == "lead":
        campaign.finished = None


@note.register
def _(event: events.ModelUsed, campaign: Campaign) -> None:
    tokens = (event.input_tokens or 0) + (event.output_tokens or 0)
    campaign.spent.tokens += tokens
    campaign.spent.usd += event.usd or 0
    if tokens:  # only now is it certain that a model has read the assignment
        campaign.spent.unpriced |= event.usd is None
        for comment in campaign.turns[event.turn].guidance:
            campaign.guidance[comment].given_in = event.turn


@note.register
def _(event: events.FindingPosted, campaign: Campaign) -> None:
    campaign.findings.append(event)


@note.register
def _(event: events.WorkFinished, campaign: Campaign) -> None:
    acted(campaign, event.turn)
    campaign.finished, campaign.trial_wanted = event, False
    if event.candidate:
        candidate = campaign.undecided[event.candidate] = campaign.candidates[event.candidate]
        candidate.standing, candidate.account = "screening", event.account


@note.register
def _(event: events.AccountWritten, campaign: Campaign) -> None:
    acted(campaign, event.turn)
    campaign.accounts[campaign.head] = event.account


@note.register
def _(event: events.ObjectionRaised, campaign: Campaign) -> None:
    campaign.objections[event.objection] = Objection(event)


@note.register
def _(event: events.ObjectionAnswered, campaign: Campaign) -> None:
    campaign.objections[event.objection].answer = event


@note.register
def _(event: events.TurnEnded, campaign: Campaign) -> None:
    turn = campaign.last_ended[campaign.turns[event.turn].role] = campaign.turns[event.turn]
    turn.ended, turn.ending, turn.detail = campaign.updated_at, event.ending, event.detail
    campaign.playing.pop(turn.id, None)
    if event.ending in ("interrupted", "out-of-budget") or turn.role in (
        "director",
        "drafter",
    ):  # which hold nothing up
        return
    may_pass = event.ending == "ended" and turn.role in ("implementer", "analyst")
    went_well = event.ending != "needs-person" and (turn.acted or may_pass)
    if went_well:
        campaign.setbacks[turn.role] = 0
    elif not campaign.setbacks[turn.role] or turn.started >= campaign.setback_at[turn.role]:  # one outage counts once
        campaign.setbacks[turn.role] += 1
        campaign.setback_at[turn.role] = campaign.updated_at
    if went_well and turn.role == "implementer":
        campaign.empty_turns = 0 if turn.acted else campaign.empty_turns + 1
