"""The entries that a brief names, under `tools`, `instruments`, `data` and `held_out`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import cast

from cluster_runner.site import Site
from labhand.brief import Brief
from labhand.reading.problems import Refused
from labhand.record.toolshed import split
from labhand.toolshed.catalog import Catalog
from labhand.toolshed.entry import Stocked
from labhand.toolshed.manifests import DataSet, Tool


@dataclass
class Named:
    entries: dict[str, Stocked] = field(default_factory=dict)
    keys: dict[str, str] = field(default_factory=dict)  # under which the brief first names each
    objections: list[tuple[str, str]] = field(default_factory=list)
    faulty: set[str] = field(default_factory=set)

    def covers(self, path: str) -> bool:
        """Whether a path under `data` or `held_out` is the toolshed's to judge."""
        name = split(path)[0]
        return name in self.faulty or (name in self.entries and isinstance(self.entries[name].manifest, DataSet))

    @property
    def tools(self) -> dict[str, Tool]:
        return {name: one.manifest for name, one in self.entries.items() if isinstance(one.manifest, Tool)}

    def containers(self, sites: Sequence[Site]) -> list[str]:
        ways = {name: [tool.install_on(site.name) for site in sites] for name, tool in self.tools.items()}
        return [name for name in ways if any(way and way.image for way in ways[name])]

    def clashes(self, brief: Brief, project_has: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
        for key, path in brief.inputs:
            if self.covers(path) and project_has(name := split(path)[0]):
                way_out = f"Write ./{path} for the project's, or rename that."
                yield key, f'both the toolshed and the project have "{name}". {way_out}'

    def misfits(self, brief: Brief, sites: Sequence[Site], in_an_image: bool) -> Iterator[tuple[str, str]]:
        """Containers do not nest, and what was built for a machine may not work inside one."""
        if container := next(iter(self.containers(sites)), None):
            if brief.env or len(self.tools) > 1:
                way_out = "Remove env and any other tool."
                yield self.keys[container], f"{container} is a container, in which jobs run. {way_out}"
        elif in_an_image and (name := next(iter(self.tools), None)):
            way_out = "Choose another env."
            yield self.keys[name], f"{name} is built for the machine, and jobs would run in an image. {way_out}"


def named(brief: Brief, catalog: Catalog) -> Named:
    found = Named()
    asked = [("tools", name.lower()) for name in brief.tools]
    asked += [("instruments", name.lower()) for name in brief.instruments.names]
    asked += [(key, split(path)[0]) for key, path in brief.inputs]
    for key, name in asked:
        if name not in catalog.folders:
            found.objections += [(key, catalog.lacks(name))] if key == "tools" else []
            continue
        try:
            entry = catalog.get(name)
        except Refused as refused:
            found.objections.append((key, f"the toolshed's {name} cannot be read. {refused.problems[0]}"))
            found.faulty.add(name)
            continue
        is_only_a_guide = catalog.is_shipped(name) and isinstance(entry.manifest, Tool) and entry.manifest.unverified
        if not isinstance(entry.manifest, Tool if key in ("tools", "instruments") else DataSet):
            found.objections += [(key, f"the toolshed's {name} is not a tool.")] if key == "tools" else []
        elif not (key == "instruments" and is_only_a_guide):  # then it is the project's own
            found.entries[name] = cast(Stocked, entry)
            found.keys.setdefault(name, key)
    found.objections += _overlaps([(key, path) for key, path in brief.inputs if found.covers(path)])
    return found


def _overlaps(inputs: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    paths = [(key, PurePosixPath(typed)) for key, typed in inputs]
    for index, (key, path) in enumerate(paths):
        earlier = (one for _, one in paths[:index] if path.is_relative_to(one) or one.is_relative_to(path))
        if ".." in path.parts:
            yield key, f'"{path}" leads out of the data set. Name it, or a path inside it.'
        elif other := next(earlier, None):
            yield key, f'"{path}" and "{other}" overlap. Name parts that are apart, as in NAME/train and NAME/test.'
