"""What a project's repository gets: labels and issue forms, and no workflow or secret."""

from collections.abc import Mapping
from importlib import resources

from labhand.client.hub import Hub
from labhand.github.labels import COLOURS
from labhand.reading.problems import Problem, Refused
from labhand.setup.repository import Repository
from labhand.setup.steps import Steps

FORMS = ".github/ISSUE_TEMPLATE"


def find(hub: Hub, names: list[str]) -> list[Repository]:
    projects = [Repository(hub, name) for name in names]
    if problems := [Problem(one.name, None, "", why) for one in projects if (why := _objection(one))]:
        raise Refused(problems)
    return list({project.name: project for project in projects}.values())


def holds_defaults(project: Repository) -> bool:
    """An owner's `.github` repository, whose forms serve all that have none."""
    return project.name.endswith("/.github")


def prepare(project: Repository, steps: Steps) -> None:
    if not holds_defaults(project):
        ensure_labels(project, COLOURS, steps)
    forms = {}
    for form in sorted((resources.files("labhand") / "templates" / "forms").iterdir(), key=lambda form: form.name):
        if form.name.endswith(".yml"):
            taken = "labhand" not in (project.read(f"{FORMS}/{form.name}") or "labhand")  # by the project's own form
            forms[f"{FORMS}/{'labhand-' if taken else ''}{form.name}"] = form.read_text()
    project.update(forms, "Add labhand's issue forms", steps)


def ensure_labels(repository: Repository, colours: Mapping[str, str], steps: Steps) -> None:
    """A label that exists keeps its colour."""

    def create() -> None:
        for name in missing:
            repository.hub.write("POST", f"{repository.path}/labels", {"name": name, "color": colours[name]})

    known = {label["name"].lower() for label in repository.each("labels")}
    if missing := [name for name in colours if name not in known]:
        steps.do(f"create {len(missing)} labels in {repository.name}", create)


def _objection(project: Repository) -> str | None:
    if not project.found:
        return "there is no such repository, or you cannot see it. Check its name."
    if not project.found["permissions"]["push"]:
        return "you cannot write to this repository. Ask for access, or leave it out."
    if holds_defaults(project) and project.found["private"]:
        return "GitHub takes default forms only from a public .github repository. Name the projects instead."
    return None if project.head else "this repository is empty. Push its first commit, then run this again."
