import json
import os
import shutil
import subprocess
import sys
import venv
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cluster_runner.environment import EnvironmentUnavailable, conda_environment, machine_environment, uv_environment
from cluster_runner.sandbox import Mount, Sandbox

pytestmark = pytest.mark.usefixtures("bubblewrap")

BASE_PYTHON = Path(sys.executable).resolve()
SITE_PACKAGES = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def make_venv(prefix):
    venv.create(prefix, symlinks=True)
    write(prefix / SITE_PACKAGES / "installed.py", "print('installed')")
    return prefix


def output(command, environment, cwd, sandboxed):
    line = ["/bin/sh", "-c", command]
    if sandboxed:
        line = Sandbox((*environment.mounts, Mount(cwd))).wrap(line, cwd)
    variables = environment.variables | {"HOME": "/nowhere"}
    return subprocess.run(line, cwd=cwd, env=variables, stdout=subprocess.PIPE, text=True).stdout.split()


def everywhere(command, environment, cwd):
    """What a command prints, which must be the same inside and outside the sandbox."""
    printed = output(command, environment, cwd, sandboxed=True)
    assert printed == output(command, environment, cwd, sandboxed=False)
    return printed


def visible(environment, cwd, *paths):
    return output(f"ls -d {' '.join(map(str, paths))} 2>/dev/null", environment, cwd, sandboxed=True)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("XDG_CACHE_HOME", "PYTHONPATH", "PYTHONUSERBASE", "CONDA_EXE", "MAMBA_EXE"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "home/project").mkdir(parents=True)
    return tmp_path / "home"


@pytest.fixture
def project(home):
    return home / "project"


@pytest.fixture
def tree(tmp_path):
    """Where a job runs: a copy of the project."""
    (tmp_path / "tree").mkdir()
    return tmp_path / "tree"


@pytest.fixture
def on_path(monkeypatch):
    return lambda *folders: monkeypatch.setenv("PATH", os.pathsep.join([*map(str, folders), os.defpath]))


def test_an_activated_venv_inside_the_project_is_served_without_the_project(project, tree, on_path):
    on_path(make_venv(project / ".venv") / "bin")
    held_out = write(project / "held-out.csv", "")

    environment = machine_environment(project)

    assert everywhere("python -m installed", environment, tree) == ["installed"]
    assert environment.variables["VIRTUAL_ENV"] == str(project / ".venv")
    assert visible(environment, tree, held_out) == []
    assert not any(mount.writable for mount in environment.mounts)


def test_a_shim_chooses_by_the_projects_folder(home, project, tree, on_path):
    make_venv(home / ".pyenv/versions/mine")
    write(project / ".python-version", "mine")
    shim = '#!/bin/sh\nexec "$HOME/.pyenv/versions/$(cat .python-version)/bin/python" "$@"'
    on_path(write(home / ".pyenv/shims/python", shim).parent)

    assert everywhere("python -m installed; python3 -m installed", machine_environment(project), tree) == [
        "installed",
        "installed",
    ]


def test_python3_alone_serves_python_with_the_users_site_packages(home, project, tree, monkeypatch):
    write(home / ".local" / SITE_PACKAGES / "mine.py", "print('mine')")
    (home / "bin").mkdir()
    (home / "bin/python3").symlink_to(BASE_PYTHON)
    monkeypatch.setenv("PATH", f"{home}/bin")
    environment = machine_environment(project)
    monkeypatch.undo()

    assert everywhere("python -m mine", environment, tree) == ["mine"]


def test_editable_installs_work_and_the_projects_own_is_the_jobs_copy(home, project, tree, on_path):
    prefix = make_venv(home / ".venv")
    on_path(prefix / "bin")
    write(home / "library/library.py", "print('library')")
    write(project / "src/own.py", "print('original')")
    write(tree / "src/own.py", "print('copy')")
    write(prefix / SITE_PACKAGES / "editable.pth", f"{home}/library\n{project}/src\n{home}\n")
    hooked = write(home / "hooked/hooked.py", "")
    origin = {"url": hooked.parent.as_uri(), "dir_info": {"editable": True}}
    write(prefix / SITE_PACKAGES / "hooked-1.dist-info/direct_url.json", json.dumps(origin))

    environment = machine_environment(project)

    assert everywhere("python -m library; python -m own", environment, tree) == ["library", "copy"]
    assert visible(environment, tree, hooked, project) == [str(hooked)]


def test_the_users_programs_work_without_the_credentials_beside_them(home, project, tree, on_path):
    write(home / ".cargo/bin/crab", "#!/bin/sh\necho crab")
    write(home / ".local/bin/tool", "#!/bin/sh\necho tool")
    secrets = [write(home / name, "") for name in (".cargo/credentials.toml", ".local/share/keyrings/a", ".netrc")]
    on_path(make_venv(home / ".local") / "bin", home / ".cargo/bin", home, ".")

    environment = machine_environment(project)

    assert everywhere("crab; tool; python -m installed", environment, tree) == ["crab", "tool", "installed"]
    assert visible(environment, tree, *secrets) == []


def test_a_broken_python_is_explained(home, project, monkeypatch):
    write(home / "shims/python", "#!/bin/sh\necho 'version 3.4 is not installed' >&2; exit 1")
    monkeypatch.setenv("PATH", f"{home}/shims")

    with pytest.raises(EnvironmentUnavailable, match=r"(?s)activate the environment.*3\.4 is not installed"):
        machine_environment(project)


def test_a_conda_environment_is_found_and_activated(home, tree, on_path):
    on_path()
    prefix = make_venv(home / "miniconda/envs/vision")
    (prefix / "conda-meta").mkdir()
    write(prefix / "etc/conda/activate.d/hook.sh", "echo activating; export HOOKED=yes")
    write(home / ".conda/environments.txt", f"{home}/removed\n{prefix}\n")

    environment = conda_environment("vision")

    assert everywhere("python -m installed; echo $HOOKED", environment, tree) == ["installed", "yes"]
    assert conda_environment(prefix) == environment
    with pytest.raises(EnvironmentUnavailable, match="this machine has vision"):
        conda_environment("vison")


@pytest.fixture
def uv_project(project, tmp_path, monkeypatch):
    """A project with one dependency, which only the user's own uv settings lead to."""
    (tmp_path / "wheels").mkdir()
    with zipfile.ZipFile(tmp_path / "wheels/tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "print('tiny')")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path / "wheels"))
    monkeypatch.setenv("UV_OFFLINE", "1")
    write(project / "pyproject.toml", '[project]\nname = "p"\nversion = "1"\ndependencies = ["tiny"]\n')
    return project


@pytest.mark.slow
def test_uv_builds_once_however_many_ask(uv_project, tree, tmp_path):
    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(lambda _: uv_environment(uv_project, tmp_path / "store"), range(4))
    shutil.copy(uv_project / "pyproject.toml", tree)

    assert others == [first] * 3
    assert uv_environment(tree, tmp_path / "store").variables["VIRTUAL_ENV"] == first.variables["VIRTUAL_ENV"]
    assert everywhere("python -m tiny; uv run python -m tiny", first, tree) == ["tiny", "tiny"]
    assert len(list(tmp_path.glob("store/*/lib/*/site-packages/__pycache__/tiny.*.pyc"))) == 1


@pytest.mark.slow
def test_a_half_built_environment_is_never_used(uv_project, tree, tmp_path):
    half_built = Path(uv_environment(uv_project, tmp_path / "store").variables["VIRTUAL_ENV"])
    next(half_built.rglob("tiny.py")).unlink()
    next(tmp_path.glob("store/*.ready")).unlink()

    environment = uv_environment(uv_project, tmp_path / "store")

    assert everywhere("python -m tiny", environment, tree) == ["tiny"]
    assert not half_built.exists()


@pytest.mark.slow
def test_a_packaged_project_is_imported_from_the_jobs_copy(uv_project, tree, tmp_path):
    with (uv_project / "pyproject.toml").open("a") as file:
        file.write('[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n')
    write(uv_project / "src/p.py", "print('original')")
    write(tree / "src/p.py", "print('copy')")

    assert everywhere("python -m p", uv_environment(uv_project, tmp_path / "store"), tree) == ["copy"]


@pytest.mark.slow
def test_changed_dependencies_that_cannot_be_met_are_explained(uv_project, tmp_path):
    uv_environment(uv_project, tmp_path / "store")
    file = uv_project / "pyproject.toml"
    file.write_text(file.read_text().replace("tiny", "tiny>=2"))

    with pytest.raises(EnvironmentUnavailable, match=r"(?s)Fix pyproject.toml.*tiny"):
        uv_environment(uv_project, tmp_path / "store")
