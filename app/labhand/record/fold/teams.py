"""Teams, islands and their queues of ideas."""

from string import ascii_uppercase

from labhand.record import ideas
from labhand.record.fold.noting import acted, note
from labhand.record.state import Campaign


@note.register
def _(event: ideas.IdeaSuggested, campaign: Campaign) -> None:
    if campaign.turns[event.turn].role == "analyst":  # the lead still has to rank
        acted(campaign, event.turn)
    campaign.ideas[event.idea] = ideas.Idea(event.idea, event.title, event.rationale, event.turn)
    team = campaign.teams[campaign.turns[event.turn].island]
    team.queue.append(campaign.ideas[event.idea])
    team.ideas.append(campaign.ideas[event.idea])


@note.register
def _(event: ideas.QueueRanked, campaign: Campaign) -> None:
    acted(campaign, event.turn)
    for name in event.order:
        campaign.ideas[name].standing = "queued"
    for name in event.dropped:
        campaign.ideas[name].standing = "dropped"
    for name, kept in event.merged.items():
        campaign.ideas[name].standing = "merged"
        campaign.ideas[kept].twins.append(campaign.ideas[name])
    team = campaign.teams[campaign.turns[event.turn].island]
    unseen = [one for one in team.queue if one.standing in ("suggested", "queued") and one.id not in event.order]
    team.queue = [*(campaign.ideas[name] for name in event.order), *unseen]


@note.register
def _(event: ideas.IslandsFounded, campaign: Campaign) -> None:
    acted(campaign, event.turn)
    for name, direction in zip(ascii_uppercase, event.directions, strict=False):
        campaign.teams[name] = ideas.Team(name, direction)


@note.register
def _(event: ideas.IslandFiled, campaign: Campaign) -> None:
    campaign.teams[event.island].issue = event.issue


@note.register
def _(event: ideas.IslandRetired, campaign: Campaign) -> None:
    acted(campaign, event.turn)
    campaign.teams[event.island].retired = event.reason
