"""A draft's `env`: what the script activates, or else what the project's files describe."""

import re
from pathlib import Path

from labhand.setup.draft.commands import Commands
from labhand.setup.draft.notes import Notes


def environment(commands: Commands, project: Path, notes: Notes) -> str | dict[str, str] | None:
    for kind, typed in {"image": commands.image, "conda": commands.conda}.items():
        if typed:
            name = _expanded(typed, commands.text)
            if "$" in name or "`" in name:
                notes.to_do.append(f"env: write what {typed} stands for, as {{{kind}: NAME_OR_PATH}}.")
                return None
            if "://" not in name and (kind == "image" or "/" in name):
                name = str(project / (Path.home() / name[2:] if name.startswith("~/") else name))
            notes.guessed.append(f"env: the script's own, {name}.")
            return {kind: name}
    has_project = re.search(r"^\[project\]", _text(project / "pyproject.toml"), re.MULTILINE)
    if has_project and (project / "uv.lock").exists():
        notes.guessed.append("env: uv, from uv.lock.")
        return "uv"
    if commands.virtual_environment:
        notes.guessed.append("env: the virtual environment that the script uses.")
        notes.to_do.append(f"env: activate {commands.virtual_environment} where labhand runs. Jobs get that Python.")
        return "machine"
    for file in ("environment.yml", "environment.yaml"):
        if named := re.search(r"""^name:[ \t]*["']?([\w.+-]+)""", _text(project / file), re.MULTILINE):
            notes.guessed.append(f"env: the name in {file}. labhand does not create it: conda env create -f {file}")
            return {"conda": named[1]}
    if has_project and not commands.modules:
        notes.guessed.append("env: uv, from pyproject.toml.")
        return "uv"
    needs = " Install requirements.txt in it." if (project / "requirements.txt").exists() else ""
    notes.guessed.append(f"env: the Python that your shell finds, after any modules.{needs}")
    return "machine"


def _expanded(typed: str, script: str) -> str:
    """With the variables that the script sets to plain text."""
    values = dict(re.findall(r"""^(?:export )?(\w+)=["']?([^\s"'`()]+)["']?$""", script, re.MULTILINE))
    for known in (values, values, {"HOME": "~"}):
        for name, value in known.items():
            typed = re.sub(rf"\${name}\b|\$\{{{name}\}}", value.replace("\\", r"\\"), typed)
    return typed


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
