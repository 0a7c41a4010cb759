"""Whether a campaign's coordinator has gone, from what it said as it left and from what it has left undone."""

import contextlib
import json
import re
import time
from datetime import datetime

from labhand.client import record, voice
from labhand.client.address import Address
from labhand.client.hub import Hub, Json
from labhand.views.presence import UNPUSHED

ANSWER_WITHIN, NEWS_WITHIN = 180, 900  # seconds of grace
_COMMAND = re.compile(r"/(status|pause|resume|stop)\b", re.I)
_WAY_OUT = (
    "Jobs that were submitted go on, and the next coordinator takes up the rest. Whoever runs the lab should start "
    "`labhand serve` again, or check its runner with `labhand lab doctor`."
)


def recorded(hub: Hub, address: Address) -> dict[str, Json]:
    try:
        return {**json.loads(record.read(hub, address, "status.json") or "{}")}
    except (ValueError, TypeError):  # anyone who can write can push to the branch
        return {}


def gone(hub: Hub, address: Address, status: str, comments: list[Json]) -> str:
    """The sign of it, and what to do; else empty. `status` is the status comment as it was posted."""
    if "<!-- away since" in status:  # the coordinator has said why it is silent
        return ""
    is_recorded = "<!-- started " in status and UNPUSHED not in status
    sign = (is_recorded and _from_the_record(hub, address)) or _unanswered(hub, address, comments)
    return f"{sign} {_WAY_OUT}" if sign else ""


def _from_the_record(hub: Hub, address: Address) -> str:
    with contextlib.suppress(LookupError, TypeError, ValueError, OverflowError, OSError):
        said = recorded(hub, address)["coordinator"]
        if said["left_at"]:
            return f"Its coordinator stopped at {_moment(said['left_at'])}, and none has taken over."
        if said["news_by"] and time.time() > said["news_by"] + NEWS_WITHIN:
            return f"Its coordinator seems to have gone: there should have been news by {_moment(said['news_by'])}."
    return ""


def _unanswered(hub: Hub, address: Address, comments: list[Json]) -> str:
    """A command gets a reaction or a reply within seconds. A stranger is told only once."""
    ours = voice.marked(hub, address.repository, comments, "")
    last_word = max((one["id"] for one in ours), default=0)
    for comment in comments:
        if comment["id"] > last_word and (command := _COMMAND.match(comment["body"] or "")) and comment["user"]:
            at, login = datetime.fromisoformat(comment["created_at"]).timestamp(), comment["user"]["login"]
            is_stranger = any(one["body"].startswith(f"<!-- labhand:stranger:{login} ") for one in ours)
            is_late = time.time() > at + ANSWER_WITHIN and not any(map(comment["reactions"].get, ("+1", "eyes")))
            if is_late and not is_stranger and voice.is_the_lab(hub, address.repository, comment["user"]):
                return f"Its coordinator seems to have gone: {login}'s {command[0]} of {_moment(at)} has no answer."
    return ""


def _moment(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(at))
