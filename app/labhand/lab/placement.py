"""Fits a brief to its cluster: what its runs will really get, and what they could never get."""

from collections.abc import Iterator

from cluster_runner.site import Site
from labhand.brief import Brief, Budget, BudgetDefaults, Reading, Resources
from labhand.brief.defaults import fill_defaults
from labhand.reading.quantities import format_duration, format_memory
from labhand.reading.wording import listed, quoted


def fitted(reading: Reading, site: Site, defaults: BudgetDefaults) -> Brief:
    """What the brief leaves out comes from the node, and the defaults that depend on that are worked out again."""
    brief = reading.brief
    assert brief
    asked = brief.resources
    typed = {key: value for key, value in asked if reading.given(f"resources.{key}")}
    # A default time gives way to a cap, where no partition allows it.
    offer = site.offer_for(asked) or site.offer_for(asked.model_copy(update={} if "time" in typed else {"time": 1}))
    if not offer:
        return brief
    if gpu := offer.gpu:
        share = {key: each * asked.gpus for key, each in (("cpus", gpu.cpus), ("mem", gpu.mem)) if each}
        typed = share | {key: value for key, value in typed.items() if value} | {"gpu_type": gpu.name}
    budget = Budget(**{key: value for key, value in brief.budget if reading.given(f"budget.{key}")})

    def filled(**more: float) -> Brief:
        resources = Resources(**typed | {"gpus": asked.gpus} | more)
        settings = fill_defaults(brief.model_copy(update={"resources": resources, "budget": budget}), defaults)
        return brief.model_copy(update={"resources": settings.resources, "budget": settings.budget})

    cap = offer.partition.max_time
    return filled(time=cap) if cap and filled().resources.time > cap else filled()


def objections(asked: Resources, site: Site) -> Iterator[tuple[str, str]]:
    """Why a run would pend for ever, as a key of the brief and a message."""
    if not site.partitions or site.offer_for(asked):
        return
    if offers := site.offers(asked):
        nearest = min(offers, key=lambda offer: _distance(asked, offer.exceeded_by(asked)))
        where = f"partition {nearest.partition.name} of cluster {site.name}"
        node = f"a node with {nearest.gpu.name or 'GPUs'}" if nearest.gpu else "a node"
        for key, most in nearest.exceeded_by(asked).items():
            limit = f"{where} allows" if key == "time" else f"{node} in {where} has"
            wanted, given = _shown(key, getattr(asked, key)), _shown(key, most)
            yield f"resources.{key}", f"{wanted} is more than {limit}. Ask for at most {given}."
    elif gpus := [gpu for partition in site.partitions for gpu in partition.gpus]:
        names = sorted({gpu.name for gpu in gpus if gpu.name})
        way_out = f"It has {listed(names)}." if names else "Its GPUs have no type: remove this key."
        yield "resources.gpu_type", f"{quoted(asked.gpu_type)} is not on cluster {site.name}. {way_out}"
    else:
        yield "resources.gpus", f"cluster {site.name} has no GPUs. Set this to 0, or name another cluster."


def _distance(asked: Resources, exceeded: dict[str, float]) -> tuple[int, float]:
    return len(exceeded), sum(getattr(asked, key) / most for key, most in exceeded.items())


def _shown(key: str, value: float) -> str:
    if key == "time":
        return format_duration(value)
    return format_memory(int(value)) if key == "mem" else f"{value:g}"
