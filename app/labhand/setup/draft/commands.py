"""A script's commands, without those that labhand does for a job. All else stays as it was typed."""

import re
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from pathlib import PurePosixPath

from cluster_runner import gpus
from labhand.setup.draft import options, shell
from labhand.setup.draft.notes import Notes

_ASSIGNMENT = re.compile(r"(?:export\s+)?[A-Za-z_]\w*=")
_SECRET = re.compile(r"[A-Z0-9_]*(?:(?:API|ACCESS|WANDB|SECRET)_?KEY|(?<![A-Z])(?:TOKEN|PASS(?:WD)?)|SECRET|PASSWORD)")
_MEETING_PLACE = {"MASTER_ADDR": "localhost", "MASTER_PORT": 29500}  # for a single rank, which is given none
_SHELL_SETUP = re.compile(
    r"(source|\.)\s.*(bashrc|bash_profile|profile|conda\.sh|mamba\.sh|[mM]odules\S*|lmod\S*)[\"']?$"
    r"|eval\s.*(conda|mamba).*hook|(conda|source|mamba)\s+(deactivate|init)|deactivate$|(module|ml)\b(?!=)"
)
_CHATTER = re.compile(
    r"(echo|printf|date|hostname|nvidia-smi|seff|sacct|scontrol show job|exit 0)(?!\S)"
    r"(?:\$\((?:date|hostname)[^()]*\)|`date`|(?!\$\()[^>|;&`])*$"
)
_LOGINS = {"wandb": "WANDB_API_KEY", "huggingface-cli": "HF_TOKEN", "hf": "HF_TOKEN"}
_IN_AN_IMAGE = ("-B", "--bind", "--env", "--env-file", "--pwd", "-H", "--home", "-W", "--workdir", "-o", "--overlay")


@dataclass
class Commands:
    text: str = ""
    modules: list[str] = field(default_factory=list)
    secrets: list[str] = field(default_factory=list)
    conda: str | None = None
    virtual_environment: str | None = None
    image: str | None = None
    launches: list[dict[str, str]] = field(default_factory=list)  # the options of each srun or mpirun
    option_lists: set[str] = field(default_factory=set)  # variables that hold options, such as $SRUN_ARGS
    unlaunched: int = 0  # how many other commands do some work


def read(script: str, project: str, notes: Notes) -> Commands:
    """`project` is the name of its folder."""
    found, lines = Commands(), list[str]()
    for line in shell.lines(script):
        kept = [(rest, joint) for typed, joint in line if (rest := _rest(typed.strip(), found, project, notes))]
        indent = line[0][0][: len(line[0][0]) - len(line[0][0].lstrip())]
        text = "".join(rest + joint for rest, joint in kept[:-1]) + (kept[-1][0] if kept else "")
        opens_block = lines and re.search(r"\b(then|else|do)$|\{$", lines[-1])
        if not text and opens_block and line[0][0].strip():
            text = ":"  # a block cannot be empty
        if ";;" in "".join(joint for _, joint in line[-2:]) and not text.endswith("esac"):
            text += ";;"
        lines += [indent + text] if text else []
    if len(lines) > 1 and _CHATTER.match(lines[-1]):
        notes.guessed.append("run: the messages at the script's end are left out, as they would hide a crash.")
        while len(lines) > 1 and _CHATTER.match(lines[-1]):
            lines.pop()
    found.text = "\n".join(lines).lstrip()
    is_several = found.unlaunched + len(found.launches) > 1 or re.search(r";\s*(echo|printf|date)\b.*\Z", found.text)
    if is_several and not re.search(r"(?m)^set -\w*e", found.text):
        notes.guessed.append("run: only its last command can fail it, as in the script. `set -e` lets any.")
    return found


def _rest(command: str, found: Commands, project: str, notes: Notes) -> str:
    """What is left of one command, once `found` has taken its part."""
    if keyword := re.match(r"(then|else|do)\s+", command):
        return keyword[0] + (_rest(command[keyword.end() :], found, project, notes) or ":")
    spans = shell.words(command)
    words = [span[0].strip("\"'") for span in spans]
    if not words or _takes_environment(command, words, found):
        return ""
    if _ASSIGNMENT.match(command):
        is_export = words[0] == "export"
        settings = list(takewhile(lambda span: _ASSIGNMENT.match(span[0]), spans[is_export:]))
        kept = [_setting(span[0], found, notes) for span in settings]
        rest = command[settings[-1].end() :].strip() if settings else ""
        left = " ".join(filter(None, [*kept, rest if is_export else _rest(rest, found, project, notes)]))
        return command if not settings else f"export {left}" if is_export and left else left
    if words[0] in _LOGINS and "login" in words[1:3]:
        found.secrets.append(_LOGINS[words[0]])
        return ""
    if words[0] == "cd" and len(words) > 1:
        return _change_of_folder(command, words[1], project)
    if re.match(r"(uv )?(pip3?|python3? -m pip|conda|mamba) install\b", command):
        notes.to_do.append("env: install the script's packages beforehand. A job's environment is read-only.")
        return ""
    is_timed = words[0] == "time"
    start = is_timed + _unwrapped(words[is_timed:], found)
    return "time " * is_timed + command[spans[start].start() :] if start < len(words) else ""


def _setting(typed: str, found: Commands, notes: Notes) -> str:
    """What is left of NAME=VALUE."""
    name, _, value = typed.partition("=")
    if _SECRET.fullmatch(name) and not re.match(r"[\"']?[<\[]", value):  # as in PAD_TOKEN="<pad>"
        found.secrets.append(name)
        return ""
    if name == gpus.VARIABLE:
        notes.guessed.append(f"run: {name} is left out, as labhand sets it.")
        return ""
    if name in _MEETING_PLACE and re.search(r"[$`]", value):
        notes.guessed.append(f"run: {name} is the one that labhand gives to ranks.")
        return f"{name}=${{{name}:-{_MEETING_PLACE[name]}}}"
    if re.match(r"[\"'(]?[\s\\]*-", value):
        found.option_lists |= {f"${name}", f"${{{name}}}", f"${{{name}[@]}}"}
    return typed


def _takes_environment(command: str, words: list[str], found: Commands) -> bool:
    match words:
        case ["module" | "ml", "load" | "add", *names] | ["ml", *names] if not {"purge", "list"} & {*names}:
            found.modules += takewhile(re.compile(r"\w[\w.+/-]*").fullmatch, names)
        case [tool, "activate", *names] if tool in ("conda", "mamba", "micromamba", "source", "."):
            found.conda = names[0] if names else "base"
        case ["source" | ".", path, name] if path.endswith("/activate"):
            found.conda = name
        case ["source" | ".", path] if path.endswith("/bin/activate"):
            found.virtual_environment = path.removesuffix("/bin/activate")
        case _:
            return bool(_SHELL_SETUP.match(command))
    return True


def _change_of_folder(command: str, folder: str, project: str) -> str:
    """A job starts in its own copy of the project."""
    parts = [re.sub(r"[{}\"]|:-.*", "", part) for part in PurePosixPath(folder).parts]
    if not parts or parts[0][0] not in "/~$":
        return command
    if tops := [number for number, part in enumerate(parts) if part in (project, "$SLURM_SUBMIT_DIR")]:
        inside = "/".join(parts[tops[0] + 1 :])
        return inside and f'cd "{inside}"'
    return command


def _unwrapped(words: list[str], found: Commands) -> int:
    """Where the command starts, after the launchers and containers that it is wrapped in."""
    start, launches = 0, len(found.launches)
    while start < len(words):
        program, rest = PurePosixPath(words[start]).name, words[start + 1 :]
        if program in ("srun", "mpirun", "mpiexec"):
            rest = ["--verbose" if word in found.option_lists else word for word in rest]  # an option with no value
            launch, taken = (options.of_slurm if program == "srun" else options.of_mpirun)(rest)
            found.launches.append(launch)
        elif program in ("singularity", "apptainer") and rest[:1] == ["exec"]:
            taken = _after_options(rest, _IN_AN_IMAGE) + 1
            found.image = rest[taken - 1] if taken <= len(rest) else None
        elif program in ("conda", "mamba", "micromamba") and rest[:1] == ["run"]:
            taken = _after_options(rest, named := ("-n", "--name", "-p", "--prefix"))
            found.conda = next((b for a, b in pairwise(rest[:taken]) if a in named), found.conda)
        else:
            break
        start += 1 + taken
    is_idle = start >= len(words) or _CHATTER.match(" ".join(words[start:])) or words[0] in ("set", "mkdir", "ulimit")
    if is_idle:
        del found.launches[launches:]  # `srun hostname` says nothing of how the work is run
    found.unlaunched += not is_idle and len(found.launches) == launches
    return start


def _after_options(words: list[str], with_values: tuple[str, ...]) -> int:
    """The first word is a subcommand."""
    taken = 1
    while taken < len(words) and words[taken].startswith("-"):
        taken += 2 if words[taken] in with_values else 1
    return taken
