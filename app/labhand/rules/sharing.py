"""Sharing a lab's slots: the next one goes to the campaign that has the fewest, and among those to the longest wait."""

from collections.abc import Iterable

from labhand.lab.authority import Ceilings
from labhand.record import events
from labhand.record.state import Campaign
from labhand.rules import runs


def may_take_slot(campaign: Campaign, everyone: Iterable[Campaign], ceilings: Ceilings, now: float) -> bool:
    if not (ceilings.lab.slots or ceilings.person.slots):
        return True
    everyone = list(everyone)
    held = {id(one): sum(bool(run.admission) for run in one.open_runs.values()) for one in everyone}
    if ceilings.lab.slots and sum(held.values()) >= ceilings.lab.slots:
        return False

    def owner_has_room(one: Campaign) -> bool:
        owners = sum(held[id(other)] for other in everyone if _owner(other) == _owner(one))
        return not ceilings.person.slots or owners < ceilings.person.slots

    def claim(one: Campaign) -> tuple[int, float]:
        """A campaign that has just had a slot goes to the back, however long its queue has been."""
        return held[id(one)], one.admitted_at

    rivals = [
        one
        for one in everyone
        if not (one.pause or one.conclusion) and isinstance(runs.admit(one, now), events.RunAdmitted)
        if owner_has_room(one) and (ceilings.lab.slots or _owner(one) == _owner(campaign))
    ]
    return owner_has_room(campaign) and claim(campaign) <= min(map(claim, rivals), default=claim(campaign))


def _owner(campaign: Campaign) -> str:
    return campaign.opened.origin.owner.lower()
