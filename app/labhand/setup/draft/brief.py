"""Chooses the script, and writes the draft."""

import re
import tempfile
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any

from labhand.brief.defaults import SCHEDULER_MARGIN
from labhand.brief.model import HOUR, Resources
from labhand.lab import Lab
from labhand.reading.problems import Problem, Refused
from labhand.reading.text import MAX_FILE_BYTES
from labhand.reading.wording import listed
from labhand.setup.draft import commands, job, options, placing, resources, software
from labhand.setup.draft.notes import Notes
from labhand.store.code import Code
from labhand.store.project import Folder
from labhand.store.redaction import Redactor
from labhand.views.render import render

SUGGESTED_RUNS = 30


@dataclass(frozen=True)
class Draft:
    brief: Path
    script: Path | None
    notes: Notes


def write(source: Path, name: Path, kind: str | None, lab: Lab) -> Draft:
    """`source` is a project's folder, or a script in the current one."""
    if not (source.is_dir() or source.is_file()):
        raise Refused([Problem(str(source), None, "", "there is no such script or folder.")])
    top = source if source.is_dir() else Path()
    if not source.resolve().is_relative_to(top.resolve()):
        raise Refused([Problem(str(source), None, "", "this is outside the current folder. Go to its project's top.")])
    if len(name.parts) != 1:
        raise Refused([Problem(str(name), None, "", "a brief lies at its project's top. Give --to only a file name.")])
    with tempfile.TemporaryDirectory(prefix="labhand-") as scratch:
        project, notes = Folder(top.resolve(), Code(Path(scratch, "git")).create()), Notes()
    script = source if source.is_file() else _choose(top, project, notes)
    text = _draft(_text(script) if script else "", kind, project, lab, notes)
    try:
        with (top / name).open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise Refused([Problem(str(top / name), None, "", "this already exists. Name another with --to.")]) from None
    return Draft(top / name, script, notes)


def _text(script: Path) -> str:
    """A comment in another encoding must not stop the draft."""
    with script.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MAX_FILE_BYTES)
    if "\0" in text:
        raise Refused([Problem(str(script), None, "", "this is not UTF-8 text. Name a shell script.")])
    return text


def _choose(top: Path, project: Folder, notes: Notes) -> Path | None:
    def is_script(path: str) -> bool:
        if path.lower().endswith((".md", ".rst", ".ipynb")) or not (top / path).is_file():
            return False
        with (top / path).open("rb") as file:
            start = file.read(4096).removeprefix(b"\xef\xbb\xbf")
        return b"\0" not in start and bool(re.match(rb"(?:[ \t]*(?:#.*|\r)?\n)*#SBATCH\s", start))

    def rank(path: str) -> tuple[bool, int, int, str]:
        return not re.search("train|main|run", Path(path).stem.lower()), path.count("/"), len(path), path

    scripts = sorted(filter(is_script, project.files), key=rank)
    if others := scripts[1:]:
        more = f" and {len(others) - 5} more" if others[5:] else ""
        notes.guessed.append(f"The script: there are also {', '.join(others[:5])}{more}. Choose one with --from.")
    return top / scripts[0] if scripts else None


def _draft(script: str, kind: str | None, project: Folder, lab: Lab, notes: Notes) -> str:
    asked = options.directives(script, notes)
    start = f'cd "{asked["chdir"]}"\n' if "chdir" in asked else ""
    if (interpreter := re.match(r"#!.*", script)) and not re.search(r"\b(ba|da)?sh\b", interpreter[0]):
        notes.to_do.append("run: the script is for another interpreter than bash. Give the command that runs it.")
        script = ""
    found = commands.read(start + script, project.path.name, notes)
    request = resources.request(asked, job.launch(found, notes), notes)
    if not kind:
        kind = "sweep" if "array" in asked else "optimize"
        why = "as the script is an array" if "array" in asked else "by default. --kind sweep only runs the command"
        notes.guessed.append(f"kind: {kind}, {why}.")
    indexes, slots = resources.array(asked, notes) if "array" in asked else ([], None)
    array: dict[str, object] = {job.INDEX: "{index}"} if "array" in asked else {}
    if indexes:
        array |= {"SLURM_ARRAY_TASK_COUNT": len(indexes), "SLURM_ARRAY_TASK_MIN": min(indexes)}
        array |= {"SLURM_ARRAY_TASK_MAX": max(indexes)}
    if array and kind != "sweep":
        array[job.INDEX] = next(iter(indexes), 0)
        notes.guessed.append("run: only the array's first index, as only a sweep has a grid.")

    run = job.command(found, request, array, notes) if found.text else ""
    if not run:
        notes.to_do.append("run: give the command, as it is typed at the project's top.")
    job.note_paths(run, project, notes)
    if kind == "optimize":
        run = job.seeded(run, project, notes)
        notes.to_do.append("metric: give its name, and minimize or maximize. The run writes it to results.json.")
    if kind != "sweep":
        notes.to_do.append("budget: set the most that the campaign may spend.")
        notes.to_do.append("Below the keys, say what you want, and what must not be touched.")
    if secrets := list(dict.fromkeys(found.secrets)):
        notes.to_do.append(f"secrets: have the lab grant {listed(secrets)}, and list that here. No value was copied.")
    keys = {
        "kind": kind,
        "run": run,
        "grid": indexes if array and kind == "sweep" else None,
        "slots": slots,
        "resources": request.resources.model_dump(mode="json", exclude_unset=True),
        "budget": _budget(request.resources),
        "env": software.environment(found, project.path, notes),
        "cluster": placing.cluster(asked, found.modules, lab, notes),
    }
    notes.guessed, notes.to_do = ([*map(Redactor(), dict.fromkeys(told))] for told in (notes.guessed, notes.to_do))
    return render("new/brief.md", **keys, title=project.path.name, to_do=notes.to_do)


def _budget(size: Resources) -> dict[str, Any]:
    """Enough for that many runs, one after another, each to its limit."""
    hours = SUGGESTED_RUNS * (size.time + SCHEDULER_MARGIN) / HOUR
    found = {"gpu_hours": ceil(hours * size.nodes * size.gpus), "cpu_hours": ceil(hours * size.nodes * size.cpus)}
    deadline = f"{min(max(3, ceil(hours / 24)), 3650)}d"
    return {"runs": SUGGESTED_RUNS, **{key: value for key, value in found.items() if value}, "deadline": deadline}
