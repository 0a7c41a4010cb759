"""The real `labhand serve`, at default settings, against a stand-in GitHub that notes when each limit was drawn on."""

import contextlib
import tempfile
import time
from bisect import bisect_left
from collections import defaultdict
from pathlib import Path
from statistics import median

from tests import toy
from tests.on_github.conftest import BOT, Issue, Lab
from tests.standins.github import GitHubStandIn
from tests.standins.model import ScriptedModel

# In shell, which costs next to nothing. Any x beats 0, so every campaign ends in a pull request.
JOB = """\
sleep {seconds}
echo "{{\\"loss\\": $((LABHAND_SEED % 97 + 1000 * $(grep -c '"x": 0}}' config.json)))}}" >results.json
"""


class MeteredHub(GitHubStandIn):
    def __init__(self, folder):
        super().__init__(folder)
        self.limits.edits_are_content = True
        self.spent = defaultdict(list)  # for each limit, when the bot spent each unit
        self.refused = 0
        spend = self.world.meter.spend

        def note(actor, what, cost, limit_by_period):
            spend(actor, what, cost, limit_by_period)
            if actor.login == BOT:
                self.spent[what] += [time.time()] * cost

        self.world.meter.spend = note

    def respond(self, request):
        reply = super().respond(request)
        if request.counted and request.actor.login == BOT:
            self.spent["counted"].append(time.time())
        self.refused += reply.status in (403, 429)
        return reply


@contextlib.contextmanager
def lab_with_jobs_of(seconds):
    with (
        tempfile.TemporaryDirectory(prefix="labhand-benchmark-") as folder,
        MeteredHub(folder) as hub,
        ScriptedModel(lambda turn: iter(())) as model,
    ):
        lab = Lab(Path(folder), hub, model)
        del lab.settings["poll_interval"]
        lab.with_project({"job.sh": JOB.format(seconds=seconds), "config.json": '{"x": 0}\n'}).with_control()
        lab.ada = hub.rest("ada")
        try:
            yield lab
        finally:
            if lab.process:
                for number in lab.repo.issues:  # which cancels their jobs
                    lab.ada.patch(f"/repos/lab/toy/issues/{number}", json={"state": "closed"})
                campaigns = (Issue(lab, number) for number in lab.repo.issues)
                for issue in campaigns:
                    lab.until(lambda issue=issue: not issue.campaign or issue.campaign.ended)
                lab.kill()


def search(lab, runs, slots=1, **changes):
    settings = {"run": "sh job.sh", "budget": f"{{runs: {runs}}}", "resources": "{time: 20m}", "slots": slots}
    body = {"title": "A search", "body": toy.brief(toy.SEARCH, **settings | changes)}
    return Issue(lab, lab.ada.post("/repos/lab/toy/issues", json=body).json()["number"])


def seconds_to_answer(issue, words):
    """Until the comment has a reaction or a reply."""
    started = time.monotonic()
    posted = issue.lab.ada.post(f"/repos/lab/toy/issues/{issue.number}/comments", json={"body": words}).json()
    comment = next(one for one in issue.shown.comments if one.id == posted["id"])
    issue.lab.until(lambda: comment.reactions or any(f"reply:{comment.id} " in body for body in issue.bot_comments))
    return time.monotonic() - started


def finished_runs(issue):
    return sum(bool(run.receipt) for run in issue.campaign.runs.values()) if issue.campaign else 0


def peak(times, seconds):
    """The most in any span of that length."""
    times = sorted(times)
    return max((bisect_left(times, at + seconds) - index for index, at in enumerate(times)), default=0)


def describe(seconds):
    return f"median {median(seconds):.2f} s, longest {max(seconds):.2f} s, of {len(seconds)}"
