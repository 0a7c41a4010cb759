"""Describes an attempt as a job: what it asks of the machine, and what each stage may see."""

import os
from collections.abc import Mapping
from pathlib import Path

from cluster_runner import caches, gpus
from cluster_runner.environment import Environment
from cluster_runner.job import Job, Resources, Stage
from cluster_runner.sandbox import Mount, Sandbox, System
from labhand import brief
from labhand.coordinator import artifacts, stray_links, tracking, working_folder
from labhand.coordinator.attempt import RESULTS, Attempt
from labhand.coordinator.storage import line
from labhand.lab import placement

LONGEST_WARNING = 0.25  # of the time limit


def shell_variables(environment: Environment, home: Path, work: Path, cpus: int) -> dict[str, str]:
    """What jobs and agents' shells have in common."""
    setup = environment.variables.get("LABHAND_SETUP")
    downloads = {name: path for name, path in environment.variables.items() if setup and path.startswith(setup)}
    return {
        "HOME": str(home),
        "USER": "labhand",
        "LANG": "C.UTF-8",
        "PYTHONUNBUFFERED": "1",
        **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(cpus)),
        **environment.variables,
        **caches.variables(work),
        **downloads,
        "TMPDIR": "/tmp",
    }


def request(size: brief.Resources) -> Resources:
    return Resources(size.cpus, size.gpus, size.gpu_type, size.mem, size.time, size.nodes, size.ranks)


def size_of(attempt: Attempt) -> brief.Resources:
    """What its job gets: on the GPUs that it was placed on, for no longer than one segment."""
    run, site = attempt.run, attempt.access.site
    assert run.admission
    wanted = run.spec.resources.model_copy(update={"time": run.admission.seconds})
    return placement.on(site, placement.pinned(site, wanted, run.placement.hardware if run.placement else ""))


def describe(
    attempt: Attempt, environment: Environment, system: System | None, protected: Mapping[str, list[Path]], unpack: str
) -> Job:
    """`protected` is mounted read-only in each stage. `unpack` is shell lines that fill the attempt's folders."""
    site, size = attempt.access.site, size_of(attempt)
    stages = [_stage(attempt, name, environment, system, protected[name]) for name in attempt.commands]
    prepare = (
        environment.check,
        unpack,
        working_folder.dating(attempt),
        artifacts.links(attempt),
        _carry_over(attempt),
    )
    return Job(
        attempt.name,
        attempt.folder,
        (*stages, *artifacts.publishing(attempt)),
        request(size),
        site.partition_for(size),
        prepare="\n".join(filter(None, prepare)),
        warning=min(site.warning, LONGEST_WARNING * size.time),
    )


def _stage(attempt: Attempt, name: str, environment: Environment, system: System | None, fixed: list[Path]) -> Stage:
    place, spec, command = attempt.place, attempt.run.spec, environment.enter + attempt.commands[name]
    size, tree, scratch = spec.resources, attempt.tree(name), attempt.scratch(name)
    parallel = name == "run" and size.ranks > 1
    threads = size.cpus // (size.ranks // size.nodes) if parallel else size.cpus
    variables = shell_variables(environment, scratch / "home", attempt.work(name), threads) | {
        "LABHAND_SEED": str(spec.seed),
        "LABHAND_SMOKE": str(int(spec.smoke)),
        "LABHAND_OUT": str(attempt.out(name)),
        "LABHAND_CHECKPOINT": str(attempt.checkpoint(name)),
        "LABHAND_WORK": str(attempt.work(name)),
        **tracking.variables(attempt, name),
    }
    mounts = [Mount(scratch / "tmp", Path("/tmp"), writable=True), *environment.mounts]
    mounts += place.inputs(attempt.inputs(name), attempt.access)
    mounts += [Mount(folder, writable=True) for folder in attempt.writable(name) if folder.parent != scratch]
    if name == "run":
        variables |= {variable: str(folder) for variable, folder in attempt.own_folders.items()}
    else:
        variables |= {"LABHAND_RUN_TREE": str(attempt.tree("run")), "LABHAND_RUN_OUT": str(attempt.out("run"))}
        mounts += [Mount(attempt.tree("run")), Mount(attempt.out("run"))]
    if name == "score":  # the run itself is never told that it is being certified
        is_final = place.campaign.brief.final_split and attempt.run.purpose == "certify"
        variables["LABHAND_SPLIT"] = "final" if is_final else "search"
    if spec.uses:
        variables["LABHAND_ARTIFACTS"] = str(artifacts.folder(attempt))
        mounts += [Mount(artifacts.folder(attempt)), *(Mount(Path(used.path)) for used in spec.uses)]
    sandbox = None
    if system:
        network = place.campaign.brief.network
        sandbox = Sandbox((*mounts, *map(Mount, fixed)), network, size.gpus > 0, system, image=environment.image)
    else:
        variables |= {"TMPDIR": str(scratch / "tmp")} | ({} if size.gpus else {gpus.VARIABLE: ""})
        command = caches.with_usable_tmpdir(command, scratch / "tmp")
    afterwards = None
    if name == "run":  # a sweep's code is the researcher's own
        afterwards = working_folder.keeping(attempt, system) or stray_links.removal(attempt, system)
    return Stage(name, command, tree, variables, sandbox, place.secrets(), parallel, afterwards)


def _carry_over(attempt: Attempt) -> str:
    """A run that goes on from its checkpoint finds its outputs as it left them, but for a result."""
    run = attempt.run
    started = [number for number, receipt in enumerate(run.earlier, 1) if receipt.seconds is not None]
    if not started:
        return ""
    before, now = attempt.folder.with_name(f"{run.spec.key}-{started[-1]}") / "run", attempt.folder / "run"
    kept = [attempt.out("run").name, *(["publish"] if run.spec.publish else [])]
    copies = (line("cp", "-pPR", f"{before / name}{os.sep}.", now / name) for name in kept)
    steps = "\n".join([*copies, line("rm", "-rf", attempt.out("run") / RESULTS)])
    return f'if [ -n "$({line("ls", "-A", attempt.checkpoint("run"))})" ]; then\n{steps}\nfi'
