"""One tiny campaign, the way a member's goes. Its project is a branch of the control repository, with no history."""

import secrets
import time
from collections.abc import Iterator

from labhand.client.board import Board
from labhand.client.hub import Json
from labhand.github.labels import LABEL, STATES
from labhand.lab import Lab
from labhand.setup import board
from labhand.setup.control import Control
from labhand.setup.doctor.check import Check, broken, ok, skipped
from labhand.views.render import render
from labhand.views.text import printable

POLL, CLOSING_SECONDS = 1.0, 60
UNDER_WAY = ("", "running", "awaiting-approval")


def examine(control: Control, lab: Lab, cluster: str, healthy: bool, wait: float) -> Iterator[Check]:
    link = f"live {cluster}"
    if not healthy:
        yield skipped(link, "Something above is broken.", "Fix that first.")
        return
    probe, started = Probe(control), time.monotonic()
    try:
        probe.open(cluster)
        state = probe.follow(started + wait)
        if state == "in-review" and probe.pulls():
            yield ok(
                link,
                f"An issue became jobs, a certified result and a pull request in {time.monotonic() - started:.0f} s.",
            )
        elif state:
            yield broken(link, f"The campaign is {state}: {probe.status()}", f"See {probe.issue['html_url']}")
        else:
            where = f"{control.facts['html_url']}/actions" if cluster in lab.runners else "the log of `labhand serve`"
            fix = f"Check that {control.hub.login} is a member and that the App is installed here, then see {where}"
            yield broken(link, f"No coordinator answered within {wait:.0f} s.", fix)
    finally:
        probe.clean_up()


class Probe:
    def __init__(self, control: Control) -> None:
        self._control, self._hub = control, control.hub
        self._branch = f"labhand-doctor-{secrets.token_hex(4)}"
        self.issue: Json = None

    def open(self, cluster: str) -> None:
        control = self._control
        files = {"measure.sh": render("control/probe/measure.sh"), "config.json": '{"x": 0}\n'}
        ref = {"ref": f"refs/heads/{self._branch}", "sha": control.commit(files, "Add a tiny project", None)}
        self._hub.write("POST", f"{control.path}/git/refs", ref)
        brief = render("control/probe/brief.md", cluster=cluster, branch=self._branch)
        body = {"title": f"Doctor's test of {cluster}", "body": brief, "labels": [LABEL]}
        self.issue = self._hub.write("POST", f"{control.path}/issues", body)
        self._wake()

    def follow(self, deadline: float) -> str:
        approved = False
        while (state := self._state()) in UNDER_WAY and time.monotonic() < deadline:
            if state == "awaiting-approval" and not approved:
                approved = bool(self._hub.write("POST", f"{self._path}/comments", {"body": "/approve"}))
                self._wake()  # a shift does not stay for a campaign that awaits approval
            time.sleep(POLL)
        return state

    def status(self) -> str:
        comments = (one["body"] for one in self._hub.each(f"{self._path}/comments") if one["user"]["type"] == "Bot")
        return printable(" ".join(next(comments, "").rpartition("-->")[2].split())[:400])

    def pulls(self) -> list[Json]:
        return [pull for pull in self._control.each("pulls", state="open") if pull["base"]["ref"] == self._branch]

    def clean_up(self) -> None:
        """The closed issue and the record's branch stay, since a coordinator reports a record that vanishes."""
        prefixes = [f"heads/{self._branch}"]
        if self.issue:
            for pull in self.pulls():
                self._hub.write("PATCH", f"{self._control.path}/pulls/{pull['number']}", {"state": "closed"})
            self._hub.write("PATCH", self._path, {"state": "closed"})
            deadline = time.monotonic() + CLOSING_SECONDS
            while self._state() in ("running", "paused", "in-review") and time.monotonic() < deadline:
                time.sleep(POLL)
            prefixes.append(f"heads/labhand/{self.issue['number']}-")
        for prefix in prefixes:
            for ref in self._hub.get(f"{self._control.path}/git/matching-refs/{prefix}"):
                self._hub.write("DELETE", f"{self._control.path}/git/{ref['ref']}")

    @property
    def _path(self) -> str:
        return f"{self._control.path}/issues/{self.issue['number']}"

    def _wake(self) -> None:
        Board(self._hub, self._control.name, board.find(self._control)).wake()

    def _state(self) -> str:
        names = (label["name"] for label in self._hub.get(self._path)["labels"])
        return next((name.partition(":")[2] for name in names if name in STATES), "")
