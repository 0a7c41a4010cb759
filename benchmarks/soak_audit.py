"""Holds what the soak's records say against Slurm's accounting, the payloads' own marks, and GitHub."""

import re
import subprocess
from collections import Counter
from pathlib import Path

from labhand.record.layout import receipt_page
from labhand.store import record
from tests import toy

GOOD_ENDINGS = {"complete", "improved", "accepted"}
UNFORESEEN = re.compile(r"\b(?:Assertion|Attribute|Index|Key|Name|Type|Value)Error: .{0,80}")
MARGIN = 2  # seconds around a full disk


def accounted():
    """The names of all the jobs that Slurm ever took, and the CPU-hours of each name."""
    command = ["sacct", "--allusers", "--duplicates", "-nPX", "-S", "now-1days", "-o", "jobname,cputimeraw"]
    rows = [line.split("|") for line in subprocess.check_output(command, text=True).splitlines()]
    hours = Counter()
    for name, seconds in rows:
        hours[name] += int(seconds) / 3600
    return Counter(name for name, _ in rows), hours


class Audit:
    """`breaches` must all be empty. `full` has the spans in which each cluster's disk was full."""

    def __init__(self, lab, full):
        self.counts, self.breaches, self._lab, self._full = Counter(), {}, lab, full
        self._jobs, self._hours = accounted()
        self._marks, self._folders, self._names = Counter(lab.marks.heard), set(), set()
        for issue in lab.issues:
            campaign = record.load(lab.record_of(issue))
            self._check_runs(issue, campaign)
            self._check_github(issue, campaign)
            self._check_record(issue, campaign)
        self._breach("log lines that are not JSON", [line for line in lab.log.open() if not line.startswith('{"')])
        self._breach("errors that no fault explains", UNFORESEEN.findall(lab.log.read_text()))
        self._breach("jobs lost", [name for name in self._jobs if name not in self._names])
        self._breach("jobs lost", [folder for _, folder in self._marks if folder not in self._folders])
        self._breach("payloads run twice", [mark for mark, times in self._marks.items() if times > 1])
        self.counts["jobs in Slurm's accounting"] = self._jobs.total()
        self.counts["duplicate allocations, which ran nothing"] = self._jobs.total() - len(self._jobs)
        self.counts["payloads that began"] = sum(word == "began" for word, _ in lab.marks.heard)
        self.counts["payloads that finished"] = sum(word == "finished" for word, _ in lab.marks.heard)

    def _breach(self, promise, found):
        self.breaches.setdefault(promise, []).extend(found)

    def _check_runs(self, issue, campaign):
        root, names, began = self._lab.roots[campaign.opened.cluster], set(), 0
        for run in campaign.runs.values():
            folders = [root / "runs" / campaign.opened.id / f"{run.spec.key}-{n + 1}" for n in range(run.attempt)]
            began += any(self._marks["began", str(folder)] for folder in folders)
            finished = [folder for folder in folders if self._marks["finished", str(folder)]]
            self._breach("payloads run twice", finished[1:])
            for folder, receipt in zip(folders, [*run.earlier, run.receipt], strict=False):
                names.add(name := f"labhand-{campaign.opened.id}-{folder.name}")
                self._folders.add(str(folder))
                self._check_receipt(receipt, folder, name, campaign.opened.cluster)
        self._names |= names
        budget, hours = campaign.brief.budget, sum(self._hours[name] for name in names)
        is_over = began > budget.runs or hours > budget.cpu_hours or campaign.spent.tokens > budget.tokens
        self._breach("budgets passed", [issue.number] * is_over)
        self.counts["runs"] += len(campaign.runs)
        self.counts["turns"] += len(campaign.turns)
        self.counts["turns interrupted"] += sum(turn.ending == "interrupted" for turn in campaign.turns.values())

    def _check_receipt(self, receipt, folder, name, cluster):
        """Only a full disk on its cluster excuses a job that gave no result."""
        self.counts[f"receipts: {receipt.status}"] += 1
        if receipt.status == "complete":
            is_real = self._marks["finished", str(folder)] and name in self._jobs
            self._breach("results without a job", [name] * (not is_real))
        elif receipt.status != "cancelled":
            start, end = _span(receipt.job) if receipt.job else (0, 0)
            is_excused = any(since - MARGIN <= end and start <= to + MARGIN for since, to in self._full[cluster])
            self._breach("jobs lost", [f"{name}: {receipt.problem}"] * (not is_excused))

    def _check_github(self, issue, campaign):
        keys = Counter(re.match(r"<!-- labhand:(\S+)", body)[1] for body in issue.bot_comments)
        self._breach("comments posted twice", [(issue.number, key) for key, times in keys.items() if times > 1])
        pulls = [pull for pull in self._lab.repo.pulls.values() if pull.head.startswith(f"labhand/{issue.number}-")]
        self._breach("pull requests missing or doubled", [issue.number] * (len(pulls) != bool(campaign.result)))
        asked = [one for one in issue.shown.comments if one.body == "/status"]
        self._breach("commands unanswered", [one.id for one in asked if f"reply:{one.id}" not in keys])
        verdict = campaign.conclusion.verdict or campaign.conclusion.state
        was_hit = any(one.status != "complete" for run in campaign.runs.values() for one in (*run.earlier, run.receipt))
        self._breach("wrong endings", [(issue.number, verdict)] * (verdict not in GOOD_ENDINGS and not was_hit))
        self.counts[f"{issue.shown.title.split()[1]}: {verdict}"] += 1
        self.counts["comments"] += keys.total()
        self.counts["pull requests"] += len(pulls)

    def _check_record(self, issue, campaign):
        """The one on GitHub, which must be the cluster's."""
        repository, clone = self._lab.repo, Path(self._lab.log.parent, f"record-{issue.number}")
        clone.mkdir()
        repository.git(f"--work-tree={clone}", "checkout", f"labhand/record-{issue.number}", "--", ".")
        code = repository.git("rev-parse", "--absolute-git-dir")
        done = subprocess.run([toy.LABHAND, "verify", clone, "--code", code], capture_output=True, text=True)
        self._breach("records that fail `verify`", [done.stdout + done.stderr] * bool(done.returncode))
        pages = ["report.html", "README.md", *map(receipt_page, campaign.runs)]
        self._breach("pages missing", [(issue.number, page) for page in pages if not (clone / page).exists()])
        self._breach("records that GitHub lacks", [issue.number] * (record.load(clone).seq != campaign.seq))


def _span(job):
    command = ["sacct", "-nPX", "-j", job, "-o", "submit,end"]
    times = subprocess.check_output(["env", "SLURM_TIME_FORMAT=%s", *command], text=True)
    return tuple(map(int, times.split()[0].split("|")))
