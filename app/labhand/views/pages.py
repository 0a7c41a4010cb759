"""The pages that people read: the status comment, the pull request, receipts and the report."""

import base64
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from markupsafe import Markup

from cluster_runner.site import Site
from labhand.lab import Lab, placement
from labhand.reading.problems import Problem
from labhand.record import events
from labhand.record.ideas import Team
from labhand.record.layout import receipt_page, run_folder
from labhand.record.state import Campaign, Run
from labhand.record.values import Figure
from labhand.rules import authority, sizing, standing
from labhand.views import account, claims, edition, progress, status, table, text
from labhand.views.render import render

LONGEST_BODY = 60_000  # GitHub takes 65,536 characters


@dataclass(frozen=True)
class Links:
    """Where the record's files are found from a page."""

    root: str

    def file(self, path: str) -> Markup:
        return Markup(f"{self.root}/{quote(path)}")

    def receipt(self, run: str) -> Markup:
        return self.file(receipt_page(run))

    def output(self, run: str, path: str) -> Markup:
        return self.file(f"{run_folder(run)}/{path}")


def status_comment(campaign: Campaign, links: Links, notes: Sequence[str] = ()) -> str:
    return _body("status", campaign=campaign, links=links, notes=notes, table=table.of(campaign))


def island(campaign: Campaign, team: Team, links: Links) -> tuple[str, str]:
    """Its sub-issue's title and text, which changes only with a gain and at the end."""
    title = text.title(f"Island {team.id}: {team.direction}")
    return title, _body("island", campaign=campaign, island=team, links=links).strip()


def started_mark(cluster: str, address: str) -> str:
    """Ends the status comment of a campaign, and tells other coordinators that the issue is taken."""
    return f"\n<!-- started {address} on {quote(cluster)} -->"


def started(status_body: str) -> tuple[str, str] | None:
    """The cluster and the address in that mark."""
    mark = re.search(r"<!-- started (\S+) on (\S+) -->\s*\Z", status_body)
    return (unquote(mark[2]), mark[1]) if mark else None


def invalid_brief(problems: Sequence[Problem]) -> str:
    return _body("invalid", problems=problems)


def filed_and_refused(owner: str) -> str:
    return _body("notices/refused", owner=owner)


def cannot_start(reason: str) -> str:
    return _body("cannot-start", reason=reason)


def lost_record(reason: str) -> str:
    return _body("lost-record", reason=reason)


def transferred() -> str:
    return _body("transferred")


def filed_brief(brief: str) -> str:
    """Fenced, so that it mentions nobody. Cutting would change what it asks, so a long one is replaced and refused."""
    return text.fenced(brief if len(brief) <= LONGEST_BODY else _body("brief-too-long"), "markdown")


def plan_card(opened: events.Opened, lab: Lab, site: Site, brief_hash: str, reasons: list[str]) -> str:
    facts = {"amount": authority.amount(opened.brief), "brief_hash": brief_hash, "reasons": reasons}
    if opened.period:  # of which this round may have only a part
        facts["each"] = authority.amount(opened.brief.model_copy(update={"budget": opened.period.budget}))
    pairs = sizing.pairs(opened.brief.metric, opened.brief.budget.runs) if opened.brief.metric else 0
    admins = Markup(" ".join(f"@{name.removeprefix('@')}" for name in lab.admins))  # the lab file has checked them
    sites = [site, *(lab.clusters[name] for name in opened.pool)]
    places = [(one.name, one.partition_for(placement.on(one, opened.brief.resources))) for one in sites]
    return _body("plan-card", opened=opened, lab=lab, places=places, pairs=pairs, admins=admins, **facts)


def awaiting_approval(brief_hash: str, since: float) -> str:
    return _body("awaiting-approval", brief_hash=brief_hash, since=since)


def reply(answer: events.CommentAnswered, campaign: Campaign | None) -> str:
    return _body("reply", author=answer.author, reply=answer.reply, facts=answer.facts, campaign=campaign)


def stranger(login: str) -> str:
    return _body("reply", author=login, reply="not-a-member", facts={}, campaign=None)


def pull_note(name: str) -> str:
    return _body("pull-note", note=name).strip()


def cannot_revise(protected: list[str]) -> str:
    return render("terminal/cannot-revise.txt", protected=protected).strip()


def evidence_check(campaign: Campaign, links: Links, *, as_published: bool) -> tuple[str, str]:
    """The check's title and summary."""
    title, _, summary = _body("check", campaign=campaign, links=links, as_published=as_published).partition("\n")
    return title, summary


def board(facts: dict[str, Any]) -> str:
    data = (
        json.dumps(facts)
        .replace("<", "\\u003c")
        .replace(">", "\\u003e")
        .replace("@", "\\u0040")
        .replace("#", "\\u0023")
    )
    return f"{render('github/board.md', **facts)}\n<!-- labhand-data {data} -->"


def board_facts(body: str) -> dict[str, Any] | None:
    try:
        return dict(json.loads(body.rpartition("<!-- labhand-data ")[2].removesuffix("-->")))
    except (ValueError, TypeError):
        return None


def notice(name: str, campaign: Campaign, links: Links, **facts: Any) -> str:
    return _body(f"notices/{name}", campaign=campaign, links=links, table=table.of(campaign), **facts)


def pull_title(campaign: Campaign) -> str:
    """A hypothesis alone would read as a finding."""
    verdict = campaign.conclusion.verdict if campaign.conclusion and campaign.hypotheses else None
    return text.title((f"{verdict.capitalize()}: " if verdict else "") + campaign.opened.title)


def pull_request(campaign: Campaign, links: Links) -> str:
    return _body("pull-request", campaign=campaign, links=links)


def receipt(campaign: Campaign, run: Run) -> str:
    return edition.marked(render("github/receipt.md", campaign=campaign, run=run, status=status))


def final_pages(campaign: Campaign, diff: str, record: Path) -> dict[str, str]:
    """What an ended campaign adds to its record, by file name."""
    figures = {}
    if campaign.brief.metric and any(run.complete for run in campaign.baseline.screens):
        from labhand.views import charts

        figures["progress"] = charts.progress(campaign, "#{}".format)
        if campaign.conclusion and campaign.conclusion.interval:
            figures["certification"] = charts.certification(campaign, campaign.conclusion.interval, "#{}".format)
    runs = table.of(campaign)
    facts = {"campaign": campaign, "status": status, "account": account, "progress": progress, "table": runs}
    written = campaign.account
    return {
        "report.html": edition.marked(
            render("report/report.html", figures=figures, diff=diff, pictures=_pictures(campaign, record), **facts)
        ),
        "README.md": edition.marked(render("github/record.md", links=Links("."), **facts)),
        **({account.NEXT_BRIEF: f"{written.brief}\n"} if written and written.brief else {}),
        **({table.CSV: runs.as_csv()} if runs else {}),
        **{f"{name}.svg": svg for name, svg in figures.items()},
    }


def _pictures(campaign: Campaign, record: Path) -> dict[Figure, str]:
    """As data URLs, since the report is one file."""
    files = {one: record / run_folder(one.run) / one.path for finding in campaign.findings for one in finding.figures}
    return {
        figure: f"data:{claims.picture_type(figure.path)};base64,{base64.b64encode(file.read_bytes()).decode()}"
        for figure, file in files.items()
        if file.is_file()
    }


def _body(name: str, **facts: Any) -> str:
    """Cut between sections, so that no quote or code block is left open."""
    body = render(f"github/{name}.md", status=status, account=account, standing=standing, progress=progress, **facts)
    while len(body) > LONGEST_BODY and "\n### " in body:
        body = body.rpartition("\n### ")[0]
    return body[:LONGEST_BODY]
