"""How a coordinator answers, waits, keeps quiet and rides out an outage. Name some of these to measure only those."""

import random
import socket
import sys
import time

from benchmarks.on_github_rig import describe, finished_runs, lab_with_jobs_of, search, seconds_to_answer
from tests import toy

QUIET_SECONDS = OUTAGE_SECONDS = 120


def acknowledgements(lab):
    issue, seconds = search(lab, 20).reaches("running"), []
    for number in range(15):
        time.sleep(random.uniform(2, 7))  # anywhere between two polls
        seconds.append(seconds_to_answer(issue, f"Thought {number}."))
    return describe(seconds)


def webhook():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with lab_with_jobs_of(900) as lab:
        lab.hub.deliver_webhooks(f"http://127.0.0.1:{port}/webhook", "secret")
        lab.start("--listen", str(port), LABHAND_WEBHOOK_SECRET="secret")
        print(f"A comment to its acknowledgement, by webhook: {acknowledgements(lab)}", flush=True)


def polling():
    with lab_with_jobs_of(900) as lab:
        print(f"A comment to its acknowledgement, by polling: {acknowledgements(lab.start())}", flush=True)


def quiet():
    """With an issue in each state that waits."""
    with lab_with_jobs_of(0) as lab:
        lab.settings |= {"admins": ["pi"], "grants": [{"cpu_hours": 1000}], "never": [{"gpu_type": "h200"}]}
        search(lab.start(), 9).reaches("in-review")
        search(lab, 20, run="sleep 900; sh job.sh").reaches("running")
        search(lab, 20, budget="{runs: 20, cpu_hours: 2000}").reaches("awaiting-approval")
        search(lab, 20, slot=2).reaches("invalid")
        time.sleep(75)  # the board and the record's branch catch up
        for when in ("While nothing changes", "With a token renewed at the start"):
            start = len(lab.hub.requests)
            time.sleep(QUIET_SECONDS)
            made = lab.hub.requests[start:]
            counted = sum(request.counted for request in made)
            print(f"{when}: {counted} of {len(made)} requests were counted, in {QUIET_SECONDS} s", flush=True)
            lab.hub.expire_tokens()


def thousand_runs():
    with lab_with_jobs_of(0) as lab:
        started, issue = time.monotonic(), search(lab.start(), 1000, slots=2, resources="{time: 1m}")
        toy.eventually(lambda: issue.state_labels == ["labhand:in-review"], 3600)
        issue.says("labhand:ended")
        comments, edits = len(issue.bot_comments) + len(issue.pull.comments), issue.shown.comments[0].edits
        took = time.monotonic() - started
        print(f"{finished_runs(issue)} runs in {took:.0f} s: {comments} new comments, {edits} edits", flush=True)


def outage():
    """The campaign ends while GitHub is down, and its token expires."""
    with lab_with_jobs_of(4) as lab:
        issue = search(lab.start(), 20).reaches("running")
        lab.hub.down, before = True, finished_runs(issue)
        time.sleep(OUTAGE_SECONDS)
        runs, ended = finished_runs(issue) - before, issue.campaign.ended
        lab.hub.advance(3600)
        lab.hub.down, back = False, time.monotonic()
        issue.reaches("in-review").says("labhand:ended")
        print(f"GitHub down for {OUTAGE_SECONDS} s: {runs} runs finished, and the campaign ended: {ended}")
        took, comments = time.monotonic() - back, len(issue.bot_comments)
        print(f"Back an hour later by its clock: caught up in {took:.1f} s, with {comments} comments", flush=True)


def main(*names):
    for measure in (webhook, polling, quiet, thousand_runs, outage):
        if not names or measure.__name__ in names:
            measure()


if __name__ == "__main__":
    main(*sys.argv[1:])
