"""What a login node says of its cluster, as the text of clusters/NAME.yaml."""

import json
import re
from pathlib import Path

from cluster_runner.partitions import Partition
from cluster_runner.slurm.probe import Survey
from labhand.reading.quantities import format_exact_duration, format_memory


def draft(survey: Survey, root: Path) -> str:
    with_gpus = [partition for partition in survey.partitions if partition.gpus]
    without = [partition for partition in survey.partitions if not partition.gpus]
    lines = [
        "# Drafted by `labhand lab probe`. Check it against the site's rules: limits of a QOS are not in it.",
        "kind: slurm",
        "",
        "# Compute nodes must see this folder at the same path. Prefer scratch storage to a home folder.",
        f"root: {_scalar(str(root))}",
        "",
        f"partition: {_scalar((with_gpus or without)[0].name)}",
    ]
    if with_gpus and without:
        lines.append(f"cpu_partition: {_scalar(without[0].name)}")
    for key, names in (("account", survey.accounts), ("qos", survey.qos)):
        if names:
            lines.append(f"# {key}: {_scalar(names[0])}  # left out: your default. You have {', '.join(names)}.")
    lines += ["", "# A run that does not fit the partitions above may go to any of these. Remove those it must not."]
    lines += ["partitions:", *(line for partition in survey.partitions for line in _partition(partition))]
    return "\n".join(lines) + "\n"


def _partition(partition: Partition) -> list[str]:
    lines = [f"  - name: {_scalar(partition.name)}"]
    if partition.max_time:
        lines.append(f"    max_time: {format_exact_duration(partition.max_time)}")
    lines += [f"    {pair}" for pair in _size(partition.cpus, partition.mem)]
    if partition.gpus:
        lines.append("    gpus:  # with the CPUs and memory for each GPU")
    for gpu in partition.gpus:
        named = [f"type: {_scalar(gpu.name)}"] if gpu.name else []
        lines.append("      - {" + ", ".join([*named, f"per_node: {gpu.per_node}", *_size(gpu.cpus, gpu.mem)]) + "}")
    return lines


def _size(cpus: int | None, mem: int | None) -> list[str]:
    # A node whose memory was never configured reports 1 MB.
    return [*([f"cpus: {cpus}"] if cpus else []), *([f"mem: {format_memory(mem)}"] if mem and mem > 1 else [])]


def _scalar(text: str) -> str:
    plain = re.fullmatch(r"[\w/][\w./-]*", text) and text.lower() != "null"
    return text if plain else json.dumps(text, ensure_ascii=False)
