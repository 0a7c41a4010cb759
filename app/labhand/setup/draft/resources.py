"""What sbatch's options ask for, as a brief's `resources` and `grid`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil

from labhand.brief.grid import MOST_RUNS
from labhand.brief.model import Resources
from labhand.reading import quantities
from labhand.setup.draft.notes import Notes
from labhand.setup.draft.options import count, unreadable

Options = Mapping[str, str]


@dataclass(frozen=True)
class Request:
    resources: Resources  # with only those fields set that the script gives
    tasks: int
    cpus_per_task: int


def request(options: Options, launch: Options | None, notes: Notes) -> Request:
    """`launch` holds the options of its srun or mpirun, if it has one. Slurm's totals become amounts for each node."""
    nodes, tasks = count(options, "nodes", notes), count(options, "ntasks", notes)
    on_node = count(options, "ntasks-per-node", notes)
    if tasks and not nodes and not on_node and tasks > 1:
        notes.guessed.append(f"resources: all {tasks} tasks are on one node, as the script names no number of nodes.")
    nodes = nodes or (ceil(tasks / on_node) if tasks and on_node else 1)
    on_node = ceil(tasks / nodes) if tasks else on_node or 1
    gpus, gpu_type = _gpus(options, nodes, on_node, notes)
    if gpus and not tasks and (for_gpu := count(options, "ntasks-per-gpu", notes)):
        on_node = gpus * for_gpu
    cpus = on_node * (count(options, "cpus-per-task", notes) or 1)
    cpus = max(cpus, gpus * (count(options, "cpus-per-gpu", notes) or 0))
    tasks = tasks or on_node * nodes

    ranks = 1 if launch is None else _ranks(launch, tasks, nodes)
    if ranks < nodes:
        notes.guessed.append(f"resources: {ranks} of the {nodes} nodes, as no srun or mpirun starts work on the rest.")
        nodes = ranks
    if ranks % nodes:
        notes.to_do.append(f"resources.ranks: {ranks} cannot be shared evenly among {nodes} nodes. Change either.")
    if "exclusive" in options:
        notes.to_do.append("resources: --exclusive has no key. Set cpus and mem to a whole node's.")
    found = {
        "gpus": gpus,
        "gpu_type": gpu_type,
        "cpus": max(cpus, ceil(ranks / nodes)),
        "mem": _memory(options, cpus, gpus, notes),
        "time": _time(options, notes),
        "nodes": nodes if nodes > 1 else None,
        "ranks": ranks if ranks > 1 else None,
    }
    given = Resources.model_validate({key: value for key, value in found.items() if value})
    return Request(given, tasks, cpus // on_node)


def array(options: Options, notes: Notes) -> tuple[list[int], int | None]:
    """Its indexes, and how many may run at once."""
    typed, _, at_once = options["array"].partition("%")
    parts = [re.fullmatch(r"([0-9]+)(?:-([0-9]+)(?::([1-9][0-9]*))?)?", part) for part in typed.strip("[]").split(",")]
    ranges = [range(int(part[1]), int(part[2] or part[1]) + 1, int(part[3] or 1)) for part in parts if part]
    if not all(parts) or not 0 < sum(len(one[: MOST_RUNS + 1]) for one in ranges) <= MOST_RUNS:
        notes.to_do.append(f"grid: list the indexes, up to {MOST_RUNS:,}. --array={typed} could not be taken over.")
        return [], None
    indexes = list(dict.fromkeys(index for one in ranges for index in one))
    return indexes, int(at_once) or None if at_once.isdecimal() else None


def _ranks(launch: Options, tasks: int, nodes: int) -> int:
    """A count that is a variable, such as $SLURM_NTASKS, is taken to be the job's."""
    asked = {name: int(value) for name, value in launch.items() if value.isdecimal()}
    return asked.get("ntasks") or asked.get("ntasks-per-node", 0) * (asked.get("nodes") or nodes) or tasks


def _gpus(options: Options, nodes: int, tasks_on_node: int, notes: Notes) -> tuple[int, str | None]:
    """For each node."""
    gres = [re.sub(r"^gres[:/]", "", part) for part in options.get("gres", "").split(",")]
    asked = {name: options[name].split(",") for name in ("gpus-per-node", "gpus", "gpus-per-task") if name in options}
    if of_gres := [part[4:] for part in gres if part.partition(":")[0] == "gpu"]:
        asked = {"gres": of_gres} | asked
    if others := [part for part in gres if part not in ("", "none") and part.partition(":")[0] != "gpu"]:
        notes.to_do.append(f"resources: a brief cannot ask for --gres={','.join(others)}. Check that runs do without.")
    if not asked:
        return 0, None
    name, (typed, *more) = next(iter(asked.items()))
    if more or not (found := re.fullmatch(r"(?:([\w.-]+?):)??([0-9]{1,4})|([\w.-]*)", typed)):
        unreadable(options, name, notes)
        return 0, None
    number = int(found[2] or 1)
    gpus = {"gpus": ceil(number / nodes), "gpus-per-task": number * tasks_on_node}.get(name, number)
    return gpus, (found[1] or found[3]) if gpus else None


def _memory(options: Options, cpus: int, gpus: int, notes: Notes) -> int | None:
    for name, times in {"mem": 1, "mem-per-cpu": cpus, "mem-per-gpu": gpus}.items():
        if name in options:
            found = re.fullmatch(r"([0-9]{1,9})([KMGT]?)B?", options[name].upper())
            if found and int(found[1]) * times:  # Slurm's 0 is all of a node's
                return quantities.parse_memory(f"{int(found[1]) * times}{found[2] or 'M'}")
            unreadable(options, name, notes)
    return None


def _time(options: Options, notes: Notes) -> float | None:
    if "time" not in options:
        notes.to_do.append("resources.time: set the longest that one run may take. It is at most 1h otherwise.")
        return None
    if found := re.fullmatch(r"(?:([0-9]+)-)?([0-9]+(?::[0-9]+){0,2})", options["time"]):
        clock = [int(part) for part in found[2].split(":")]
        units = (3600, 60, 1) if found[1] or len(clock) == 3 else (60, 1)  # so 2:30 is minutes, and 1-2:30 hours
        seconds = 86_400 * int(found[1] or 0) + sum(part * unit for part, unit in zip(clock, units, strict=False))
        if 0 < seconds <= 86_400 * quantities.MAX_DURATION_DAYS:
            return 60.0 * ceil(seconds / 60)
    unreadable(options, "time", notes)
    return None
