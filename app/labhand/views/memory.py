"""An ended campaign as later ones remember it, and that memory as an agent reads it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from labhand.record.memory import Earlier, Idea
from labhand.record.state import Campaign, Candidate
from labhand.rules import claims, comparison, estimates, refuted, riding
from labhand.views import account, status, text
from labhand.views.claims import OWN
from labhand.views.render import render, signed

SECTION_BYTES, PAGE_BYTES = 2000, 6000
MOST = {"kept": 15, "refuted": 60, "claims": 10, "unsettled": 10}  # the latest, of one campaign
LONGEST_TITLE, LONGEST_OUTCOME, LONGEST_ANSWER = 160, 200, 400


@dataclass(frozen=True)
class Line:
    campaign: int
    rank: int  # where room is short, the lowest are shown
    text: str


def summary(campaign: Campaign, where: str, patches: Mapping[str, str]) -> Earlier:
    """Nothing is taken from a log or from the conclusion's reason, which may quote the scorer."""
    end, brief, written = campaign.conclusion, campaign.brief, campaign.account
    assert end and campaign.ended_at is not None
    kept = campaign.lineage(campaign.result) if campaign.result else []
    others = [one for one in campaign.candidates.values() if brief.metric and one.parent and one not in kept]
    changes = {
        "kept": kept,
        "refuted": [one for one in others if one.refuted],
        "unsettled": [one for one in others if not one.refuted],
    }
    ideas = {
        group: [_idea(one.title, _outcome(campaign, one, group), patches.get(one.commit, "")) for one in members]
        for group, members in changes.items()
    }
    ideas["claims"] = list(_claims(campaign))
    sealed = brief.metric and brief.held_out  # no search may learn what certification saw, which an answer cites
    found = end.interval if campaign.result and not sealed else None
    return Earlier(
        title=_line(campaign.opened.title, LONGEST_TITLE),
        kind=brief.kind,
        verdict=end.verdict or end.state,
        where=where,
        ended=campaign.ended_at,
        metric=refuted.aim(brief.metric),
        gain=f"{signed(found.gain)} ({signed(found.low)} to {signed(found.high)})" if found else "",
        answer=_line(_filled(written.answer, campaign), LONGEST_ANSWER) if written and not sealed else "",
        forgotten=sum(len(ideas[group][:-most]) for group, most in MOST.items()),
        **{group: tuple(reversed(ideas[group][-most:])) for group, most in MOST.items()},
    )


def section(memory: Sequence[Earlier], size: int = SECTION_BYTES) -> str:
    """For an assignment. One long campaign does not crowd out the rest."""
    lines = list(_lines(memory))
    if not lines:
        return ""
    room, shown = min(size, SECTION_BYTES) - len(_page([], len(lines), 0).encode()), list[int]()
    headings = {line.campaign: number for number, line in reversed(list(enumerate(lines)))}
    for number, line in sorted(enumerate(lines), key=lambda one: one[1].rank):
        heading = headings[line.campaign]
        if len(line.text.encode()) <= room and (number == heading or heading in shown):
            room -= len(line.text.encode())
            shown.append(number)
    return _page([lines[number] for number in sorted(shown)], len(lines) - len(shown), 0)


def page(memory: Sequence[Earlier], skip: int) -> str:
    """For the `history` tool: every line in turn, after the first `skip`."""
    lines = list(_lines(memory))
    if skip >= len(lines):
        return "There are none."
    heading = next(line for line in lines if line.campaign == lines[skip].campaign)
    shown, end = [] if heading is lines[skip] else [heading], skip
    room = PAGE_BYTES - len(_page(shown, len(lines), len(lines)).encode())
    while end < len(lines) and (room := room - len(lines[end].text.encode())) >= 0:
        end += 1
    return _page(shown + lines[skip:end], len(lines) - end, end)


def _page(lines: list[Line], left_out: int, skip: int) -> str:
    return render("roles/memory/page.md", lines=lines, left_out=left_out, skip=skip)


def _lines(memory: Sequence[Earlier]) -> Iterator[Line]:
    for age, earlier in enumerate(memory):
        yield Line(age, age, render("roles/memory/line.md", earlier=earlier, part="heading"))
        if earlier.answer:
            yield Line(age, age + 1, render("roles/memory/line.md", earlier=earlier, part="answer"))
        for group in MOST:
            for place, idea in enumerate(getattr(earlier, group), 3 if group == "unsettled" else 1):
                yield Line(age, age + place, render("roles/memory/line.md", idea=idea, part=group))


def _outcome(campaign: Campaign, candidate: Candidate, group: str) -> str:
    if group == "kept":
        is_declined = campaign.pull_closed and not campaign.pull_closed.merged
        return "but its pull request was closed unmerged" if is_declined else ""
    if group == "unsettled":
        why = {"dropped": candidate.reason, "accepted": "it led, but was not certified", "proposed": "it never ran"}
        return why.get(candidate.standing, "the campaign ended first")
    return _measured(campaign, candidate)


def _measured(campaign: Campaign, candidate: Candidate) -> str:
    """Where its runs held other changes too, their mean says little of it."""
    name = campaign.metric.name
    if riding.applies(campaign) and candidate.id in (found := estimates.of(campaign)).effects:
        effect, error = found.effects[candidate.id], found.errors[candidate.id]
        return f"{name} {'better' if effect > 0 else 'worse'} by an estimated {abs(effect):.3g} ± {error:.2g}"
    its, before = status.mean(campaign, candidate), status.mean(campaign, campaign.candidates[candidate.parent or ""])
    if its is None or before is None:
        return candidate.reason
    if any(run.riders for run in candidate.screens):
        return f"{name} {text.number(its)}, together with other changes"
    overtaken = ", but another change did better" if comparison.gain(campaign.metric, before, its) > 0 else ""
    return f"{name} {text.number(its)}, against {text.number(before)} without it{overtaken}"


def _claims(campaign: Campaign) -> Iterator[Idea]:
    for test in campaign.tests.values():
        terms = test.registered.terms
        yield _idea(terms.claim or terms.rule, account.standing(campaign, test))
    for _, hypothesis, stands in account.tree(campaign):
        yield _idea(hypothesis.committed.statement, stands)


def _filled(written: str, campaign: Campaign) -> str:
    """Without the names of its runs, which mean other runs in a later campaign."""
    return "".join(
        part
        if isinstance(part, str)
        else text.number(part.value)
        if isinstance(part, claims.Cited)
        else part.text + OWN
        for part in claims.parts(written, campaign.runs)
    )


def _idea(title: str, outcome: str, patch: str = "") -> Idea:
    return Idea(title=_line(title, LONGEST_TITLE), outcome=_line(outcome, LONGEST_OUTCOME), patch=patch)


def _line(written: str, longest: int) -> str:
    line = " ".join(text.printable(written).split())
    return line if len(line) <= longest else f"{line[:longest]}…"
