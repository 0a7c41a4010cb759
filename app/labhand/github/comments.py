"""What a member's comment means: a command, guidance, or nothing."""

import re

from labhand.github.thread import Comment
from labhand.record import events
from labhand.record.state import Campaign

_COMMAND = re.compile(r"/([a-z]+)(?![\w/-]|\.\w)", re.IGNORECASE)  # not a path, such as /scratch/data
_ASIDE = re.compile(r"//|@(?!labhand\b)[\w-]", re.IGNORECASE)


def event_for(comment: Comment, campaign: Campaign) -> events.Event | None:
    text = comment.body.strip()
    command = _COMMAND.match(text)
    if not text or _ASIDE.match(text) or (campaign.conclusion and not command):
        return None
    name, by = command[1].lower() if command else None, comment.author
    why: events.Declined
    if comment.edited:
        why = "edited"
    elif campaign.conclusion:
        why = "over"
    elif name is None:
        return events.GuidanceReceived(comment=comment.id, author=by, text=text)
    elif name == "stop":
        return events.Concluded(state="stopped", reason=f"{by} stopped it.", comment=comment.id)
    elif name == "pause" and not campaign.pause:
        return events.Paused(reason=f"{by} paused it.", comment=comment.id)
    elif name == "resume" and campaign.pause:
        return events.Resumed(comment=comment.id)
    else:
        why = "already-paused" if name == "pause" else "not-paused" if name == "resume" else "unknown-command"
    return events.CommentDeclined(comment=comment.id, author=by, why=why)
