"""`/budget runs=200 usd=50` sets new totals. More than a grant covers takes an admin, and nobody passes a ceiling."""

from pydantic import ValidationError

from labhand.brief.model import Budget
from labhand.github.commands.said import Response, Said
from labhand.lab.authority import Grant
from labhand.reading.wording import listed
from labhand.record import events
from labhand.record.state import Campaign
from labhand.rules import authority


def budget(said: Said) -> Response:
    campaign = said.campaign
    if not campaign or (campaign.pull_closed and not campaign.pull_closed.merged):
        return said.not_running()
    try:
        if not (changes := said.settings()):
            return said.reply("budget-usage", problem="")
        wanted = Budget.model_validate(dict(campaign.brief.budget) | changes)
    except ValueError as error:
        return said.reply("budget-usage", problem=_problem(error))
    began = campaign.rerun.began if campaign.rerun else campaign.round_began
    if began + wanted.deadline <= said.now and (campaign.rerun or not campaign.conclusion):
        return said.reply("budget-usage", problem="That deadline has passed; it counts from the start.")
    if campaign.spent.unpriced and "usd" in changes:
        return said.reply("budget-usage", problem="The model has no known price, so set tokens.")
    is_more = any(value > getattr(campaign.brief.budget, key) for key, value in wanted)
    if is_more and (refusal := _refusal(said, campaign, wanted)):
        return refusal
    changed = events.BudgetChanged(budget=wanted, by=said.by.login, comment=said.comment.id)
    waited_for_this = campaign.pause and campaign.pause.until == "budget"
    return [changed, events.Resumed()] if waited_for_this else [changed]


def draw_again(said: Said, campaign: Campaign) -> Response:
    """A settled campaign gave back what it had not spent, which others may have drawn since. Returns any refusal."""
    draw = said.ledger.draws[said.address]
    if draw.settled_at is not None and (refusal := _refusal(said, campaign, campaign.brief.budget, is_more=False)):
        return refusal
    draw.settled_at = None
    return []


def _refusal(said: Said, campaign: Campaign, wanted: Budget, *, is_more: bool = True) -> Response:
    owner, brief = campaign.opened.origin.owner, campaign.brief.model_copy(update={"budget": wanted})
    ask, draw = authority.Ask(said.address, owner, campaign.opened.cluster, brief), said.ledger.draws[said.address]
    if over := authority.over_ceiling(ask, said.lab, said.ledger, said.now):
        return said.reply("budget-ceiling", why=over)
    if not said.lab.needs_approval or said.by.is_admin or (draw.approved_by and not is_more):
        return []
    if not said.owner or said.by.login != said.owner.login:
        return said.reply("budget-needs-admin", why=f"Only {owner} can draw on their own grant.")
    if not isinstance(grant := authority.granting(ask, said.owner, said.lab, said.ledger, said.now), Grant):
        return said.reply("budget-needs-admin", why=" ".join(grant))
    draw.grant = grant.key
    return []


def _problem(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    if first["type"] == "extra_forbidden":
        return f"The keys are {listed(Budget.model_fields)}."
    return f"{first['loc'][0]}: {first['msg'].removeprefix('Value error, ')}"
