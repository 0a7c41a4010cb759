"""What a continuation reads of its parent. Runs' files are copied into one artifact, and their hashes checked."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from labhand.agents.outputs import OUT
from labhand.coordinator import artifacts, storage
from labhand.coordinator.access import Access
from labhand.coordinator.storage import line
from labhand.reading.wording import listed, quoted
from labhand.record.state import Campaign, Run
from labhand.record.values import Artifact, Output
from labhand.rules.drafting import INHERITED

# take SOURCE NAME HASH: prints the name of a copy that is not the file in the receipt, and gives up.
_TAKING = r"""
draft=$(mktemp -d "$PWD/copy.XXXXXX"); trap 'rm -rf "$draft"' EXIT; cd "$draft"
take() {
    mkdir -p "${2%/*}"
    [ -f "$1" ] && [ ! -L "$1" ] && cp "$1" "$2" && [ "$(sha256sum <"$2" | cut -c 1-64)" = "$3" ] ||
        { printf %s "$2"; exit 0; }
}"""


async def gather(parent: Campaign, names: Sequence[str], project: str, home: Access) -> list[Artifact]:
    """Raises ValueError for what cannot be had."""
    found = [parent.artifacts[name] for name in dict.fromkeys(names) if name in parent.artifacts]
    files = dict(one for name in names if name not in parent.artifacts for one in _files(parent, name))
    if files and any(one.name == INHERITED for one in found):
        raise ValueError(f'runs\' files would take the place of the artifact "{INHERITED}". Keep one of the two.')
    places = {one.cluster for one in found} | {run.receipt.cluster for run, _ in files.values() if run.receipt}
    if elsewhere := places - {home.site.name}:
        raise ValueError(f"this lies on {listed(sorted(elsewhere))}. Run there, or copy it and list it under data.")
    for artifact in found:
        if not await storage.ask(home, f"{line('test', '-d', artifact.path)} && echo there; true"):
            raise ValueError(f"the artifact {artifact.name} is no longer at {artifact.path}. Remove it here.")
    return [*found, await _copy(parent, files, project, home)] if files else found


def _files(parent: Campaign, typed: str) -> list[tuple[str, tuple[Run, Output]]]:
    name, _, path = typed.strip("/").partition("/")
    if not ((run := parent.runs.get(name)) and run.receipt):
        known = f" Its artifacts are {listed(parent.artifacts)}." if parent.artifacts else ""
        raise ValueError(f"that campaign has no run or artifact {quoted(name)}. Write r4, or r4/FILE.{known}")
    outputs = {one.path.removeprefix(OUT): one for one in run.receipt.outputs if one.path.startswith(OUT)}
    if not (chosen := [one for one in outputs if not path or f"{one}/".startswith(f"{path}/")]):
        has = listed(list(outputs)[:10]) if outputs else "no output"
        raise ValueError(f"{quoted(typed)} is not in the receipt of {name}, which lists {has}.")
    if run.receipt.unlisted_outputs and chosen != [path]:
        raise ValueError(f"{name} wrote more files than its receipt has hashes for. Name single files of it.")
    return [(f"{name}/{one}", (run, outputs[one])) for one in chosen]


async def _copy(parent: Campaign, files: dict[str, tuple[Run, Output]], project: str, home: Access) -> Artifact:
    manifest = "".join(f"{files[name][1].sha256}  ./{name}\n" for name in sorted(files))
    sha256, store = hashlib.sha256(manifest.encode()).hexdigest(), artifacts.store(home, project, INHERITED)
    lines = [f"set -e; {line('mkdir', '-p', store)}; {line('cd', store)}; [ ! -d {sha256} ] || exit 0", _TAKING]
    for name, (run, output) in files.items():
        lines.append(line("take", _folder(parent, run, home) / output.path, name, output.sha256))
    lines.append(f'cd ..; if mv -T "$draft" {sha256}; then chmod -R a+rX-w {sha256}; fi')
    if broken := await storage.ask(home, "\n".join(lines)):
        raise ValueError(f"{quoted(broken)} is gone, or no longer matches the hash in its receipt. Remove it here.")
    size, path = sum(output.size for _, output in files.values()), str(store / sha256)
    return Artifact(name=INHERITED, sha256=sha256, size=size, files=len(files), cluster=home.site.name, path=path)


def _folder(parent: Campaign, run: Run, home: Access) -> Path:
    """Over SSH a receipt may name this machine's copy, which lacks large files."""
    assert run.receipt
    there = home.site.root / "runs" / parent.opened.id / f"{run.spec.key}-{run.attempt}"
    return there if home.remote else Path(run.receipt.folder)
