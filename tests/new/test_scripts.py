"""sbatch scripts, as people write them."""

import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labhand.brief.model import Resources
from labhand.setup.draft import commands, options, resources
from labhand.setup.draft.notes import Notes


def asked(directives, launch=None):
    notes = Notes()
    found = resources.request(options.directives(f"#SBATCH {directives}", notes), launch, notes).resources
    return found, "\n".join(notes.to_do)


@pytest.mark.parametrize(
    ("directives", "expected"),
    [
        ("-t 90", {"time": "90m"}),
        ("-t2:30", {"time": "3m"}),
        ("--time 48:00:00", {"time": "2d"}),
        ("--time=2-0", {"time": "2d"}),
        ("--time='1-2:30'", {"time": "1d 2h 30m"}),
        ("--time=0-00:90:00 # or -t 5", {"time": "90m"}),
        ("-t 5 --time 6", {"time": "6m"}),
        ("--mem 4000", {"mem": "4000MB"}),
        ("--mem=1T", {"mem": "1024GB"}),
        ("-c4 --mem-per-cpu=2G", {"cpus": 4, "mem": "8GB"}),
        ("--cpus-per-t=3", {"cpus": 3}),
        ("--gres gpu", {"gpus": 1}),
        ("--gres=gpu:0", {}),
        ("--gres=gpu:v100", {"gpus": 1, "gpu_type": "v100"}),
        ("--gres=gpu:2080ti:3", {"gpus": 3, "gpu_type": "2080ti"}),
        ("--gres=lscratch:10,gpu:1g.10gb:1", {"gpus": 1, "gpu_type": "1g.10gb"}),
        ("-G 2 --cpus-per-gpu=6 --mem-per-gpu 10G", {"gpus": 2, "cpus": 12, "mem": "20GB"}),
        ("-N2 --gpus=h100:8", {"gpus": 4, "gpu_type": "h100", "nodes": 2, "ranks": 2}),
        ("--nodes=2-4 --gpus-per-node 4", {"gpus": 4, "nodes": 2, "ranks": 2}),
        ("-N 2 --tasks-per-node 4 --gpus-per-task=1 -c 2", {"gpus": 4, "cpus": 8, "nodes": 2, "ranks": 8}),
        ("-n 64 --ntasks-per-node=32", {"cpus": 32, "nodes": 2, "ranks": 64}),
        ("--requeue -n 8 --exclusive", {"cpus": 8, "ranks": 8}),
    ],
)
def test_resources(directives, expected):
    assert asked(directives, launch={})[0] == Resources(**expected)


def test_tasks_are_ranks_only_where_something_launches_them():
    assert asked("-N 2 -n 8")[0] == Resources(cpus=4)
    assert asked("-n 8", {"ntasks": "2"})[0] == Resources(cpus=8, ranks=2)


@pytest.mark.parametrize(
    "directive",
    ["--time=$T", "--time=0", "--time=UNLIMITED", "--mem=0", "--mem={{mem}}", "--gpus=a:1,b:1", "--nodes=x"],
)
def test_what_cannot_be_taken_over_is_left_to_the_person(directive):
    found, to_do = asked(directive)

    assert found == Resources() and f"{directive} could not be taken over" in to_do


def test_directives_that_sbatch_ignores_are_ignored():
    notes = Notes()
    script = "#!/bin/bash\n# SBATCH -c 2\n #SBATCH -c 3\n\n#SBATCH -t 5\nset -e\n#SBATCH -c 4\n"

    assert options.directives(script, notes) == {"time": "5"}
    assert [note[:6] for note in notes.guessed] == ["Line 3", "Line 7"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "directives", ["-t2:30 -c2 --mem-per-cpu=100", "--time 0-1:5 -n 2 --mem=1gb", "-t 7 --mem 300"]
)
def test_slurm_reads_them_the_same_way(slurm, directives):
    script = f"#!/bin/sh\n#SBATCH {directives} -p cpu --hold\ntrue\n"
    job = subprocess.check_output(["sbatch", "--parsable"], input=script, text=True).strip()
    shown = subprocess.check_output(["scontrol", "show", "job", job], text=True)
    subprocess.run(["scancel", job], check=True)

    time, cpus, mem = re.search(r"TimeLimit=(\S+).*TRES=cpu=(\d+),mem=(\w+)", shown, re.DOTALL).groups()
    assert asked(directives)[0] == Resources(time=time, cpus=cpus, mem=mem)


@pytest.mark.parametrize(
    ("typed", "left"),
    [
        ("srun -N1 --cpu-bind cores -l python a.py -n 3", "python a.py -n 3"),
        ("srun --mpi=pmix \\\n  --exclusive ./sim > log 2>&1", "./sim > log 2>&1"),
        ("mpirun -np $SLURM_NTASKS --mca btl ^openib --oversubscribe ./sim", "./sim"),
        ("time srun ./sim", "time ./sim"),
        ("time ./sim", "time ./sim"),
        ("A=1 CUDA_VISIBLE_DEVICES=0,1 srun ./sim", "A=1 ./sim"),
        ("export A=1 HF_TOKEN=abc B=2; ./sim", "export A=1 B=2; ./sim"),
        ("export MASTER_ADDR=$(scontrol show hostnames | head -n 1)", "export MASTER_ADDR=${MASTER_ADDR:-localhost}"),
        ("export MASTER_PORT=6000 WORLD_SIZE=4", None),
        ('A="-l -u"\nsrun $A --jobid $J $CMD', 'A="-l -u"\n$CMD'),
        ('PAD_TOKEN="<pad>" MAX_TOKENS=5 ./sim', 'PAD_TOKEN="<pad>" MAX_TOKENS=5 ./sim'),
        ("ml Python/3.11; cd ${SLURM_SUBMIT_DIR}/src && ./sim  # it's fast", 'cd "src" && ./sim'),
        ("cd $SLURM_SUBMIT_DIR || exit 1\n./sim", "./sim"),
        ("module load x &&\n  ./sim", "./sim"),
        ("for i in 1 2; do srun ./sim $i; done", "for i in 1 2; do ./sim $i; done"),
        ("if true; then module load x; else ./sim; fi", "if true; then :; else ./sim; fi"),
        ("if true\nthen\n  module load x\nfi", "if true\nthen\n  :\nfi"),
        ("case $A in\n a)\n  ml x;;\n b) ./sim;;\nesac", "case $A in\n a)\n  ;;\n b) ./sim;;\nesac"),
        ("for ((i=0; i<2; i++)); do ./sim ${#A[@]} $#; done", None),
        ('python -c "\nimport a  # b\n\nsrun = 1; module = 2\n"', None),
        ("python - <<'EOF'\nimport a # it's\n\nmodule = 1\nEOF\n./sim", None),
        ("ml_rate=3 ./module.sh 'a  b'", None),
        ("./sim || echo failed", None),
        ("A=(1 2  3)\nB=$((1 + (2 * 3)))\n./sim", None),
        ("./prepare\ndate; ./sim", None),
        ("./sim\necho $(./score)", None),
        ('./sim\ndate\necho "Ended at $(date)"', "./sim"),
        ("wandb login 0123abc\n./sim", "./sim"),
    ],
)
def test_commands(typed, left):
    text = commands.read(typed, "vision", Notes()).text

    assert text == (left or typed)
    subprocess.run(["bash", "-n", "-c", text], check=True)


@pytest.mark.parametrize(
    ("script", "told"),
    [
        ("#SBATCH -n 4\npython prepare.py\nsrun ./sim", "every rank runs all of it"),
        ("#SBATCH -t 5\n./sim --out out/$SLURM_JOB_ID", "a job has no SLURM_JOB_ID"),
        ("#SBATCH -t 5\nhead=$(srun hostname)\n./sim", "remove srun"),
        ("#SBATCH -t 5\n./sim --data=data/ train.py", "jobs cannot see data/."),
        ("#SBATCH -t 5\n./sim --token hf_" + "a" * 34, "[redacted]"),
        ("#SBATCH -t 5\n./sim", "seed it from $LABHAND_SEED"),
        ("#SBATCH -c 2\n./sim", "resources.time"),
        ("#SBATCH -a 1-$N\n./sim", "grid: list the indexes"),
        ("#SBATCH -a 0-99999999999999999999\n./sim", "grid: list the indexes"),
        ("#SBATCH -c 2\n#SBATCH hetjob\n#SBATCH -c 9\n./sim", "above line 2"),
        ("#!/usr/bin/env python\n#SBATCH -t 5\nimport os", "another interpreter"),
    ],
)
def test_the_person_is_told(draft, script, told):
    found = draft(script, files={".gitignore": "data/", "data/x": ""})

    assert told in found.to_do and found.brief


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ('say --seed "3" --seeds 4 --data-seed 5', "--seed 7 --seeds 4 --data-seed 5"),
        ('bash -c "printf %s, trainer.seed=1"', "trainer.seed=7,"),
        ("SEED=1; say $SEED seed=1,2", "7 seed=1,2"),
        ("say 'a --seed 1 b'", "a --seed 1 b"),
    ],
)
def test_a_fixed_seed_is_replaced_only_where_that_works(draft, typed, printed):
    run = 'say() { echo "$@"; }\n' + draft(f"#SBATCH -t 5\n{typed}").brief.run

    assert subprocess.check_output(["bash", "-c", run], env={"LABHAND_SEED": "7"}, text=True).strip() == printed


def test_a_crash_is_not_hidden_by_what_follows_it(draft):
    run = draft("#SBATCH -t 5\n  srun false 2>&1 | tee log\necho Done\n").brief.run

    assert subprocess.run(["bash", "-c", run]).returncode == 1


def test_a_command_that_looks_like_yaml_stays_text(draft):
    script = "cat <<EOF\n---\nkind: task\n\tx: y\nEOF\n./sim '{a}: #b'"

    assert draft(f"#SBATCH -t 5\n{script}", "--kind", "sweep").brief.run == script


WORDS = "srun mpirun -n -np -- - time export cd A=1 conda run activate apptainer exec ml do ; && ' \" \\ $( ) <<E E #"


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*WORDS.split(), "\n", '""', "--gres=gpu:", "-t", "-N", "0", "2"])).map(" ".join))
def test_no_script_is_a_crash(text):
    found = commands.read(text, "vision", Notes())

    assert asked(text, found.launches[0] if found.launches else None)[0].cpus >= 1
