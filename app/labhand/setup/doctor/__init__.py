"""`labhand lab doctor`: every link from GitHub to a compute node, and the fix for each broken one."""

from collections.abc import Iterator

from labhand.reading.problems import Refused
from labhand.setup.control import Control
from labhand.setup.doctor import agents, clusters, live, on_github, runners
from labhand.setup.doctor.check import Check, broken, guarded


def examine(control: Control, *, wait: float, prove: bool, cluster: str | None) -> Iterator[Check]:
    """A link that cannot be seen from this machine, or by this person, is skipped, with where it can."""
    control.require_existing()
    try:
        lab = control.lab()
    except Refused as refused:
        yield broken("lab files", str(refused), "Correct them in the control repository.")
        return
    if cluster and cluster not in lab.clusters:
        raise control.refusal(f'there is no cluster "{cluster}". The lab has {", ".join(lab.clusters) or "none"}.')
    names = [cluster] if cluster else list(lab.clusters)
    here = [name for name in names if clusters.is_here(control, lab, name)]
    groups = [(link, examination(control, lab)) for link, examination in on_github.EXAMINATIONS.items()]
    for name in names:
        groups.append((f"runner {name}", runners.examine(control, lab, name)))
        groups.append((f"cluster {name}", clusters.examine(lab.clusters[name], name in here, wait)))
    groups.append(("agents", agents.examine(lab, bool(here))))

    healthy = True
    for link, group in groups:
        for check in guarded(link, group):
            healthy &= check.status != "broken"
            yield check
    for name in names if prove else ():
        yield from guarded(f"live {name}", live.examine(control, lab, name, healthy, wait))
