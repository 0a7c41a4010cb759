import pytest

from cluster_runner.environment import machine_environment
from cluster_runner.sandbox import Mount, Sandbox
from tests.conftest import installed
from tests.machines.conftest import log

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("gpus", [1, 0])
async def test_a_sandboxed_job_sees_a_gpu_only_if_it_asked_for_one(workstation, bubblewrap, gpus):
    installed("nvidia-smi")
    environment = machine_environment(workstation.work)
    sandbox = Sandbox((*environment.mounts, Mount(workstation.work)), gpus=gpus > 0)
    job = workstation.job("nvidia-smi --list-gpus", gpus=gpus, sandbox=sandbox, variables=environment.variables)

    outcome = await workstation.run(job)

    assert (outcome.stages[0].exit_status == 0) == (gpus > 0), log(job)
    assert ("GPU 0:" in log(job)) == (gpus > 0), log(job)
