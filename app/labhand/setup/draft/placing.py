"""What a script says of where it runs. A brief only names a cluster, whose own file holds the rest."""

from collections.abc import Mapping

from labhand.lab import Lab
from labhand.reading.wording import listed
from labhand.setup.draft.notes import Notes

_PASSED_ON = ("constraint", "reservation", "exclude")
_WITH_NO_KEY = ("dependency", "export", "nodelist")


def cluster(asked: Mapping[str, str], modules: list[str], lab: Lab, notes: Notes) -> str | None:
    """The lab's one cluster that has the script's partition, if there is one."""
    wanted = set(asked.get("partition", "").split(","))
    having = [
        site
        for site in lab.clusters.values()
        if wanted & {site.partition, site.cpu_partition, *(partition.name for partition in site.partitions)}
    ]
    named = having[0] if len(having) == 1 else None
    site = named or lab.clusters.get(lab.cluster or "")
    if named:
        notes.guessed.append(f"cluster: {named.name} has the script's partition.")

    has = {"account": site.account, "qos": site.qos} if site else {}
    names = ("account", "qos") if site in having else ("partition", "account", "qos")
    keys = [f"{name}: {asked[name]}" for name in names if name in asked and asked[name] != has.get(name)]
    if missing := [name for name in dict.fromkeys(modules) if not site or name not in site.modules]:
        keys.append(f"modules: [{', '.join(missing)}]")
    options = [f"--{name}={asked[name]}" for name in _PASSED_ON if name in asked]
    if lacking := [option for option in options if not site or option not in site.sbatch_options]:
        keys.append(f"sbatch_options: {lacking}")

    if site and keys:
        notes.to_do.append(f"cluster: the script has what clusters/{site.name}.yaml lacks: {'; '.join(keys)}")
    elif not site and (asked or keys):
        note = "cluster: name a lab's (--lab DIR), or runs take place on this machine."
        notes.to_do.append(f"{note} Its file needs {'; '.join(keys)}" if keys else note)
    if dropped := [f"--{name}" for name in _WITH_NO_KEY if asked.get(name, "ALL").upper() not in ("ALL", "NONE")]:
        notes.to_do.append(f"run: a brief has nothing like {listed(dropped)}. Set any variables in the command.")
    return named.name if named else None
