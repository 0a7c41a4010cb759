"""20 campaigns that finish 1,000 runs an hour, for 20 minutes. A third end in that time, and new ones replace them."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.on_github_rig import describe, finished_runs, lab_with_jobs_of, peak, search, seconds_to_answer

CAMPAIGNS, SHORT_ONES, JOB_SECONDS = 20, 7, 67
OPENING = 120  # seconds that hold the burst of opening 20 issues at once, which an hour has only once
COMMAND_INTERVAL = 150


def main(seconds=1200):
    with lab_with_jobs_of(JOB_SECONDS) as lab, ThreadPoolExecutor() as pool:
        lab.start().until(lambda: lab.control.issues[1].comments)
        started = time.time()
        issues = [search(lab, 9 + number if number < SHORT_ONES else 50) for number in range(CAMPAIGNS)]
        edited = dict.fromkeys(issues, ("", started))
        commands, stalest = [], 0
        while (now := time.time()) < started + seconds:
            for issue, (status, at) in list(edited.items()):
                stalest = max(stalest, now - at)
                if "labhand:in-review" in issue.state_labels:
                    del edited[issue]
                    issues.append(search(lab, 50))
                    edited[issues[-1]] = ("", now)
                elif issue.status != status:
                    edited[issue] = (issue.status, now)
            if now > started + 30 + COMMAND_INTERVAL * len(commands):
                commands.append(pool.submit(seconds_to_answer, issues[CAMPAIGNS - 1 - len(commands)], "/status"))
            time.sleep(1)

        runs = sum(map(finished_runs, issues))
        print(f"In {seconds} s: {runs} runs ({runs * 3600 / seconds:.0f} an hour), {len(lab.repo.pulls)} pull requests")
        print(f"A command to its reply: {describe([command.result() for command in commands])}")
        print(f"The longest that a running campaign's status went unedited: {stalest:.0f} s")
        report_limits(lab.hub, started, seconds)


def report_limits(hub, started, seconds):
    spent = {what: list(times) for what, times in list(hub.spent.items())}
    for what, name, limit in (("counted", "Counted requests", 5000), ("content", "Content, with edits", 500)):
        opening = sum(at < started + OPENING for at in spent[what])
        hourly = opening + (len(spent[what]) - opening) * 3600 / seconds
        print(f"{name}: {len(spent[what])} measured, {opening} at the opening; so {hourly:.0f} of {limit} an hour")
    print(f"Content in a minute: {peak(spent['content'], 60)} of 80")
    endpoints = [times for what, times in spent.items() if isinstance(what, tuple)]
    print(f"REST points in a minute, busiest endpoint: {max(peak(times, 60) for times in endpoints)} of 900")
    print(f"REST points in a minute, all endpoints: {peak([at for times in endpoints for at in times], 60)}")
    print(f"GraphQL points in a minute: {peak(spent['graphql'], 60)} of 2000")
    print(f"Pushes in a minute: {peak([push.time for push in hub.pushes if push.repo == 'lab/toy'], 60)} of 6")
    print(f"Requests refused: {hub.refused}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
