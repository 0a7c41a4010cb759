"""What must hold of a campaign at every step, and at its end, whatever has gone wrong."""

import re
from collections import Counter

from labhand.record import fold
from labhand.store import journal
from labhand.verification import offline
from labhand.verification.code import Commits
from labhand.verification.report import Report
from labhand.views import status
from tests.faults.standins import BOT, TURN_TOKENS


class Promises:
    """A breach is noted and not raised, since labhand would take an exception for one more fault."""

    def __init__(self, fate):
        self.fate, self.breaches, self._turns_asked = fate, [], 0

    def require(self, holds, breach):
        if not holds:
            self.breaches.append(f"at {self.fate.loop.time():.1f} s, {breach}")

    def on_event(self, campaign, event):
        budget, spent, opened = campaign.brief.budget, campaign.spent, campaign.opened
        admitted = [run.admission for run in campaign.open_runs.values() if run.admission]
        committed = sum((one.reservation for one in admitted), spent.cost)
        self.require(len(admitted) <= opened.slots, "more runs are admitted than there are slots")
        self.require(spent.runs <= budget.runs, "the budget of runs is passed")
        self.require(committed.cpu_hours <= budget.cpu_hours + 1e-9, "the CPU-hours are passed")
        self.require(spent.tokens < budget.tokens + TURN_TOKENS, "the tokens are passed")
        self.require(
            campaign.brief.model_copy(update={"budget": opened.brief.budget}) == opened.brief, "the brief changed"
        )
        self.require(campaign.ended or status.waiting_for(campaign).what, "the status does not say what it waits for")
        if event.type == "budget-changed":
            self.require(event.by == "ada", f"{event.by}, who is no member, changed the budget")

    def on_submit(self, job, others):
        """Only a machine's fault earns a run another job, and only a durable intent earns it any."""
        key, _, attempt = job.folder.name.rpartition("-")
        durable = self.fate.durable_campaign().runs_by_key.get(key)
        self.require(durable and durable.attempt >= int(attempt), f"{job.name} was submitted with no durable intent")
        earlier = [one for one in others if one.job.folder.name.startswith(key)]
        self.require(all(one.outcome and one.outcome.ending == "lost" for one in earlier), f"{job.name} doubles a run")

    def on_comment(self, body, others):
        key = body.partition("\n")[0]
        self.require(all(not one["body"].startswith(key) for one in others), f"{key} is posted twice")

    def on_model_request(self):
        self._turns_asked += 1

    def at_the_end(self, folder, jobs, github):
        entries, report = journal.read(folder), Report()
        campaign = fold.fold(entries)
        offline._replay(entries, Commits(), report)
        self.require(report.holds, f"the record does not verify: {report.as_json()['failures']}")
        receipts = {one.job: one for run in campaign.runs.values() for one in (*run.earlier, run.receipt) if one}
        for found in jobs:
            receipt = receipts.get(found.id)
            self.require(found.outcome, f"job {found.id} outlives its campaign")
            self.require(receipt or not found.started, f"job {found.id} ran, and has no receipt")
            self.require(
                not receipt or receipt.metrics.get("loss") == found.loss, f"job {found.id} has another's number"
            )
        hours = sum(found.outcome.held_seconds for found in jobs if found.outcome) / 3600
        self.require(hours <= campaign.brief.budget.cpu_hours, "the cluster gave more hours than the budget has")
        self.require(self._turns_asked <= len(campaign.turns), "a model was asked outside a recorded turn")
        self._check_thread(entries, campaign, github)

    def _check_thread(self, entries, campaign, github):
        heard = Counter((one.event.type, getattr(one.event, "comment", None)) for one in entries)
        self.require(all(times == 1 for (_, comment), times in heard.items() if comment), "a comment was obeyed twice")
        ours = "\n".join(one["body"] for one in github.comments if one["user"]["login"] == BOT)
        for comment in github.comments:
            author, is_command = comment["user"]["login"], comment["body"].startswith("/")
            self.require(author != "eve" or comment["id"] not in campaign.comments, "a stranger was obeyed")
            if author == "ada" and is_command:
                is_answered = comment["reactions"] or f"reply:{comment['id']} " in ours
                self.require(is_answered, f"{comment['body']} got no answer")
                self.require(
                    not comment["reactions"] or comment["id"] in campaign.comments,
                    f"{comment['body']} was acknowledged, and then forgotten",
                )
        states = [label for label in github.labels if label.startswith("labhand:")]
        self.require(states == [f"labhand:{status.state(campaign)}"], f"its labels are {states}")
        self.require(len(re.findall("<!-- labhand:status", ours)) == 1, "it has no status comment")
