import sys
from pathlib import Path
from typing import Any

import click

from labhand.cli import common, remote
from labhand.reading.problems import Refused


@click.command()
@click.argument("brief", metavar="[DIR | BRIEF]", type=Path, default=".")
@click.option("--check", "only_check", is_flag=True, help="Report every problem and list the files; send nothing.")
@click.option("--again", is_flag=True, help="Open another issue, though this brief has one.")
@remote.repo_option
@common.json_option
def submit(brief: Path, only_check: bool, again: bool, repo: str | None, as_json: bool) -> None:
    """Hand a brief to the lab, as an issue on GitHub.

    A folder that is no clone gets a private repository. From a clone, work that GitHub lacks goes on a new branch.
    """
    from labhand.client import submission

    with common.refusals(as_json), submission.prepare(common.brief_file(brief), repo, again) as ready:
        if only_check:
            plan = ready.plan()
            words = _checked(plan) + ("" if ready.problems else "\nIt is ready to submit.")
            remote.finish({**plan, "problems": common.as_dicts(ready.problems)}, words, ready.notes, as_json)
            for problem in ready.problems:
                common.say(str(problem))
            sys.exit(common.REFUSED if ready.problems else 0)
        if ready.problems:
            raise Refused(ready.problems)
        sent = ready.send()
    remote.finish(sent, _sent(sent), ready.notes, as_json)


def _checked(plan: dict[str, Any]) -> str:
    if plan["already_submitted"]:
        return f"Already submitted: {plan['already_submitted']}"
    lines = [f"The issue would be opened in {_place(plan)}."]
    lines += [f"  send      {file['path']} ({file['bytes']:,} bytes)" for file in plan["files"]]
    lines += [f"  remove    {path}" for path in plan["removed"]]
    return "\n".join([*lines, *_left_out(plan)])


def _sent(sent: dict[str, Any]) -> str:
    if sent["already_submitted"]:
        lines = [f"Already submitted: {sent['url']}", "For one more campaign, add --again."]
    else:
        count = len(sent["files"])
        files = f" {count} file{'s were' if count > 1 else ' was'} sent." if count else ""
        lines = [f"Submitted to {_place(sent)}.{files}", *_left_out(sent), sent["url"]]
    return "\n".join([*lines, f"Next: labhand watch {sent['campaign']}"])


def _place(plan: dict[str, Any]) -> str:
    new = ", a new private repository" if plan["new_repository"] else ""
    return f"{plan['repository']}{new}" + (f", to start from {plan['base']}" if plan["base"] else "")


def _left_out(plan: dict[str, Any]) -> list[str]:
    return [f"  left out  {one['path']}: {one['why']}" for one in plan["left_out"]]
