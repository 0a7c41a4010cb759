"""The defaults that depend on other keys, or on the lab."""

import math

from labhand.brief.grid import MOST_RUNS
from labhand.brief.model import HOUR, WALL_SECONDS, Budget, BudgetDefaults, Resources, Settings

MIN_RUNS_AT_DEFAULT_TIME = 10
SCHEDULER_MARGIN = 600.0  # seconds; a run reserves its limit, and what the scheduler may add to it
LONGEST_DEADLINE = 3650 * 24 * HOUR


def fill_defaults(typed: Settings, lab: BudgetDefaults) -> Settings:
    resources = typed.resources.model_copy(update={"gpus": _gpus(typed)})
    if "ranks" not in resources.model_fields_set:
        resources = resources.model_copy(update={"ranks": resources.nodes})
    if "cpus" not in resources.model_fields_set:
        resources = resources.model_copy(update={"cpus": math.ceil(resources.ranks / resources.nodes)})
    budget = _budget(typed.budget, resources, lab)
    if "time" not in resources.model_fields_set:
        shares = (seconds / MIN_RUNS_AT_DEFAULT_TIME for seconds in seconds_bought(budget, resources).values())
        time = min(max(1, math.floor(min(resources.time, *shares))), budget.deadline)
        resources = resources.model_copy(update={"time": float(time)})
    crew = "search" if typed.search else "islands" if typed.directions else "solo"
    if typed.kind == "sweep":
        crew, budget = "none", _sweep_budget(typed, resources, budget)
    if "crew" in typed.model_fields_set:
        crew = typed.crew
    return typed.model_copy(update={"crew": crew, "budget": budget, "resources": resources, **_timing(typed)})


def seconds_bought(budget: Budget, resources: Resources) -> dict[str, float]:
    """How long each budget of hours lasts, for runs of this size."""
    bought = {"cpu_hours": budget.cpu_hours * HOUR / (resources.cpus * resources.nodes)}
    if resources.gpus:
        bought["gpu_hours"] = budget.gpu_hours * HOUR / (resources.gpus * resources.nodes)
    return {key: round(seconds, 3) for key, seconds in bought.items()}


def _timing(typed: Settings) -> dict[str, object]:
    """Runs that share a machine slow each other, so timed ones go one at a time."""
    if not (metric := typed.metric):
        return {}
    if metric.name == WALL_SECONDS and "noise" not in metric.model_fields_set:
        metric = metric.model_copy(update={"noise": "timing"})
    return {"metric": metric, "slots": typed.slots or 1} if metric.noise == "timing" else {}


def _sweep_budget(typed: Settings, resources: Resources, usual: Budget) -> Budget:
    """Enough for every run to reach its time limit, and for one in ten to be lost and started again."""
    runs = min(typed.grid_runs, MOST_RUNS)
    attempts = runs + math.ceil(runs / 10)
    hours = attempts * resources.nodes * (resources.time + SCHEDULER_MARGIN) / HOUR
    in_turn = min(math.ceil(attempts / (typed.slots or 1)) * resources.time, LONGEST_DEADLINE)
    enough = {
        "runs": runs,
        "cpu_hours": math.ceil(hours * resources.cpus),
        "gpu_hours": math.ceil(hours * resources.gpus),
        "usd": 0,
        "tokens": 0,
        "deadline": max(usual.deadline, in_turn),
    }
    return Budget(**enough | typed.budget.model_dump(exclude_unset=True))


def _gpus(typed: Settings) -> int:
    if "gpus" in typed.resources.model_fields_set:
        return typed.resources.gpus
    pays_for_gpus = "gpu_hours" in typed.budget.model_fields_set and typed.budget.gpu_hours > 0
    return 1 if typed.resources.gpu_type or pays_for_gpus else 0


def _budget(typed: Budget, resources: Resources, lab: BudgetDefaults) -> Budget:
    defaults = typed.model_dump() | lab.model_dump(exclude_none=True)
    given = typed.model_dump(exclude_unset=True)
    if resources.gpus:
        cpu_hours = (defaults | given)["gpu_hours"] * resources.cpus / resources.gpus
        defaults["cpu_hours"] = max(defaults["cpu_hours"], math.ceil(cpu_hours))
    else:
        defaults["gpu_hours"] = 0
    return Budget(**defaults | given)
