"""Each page is made again from the journal, and compared with the one that is there."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

from labhand.local.state_folder import ISSUE, PULL, REPORT
from labhand.record import events, fold
from labhand.record.layout import receipt_page
from labhand.record.state import Campaign
from labhand.store.code import Code
from labhand.store.redaction import Redactor
from labhand.verification.outputs import every_run
from labhand.verification.report import Tally
from labhand.verification.subject import Subject
from labhand.views import edition, pages

AROUND = 40  # characters that are quoted on each side of a difference
THREE_DIGITS, FIVE_DIGITS = 5e-3, 5e-5
OTHER_WORDING = "the wording of pages that another release wrote, whose results were checked"
_NUMBER = re.compile(r"-?(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?(?!\w)")
_DIFF = re.compile(r'<pre><span class="\w*">.*?</pre>', re.DOTALL)
_CHART = re.compile(r"<svg\b.*?</svg>", re.DOTALL)

Faults = dict[str, tuple[str, str] | None]  # by page: the place and the cause, if it is wrong


def check(subject: Subject, campaign: Campaign, entries: Sequence[events.Entry], tally: Tally) -> None:
    faults: Faults = {}
    for run in every_run(campaign):
        if run.receipt and (file := subject.record / receipt_page(run.id)).is_file():
            if edition.is_anothers(found := _read(file)):
                tally.not_checked[OTHER_WORDING] += 1
                faults[run.id] = _lacking(receipt_page(run.id), found, run.metrics, FIVE_DIGITS)
            else:
                faults[run.id] = _fault(receipt_page(run.id), found, pages.receipt(campaign, run))
        elif run.receipt:
            tally.not_checked["absent pages"] += 1
    tries = []
    for ended in _moments(campaign, entries):
        tries.append(_final_pages(subject, ended, scratch := Tally()))
        if len(tries) == 1:
            tally.not_checked += scratch.not_checked
        if not any(tries[-1].values()):
            break
    for name in () if tries else ("README.md", REPORT):
        if (subject.record / name).exists():
            faults[name] = name, "it gives a result, but in the journal the campaign has not ended"
    for name, fault in (faults | min(tries, key=lambda one: sum(map(bool, one.values())), default={})).items():
        tally.note(*(fault or (name, None)))


def _moments(campaign: Campaign, entries: Sequence[events.Entry]) -> Iterator[Campaign]:
    """The states that the final pages may date from, latest first: what was spent can change after the end."""
    if campaign.ended:
        yield campaign
    for entry in reversed(entries[: -1 if campaign.ended else None]):
        if entry.event.type in ("ended", "budget-changed", "rerun-ended"):
            if (then := fold.fold(entries[: entry.seq])).ended:
                yield then
            if entry.event.type == "ended":
                return


def _final_pages(subject: Subject, campaign: Campaign, tally: Tally) -> Faults:
    record, state = subject.record, subject.state
    if (record / REPORT).is_file() and edition.is_anothers(_read(record / REPORT)):
        return _results_alone(subject, campaign, tally)
    diff = _diff(subject.code, campaign)
    shows_diff = (record / REPORT).is_file() and _DIFF.search(_read(record / REPORT))
    made = pages.final_pages(campaign, ("absent" if shows_diff else "") if diff is None else diff, record)
    wanted = {name: (record / name, text) for name, text in made.items()}
    if state:
        links = pages.Links(record.name)
        copies = {name: text for name, text in made.items() if (state.path / name).exists()}
        copies[ISSUE] = pages.status_comment(campaign, links)
        if (state.path / PULL).exists():
            copies[PULL] = pages.pull_request(campaign, links) if campaign.result else ""
        wanted = {f"{record.name}/{name}": page for name, page in wanted.items()}
        wanted |= {name: (state.path / name, text) for name, text in copies.items()}
    faults: Faults = {}
    for name, (file, text) in wanted.items():
        if not file.is_file():
            tally.not_checked["absent pages"] += 1
            continue
        found = _read(file)
        if diff is None and name.endswith(REPORT) and shows_diff:
            tally.not_checked["diffs in a report, with no code at hand"] += 1
            found, text = _DIFF.sub("", found), _DIFF.sub("", text)
        if _CHART.findall(found) != _CHART.findall(text):
            tally.not_checked["charts that come out otherwise, as with another Matplotlib"] += 1
            if name.endswith(".svg"):
                continue
            found, text = _CHART.sub("", found), _CHART.sub("", text)
        faults[name] = _fault(name, found, text)
    return faults


def _results_alone(subject: Subject, campaign: Campaign, tally: Tally) -> Faults:
    """Pages in another release's words must still give the verdict and its figures."""
    assert campaign.conclusion
    end, faults = campaign.conclusion, Faults()
    files = [subject.record / name for name in (REPORT, "README.md")]
    files += [subject.state.path / name for name in (REPORT, ISSUE, PULL)] if subject.state else []
    for file in filter(Path.is_file, files):
        name, found = str(file.relative_to(subject.state.path if subject.state else subject.record)), _read(file)
        tally.not_checked[OTHER_WORDING] += 1
        faults[name] = _lacking(name, found, end.interval.model_dump() if end.interval else {}, THREE_DIGITS)
        if (verdict := (end.verdict or end.state).replace("-", " ").capitalize()) not in found:
            faults[name] = name, f'it does not say "{verdict}", as the receipts give'
    return faults


def _lacking(name: str, page: str, numbers: Mapping[str, float], rounding: float) -> tuple[str, str] | None:
    shown = [float(one.replace(",", "")) for one in _NUMBER.findall(_CHART.sub("", page))]
    for what, value in numbers.items():
        if not any(math.isclose(value, one, rel_tol=rounding) for one in shown):
            return name, f"it does not give {what} as {value:.5g}, as the receipts do"
    return None


def _diff(code: Code | None, campaign: Campaign) -> str | None:
    commits = campaign.baseline.commit, campaign.candidates[campaign.head].commit
    return code.readable_diff(*commits) if code and all(map(code.has, commits)) else None


def _read(file: Path) -> str:
    return file.read_text("utf-8-sig", errors="replace")


def _fault(name: str, found: str, made: str) -> tuple[str, str] | None:
    if found == made:
        return None
    for number, (line, due) in enumerate(zip_longest(_lines(found), _lines(made), fillvalue=""), 1):
        if line != due:
            at = next(at for at, pair in enumerate(zip_longest(line, due)) if pair[0] != pair[1])
            near = slice(max(at - AROUND, 0), at + AROUND)
            return f"{name}:{number}", f'it says "{line[near]}", and the receipts give "{due[near]}"'
    return None


def _lines(page: str) -> list[str]:
    return Redactor()(page).splitlines()
