"""A lab's folder, its packs and a person's overlay into a Lab."""

from dataclasses import replace
from pathlib import Path

from labhand.lab import cluster_loading, overlay, secrets
from labhand.lab.cluster_file import ClusterFile
from labhand.lab.folder import read, yaml_files
from labhand.lab.model import Lab, LabFile
from labhand.lab.packs import Pack, Unavailable
from labhand.reading.document import Document
from labhand.reading.problems import Problem, Refused
from labhand.reading.validation import validate
from labhand.reading.wording import listed, quoted

Files = dict[str, list[Path]]


def load(folder: Path | None, *, with_overlay: bool = True) -> Lab:
    """Raises Refused with every problem of every file. With no folder, the lab has only the person's own clusters."""
    lab_paths, in_lab = (yaml_files(folder).get("lab"), yaml_files(folder / "clusters")) if folder else (None, {})
    if folder and not lab_paths and not in_lab:
        raise Refused([Problem(str(folder), None, "", "expected a folder that holds lab.yaml or clusters/NAME.yaml.")])

    problems: list[Problem] = []
    document = (read(lab_paths, problems) if lab_paths else None) or Document("lab.yaml")
    document.data["secrets"] = secrets.read(document)
    settings = validate(LabFile, document) or LabFile()
    packed = {} if document.is_faulty("packs") else _packed(settings.packs, document)
    if document.is_faulty("packs"):  # the lab's files may only extend theirs, so they cannot be judged
        raise Refused([*problems, *document.sorted_problems()])
    shared = sorted({*packed, *in_lab})
    _check_names(document, shared)
    secrets.check_source_keys(document)
    _fetch_toolshed(settings, document)
    problems += document.sorted_problems()

    own = yaml_files(overlay.folder()) if with_overlay and overlay.applies() else {}
    names = dict.fromkeys([*shared, *own])
    files = {name: file for name in names if (file := _cluster(name, packed, in_lab, own, problems))}
    if problems:
        raise Refused(problems)

    keys = {key: value for key, value in settings if key in Lab.model_fields}
    pool, personal = tuple(dict.fromkeys(settings.cluster)), tuple(name for name in files if name not in shared)
    runners = {name: file.runner for name, file in files.items() if file.runner}
    clusters = {name: file.site(name) for name, file in files.items()}
    top = folder and folder.absolute()
    return Lab(**keys, folder=top, pool=pool, personal=personal, clusters=clusters, runners=runners)


def _packed(packs: tuple[Pack, ...], document: Document) -> dict[str, tuple[Pack, list[Path]]]:
    found: dict[str, tuple[Pack, list[Path]]] = {}
    for key, pack in zip(document.items("packs"), packs, strict=True):
        try:
            files = yaml_files(pack.fetched())
        except Unavailable as error:
            document.report(f"{key}.{error.args[0]}", error.args[1])
            continue
        if not files:
            document.report(key, "this commit has no clusters/NAME.yaml. Check git and ref.")
        for name in dict.fromkeys(pack.clusters or files) if files else ():
            if name not in files:
                document.report(f"{key}.clusters", f"{quoted(name)} is not in this pack. It has {listed(files)}.")
            elif name in found:
                document.report(key, f"an earlier pack has {name} too. List under `clusters` what to take from each.")
            else:
                found[name] = pack, files[name]
    return found


def _fetch_toolshed(settings: LabFile, document: Document) -> None:
    try:
        if settings.toolshed and not document.is_faulty("toolshed") and not any(settings.toolshed.fetched().iterdir()):
            document.report("toolshed", "this commit has no toolshed/NAME/entry.yaml. Check git and ref.")
    except Unavailable as error:
        document.report(f"toolshed.{error.args[0]}", error.args[1])


def _cluster(
    name: str, packed: dict[str, tuple[Pack, list[Path]]], in_lab: Files, own: Files, problems: list[Problem]
) -> ClusterFile | None:
    found: list[Problem] = []
    pack, pack_paths = packed.get(name, (None, []))
    shared = [read(paths, found) for paths in (pack_paths, in_lab.get(name)) if paths]
    personal = read(own[name], found) if name in own else None
    if pack and shared[0]:
        cluster_loading.check_packed(shared[0])
    file = cluster_loading.combine([*filter(None, shared)], personal, found) if all(shared) else None
    if pack:
        cache, place = str(pack_paths[0].parent), f"{pack.git}@{pack.ref[:12]}/clusters"
        found = [replace(problem, source=problem.source.replace(cache, place)) for problem in found]
    problems += found
    return file


def _check_names(document: Document, clusters: list[str]) -> None:
    """A misspelt cluster in a `never` would forbid nothing."""
    named = document.items("cluster")
    for place, item in (document.items("grants") | document.items("never")).items():
        if isinstance(item, dict):
            named[f"{place}.cluster"] = item.get("cluster")
    for key, name in named.items():
        if isinstance(name, str) and name.strip() not in clusters:
            way_out = f"Write {listed(clusters, 'or')}." if clusters else "Add one, or remove this key."
            document.report(key, f"{quoted(name)} has no file in clusters/. {way_out}")
