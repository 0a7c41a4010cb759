"""`labhand new --from`, on whole projects."""

import json
import re
import subprocess

import pytest

from tests import toy
from tests.local.project import contents
from tests.new.conftest import labhand

TRAINING = """\
#!/bin/bash -l
#SBATCH -J resnet            # the name
#SBATCH -p gpu -A vision
#SBATCH --gres=gpu:a100:2
#SBATCH --cpus-per-task 16
#SBATCH --mem=64gb
#SBATCH -t 1-12
##SBATCH --nodes=8
#SBATCH --output=logs/%x-%j.out

module purge && module load cuda/12.4 gcc
source ~/.bashrc
conda activate torch
cd /home/ada/code/vision
export WANDB_API_KEY=0123456789abcdef0123456789abcdef01234567
echo "job $SLURM_JOB_ID"

# Train it.
srun --unbuffered python train.py --data /scratch/imagenet \\
    --workers $SLURM_CPUS_PER_TASK --seed 42
echo "Done: it's over"
"""
ARRAY = """\
#!/bin/bash
#SBATCH -a 0-4:2,1%2 -t 2 -p cpu -c 1
RATES=(10 20 30 40 50)
if [ -n "$HOME" ]; then
    module load python
fi
cat <<EOF >results.json
{"rate": ${RATES[$SLURM_ARRAY_TASK_ID]}, "cpus": $SLURM_CPUS_PER_TASK}
EOF
srun -n1 python3 train.py
"""


def fill_in(project):
    text = (project / "BRIEF.md").read_text().replace("  name:", "  name: loss").replace("  goal:", "  goal: min")
    (project / "BRIEF.md").write_text(text.replace("# budget:", "budget:") + "Lower the loss.\n")


@pytest.mark.parametrize("saved", [TRAINING, "\ufeff" + TRAINING.replace("\n", "\r\n")], ids=["clean", "from Windows"])
def test_a_training_script_becomes_a_brief_that_passes_once_it_is_filled_in(project, draft, saved):
    found = draft(saved)

    assert found.brief.run == (
        'export SLURM_CPUS_PER_TASK=16\necho "job $SLURM_JOB_ID"\n'
        "python train.py --data /scratch/imagenet \\\n    --workers $SLURM_CPUS_PER_TASK --seed $LABHAND_SEED"
    )
    assert "resources: {gpus: 2, gpu_type: a100, cpus: 16, mem: 64GB, time: 1d 12h}" in found.text
    assert (found.brief.env.kind, found.brief.env.name) == ("conda", "torch")
    assert "0123456789" not in found.text + found.to_do and "the fixed seed" in found.guessed
    for told in ("grant WANDB_API_KEY", "see /scratch/imagenet", "partition: gpu; account: vision", "[cuda/12.4, gcc]"):
        assert told in found.to_do and told in found.text
    assert "SLURM_JOB_ID" not in found.to_do
    keys = {problem["key"].partition(".")[0] for problem in labhand("check", "--json", status=2)["problems"]}
    assert {"metric", "budget"} <= keys & set(re.findall(r"^(\w+):", found.to_do, re.MULTILINE))

    fill_in(project)
    assert "is ready to run" in labhand("check")


@pytest.mark.parametrize("kind", ["task", "investigate", "falsify", "sweep"])
def test_every_kind_passes_once_it_is_filled_in(project, draft, kind):
    draft("#SBATCH -N 4 --ntasks-per-node=128 -t 7-0\nmpirun ./sim\n", "--kind", kind)
    fill_in(project)

    assert labhand("check", "--json")["brief"]["resources"]["ranks"] == 512


@pytest.mark.slow
def test_an_array_becomes_a_sweep_that_gives_what_sbatch_gives(project, draft, slurm, tmp_path):
    found = draft(ARRAY)
    done = subprocess.run([toy.LABHAND, "run", "--state", tmp_path / "state", "--json", "."], capture_output=True)

    rows = json.loads(done.stdout)["table"]
    assert [(row["metrics"]["rate"], row["metrics"]["cpus"]) for row in rows] == [(10, 1), (30, 1), (50, 1), (20, 1)]
    assert (found.brief.kind, found.brief.slots) == ("sweep", 2)
    subprocess.run(["sbatch", "--wait", "--array=4", "job.sh"], check=True)
    assert json.loads((project / "results.json").read_text()) == {"rate": 50, "cpus": 1}


def test_nothing_of_the_project_is_changed_or_run_and_no_brief_is_overwritten(project, draft):
    toy.write(project, {"job.sh": "#SBATCH -t 5\nconda activate $(touch ran)\n`touch ran`\n", "BRIEF.md": "mine"})
    (project / "link.md").symlink_to("elsewhere.md")
    before = contents(project)

    assert "--to" in labhand("new", "--from", ".", status=2)
    labhand("new", "--from", ".", "--to", "link.md", status=2)
    assert "labhand check other.md" in labhand("new", "--from", "job.sh", "--to", "other.md")

    assert {path: held for path, held in contents(project).items() if path.name != "other.md"} == before


def test_of_several_scripts_one_is_chosen_and_the_others_are_named(draft):
    files = {"slurm/train.sbatch": TRAINING, "eval.slurm": ARRAY, "notes.txt": "Write\n#SBATCH -t 5\n"}
    found = draft(None, files=files | {".gitignore": "old/", "old/run.sh": ARRAY})

    assert found.script.endswith("slurm/train.sbatch") and "there are also eval.slurm. " in found.guessed


def test_a_labs_cluster_is_named_and_only_what_it_lacks_is_asked_for(draft, tmp_path):
    bcr = {"kind": "slurm", "root": "/scratch/lab", "partition": "gpu", "account": "vision", "modules": ["gcc"]}
    files = {"clusters/bcr.yaml": json.dumps(bcr), "clusters/old.yaml": json.dumps(bcr | {"partition": "cpu"})}
    found = draft(TRAINING, "--lab", toy.write(tmp_path / "lab", files))

    assert found.brief.cluster == "bcr" and "bcr.yaml lacks: modules: [cuda/12.4]" in found.to_do


@pytest.mark.parametrize(
    ("files", "line", "env"),
    [
        ({"pyproject.toml": "[project]\n", "uv.lock": "", "environment.yml": "name: x"}, "", "uv"),
        ({"pyproject.toml": "[tool.ruff]\n", "requirements.txt": "torch"}, "", "machine"),
        ({"environment.yml": "\ufeffname: 'fold' # ours\r\n"}, "", {"conda": "fold"}),
        ({"pyproject.toml": "[project]\n"}, ". ~/envs/a/bin/activate", "machine"),
        ({"pyproject.toml": "[project]\n"}, "source activate old", {"conda": "old"}),
        ({}, "source /opt/conda/bin/activate two", {"conda": "two"}),
        ({}, 'E=/opt/envs/x\neval "$(conda shell.bash hook)"; conda activate "${E}"', {"conda": "/opt/envs/x"}),
        ({}, "conda run --no-capture-output -n fold python a.py", {"conda": "fold"}),
        ({}, "srun singularity exec --nv -B /a:/b /images/t.sif python a.py", {"image": "/images/t.sif"}),
        ({}, "conda activate $MINE", None),
    ],
)
def test_the_environment(draft, files, line, env):
    found = draft(f"#SBATCH -t 5\n{line}\npython train.py\n", "--kind", "sweep", files=files)

    assert found.brief.model_dump()["env"] == env and not found.reading.problems
    assert not re.search("conda|activate|singularity", found.brief.run)
    assert "env: " in (found.guessed if env else found.to_do)


def test_a_project_with_no_script_gets_a_draft_too(draft):
    found = draft(None, files={"pyproject.toml": "[project]\n"})

    assert found.script is None and found.brief.env.kind == "uv" and "give the command" in found.to_do


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["--from", "missing.sh"], "no such script"),
        (["--from", "../outside.sh"], "outside the current folder"),
        (["--from", "wide.sh"], "not UTF-8"),
        (["--from", ".", "--to", "../BRIEF.md"], "only a file name"),
        (["digits", "--from", "."], "either"),
        (["digits", "--kind", "task"], "either"),
    ],
)
def test_what_is_refused(project, arguments, why):
    (project / "../outside.sh").write_text(TRAINING)
    (project / "wide.sh").write_text(TRAINING, encoding="utf-16")

    assert why in labhand("new", *arguments, status=2) and not (project / "BRIEF.md").exists()
