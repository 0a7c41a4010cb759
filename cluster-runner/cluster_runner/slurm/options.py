"""Which options a site may add to sbatch."""

import re

RESERVED = {
    "the run's resources and limits": (
        "array core-spec cpus-per-gpu cpus-per-task deadline exclusive gpus gpus-per-node gpus-per-socket "
        "gpus-per-task gres mem mem-per-cpu mem-per-gpu mincpus nodefile nodelist nodes ntasks ntasks-per-core "
        "ntasks-per-gpu ntasks-per-node ntasks-per-socket overcommit oversubscribe tasks-per-node thread-spec time "
        "time-min tres-per-task"
    ),
    "where the job goes, which the file's own keys say": "account cluster-constraint clusters partition qos",
    "the job's name or owner": "gid job-name uid",
    "the job's output or sbatch's answer": "error help input open-mode output parsable quiet usage version",
    "the job's command or environment": "chdir container export export-file get-user-env propagate wrap",
    "when and how often the job runs": "begin dependency hold no-kill no-requeue requeue signal test-only wait",
}


def objection(option: str) -> str | None:
    if not (found := re.fullmatch(r"--([A-Za-z][\w-]*)(=.+)?", option)):
        return "is not one long option. Write it as --name or --name=value, in quotes if it holds a comma."
    for what, names in RESERVED.items():
        if any(name.startswith(found[1]) for name in names.split()):  # sbatch takes abbreviations
            return f"would change {what}. Remove it."
    return None
