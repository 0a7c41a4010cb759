"""Dealings with the lab's toolshed."""

from labhand.record import toolshed
from labhand.record.fold.noting import note
from labhand.record.state import Campaign


@note.register
def _(event: toolshed.SourceConsulted, campaign: Campaign) -> None:
    campaign.toolshed.consulted.append(event)


@note.register
def _(event: toolshed.EntryProposed, campaign: Campaign) -> None:
    campaign.toolshed.proposed[event.name] = event


@note.register
def _(event: toolshed.EntryFiled, campaign: Campaign) -> None:
    campaign.toolshed.filed[event.name] = event
