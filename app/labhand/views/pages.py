"""The pages that people read: the status comment, the pull request, receipts and the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from labhand.reading.problems import Problem
from labhand.record.layout import receipt_page
from labhand.record.state import Campaign, Run
from labhand.views import status
from labhand.views.render import render

NOT_STARTED = "\n<!-- not started -->"  # ends a status comment for as long as its issue has no campaign
LONGEST_BODY = 60_000  # GitHub takes 65,536 characters


@dataclass(frozen=True)
class Links:
    """Where the record's files are found from a page."""

    root: str

    def file(self, path: str) -> Markup:
        return Markup(f"{self.root}/{quote(path)}")

    def receipt(self, run: str) -> Markup:
        return self.file(receipt_page(run))


def status_comment(campaign: Campaign, links: Links, trouble: str = "") -> str:
    return _body("status", campaign=campaign, links=links, trouble=trouble)


def invalid_brief(problems: Sequence[Problem]) -> str:
    return _body("invalid", problems=problems) + NOT_STARTED


def cannot_start(reason: str) -> str:
    return _body("cannot-start", reason=reason) + NOT_STARTED


def lost_record(reason: str) -> str:
    return _body("lost-record", reason=reason)


def notice(name: str, campaign: Campaign, links: Links, **facts: Any) -> str:
    return _body(f"notices/{name}", campaign=campaign, links=links, **facts)


def pull_request(campaign: Campaign, links: Links) -> str:
    return _body("pull-request", campaign=campaign, links=links)


def receipt(campaign: Campaign, run: Run) -> str:
    return render("github/receipt.md", campaign=campaign, run=run)


def final_pages(campaign: Campaign, diff: str) -> dict[str, str]:
    """What an ended campaign adds to its record, by file name."""
    figures = {}
    if campaign.brief.metric and any(run.complete for run in campaign.baseline.screens):
        from labhand.views import charts

        figures["progress"] = charts.progress(campaign, "#{}".format)
        if campaign.conclusion and campaign.conclusion.interval:
            figures["certification"] = charts.certification(campaign, campaign.conclusion.interval, "#{}".format)
    report = render("report/report.html", campaign=campaign, status=status, figures=figures, diff=diff)
    readme = render("github/record.md", campaign=campaign, status=status, links=Links("."))
    return {"report.html": report, "README.md": readme} | {f"{name}.svg": svg for name, svg in figures.items()}


def _body(name: str, **facts: Any) -> str:
    """Cut between sections, so that no quote or code block is left open."""
    body = render(f"github/{name}.md", status=status, **facts)
    while len(body) > LONGEST_BODY and "\n### " in body:
        body = body.rpartition("\n### ")[0]
    return body[:LONGEST_BODY]
