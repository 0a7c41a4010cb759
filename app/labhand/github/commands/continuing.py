"""`/continue` drafts a linked campaign, `/continue draft` has an agent help, and `/continue start` files it."""

import re

from labhand import brief
from labhand.github.commands.said import Response, Said
from labhand.reading import settings
from labhand.record.layout import result_branch
from labhand.record.state import Campaign
from labhand.record.succession import DraftWanted, FollowUpWanted
from labhand.rules import drafting


def continue_(said: Said) -> Response:
    if not (campaign := said.campaign):
        return said.not_running()
    if not campaign.ended:
        return said.reply("continue-too-early")
    first = re.match(r"(?i)(draft\b|start\W*$)", said.arguments.strip())  # and not "Start from a finer mesh"
    verb, text = (first[0], said.text.strip()[len(first[0]) :].lstrip(":,")) if first else ("", said.text.strip())
    if verb.lower().startswith("start"):
        return _start(said, campaign)
    issue, is_in_review = campaign.opened.origin.issue or 0, campaign.pull and not campaign.pull_closed
    base = result_branch(issue, campaign.opened.id) if is_in_review else ""
    try:
        changes, text = settings.leading(text, lists=["inherit"])
        text = text.lstrip(",;. ") if changes else text
        draft = drafting.draft(campaign, str(issue), changes, "" if verb else text, base)
    except ValueError as error:
        return said.reply("continue-usage", problem=str(error))
    if verb and campaign.brief.uses_model:
        return [DraftWanted(comment=said.comment.id, author=said.by.login, brief=draft, wish=text.strip())]
    problems = "\n".join(map(str, brief.parse(draft, "draft", said.lab.budget).problems[:10]))
    return said.reply("draft", brief=draft, problems=problems, unaided="this campaign has no agents" if verb else "")


def _start(said: Said, campaign: Campaign) -> Response:
    """Only one's own draft, so that nobody can slip another in between."""
    own = (one for one in reversed(campaign.answers) if one.reply == "draft" and one.author == said.by.login)
    if not (draft := next(own, None)) or any(one.author == said.by.login for one in campaign.drafts_wanted):
        return said.reply("no-draft")
    if draft.facts["problems"]:
        return said.reply("draft-has-problems")
    earlier = (one.wanted for one in campaign.follow_ups if one.wanted.owner == said.by.login)
    if any((wanted.comment or 0) > draft.comment for wanted in earlier):
        return said.reply("draft-was-started")
    return [FollowUpWanted(brief=draft.facts["brief"], owner=said.by.login, comment=said.comment.id)]
