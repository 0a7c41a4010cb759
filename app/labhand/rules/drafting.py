"""A draft of the brief that continues an ended campaign. Nothing starts until a person says so."""

import re
from collections.abc import Mapping

from labhand.brief import Brief, Budget, writing
from labhand.brief.consistency import KINDS_WITH
from labhand.brief.parsing import load_keys
from labhand.reading.scalars import Unquoted
from labhand.reading.wording import listed, quoted
from labhand.record import events
from labhand.record.state import Campaign
from labhand.rules import budget, turns

SETTINGS = (*Budget.model_fields, "kind", "model", "inherit")
INHERITED = "inherited"  # the artifact that holds the runs' files
_ONE_KINDS_OWN = ("crew", "grid", "repeats", "publish")


def draft(campaign: Campaign, name: str, settings: Mapping[str, str], question: str = "", base: str = "") -> str:
    """`name` is what `continues` knows it by. Raises ValueError for a setting that there is not."""
    if unknown := next((key for key in settings if key not in SETTINGS), None):
        raise ValueError(f"there is no setting {quoted(unknown)}. There are {listed(SETTINGS)}.")
    keys, kind = load_keys(campaign.opened.keys, "", 1).data, settings.get("kind", campaign.brief.kind).lower()
    unwanted = {"continues", "inherit", "standing", "publish"}
    if kind != campaign.brief.kind:
        unwanted |= {*_ONE_KINDS_OWN, "test", *(key for key, kinds in KINDS_WITH.items() if kind not in kinds)}
    elif question:
        unwanted.add("test")  # which was the old question's
    keys = {"continues": Unquoted(name), **{key: value for key, value in keys.items() if key not in unwanted}}
    keys |= {key: Unquoted(settings[key]) for key in ("kind", "model") if key in settings}
    if amounts := {key: Unquoted(settings[key]) for key in Budget.model_fields if key in settings}:
        keys["budget"] = (keys.get("budget") or {}) | amounts
    if inherited := list(filter(None, re.split(r",\s*", settings.get("inherit", "")))) or _made(campaign):
        keys["inherit"] = list(map(Unquoted, inherited))
    return writing.whole(keys | ({"base": Unquoted(base)} if base else {}), _prose(campaign.brief, question))


def next_step(campaign: Campaign) -> events.Event | None:
    """The drafter gets one turn for each request. If that gives nothing, the answer is code's own draft."""
    if not campaign.drafts_wanted or campaign.open_turns:
        return None
    wanted, last = campaign.drafts_wanted[0], campaign.last_turn.get("drafter")
    has_tried = last and last.draft == wanted.comment and last.ending != "interrupted"
    if has_tried or campaign.pause or not budget.may_spend(campaign, "drafter"):
        why = campaign.pause.reason.rstrip(".") if campaign.pause else "the budget for models is spent"
        if last and has_tried:
            why = "it wrote none" if last.ending == "ended" else f"its turn failed ({last.detail or last.ending})"
        facts = {"brief": wanted.brief, "problems": "", "unaided": why}
        return events.CommentAnswered(comment=wanted.comment, author=wanted.author, reply="draft", facts=facts)
    turn = turns.next_name(campaign)
    return events.TurnStarted(turn=turn, role="drafter", candidate=campaign.head, draft=wanted.comment)


def _made(campaign: Campaign) -> list[str]:
    """Its artifacts, but for those that its brief names, as the draft does too."""
    named = {name.partition("@")[0] for name in campaign.brief.artifacts}
    return [name for name in campaign.artifacts if name not in named]


def _prose(brief: Brief, question: str) -> str:
    if not (question := question.strip()):
        return brief.prose
    first, _, rest = question.partition("\n")
    return question if question.startswith("#") else f"# {first}\n{rest}"
