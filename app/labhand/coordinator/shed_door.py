"""What one turn may do with the lab's toolshed."""

import json
import re
from collections.abc import Mapping
from typing import Any, cast

import structlog

from labhand.agents.turn import Refusal
from labhand.lab import Lab
from labhand.reading.problems import Refused
from labhand.record.values import Origin, Role
from labhand.toolshed import entry
from labhand.toolshed.catalog import Catalog
from labhand.toolshed.entry import Entry
from labhand.toolshed.manifests import Source, Tool

FILE_NAME = re.compile(r"\w[\w.-]{0,79}", re.ASCII)

log = structlog.get_logger()


class ShedDoor:
    def __init__(self, lab: Lab, origin: Origin, role: Role) -> None:
        self._catalog = Catalog(lab)
        entries, problems = self._catalog.all() if self._catalog.exists else ([], [])
        for problem in problems:
            log.warning("an entry of the toolshed is left out", problem=str(problem))
        self._sources = {
            one.name: cast(Entry[Source], one)
            for one in entries
            if isinstance(keys := one.manifest, Source) and role in keys.roles and (origin.private or keys.public)
        }

    @property
    def sources(self) -> Mapping[str, str]:
        return {name: one.manifest.summary for name, one in self._sources.items()}

    @property
    def takes_proposals(self) -> bool:
        return self._catalog.exists

    async def ask(self, source: str, call: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        from labhand.toolshed import sources  # the MCP client is slow to import

        found = self._sources[source]
        if call and not sources.allows(found, call):
            raise Refusal(f"The lab allows only these calls of {source}: {', '.join(found.manifest.calls)}.")
        try:
            if call:
                return await sources.ask(found, call, arguments)
            calls = await sources.calls(found)
        except sources.NoAnswer as error:
            return f"It could not be asked: {error}", True
        lines = [f"{one.name}: {one.description or ''}\n  {json.dumps(one.input_schema)}" for one in calls]
        return "\n\n".join(filter(None, [found.guide, *lines])), False

    def check_proposal(self, name: str, files: Mapping[str, str]) -> None:
        if problem := self._objection(name, files):
            raise Refusal(f"Nothing was recorded. {problem}")

    def _objection(self, name: str, files: Mapping[str, str]) -> str | None:
        if not entry.NAME.fullmatch(name) or ".." in name:  # which no branch may hold
            return f"That cannot name an entry. {entry.NAMING}"
        if name in self._catalog.folders:
            return f"The toolshed has {name} already. Say in a finding what should change in it."
        if not all(map(FILE_NAME.fullmatch, files)) or not {entry.MANIFEST, entry.GUIDE} <= files.keys():
            return f"Give {entry.MANIFEST} and {entry.GUIDE}, and plain names with no folder for any other files."
        try:
            keys = entry.parse(files[entry.MANIFEST], files[entry.GUIDE], name)
        except Refused as refused:
            return "\n".join(map(str, refused.problems[:10]))
        if isinstance(keys, Source) or keys.at or (isinstance(keys, Tool) and (keys.needs or not keys.install)):
            return "Propose a tool with `install` or a data set with `fetch`. Only the lab names servers and paths."
        if isinstance(keys, Tool) and keys.install and keys.install.data:
            return "Only the lab names paths on its clusters. Remove install.data."
        if isinstance(keys, Tool) and keys.install and keys.install.image and "://" not in keys.install.image:
            return "Only the lab names paths on its clusters. Give the image's address."
        return None
