"""Staging over SSH. The cluster keeps whole trees as archives; a job gets its difference from one, and unpacks both."""

import asyncio
from pathlib import Path, PurePosixPath

from cluster_runner.job import log_path
from cluster_runner.ssh import fetching
from cluster_runner.ssh.remote import Remote
from labhand.coordinator import artifacts, supplies
from labhand.coordinator.attempt import RESULTS, STAGES, Attempt
from labhand.coordinator.staging import SharedStorage
from labhand.coordinator.storage import line
from labhand.coordinator.workplace import Workplace, project_key
from labhand.store import packing

SUFFIX, CHANGES = ".tar.gz", "changes"
MOST_CHANGED = 0.5  # the share of a baseline's files that may differ from an archive before it gets its own
PATHS_A_LINE = 100


class Shipper:
    def __init__(self, place: Workplace, remote: Remote) -> None:
        self._place, self._remote = place, remote
        self._archives = remote.site.root / "trees" / project_key(place.campaign.opened.origin.project)
        self._base = ""
        self._choosing = asyncio.Lock()

    async def send(self, attempt: Attempt) -> str:
        base, lines, differences = await self._base_tree(), list[str](), dict[str, packing.Difference]()
        for stage in attempt.commands:
            commit = attempt.commit(stage)
            # Named by both ends: a job from before a restart may be queued, with another base.
            changes = attempt.folder / CHANGES / f"{base}-{commit}{SUFFIX}"
            if commit not in differences:
                differences[commit] = await asyncio.to_thread(packing.difference, self._place.code, base, commit)
                if differences[commit].added:
                    await self._send(differences[commit], changes)
            lines += [line("mkdir", "-p", *attempt.writable(stage)), line("cd", attempt.tree(stage))]
            lines += [_unpack(self._archive(base)), *_removals(differences[commit].removed)]
            lines += [_unpack(changes)] if differences[commit].added else []
            lines += [f"if [ -L {RESULTS} ] || [ -f {RESULTS} ]; then rm {RESULTS}; fi"] if stage != "checks" else []
            lines += supplies.links(self._place.campaign, attempt.inputs(stage), attempt.access.site.name)
        return "\n".join(lines)

    def present(self, attempt: Attempt, stage: str, paths: list[str]) -> list[Path]:
        plain = packing.without_links(self._place.code, attempt.commit(stage), paths)
        return [attempt.tree(stage) / path for path in plain if path != RESULTS or stage == "checks"]

    async def fetch(self, attempt: Attempt) -> fetching.Fetched:
        outs = [attempt.out(stage) for stage in ("score", "run")]
        for stage in attempt.commands:
            attempt.here.out(stage).mkdir(parents=True, exist_ok=True)
        results = [folder / RESULTS for folder in (*outs, attempt.tree("score"), attempt.tree("run"))]
        outputs = [str(path.relative_to(attempt.folder)) for path in (*results, *outs)]
        logs = [log_path(attempt.folder, stage).name for stage in (*STAGES, artifacts.STAGE)]
        return await fetching.fetch(self._remote, attempt.folder, logs, outputs)

    def tidy(self, attempt: Attempt) -> None:
        SharedStorage().tidy(attempt)
        bell = self._remote.site.root / "bells" / attempt.name
        self._remote.discard([*attempt.litter(), attempt.folder / CHANGES, bell])

    async def _base_tree(self) -> str:
        """Looks every time, since clusters purge their scratch storage."""
        async with self._choosing:
            in_use = line("touch", "-c", self._archive(self._base))  # which keeps it from being tidied away
            listing = await self._remote.link.output(f"{in_use}; {line('ls', '-t', self._archives)} 2>/dev/null; true")
            there = [name.removesuffix(SUFFIX) for name in listing.decode().split() if name.endswith(SUFFIX)]
            if self._base not in there:
                self._base, whole = await asyncio.to_thread(self._choose, there)
                if self._base not in there:
                    await self._send(whole, self._archive(self._base))
            return self._base

    def _choose(self, there: list[str]) -> tuple[str, packing.Difference]:
        """The newest archive that this machine knows too, if it is near the baseline; and the baseline's files."""
        code = self._place.code
        baseline = code.tree(self._place.campaign.baseline.commit)
        whole, known = packing.difference(code, None, baseline), next(filter(code.has, there), None)
        near = known and len(packing.difference(code, known, baseline).added) <= MOST_CHANGED * len(whole.added)
        return known if known and near and baseline not in there else baseline, whole

    async def _send(self, difference: packing.Difference, path: Path) -> None:
        packed = await asyncio.to_thread(packing.archive, self._place.code, difference.added)
        await self._remote.link.publish(path, packed)

    def _archive(self, tree: str) -> Path:
        return self._archives / f"{tree}{SUFFIX}"


def _unpack(archive: Path) -> str:
    return f"tar -xmozf - <{line(archive)}"


def _removals(paths: list[str]) -> list[str]:
    """Folders that this empties go too, as they would in git."""
    folders = sorted({str(PurePosixPath(path).parent) for path in paths} - {"."})
    return [
        f"{command} -- {line(*names[start : start + PATHS_A_LINE])}{ending}"
        for command, names, ending in (("rm -f", paths, ""), ("rmdir -p", folders, " 2>/dev/null || true"))
        for start in range(0, len(names), PATHS_A_LINE)
    ]
