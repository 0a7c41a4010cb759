"""Problems that lie between keys."""

from labhand.brief import grid
from labhand.brief.defaults import seconds_bought
from labhand.brief.evidence import Test
from labhand.brief.model import WALL_SECONDS, Budget, Resources, Settings
from labhand.reading.document import Document
from labhand.reading.formulas import ONLY_RUN
from labhand.reading.quantities import format_duration
from labhand.reading.wording import listed

_OPTIMIZE_NEEDS = {
    "metric": "an optimization needs a metric, such as {name: val_loss, goal: minimize}.",
    "run": "an optimization needs the command to run, such as: python train.py --seed $LABHAND_SEED",
}
KINDS_WITH = {
    **dict.fromkeys(("metric", "guard", "search", "pilot", "final_split", "directions", "standing"), ("optimize",)),
    **dict.fromkeys(("score", "held_out"), ("optimize", "investigate", "falsify", "sweep")),
    **dict.fromkeys(("test", "instruments"), ("investigate", "falsify")),
    "methods_review": ("falsify",),
}


def report_inconsistencies(settings: Settings, document: Document) -> None:
    if not document.is_faulty("kind"):
        _check_kind(settings, document)
    if settings.held_out and not document.given("score") and not document.is_faulty("score"):
        document.report("held_out", "only a scorer sees these, and there is none. Add score, or list them under data.")
    if settings.final_split and not document.given("score") and not document.is_faulty("score"):
        document.report("final_split", "only a scorer can keep a split from the search, and there is none. Add score.")
    _check_succession(settings, document)
    _check_oversight(settings, document)
    _check_timing(settings, document)
    _check_search(settings, document)
    _check_budget(settings, document)
    if objection := ranks_objection(settings.resources):
        document.report("resources.ranks", objection)
    if settings.publish and (settings.kind != "sweep" or settings.grid_runs > 1):
        document.report("publish", "only a sweep of one run has this key; agents publish through their tools.")
    if len({name.partition("@")[0] for name in settings.artifacts}) < len(settings.artifacts):
        document.report("artifacts", "this names two versions of one artifact. Keep one of the two.")


def ranks_objection(resources: Resources) -> str | None:
    ranks, nodes = resources.ranks, resources.nodes
    if ranks % nodes:
        return f"{ranks} ranks cannot be shared evenly among {nodes} nodes. Ask for a multiple of {nodes}."
    if ranks // nodes > resources.cpus:
        return f"a node would run {ranks // nodes} ranks on {resources.cpus} CPUs. Raise cpus, which is for each node."
    return None


def _check_kind(settings: Settings, document: Document) -> None:
    for key, kinds in KINDS_WITH.items():
        if settings.kind not in kinds and document.get(key):
            way_out = f"Remove it, or write kind: {listed(kinds, 'or')}."
            document.report(key, f"kind: {settings.kind} has no use for this key. {way_out}")
    if settings.kind == "sweep":
        _check_sweep(settings, document)
        return
    for key in ("grid", "repeats"):
        if document.given(key):
            document.report(key, "only a sweep has this key. Remove it, or write kind: sweep.")
    if settings.crew == "none":
        document.report("crew", "only a sweep runs without a crew. Remove this, or write kind: sweep.")
    if settings.kind == "optimize":
        if settings.crew in ("team", "islands") and settings.metric and settings.metric.noise == "none":
            document.report("crew", "under noise: none changes are not merged, so a team's would be lost. Use solo.")
        if settings.directions and settings.crew != "islands" and not document.is_faulty("crew"):
            document.report("directions", "only islands have these. Write crew: islands, or remove this key.")
        for key, message in _OPTIMIZE_NEEDS.items():
            if not document.given(key):
                document.report(key, message)
        return
    if settings.test and not document.is_faulty("test") and settings.kind != "task":
        _check_test(settings, settings.test, document)
    if settings.crew in ("search", "team", "islands") and document.given("crew"):
        document.report("crew", "this crew needs a metric to improve. Remove this, or write kind: optimize.")


def _check_test(settings: Settings, test: Test, document: Document) -> None:
    if settings.kind == "falsify":
        if test.formula.owners != [ONLY_RUN] or test.arms or test.seeds:
            document.report("test", "a hypothesis is judged on each run alone. Give only a rule such as drift < 0.01.")
    elif objection := test.objection():
        document.report("test", objection)
    elif test.runs > settings.budget.runs:
        document.report("budget.runs", f"the test alone takes {test.runs} runs. Raise this.")


def _check_sweep(settings: Settings, document: Document) -> None:
    if document.get("protect"):
        document.report("protect", "a sweep judges and changes nothing. Remove this key, or write kind: optimize.")
    if settings.crew != "none":
        document.report("crew", "a sweep has no crew. Remove this.")
    if not document.given("run"):
        document.report("run", "a sweep needs the command to run, such as: python train.py --lr {lr}")
    for name, message in grid.objections(settings.run, settings.grid) if settings.run else ():
        document.report(f"grid.{name}", message)
    if settings.repeats > 1 and grid.REPEAT in settings.grid:
        document.report(f"grid.{grid.REPEAT}", "with repeats, this name is taken. Rename it.")
    if settings.grid_runs > grid.MOST_RUNS:
        message = f"this makes over {grid.MOST_RUNS:,} runs, the most for one sweep. Split it into several."
        document.report("grid" if settings.grid else "repeats", message)
    elif settings.grid_runs > settings.budget.runs:
        document.report("budget.runs", f"the sweep has {settings.grid_runs:,} runs. Raise this, or remove it.")


def _check_succession(settings: Settings, document: Document) -> None:
    if "continues" in document.lines and not document.given("continues"):
        document.report("continues", "this is empty. Write an issue's number without #, which starts a comment.")
    elif settings.inherit and not document.given("continues"):
        document.report("inherit", "say whose files these are, with continues.")
    if settings.standing and settings.inherit:
        document.report("inherit", "later rounds of a standing campaign would lack these. List them under data.")
    if settings.standing and settings.metric and settings.metric.target is not None:
        document.report("metric.target", "a standing campaign has no end to aim at. Remove this, or standing.")


def _check_oversight(settings: Settings, document: Document) -> None:
    if settings.monitor.file and not document.given("monitor.pattern"):
        document.report("monitor.file", "nothing says how to read this file. Add monitor.pattern.")
    for key, is_set in (("model", settings.model), ("director", settings.director not in ("auto", "off"))):
        if is_set and not settings.uses_model:
            document.report(key, "this campaign has no agents. Remove this key.")


def _check_timing(settings: Settings, document: Document) -> None:
    if not (metric := settings.metric) or document.is_faulty("metric"):
        return
    if metric.name == WALL_SECONDS:
        if metric.noise != "timing":
            document.report("metric.noise", "a time varies with the machine. Write timing, or remove this key.")
        if metric.goal != "minimize":
            document.report("metric.goal", "this would make the run slower. Write minimize.")
        if metric.pattern:
            document.report("metric.pattern", f"labhand measures {WALL_SECONDS}. Remove this, or rename the metric.")
    proofs = ("score", "checks") if settings.uses_model else ("score", "checks", "guard")
    if metric.noise == "timing" and not any(document.get(key) for key in proofs):
        way_out = f"Add {listed(proofs, 'or')}, to show that its answer is still right."
        document.report("metric", f"the fastest program does nothing. {way_out}")


def _check_search(settings: Settings, document: Document) -> None:
    if document.is_faulty("crew") or settings.kind == "sweep":
        return
    if not document.given("search"):
        if settings.crew == "search":
            document.report("search", "crew: search needs this key, with a space and either file or args.")
        return
    if settings.uses_model and document.given("crew"):
        document.report("crew", f"crew: {settings.crew} would ignore search. Write crew: search, or remove search.")
    if not isinstance(document.get("search"), dict) or settings.kind != "optimize":
        return
    if document.given("search.file") and document.given("search.args"):
        document.report("search.args", "values go either into file or into args. Keep one of the two.")
    elif not any(document.given(key) or document.is_faulty(key) for key in ("search.file", "search.args")):
        message = 'say how values reach the program: file: config.yaml, or args: "--{name} {value}".'
        document.problems.append(document.problem("search", message))


def _check_budget(settings: Settings, document: Document) -> None:
    budget, resources = settings.budget, settings.resources
    if settings.kind != "sweep" and not any(document.given(f"budget.{key}") for key in Budget.model_fields):
        document.report("budget", f"set at least one of {listed(Budget.model_fields)}, as in budget: {{runs: 50}}.")
    if resources.gpu_type and not resources.gpus:
        document.report("resources.gpu_type", "a type of GPU is named, but gpus is 0. Remove one of the two.")
    if resources.gpus and not budget.gpu_hours:
        document.report("budget.gpu_hours", "runs ask for a GPU, but this is 0. Raise it, or ask for none.")
    for key, seconds in (seconds_bought(budget, resources) | {"deadline": budget.deadline}).items():
        if resources.time > seconds and not document.is_faulty(f"budget.{key}"):
            document.report(
                "resources.time",
                f"one run may take {format_duration(resources.time)}, but budget.{key} allows only "
                f"{format_duration(seconds)} in all. Lower the time, or raise the budget.",
            )
