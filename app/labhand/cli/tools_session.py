"""What the `tools` commands do with a lab, and how they print it."""

import asyncio
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

import click

from cluster_runner.environment import EnvironmentUnavailable
from cluster_runner.site import Site
from labhand.cli import common, remote
from labhand.coordinator import stocking
from labhand.lab import Lab
from labhand.reading.problems import Problem, Refused
from labhand.store import files
from labhand.toolshed.catalog import Catalog
from labhand.toolshed.entry import Entry, Stocked
from labhand.toolshed.manifests import Manifest, Source, Tool
from labhand.toolshed.shelf import Standing
from labhand.views.text import printable

Row = dict[str, Any]
DEMO_MARK = ".labhand-demo"  # in a folder that a later demo may write over


class Session:
    def __init__(self, lab: Lab, as_json: bool) -> None:
        self._lab, self._as_json, self.catalog = lab, as_json, Catalog(lab)

    def show_all(self, clusters: Sequence[str]) -> None:
        (entries, problems), sites = self.catalog.all(), stocking.sites(self._lab, clusters, list(self._lab.clusters))
        stocked = [cast(Stocked, one) for one in entries if not isinstance(one.manifest, Source)]
        answers = stocking.survey(sites, stocked)
        away = {name: str(answer) for name, answer in answers.items() if isinstance(answer, OSError)}
        rows = {one.name: self._described(one) for one in entries}
        for cluster, answer in answers.items():
            for entry, standing in zip(stocked, answer if isinstance(answer, list) else [], strict=False):
                rows[entry.name]["clusters"][cluster] = _state(standing)
        if self._as_json:
            common.print_json({"entries": list(rows.values()), "away": away, "problems": common.as_dicts(problems)})
        else:
            cells = [_cells(row, list(answers)) for row in rows.values()]
            click.echo(printable(remote.table([["name", "kind", "version", *answers, ""], *cells])))
        for note in (*(f"{name} is away: {why}" for name, why in away.items()), *map(str, problems)):
            common.say(note)

    def install(self, names: Sequence[str], clusters: Sequence[str], again: bool) -> int:
        entries, sites = list(map(self.catalog.get, names)), self._usual(clusters)
        work = partial(stocking.install, build=self._build, again=again)
        rows = [row for one in entries for row in self._each(one, sites, "Installing", work)]
        status = self._finish(rows)
        if not again and any(row["state"] == "failing" and row["cluster"] for row in rows):
            common.say("Correct its entry and run this again. What labhand built or fetched, --again makes anew.")
        return status

    def check(self, names: Sequence[str], clusters: Sequence[str]) -> int:
        entries, problems = (list(map(self.catalog.get, names)), []) if names else self.catalog.all()
        if problems:
            raise Refused(problems)
        sites = self._usual(clusters) if names else stocking.sites(self._lab, clusters, list(self._lab.clusters))
        rows = [row for one in entries for row in self._each(one, sites, "Checking" * bool(names), stocking.check)]
        return self._finish([row for row in rows if names or row["state"] != "not installed"])

    def demo(self, name: str, clusters: Sequence[str], out: Path | None) -> int:
        entry, site = self.catalog.get(name), self._usual(clusters)[0]
        if not isinstance(entry.manifest, Tool):
            raise Refused([Problem(entry.name, None, "", "only a tool has a demo. Use `labhand tools check`.")])
        folder, written = out or Path(f"{entry.name}-demo"), list[str]()
        if files.is_occupied(folder) and not (folder / DEMO_MARK).exists():
            raise Refused(
                [Problem(str(folder), None, "", "this holds other files. Give --out a new or an empty folder.")]
            )

        def work(site: Site, tool: Stocked) -> Standing:
            by_agents = stocking.needs_agents(site, tool)
            found = stocking.check(site, tool) if by_agents else stocking.install(site, tool, self._build, False)
            for path, content in (stocking.demo(site, tool, found) if found.state == "ready" else {}).items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / DEMO_MARK).touch()
                (folder / path).write_bytes(content)
                written.append(str((folder / path).absolute()))
            return found

        rows = self._each(entry, [site], "Installing and trying", work)
        return self._finish([row | {"files": sorted(written)} for row in rows])

    def _usual(self, named: Sequence[str]) -> list[Site]:
        return stocking.sites(self._lab, named, self._lab.default_clusters)

    def _each(
        self, entry: Entry[Manifest], sites: list[Site], doing: str, work: Callable[[Site, Stocked], Standing]
    ) -> list[Row]:
        """One cluster's trouble does not keep the others' back."""
        if isinstance(entry.manifest, Source):
            return [{"name": entry.name, "cluster": None, **_reached(cast(Entry[Source], entry))}]
        rows, rules = [], entry.manifest.check.expect if isinstance(entry.manifest, Tool) else ()
        for site in sites:
            if doing:
                common.say(f"{doing} {entry.name} on {site.name}.")
            try:
                found = _state(work(site, cast(Stocked, entry)))
            except (EnvironmentUnavailable, OSError) as error:
                found = {"state": "failed", "why": str(error)}
            rows.append({"name": entry.name, "cluster": site.name, "expect": rules, **found})
        return rows

    def _build(self, site: Site, entry: Stocked, failure: str, may_reuse: bool) -> Path:
        from labhand.cli import progress
        from labhand.coordinator import tool_builds

        common.interrupt_on_signals()
        try:
            with progress.display() as show:
                return tool_builds.build(self._lab, site, entry, failure, may_reuse, show, common.say)
        except KeyboardInterrupt:
            common.say("Interrupted. Jobs under way carry on, up to their time limit. The same command resumes.")
            sys.exit(common.INTERRUPTED)

    def _described(self, entry: Entry[Manifest]) -> Row:
        keys = entry.manifest.model_dump(include={"kind", "summary", "version", "unverified", "roles"})
        where = {"folder": str(entry.folder), "shipped": self.catalog.is_shipped(entry.name)}
        return {"name": entry.name, **keys, **where, "clusters": {}}

    def _finish(self, rows: list[Row]) -> int:
        is_ready = all(row["state"] == "ready" for row in rows)
        if self._as_json:
            common.print_json({"state": "ready" if is_ready else "failed", "entries": rows})
        else:
            click.echo(printable("\n".join(map(_paragraph, rows))) or "Nothing is installed.")
        return 0 if is_ready else common.FAILED


def _state(standing: Standing) -> Row:
    row: Row = {"state": standing.state, "why": standing.why}
    if checked := standing.checked:
        row |= {"identity": checked.identity, "path": str(checked.installation.path), "numbers": checked.numbers}
    return row


def _reached(source: Entry[Source]) -> Row:
    from labhand.toolshed import sources

    try:
        calls = [call.name for call in asyncio.run(sources.calls(source))]
    except sources.NoAnswer as error:
        return {"state": "failing", "why": str(error)}
    if lacking := [name for name in source.manifest.calls if name not in calls]:
        return {"state": "failing", "why": f"its server has no call {lacking[0]}", "calls": calls}
    return {"state": "ready", "why": "", "calls": calls}


def _cells(row: Row, clusters: list[str]) -> list[str]:
    absent = "-" if row["kind"] == "knowledge" else "away"
    states = [row["clusters"].get(name, {}).get("state", absent) for name in clusters]
    summary = "(unverified) " * row.get("unverified", False) + row["summary"]
    return [row["name"], row["kind"], row.get("version", "-"), *states, summary]


def _paragraph(row: Row) -> str:
    is_ready, place = row["state"] == "ready", f" on {row['cluster']}" if row["cluster"] else ""
    lines = [f"{row['name']}{place}: {row['state']}" + (f": {row['why']}" if row["why"] else "")]
    lines += [f"  {name} = {value:.9g}" for name, value in row.get("numbers", {}).items()]
    if is_ready:
        lines += [f"  holds: {rule}" for rule in row.get("expect", ())]
        lines += [f"  identity: {row['identity']}"] if "identity" in row else [f"  calls: {', '.join(row['calls'])}"]
    return "\n".join([*lines, *(f"  wrote {file}" for file in row.get("files", ()))])
