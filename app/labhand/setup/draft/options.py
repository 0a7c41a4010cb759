"""The options of sbatch and of the launchers, by their long names."""

import re
import shlex
from collections.abc import Mapping, Sequence

from labhand.setup.draft.notes import Notes

SLURM = {
    "A": "account", "a": "array", "C": "constraint", "c": "cpus-per-task", "D": "chdir", "d": "dependency",
    "G": "gpus", "M": "clusters", "N": "nodes", "n": "ntasks", "p": "partition", "q": "qos", "t": "time",
    "w": "nodelist", "x": "exclude",
}  # fmt: skip
_LONG = (
    *SLURM.values(),
    *("cpus-per-gpu", "gpus-per-node", "gpus-per-task", "gres", "mem", "mem-per-cpu", "mem-per-gpu", "exclusive"),
    *("ntasks-per-node", "ntasks-per-gpu", "tasks-per-node", "reservation", "export"),
)
# Those that never take the next word as their value.
_SLURM_FLAGS = re.compile(
    r"-[EHIkKlOQsuvXZ].*|--(contiguous|exact|exclusive|get-user-env|hold|kill-on-bad-exit|label|multi-prog|nice"
    r"|no-kill|no-requeue|overcommit|overlap|oversubscribe|parsable|preserve-env|propagate|pty|quiet|requeue"
    r"|spread-job|unbuffered|use-min-nodes|verbose)"
)
_MPI_COUNTS = {"n": "ntasks", "np": "ntasks", "c": "ntasks", "ppn": "ntasks-per-node", "npernode": "ntasks-per-node"}
_MPI_WORDS = {"mca": 2, "env": 2, "genv": 2} | dict.fromkeys(
    [*_MPI_COUNTS, "N", "x", "f", "H", "host", "hosts", "hostfile", "machinefile", "map-by", "bind-to", "rank-by"], 1
)
_DIRECTIVE = re.compile(r"#SBATCH(?:\s+(.*)|$)")


def directives(text: str, notes: Notes) -> dict[str, str]:
    """As sbatch reads them: at the start of a line, and only until the first command. The last of a name wins."""
    found: dict[str, str] = {}
    is_over = False
    for number, line in enumerate(text.splitlines(), 1):
        directive = _DIRECTIVE.match(line)
        is_over = is_over or bool(line.strip() and not line.lstrip().startswith("#"))
        if not directive or is_over:
            if line.lstrip().startswith("#SBATCH"):
                notes.guessed.append(f"Line {number} is left out, since sbatch ignores it too.")
            continue
        try:
            words = shlex.split(directive[1] or "", comments=True)
        except ValueError:
            words = (directive[1] or "").split()
        if words[:1] in (["hetjob"], ["packjob"]):
            notes.to_do.append(f"resources: only the parts above line {number} are taken. A run's nodes are alike.")
            break
        options, taken = of_slurm(words)
        found |= options
        if words[taken:]:
            notes.to_do.append(f"Line {number} was not understood from its word {taken + 2} on. Check resources.")
    return found


def of_slurm(words: Sequence[str]) -> tuple[dict[str, str], int]:
    """The options that the words start with, and how many words those are."""
    found, taken = {}, 0
    while taken < len(words) and (word := words[taken]).startswith("-"):
        taken += 1
        if word == "--":
            break
        if word.startswith("--"):
            typed, has_value, value = word[2:].partition("=")
            name = _spelt_out(typed)
        else:
            name, has_value, value = SLURM.get(word[1:2], word[1:2]), word[2:], word[2:].removeprefix("=")
        if not (has_value or _SLURM_FLAGS.fullmatch(word)) and taken < len(words) and words[taken][:1] != "-":
            value, taken = words[taken], taken + 1
        found[name] = value
    return found, taken


def of_mpirun(words: Sequence[str]) -> tuple[dict[str, str], int]:
    found, taken = {}, 0
    while taken < len(words) and words[taken].startswith("-"):
        name = words[taken].lstrip("-")
        if name in _MPI_COUNTS and taken + 1 < len(words):
            found[_MPI_COUNTS[name]] = words[taken + 1]
        taken += 1 + _MPI_WORDS.get(name, 0)
    return found, min(taken, len(words))


def count(options: Mapping[str, str], name: str, notes: Notes) -> int | None:
    """Of a range of nodes, the least."""
    if name not in options:
        return None
    if found := re.fullmatch(r"0*([1-9][0-9]{0,8})(-[0-9]+)?", options[name]):
        return int(found[1])
    unreadable(options, name, notes)
    return None


def unreadable(options: Mapping[str, str], name: str, notes: Notes) -> None:
    notes.to_do.append(f"resources: --{name}={options[name]} could not be taken over. Set what it stands for.")


def _spelt_out(typed: str) -> str:
    """Slurm takes any start of a name that only one option has."""
    meant = [name for name in _LONG if name.startswith(typed)]
    name = meant[0] if len(meant) == 1 else typed
    return "ntasks-per-node" if name == "tasks-per-node" else name
