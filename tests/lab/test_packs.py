import shutil
from pathlib import Path

import pytest

from labhand.lab import load
from labhand.setup.lab_files import LabFiles
from tests import toy
from tests.lab.test_loading import SLURM, folder_with, problems_in
from tests.local.project import commit_all, git

HPC = "kind: slurm\nssh: login\nmodules: cuda\npartitions: [{name: gpu, max_time: 1d}]\n"


@pytest.fixture
def pack(tmp_path, monkeypatch):
    """Commits files to the repository `pack`, and returns its entry for lab.yaml."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def commit(more="", **clusters):
        folder = toy.write(tmp_path / "pack", {f"clusters/{name}.yaml": text for name, text in clusters.items()})
        commit_all(folder)
        return f"{{git: {folder}, ref: {git(folder, 'rev-parse', 'HEAD').strip()}, {more}}}"

    return commit


def test_the_lab_extends_a_pack_and_a_person_extends_both(tmp_path, pack, overlay):
    entry = pack("clusters: hpc", hpc=HPC, unwanted="kind: pbs")
    pack(hpc="kind: workstation")
    (overlay / "hpc.yaml").write_text("modules: git")
    own = "root: /lab\nssh:\nrunner: r\nsandbox: none\nmodules: gcc\npartitions: [{name: gpu, max_time: 2d}]"

    lab = load(folder_with(tmp_path, f"packs: [{entry}]\nnever: {{cluster: hpc}}", hpc=own))

    [site] = lab.clusters.values()
    assert (site.kind, site.root, site.ssh, site.sandbox) == ("slurm", Path("/lab"), None, "none")
    assert (site.modules, site.partitions[0].max_time, lab.cluster) == (("cuda", "gcc", "git"), 172_800, "hpc")


def test_a_pack_that_was_fetched_needs_neither_its_repository_nor_git(tmp_path, pack, monkeypatch):
    files = LabFiles("control", {"lab.yaml": f"packs: {pack(hpc=SLURM)}"})
    first = files.load()
    shutil.rmtree(tmp_path / "pack")
    monkeypatch.setenv("PATH", "/nowhere")

    assert files.load().clusters == first.clusters and "hpc" in first.clusters


@pytest.mark.parametrize("ref", ["ref: stable", "ref: v1", ""])
def test_a_branch_or_tag_is_answered_with_its_commit(tmp_path, pack, ref):
    pack(hpc=SLURM)
    git(folder := tmp_path / "pack", "branch", "stable")
    git(folder, "tag", "-am", "One", "v1")

    [problem] = problems_in(folder_with(tmp_path, f"packs: [{{git: {folder}, {ref}}}]", hpc="account: a"))

    assert problem.message.endswith(f"write ref: {git(folder, 'rev-parse', 'HEAD').strip()}")


@pytest.mark.parametrize("line", ["sandbox: None", "runner: theirs", "poll_interval: 5"])
def test_a_problem_is_named_at_the_packs_line(tmp_path, pack, line):
    entry = pack(hpc=f"kind: slurm\n{line}")
    [problem] = problems_in(folder_with(tmp_path, f"packs: {entry}", hpc="root: /lab"))
    assert problem.source.startswith(f"{tmp_path}/pack@") and problem.source.endswith("/clusters/hpc.yaml")
    assert (problem.line, problem.key) == (2, line.partition(":")[0])


def test_nothing_of_the_repository_is_run_or_followed(tmp_path, pack):
    folder = toy.write(tmp_path / "pack", {".gitattributes": "* filter=x\n", "clusters/a.yaml": SLURM})
    (folder / "clusters/link.yaml").symlink_to(folder / "clusters/a.yaml")
    entry = pack()
    (mark := tmp_path / "mark.sh").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    mark.chmod(0o755)
    for key in ("uploadpack.packObjectsHook", "core.fsmonitor", "filter.x.smudge", "core.alternateRefsCommand"):
        git(folder, "config", key, str(mark))
    for hook in ("post-checkout", "reference-transaction"):
        shutil.copy(mark, folder / ".git/hooks" / hook)

    assert [*load(folder_with(tmp_path, f"packs: {entry}")).clusters] == ["a"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("packs", "says"),
    [
        ("[ENTRY, ENTRY]", "an earlier pack has hpc too"),
        (f"{{git: FOLDER, ref: {'1' * 40}}}", "cannot be fetched"),
        ("{git: FOLDER/absent, ref: main}", "cannot be fetched"),
        ("{git: FOLDER, ref: abc1234}", "all 40 characters"),
        ("{git: ../pack}", "not a git address"),
        ("{git: 'ext::true'}", "not a git address"),
        ("{git: --upload-pack=true}", "not a git address"),
        ("{git: 'file://ada:marker@/pack'}", "leave the login out"),
    ],
)
def test_a_bad_entry_gives_one_problem(tmp_path, pack, packs, says):
    typed = packs.replace("ENTRY", pack(hpc=SLURM)).replace("FOLDER", str(tmp_path / "pack"))
    [problem] = problems_in(folder_with(tmp_path, f"cluster: hpc\npacks: {typed}"))
    assert (problem.line, says in problem.message, "marker" in problem.message) == (2, True, False)


def test_a_cluster_that_the_pack_lacks(tmp_path, pack):
    [problem] = problems_in(folder_with(tmp_path, f"packs: {pack('clusters: hcp', hpc=SLURM)}"))
    assert "It has hpc." in problem.message
