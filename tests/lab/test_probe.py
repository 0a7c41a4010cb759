from pathlib import Path

import pytest

from cluster_runner.partitions import GpuType, Partition
from cluster_runner.slurm import probe
from labhand.lab import load
from labhand.lab.drafting import draft
from tests import toy
from tests.local.project import labhand

SINFO = """\
Welcome to the cluster
GPU-Long|up|14-00:00:00|64|515000|gpu:a100:4(S:0,1),shard:a100:16(S:0-1)
GPU-Long|up|14-00:00:00|48|385000|gpu:a100:4(S:0-1)
GPU-Long|up|14-00:00:00|16|128000|gpu:a100:1
GPU-Long|up|14-00:00:00|32|256000|gpu:1g.10gb:7,gpu:RTX_6000:1
old|up|30:00|8|1|gpu:2
retired|down|infinite|8|1000|(null)
010*|up|infinite|128|1024000|(null)
"""


def test_sinfos_lines_become_partitions():
    mixed = (GpuType("a100", 4, 12, 96250), GpuType("1g.10gb", 7, 4, 32000), GpuType("RTX_6000", 1, 4, 32000))

    assert probe.partitions(SINFO) == (
        Partition("010", None, 128, 1024000),
        Partition("GPU-Long", 14 * 86400, 64, 515000, mixed),
        Partition("old", 1800, 8, 1, (GpuType(None, 2, 4, 1),)),
    )


def test_a_draft_loads_as_what_was_found(tmp_path):
    found = probe.Survey(probe.partitions(SINFO), ("ml", "bio"), ())

    site = load(toy.write(tmp_path, {"clusters/a.yaml": draft(found, Path("/my: #lab"))})).clusters["a"]

    assert (site.root, site.partition, site.cpu_partition, site.account) == (Path("/my: #lab"), "GPU-Long", "010", None)
    assert site.partitions == (*found.partitions[:2], Partition("old", 1800, 8, None, (GpuType(None, 2, 4),)))


@pytest.mark.slow
def test_a_machine_without_slurm_is_told_where_to_go():
    done = labhand("lab", "probe", env={"PATH": "/nowhere"})

    assert (done.returncode, done.stdout, "login node" in done.stderr) == (1, "", True)
