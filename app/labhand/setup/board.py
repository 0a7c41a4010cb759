"""The lab's board: the control repository's pinned issue."""

from labhand.client import hub
from labhand.client.hub import HubError, Json
from labhand.github.labels import BOARD
from labhand.setup.control import Control
from labhand.setup.steps import Steps
from labhand.views.render import render

COLOUR = "24292f"
_IS_PINNED = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { isPinned } } }"""
_PIN = "mutation($id: ID!) { pinIssue(input: {issueId: $id}) { issue { isPinned } } }"


def find(control: Control) -> Json | None:
    """An open one before a closed one, then the oldest."""
    boards = control.each("issues", labels=BOARD, state="all")
    return min(boards, key=lambda issue: (issue["state"] != "open", issue["number"]), default=None)


def ensure(control: Control, steps: Steps) -> None:
    if not (board := find(control)):
        return steps.do("open and pin the board", _open, control)
    if board["state"] != "open":
        path = f"{control.path}/issues/{board['number']}"
        steps.do("reopen the board", control.hub.write, "PATCH", path, {"state": "open"})
    owner, _, name = control.name.partition("/")
    if not _ask(control, _IS_PINNED, owner=owner, name=name, number=board["number"])["repository"]["issue"]["isPinned"]:
        steps.do("pin the board", _pin, control, board)
    return None


def _open(control: Control) -> None:
    body = {"title": "Lab board", "body": render("control/board.md"), "labels": [BOARD]}
    _pin(control, control.hub.write("POST", f"{control.path}/issues", body))


def _pin(control: Control, board: Json) -> None:
    _ask(control, _PIN, id=board["node_id"])


def _ask(control: Control, query: str, **variables: object) -> Json:
    url = hub.api_url().removesuffix("/v3") + "/graphql"
    reply = control.hub.write("POST", url, {"query": query, "variables": variables})
    if reply.get("errors"):
        raise HubError(f"The board of {control.name} cannot be pinned: {reply['errors'][0]['message']}")
    return reply["data"]
