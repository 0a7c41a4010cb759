import json
import shutil
import sys
from pathlib import Path

import matplotlib
import pytest

from tests.local.project import EXACT_TRAIN, Project, contents

pytestmark = pytest.mark.slow

NAMES = "HF_HOME TORCH_HOME TRITON_CACHE_DIR PIP_CACHE_DIR UV_CACHE_DIR WANDB_DIR WANDB_CACHE_DIR MPLCONFIGDIR"
WRITES = f"""\
import json, multiprocessing.connection, os, pathlib, tempfile
folders = [os.environ[name] for name in {NAMES.split()}]
for folder in map(pathlib.Path, [*folders, os.path.expanduser("~/.config/tool")]):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "written").touch()
multiprocessing.connection.Listener().close()  # as a DataLoader does: its socket's path must be short
name = os.path.basename(tempfile.mkstemp()[1])
assert os.path.exists(os.environ["HOME"] + "/../tmp/" + name), "temporary files are in the run's scratch"
assert not os.environ.get("CUDA_VISIBLE_DEVICES")
print(json.dumps([*folders, os.environ["HOME"]]))
"""


@pytest.mark.parametrize("sandboxed", [True, False])
def test_a_job_leaves_the_home_folder_untouched(tmp_path, request, sandboxed):
    home, programs = tmp_path / "home", tmp_path / "bin"
    for folder in (home, programs):
        folder.mkdir()
    (programs / "python").symlink_to(Path(sys.executable).resolve())
    for program in ("git", "sh", "bash", "env"):
        (programs / program).symlink_to(shutil.which(program))
    if sandboxed:
        request.getfixturevalue("bubblewrap")
        (programs / "bwrap").symlink_to(shutil.which("bwrap"))
    project = Project(tmp_path).write(files={"train.py": WRITES + EXACT_TRAIN}, run="python train.py")
    project.variables |= {"PATH": str(programs), "HOME": str(home), "HF_HOME": str(home), "TORCH_HOME": str(home)}
    project.variables["MPLCONFIGDIR"] = matplotlib.get_cachedir()  # for labhand's own charts

    assert project.run()["verdict"] == "improved"

    assert contents(home) == {}
    for run in project.campaign.runs.values():
        used = json.loads(Path(run.receipt.folder, "run.log").read_text())
        assert run.receipt.sandboxed == sandboxed
        assert all(Path(folder).is_relative_to(project.state) for folder in used)
    assert list(project.state.glob("work/*/cache/huggingface/written"))
