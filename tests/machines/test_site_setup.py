"""`module` is a shell function in a login profile, as Lmod's is."""

from dataclasses import replace

import pytest

from cluster_runner.environment import Environment, EnvironmentUnavailable, with_site_setup
from cluster_runner.sandbox import Mount, Sandbox
from tests import toy
from tests.machines.conftest import log

PROFILE = """\
echo 'maintenance on day 12'
export MY_TOKEN=secret
module() {
    case $* in
        purge) ;;
        'load cuda/12') export PATH=APPS/cuda/bin:$PATH LD_LIBRARY_PATH=APPS/cuda/lib64 CUDA_HOME=APPS/cuda ;;
        *) echo "unknown module: $2"; return 1 ;;
    esac
}
"""
PLAIN = Environment({"PATH": "/usr/bin:/bin"}, ())


@pytest.fixture
def site(workstation, tmp_path, monkeypatch):
    nvcc = '#!/bin/sh\ncat "$CUDA_HOME/lib64/version"\n'
    profile = PROFILE.replace("APPS", f"{tmp_path}/apps")
    toy.write(tmp_path, {"home/.bash_profile": profile, "apps/cuda/bin/nvcc": nvcc, "apps/cuda/lib64/version": "12\n"})
    (tmp_path / "apps/cuda/bin/nvcc").chmod(0o755)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return replace(workstation.site, modules=("cuda/12",), env_hook='export MARK="a b"\nexport CUDA_VISIBLE_DEVICES=3')


async def test_a_sandboxed_job_gets_the_modules_and_the_hook_but_not_the_profile(workstation, site, bubblewrap):
    environment = with_site_setup(PLAIN, site, None)
    sandbox = Sandbox((*environment.mounts, Mount(workstation.work)))
    command = "nvcc; echo $MARK $MY_TOKEN $CUDA_VISIBLE_DEVICES"
    job = workstation.job(command, sandbox=sandbox, variables=environment.variables)

    await workstation.run(job)

    assert log(job) == "12\na b\n"


def test_a_virtual_environment_stays_ahead_of_modules(site, tmp_path):
    own = Environment({"PATH": "/venv/bin:/bin", "VIRTUAL_ENV": "/venv"}, ())

    assert with_site_setup(own, site, None).variables["PATH"] == f"/venv/bin:{tmp_path}/apps/cuda/bin:/bin"


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"modules": ("cuda/99", "cuda/12")}, "unknown module: cuda/99"),
        ({"env_hook": ". /missing.sh\ntrue"}, "/missing.sh"),
        ({"env_hook": "exit"}, "must not call exit"),
    ],
)
def test_a_failure_names_the_file_and_the_cause(site, change, says):
    with pytest.raises(EnvironmentUnavailable, match=rf"(?s)clusters/test\.yaml.*{says}"):
        with_site_setup(PLAIN, replace(site, **change), None)
