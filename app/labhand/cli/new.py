import dataclasses
import shlex
from pathlib import Path

import click

from labhand.cli import common

KINDS = click.Choice(["optimize", "sweep", "task", "investigate", "falsify"], case_sensitive=False)


@click.command()
@click.argument("template", required=False)
@click.argument("folder", type=Path, required=False)
@click.option("--from", "source", type=Path, metavar="PATH", help="An sbatch script, or a project's folder.")
@click.option("--kind", type=KINDS, help="The draft's. By default sweep for an array, and else optimize.")
@click.option("--to", "name", type=Path, metavar="NAME", help="The draft's file, if not BRIEF.md.")
@common.lab_option
@common.json_option
def new(
    template: str | None,
    folder: Path | None,
    source: Path | None,
    kind: str | None,
    name: Path | None,
    lab_folder: Path | None,
    as_json: bool,
) -> None:
    """Start a project from a template, or draft a brief for yours.

    \b
      labhand new                  lists the templates
      labhand new digits
      labhand new --from .         reads the sbatch scripts, and changes none
    """
    if (source and template) or (not source and (kind or name)):
        raise click.UsageError("Give either TEMPLATE [FOLDER], or --from PATH with any --kind and --to.")
    with common.refusals(as_json):
        if source:
            _draft(source, name or Path("BRIEF.md"), kind, lab_folder, as_json)
        elif template:
            _copy(template, folder or Path(template), lab_folder, as_json)
        else:
            _list(lab_folder, as_json)


def _list(lab_folder: Path | None, as_json: bool) -> None:
    from labhand import lab as labs
    from labhand.setup import templates

    names = templates.names(labs.load(lab_folder, with_overlay=False).templates)
    if as_json:
        common.print_json({"templates": names})
    else:
        click.echo(f"labhand new TEMPLATE starts from one of: {', '.join(names)}.")
        click.echo("labhand new --from . drafts a brief for the project that you are in.")


def _copy(template: str, folder: Path, lab_folder: Path | None, as_json: bool) -> None:
    from labhand import brief as briefs
    from labhand import lab as labs
    from labhand.setup import templates

    templates.copy(template, folder, labs.load(lab_folder, with_overlay=False).templates, lab_folder)
    brief = folder / "BRIEF.md"
    if as_json:
        common.print_json({"brief": str(brief.absolute()) if brief.is_file() else None})
    elif not brief.is_file():
        click.echo(f"Made {folder}, which has no BRIEF.md. Next:\n  {_line('new', '--from', folder, lab=lab_folder)}")
    else:
        asked = briefs.parse(brief.read_text(encoding="utf-8-sig", errors="replace")).brief
        needs_lab = not lab_folder and asked and asked.uses_model
        click.echo(f"Made {folder}. Next:\n  {_line('run', brief, lab=Path('DIR') if needs_lab else lab_folder)}")
        if needs_lab:
            click.echo('It needs a model: DIR/lab.yaml names one, as in agents: {default: {model: "anthropic:NAME"}}')


def _draft(source: Path, name: Path, kind: str | None, lab_folder: Path | None, as_json: bool) -> None:
    from labhand import lab as labs
    from labhand.setup.draft import brief
    from labhand.views.text import printable

    draft = brief.write(source, name, kind, labs.load(lab_folder))
    if as_json:
        script = str(draft.script.absolute()) if draft.script else None
        common.print_json({"brief": str(draft.brief.absolute()), "script": script, **dataclasses.asdict(draft.notes)})
        return
    lines = [f"Drafted {draft.brief} from {draft.script or 'the project, which has no sbatch script'}."]
    for heading, notes in {"Guessed:": draft.notes.guessed, "To do:": draft.notes.to_do}.items():
        lines += ["", heading, *(f"  {note}" for note in notes)] if notes else []
    lines += ["", "Then:", *(f"  {_line(command, draft.brief, lab=lab_folder)}" for command in ("check", "validate"))]
    click.echo(printable("\n".join(lines)))


def _line(*words: str | Path, lab: Path | None) -> str:
    return shlex.join(["labhand", *map(str, words), *(["--lab", str(lab)] if lab else [])])
