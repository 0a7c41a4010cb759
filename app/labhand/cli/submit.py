import sys
from pathlib import Path
from typing import Any

import click

from labhand.cli import command, common, remote
from labhand.reading.problems import Refused


@click.command(cls=command.TakesCommand)
@click.argument("brief", metavar="[DIR | BRIEF]", type=Path, required=False)
@click.option("--check", "only_check", is_flag=True, help="Report every problem and list the files; send nothing.")
@click.option("--again", is_flag=True, help="Open another issue, though this brief has one.")
@remote.repo_option
@common.json_option
@command.options
def submit(brief: Path | None, only_check: bool, again: bool, repo: str | None, as_json: bool, **flags: Any) -> None:
    """Hand a brief, or just a command, to the lab, as an issue on GitHub.

    A folder that is no clone gets a private repository. From a clone, work that GitHub lacks goes on a new branch.
    The options from --cluster on go with a command, whose project is the current folder:

    \b
      labhand submit --gpus 1 --grid lr=0.1,0.01 -- python train.py --lr {lr}
    """
    from labhand.client import submission

    with common.refusals(as_json):
        asked = command.asked(brief, flags)
    with common.refusals(as_json), asked.refusals(), submission.prepare(asked.path, repo, again, asked.text) as ready:
        if only_check:
            plan, problems = ready.plan(), asked.placed(ready.problems)
            words = _checked(plan) + ("" if problems else "\nIt is ready to submit.")
            remote.finish({**plan, "problems": common.as_dicts(problems)}, words, ready.notes, as_json)
            for problem in problems:
                common.say(str(problem))
            sys.exit(common.REFUSED if problems else 0)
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
