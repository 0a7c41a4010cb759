"""The control repository's files that follow from the lab's: the shifts' workflow, and the action that it calls."""

import re
from importlib import resources

from labhand.agents.gateway.upstream import key_variable
from labhand.lab import Lab
from labhand.reading.problems import Problem, Refused
from labhand.setup.app_keys import APP_ID, APP_KEY, RECORD_KEY
from labhand.views.render import render

PATH = ".github/workflows/labhand.yml"
EVENTS = ("schedule", "workflow_dispatch", "repository_dispatch", "issue_comment")
SHIFT = resources.files("labhand") / "actions" / "shift"
PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")


def files(lab: Lab) -> dict[str, str]:
    """The action is copied, so that a start downloads nothing and labhand needs no home on GitHub."""
    action = {f".github/actions/shift/{name}": (SHIFT / name).read_text() for name in ("action.yml", "install.sh")}
    if not lab.runners:  # GitHub takes no workflow without a job
        return action
    shifts: list[dict[str, str]] = []
    for cluster, label in sorted(lab.runners.items()):
        shift = {"cluster": cluster, "label": label, "job": f"shift-{cluster.lower().replace('.', '_')}"}
        if not (PLAIN_NAME.fullmatch(cluster) and PLAIN_NAME.fullmatch(label)):
            raise _refusal(cluster, "use only letters, digits, '.', '_' and '-' in the file's name and in this label.")
        if twin := next((other for other in shifts if other["label"].lower() == label.lower()), None):
            raise _refusal(cluster, f"{twin['cluster']} has this label too. Give each cluster its own runner.")
        shifts.append(shift)
    secrets = [APP_ID, APP_KEY, RECORD_KEY, *lab_keys(lab)]
    return action | {PATH: render("control/workflow.yml", shifts=shifts, secrets=secrets)}


def lab_keys(lab: Lab) -> list[str]:
    """The variables with the keys of models and knowledge sources, and the secrets that are granted to projects."""
    for_models = {name for agent in lab.agents.values() if (name := key_variable(agent))}
    return sorted({*for_models, *lab.source_keys, *(secret.variable for secret in lab.secrets.values())})


def _refusal(cluster: str, message: str) -> Refused:
    return Refused([Problem(f"clusters/{cluster}.yaml", None, "runner", message)])
