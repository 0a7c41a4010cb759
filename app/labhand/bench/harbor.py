"""The tasks in the format of Harbor, which runs an agent on each by itself, in a container."""

import secrets
from importlib import resources
from pathlib import Path

from labhand.bench import suite, tasks
from labhand.bench.tasks import grading
from labhand.reading.problems import Problem, Refused
from labhand.store import files
from labhand.views.render import render

IMAGE = "python:3.12-slim"
_PARTS = {
    "task.toml": "task.toml",
    "environment/Dockerfile": "agent.Dockerfile",
    "tests/Dockerfile": "verifier.Dockerfile",
    "tests/test.sh": "test.sh",
}


def export(folder: Path) -> list[Path]:
    """Each export draws projects of its own."""
    if files.is_occupied(folder):
        raise Refused([Problem(str(folder), None, "", "this already exists. Name a new or an empty folder.")])
    return [_export(task, folder / task.name, secrets.token_hex(16)) for task in suite.TASKS.values()]


def _export(task: suite.Task, folder: Path, seed: str) -> Path:
    task.write_project(folder / "environment/app", seed)
    files.replace(folder / "instruction.md", f"{task.instruction}\nThe project is in `/app`.\n")
    for path, template in _PARTS.items():
        facts = {"task": task, "version": suite.VERSION, "seed": seed, "image": IMAGE, "solve": grading.SOLVE}
        files.replace(folder / path, render(f"bench/harbor/{template}", **facts))
    (folder / "tests/test.sh").chmod(0o755)
    for module in resources.files(tasks).iterdir():
        if module.name.endswith(".py"):
            files.replace(folder.joinpath("tests", *tasks.__name__.split("."), module.name), module.read_bytes())
    return folder
