import shlex
from pathlib import Path

import click

from labhand.cli import common, remote, steer
from labhand.reading.problems import Problem, Refused


@click.command("continue", epilog=remote.ISSUE_HELP)
@click.argument("target", metavar="ISSUE | BRIEF | DIR")
@click.argument("settings", metavar="[KEY=VALUE]...", nargs=-1)
@click.option("--question", default="", metavar="TEXT", help="Another question, in place of the brief's text.")
@click.option("--draft", "wish", metavar="WISH", help="On GitHub: have an agent rework the draft, in the thread.")
@click.option("--start", is_flag=True, help="On GitHub: open your last draft as an issue.")
@steer.wait_option
@common.lab_option
@remote.repo_option
@common.json_option
def continue_(
    target: str,
    settings: tuple[str, ...],
    question: str,
    wish: str | None,
    start: bool,
    wait: float,
    lab_folder: Path | None,
    repo: str | None,
    as_json: bool,
) -> None:
    """Draft a campaign that goes on from one that has ended. Nothing starts.

    The keys are the budget's (as in runs=50 or gpu_hours=40), kind, model and inherit (as in inherit=r4,r7/mesh.h5).
    """
    with common.refusals(as_json):
        if stray := next((one for one in settings if "=" not in one.strip("=")), None):
            raise _refused(stray, "write a setting as KEY=VALUE, and a question after --question.")
        keys = [one.partition("=")[0].lower().replace("-", "_") for one in settings]
        if twice := next((key for key in keys if keys.count(key) > 1), None):
            raise _refused(twice, "this is given twice. Keep one of the two.")
        if start + (wish is not None) + bool(question) > 1 or (start and settings):
            raise _refused(target, "give one of --question, --draft and --start, and no settings with --start.")
        if not remote.names_issue(target):
            if start or wish is not None:
                raise _refused(
                    target, "--draft and --start are for an issue. Here, edit the draft and `labhand run` it."
                )
            changes = {key: one.partition("=")[2] for key, one in zip(keys, settings, strict=True)}
            return _draft_here(Path(target), changes, question, lab_folder, as_json)
    verb = "start" if start else "draft" if wish is not None else ""
    command = " ".join(filter(None, ("/continue", verb, *(one.replace(" ", "") for one in settings))))
    return steer.send(f"{command}\n{question or wish or ''}".strip(), target, wait, repo, as_json)


def _draft_here(target: Path, settings: dict[str, str], question: str, lab_folder: Path | None, as_json: bool) -> None:
    from labhand import brief, lab
    from labhand.local import continuing
    from labhand.local.state_folder import MARK, PATCH, StateFolder

    state = StateFolder.of(common.brief_file(target), target if (target / MARK).exists() else None)
    file, text = continuing.write_draft(state, settings, question)
    problems = brief.parse(text, str(file), lab.load(lab_folder).budget).problems
    patch = state.path / PATCH
    if as_json:
        found = {
            "brief": str(file),
            "problems": common.as_dicts(problems),
            "patch": str(patch) if patch.exists() else None,
        }
        return common.print_json(found)
    steps = [["git", "-C", str(file.parent), "apply", str(patch)]] if continuing.lacks_result(state) else []
    steps += [["labhand", "run", str(file), *(["--lab", str(lab_folder)] if lab_folder else [])]]
    click.echo("\n".join([f"Drafted {file}. Nothing has started.", *map(str, problems)]))
    return click.echo(
        f"{'Mend' if problems else 'Read'} it, and then:" + "".join(f"\n  {shlex.join(one)}" for one in steps)
    )


def _refused(place: str, message: str) -> Refused:
    return Refused([Problem(place, None, "", message)])
