"""Commands and guidance, which are comments, and what the lab makes of them."""

import re
import time

from labhand.client import campaign, voice
from labhand.client.address import Address, refusal
from labhand.client.campaign import Look
from labhand.client.hub import Hub, HubError, Json
from labhand.reading.problems import Refused
from labhand.views.text import fenced, printable

LONGEST_TEXT = 65_536  # GitHub's limit for an issue or a comment
POLL = 0.5  # seconds


def guidance(text: str) -> str:
    """The text as it is, or in a code block if any of it would be taken for a command, an aside or a signature."""
    from labhand.client import secrets
    from labhand.github import speech

    if not (text := printable(text).strip()):
        raise refusal("TEXT", "the guidance is empty. Say what the agents should know.")
    if text[0] in "/@<" or speech.read(text) != speech.Guidance(text):
        text = f"Guidance:\n\n{fenced(text)}"
    if len(text) > LONGEST_TEXT:
        raise refusal("TEXT", f"this is longer than GitHub's limit of {LONGEST_TEXT:,} characters. Shorten it.")
    if re.search(r"[\ud800-\udfff]", text):
        raise refusal("TEXT", "this is not UTF-8 text.")
    if problems := secrets.problems("TEXT", text):
        raise Refused(problems)
    return text


def post(hub: Hub, seen: Look, body: str) -> Json:
    """Never twice: after an unclear answer the thread says whether it arrived."""
    address = seen.address
    is_offered = body.startswith("/continue") or (
        body.startswith("/") and body in seen.status
    )  # as when it is standing
    if seen.state in campaign.OVER and not is_offered:
        raise refusal(address, f"this campaign is over ({seen.state}). Start another with `labhand submit --again`.")
    earlier = {one["id"] for one in campaign.comments(hub, address)}
    try:
        return hub.write("POST", f"{address.path}/comments", {"body": body})
    except HubError as error:
        for one in campaign.comments(hub, address) if error.is_unclear else ():
            if one["id"] not in earlier and one["body"] == body and one["user"]["login"] == hub.login:
                return one
        raise


def answer(hub: Hub, address: Address, comment: Json, seconds: float) -> tuple[str, str | None]:
    """`accepted`, `declined` or `drafted` with the lab's reply, or `sent` if it has said nothing in that time."""
    until, id = time.monotonic() + seconds, comment["id"]
    sign = "+1" if comment["body"].startswith("/") else "eyes"
    while (left := until - time.monotonic()) > 0:
        time.sleep(min(POLL, left))
        try:
            reactions = hub.get(f"/repos/{address.repository}/issues/comments/{id}/reactions", content=sign)
            if replies := voice.marked(hub, address.repository, campaign.comments(hub, address), f"reply:{id} -->"):
                words = campaign.plain(replies[0]["body"])
                return "drafted" if "This is a draft" in words.partition("\n")[0] else "declined", words
            if any(voice.is_the_lab(hub, address.repository, one["user"]) for one in reactions):
                return "accepted", None
        except HubError:  # the comment is there all the same
            break
    return "sent", None
