"""A brief against the annotated cluster file."""

import json
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import pytest

from cluster_runner.partitions import GpuType, Partition
from labhand import brief
from labhand.coordinator import local_brief
from labhand.lab import load, placement
from labhand.lab.authority import Never
from labhand.record.ledger import Ledger
from labhand.rules import authority
from labhand.store.code import Code
from labhand.views import pages
from tests import toy
from tests.local.project import EXACT, EXACT_TRAIN, Project, labhand

CONFIG = Path(str(files("labhand") / "config"))
LAB = load(CONFIG)
HPC = LAB.clusters["hpc"]


def fitted(resources, site=HPC, **changes):
    reading = brief.parse(toy.brief(toy.SEARCH, resources=resources, **changes))
    assert not reading.problems
    return placement.fitted(reading, [site], brief.BudgetDefaults())


@pytest.mark.parametrize(
    ("asked", "gets"),
    [
        ("{cpus: 4}", ("cpu", None, 4, None)),
        ("{gpus: 2}", ("gpu", "a100", 32, 240 * 1024)),
        ("{gpus: 8}", ("gpu", "l40s", 64, 480 * 1024)),
        ("{gpu_type: H200}", ("hopper", "h200", 96, 1920 * 1024)),
        ("{gpus: 1, cpus: 1}", ("gpu", "a100", 1, 120 * 1024)),
        ("{gpus: 1, mem: 1000GB}", ("hopper", "h200", 96, 1920 * 1024)),  # which hands out whole nodes
    ],
)
def test_a_run_gets_its_partition_and_its_share_of_the_node(asked, gets):
    got = fitted(asked).resources

    assert (HPC.partition_for(got), got.gpu_type, got.cpus, got.mem) == gets
    assert not list(placement.objections(got, HPC))


@pytest.mark.parametrize(
    ("asked", "key", "says"),
    [
        ("{gpu_type: a1000}", "gpu_type", '"a1000" is not on cluster hpc. It has a100, h200 and l40s.'),
        ("{gpu_type: h200, time: 13h}", "time", "partition hopper of cluster hpc allows. Ask for at most 12h."),
        ("{gpu_type: a100, gpus: 5}", "gpus", "a node with a100 in partition gpu of cluster hpc has"),
        ("{gpus: 9}", "gpus", "Ask for at most 8."),
        ("{gpu_type: a100, cpus: 65}", "cpus", "Ask for at most 64."),
        ("{mem: 1TB}", "mem", "Ask for at most 500GB."),
    ],
)
def test_what_would_pend_for_ever_is_refused(asked, key, says):
    [(place, message)] = placement.objections(fitted(asked).resources, HPC)

    assert (place, says in message) == (f"resources.{key}", True), message


def test_a_cluster_without_gpus_or_their_types_says_so():
    for gpus, says in (((), "has no GPUs"), ((GpuType(None, 2),), "have no type")):
        site = replace(HPC, partitions=(Partition("gpu", gpus=gpus),))
        [(_, message)] = placement.objections(fitted("{gpu_type: a100}", site).resources, site)
        assert says in message


def test_a_file_that_describes_nothing_changes_and_refuses_nothing():
    site, text = replace(HPC, partitions=(), cpu_partition=None), "{gpus: 64, gpu_type: any}"
    got = fitted(text, site)

    assert got == brief.parse(toy.brief(toy.SEARCH, resources=text)).brief
    assert (site.partition_for(got.resources), list(placement.objections(got.resources, site))) == ("gpu", [])


def test_defaults_follow_the_share_and_the_cap_but_typed_values_stay():
    short = replace(HPC, partitions=(Partition("gpu", 900, gpus=(GpuType("a100", 4, 16),)),))

    assert fitted("{gpus: 1}", budget="{gpu_hours: 100}").budget.cpu_hours == 1600
    assert fitted("{gpus: 1}", budget="{cpu_hours: 16}").resources.time == 360
    assert fitted("{gpus: 1}", budget="{cpu_hours: 16}").budget.cpu_hours == 16
    assert fitted("{gpus: 1}", short).resources.time == 900


def test_the_plan_card_and_a_never_see_what_will_be_used(tmp_path):
    path = toy.write(tmp_path, toy.files() | {"BRIEF.md": toy.brief(toy.SEARCH, resources="{gpu_type: h200}")})
    with local_brief.inspect(path / "BRIEF.md", local_brief.read(path / "BRIEF.md", LAB), LAB) as local:
        opened = local.opened(Code(tmp_path / ".git").create())

    def forbidden(partition):
        lab = LAB.model_copy(update={"never": (Never(partition=partition),)})
        return bool(authority.forbidding(authority.Ask("1-1", "ada", "hpc", opened.brief), lab, Ledger(created_at=0)))

    card = pages.plan_card(opened, LAB, HPC, "hash", [])
    assert "partition hopper" in card and "96 CPU, 8 h200, 1920 GB" in card
    assert (forbidden("hopper"), forbidden("gpu")) == (True, False)


@pytest.mark.slow
def test_check_refuses_at_the_line(tmp_path):
    project = Project(tmp_path).write(resources="{gpu_type: a1000}")

    done = labhand("check", project.brief, "--lab", CONFIG)

    assert done.returncode == 2
    assert 'BRIEF.md:6: resources.gpu_type: "a1000" is not on cluster hpc. It has a100, h200 and l40s.' in done.stderr


@pytest.mark.slow
def test_a_probed_file_runs_a_campaign_on_its_share_of_a_gpu_node(slurm, tmp_path):
    drafted = labhand("lab", "probe", "--root", tmp_path / "my scratch", check=True).stdout
    more = "poll_interval: 1s\nenv_hook: export SITE_MARK=hooked\n"
    lab = toy.write(tmp_path / "lab", {"clusters/hpc.yaml": drafted + more})
    train = "import os\nassert (os.environ['SITE_MARK'], os.environ['OMP_NUM_THREADS']) == ('hooked', '2')\n"
    project = Project(tmp_path).write(EXACT, {"train.py": train + EXACT_TRAIN}, resources="{gpus: 2, time: 1m}")

    checked = json.loads(labhand("check", project.brief, "--lab", lab, "--json").stdout)["brief"]["resources"]
    assert project.run("--lab", lab)["verdict"] == "improved"

    assert checked.items() >= {"gpus": 2, "gpu_type": "a100", "cpus": 2, "mem": "2000MB", "time": "1m"}.items()
    assert load(lab).clusters["hpc"].cpu_partition == "cpu"
    assert {run.receipt.machine for run in project.campaign.runs.values()} == {"g1"}
    project.run("--lab", lab)
    assert "nothing has changed" in project.stderr
