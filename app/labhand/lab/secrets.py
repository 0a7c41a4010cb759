"""The secrets that lab.yaml grants to projects' jobs. No message repeats what may be a secret's value."""

import os
import re
from pathlib import Path

from labhand.reading.document import Document
from labhand.reading.fields import Section

_PROVIDER_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY")
_CREDENTIALS = re.compile(r"(LABHAND|GITHUB|GH|ACTIONS|RUNNER|SSH|GIT)_.*")
_SETTINGS = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|PWD|IFS|ENV|BASH_ENV|SHELLOPTS|PS4|LANG|TMPDIR|VIRTUAL_ENV|CONDA_PREFIX|HF_HOME"
    r"|PYTHON(PATH|HOME|STARTUP)|WANDB_(MODE|DIR|PROJECT|ENTITY|BASE_URL)"
    r"|(LD|DYLD|LC|XDG|CUDA|SLURM|SBATCH|SRUN|APPTAINER|APPTAINERENV|SINGULARITY|SINGULARITYENV)_.*"
)
_EXAMPLE = "WANDB_API_KEY: {projects: [my-org/name]}"
_NOT_A_NAME = "a variable's name in capitals, such as WANDB_API_KEY. A secret's value never goes in this file."


class Secret(Section):
    variable: str  # holds the value where the coordinator runs
    projects: tuple[str, ...]

    def is_granted_to(self, project: str) -> bool:
        """`project` is a repository as owner/name, or a folder's absolute path."""
        if Path(project).is_absolute():
            folders = [granted for granted in self.projects if Path(granted).is_absolute()]
            return os.path.realpath(project) in map(os.path.realpath, folders)
        owner, slash, _ = project.lower().partition("/")
        return bool(owner and slash) and not {project.lower(), f"{owner}/*"}.isdisjoint(self.projects)


def read(document: Document) -> dict[str, Secret]:
    """Those that are sound. The problems of the others are noted in the document."""
    typed = document.get("secrets") or {}
    if not isinstance(typed, dict):
        document.report("secrets", f"expected lines such as `{_EXAMPLE}`.")
        return {}
    for name in typed:
        if not _is_name(name):
            document.report_unnamed(f"secrets.{name}", f"expected {_NOT_A_NAME}")
    found = {name: _secret(document, name) for name in filter(_is_name, typed)}
    return {name: secret for name, secret in found.items() if secret}


def check_source_keys(document: Document) -> None:
    for key, variable in document.items("source_keys").items():
        if not _is_name(variable):
            document.report(key, f"expected {_NOT_A_NAME}")
        elif _SETTINGS.fullmatch(variable) or _CREDENTIALS.fullmatch(variable) or variable in _model_keys(document):
            document.report(key, f"{variable} is labhand's or the system's. Give the source a variable of its own.")


def _is_name(typed: object) -> bool:
    """Keys have small letters, or a long run with no underscore and a digit in it."""
    if not isinstance(typed, str) or not re.fullmatch(r"[A-Z_][A-Z0-9_]*", typed):
        return False
    return not any(len(word) >= 20 or (len(word) >= 16 and not word.isalpha()) for word in typed.split("_"))


def _secret(document: Document, name: str) -> Secret | None:
    key = f"secrets.{name}"
    entry = document.get(key) or {}
    if not isinstance(entry, dict) or not set(entry) <= {"projects", "from"}:
        document.report(key, f"the keys here are projects and from, as in `{_EXAMPLE}`. The value is never written.")
        return None
    variable = entry.get("from") or name
    place = f"{key}.from" if entry.get("from") else key
    if _SETTINGS.fullmatch(name) or _CREDENTIALS.fullmatch(name):
        document.report(key, "labhand or the system gives this variable a meaning. Choose another name.")
    elif not _is_name(variable):
        document.report(place, f"expected {_NOT_A_NAME}")
    elif _CREDENTIALS.fullmatch(variable) or variable in _model_keys(document):
        way_out = "Give jobs a key of their own, and name its variable in `from`."
        document.report(place, f"{variable} is one of labhand's own credentials, which no job gets. {way_out}")
    elif _SETTINGS.fullmatch(variable):
        document.report(place, f"{variable} is a setting of the system. Name the variable that holds the secret.")
    projects = _projects(document, f"{key}.projects")
    return None if document.is_faulty(key) else Secret(variable=variable, projects=projects)


def _model_keys(document: Document) -> set[str]:
    agents = document.get("agents")
    entries = agents.values() if isinstance(agents, dict) else ()
    return {*_PROVIDER_KEYS, *(str(entry.get("key_env")).strip() for entry in entries if isinstance(entry, dict))}


def _projects(document: Document, key: str) -> tuple[str, ...]:
    typed = document.get(key)
    projects = [_project(item) for item in (typed if isinstance(typed, list) else [typed])]
    if not projects or not all(projects):
        document.report(key, "list the projects that get it, each as owner/name, owner/* or a folder's full path.")
    return tuple(projects)


def _project(typed: object) -> str:
    """Empty unless it is one."""
    text = typed.strip() if isinstance(typed, str) else ""
    if text.startswith(("/", "~/")):
        return "" if re.search(r"[$*,]", text) else str(Path(text).expanduser())
    name = text.removeprefix("https://github.com/").removesuffix("/").removesuffix(".git").lower()
    return name if re.fullmatch(r"[\w-]+/([\w.-]+|\*)", name, re.ASCII) else ""
