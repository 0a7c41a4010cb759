from importlib.resources import files
from pathlib import Path

import pytest

from cluster_runner.partitions import Offer
from cluster_runner.site import Site
from labhand.lab import Lab, load
from labhand.reading.problems import Refused

SLURM = "kind: slurm\nroot: /scratch/lab\n"


def folder_with(folder, lab=None, **clusters):
    (folder / "clusters").mkdir()
    if lab is not None:
        (folder / "lab.yaml").write_text(lab, encoding="utf-8")
    for name, text in clusters.items():
        (folder / "clusters" / f"{name}.yaml").write_text(text, encoding="utf-8")
    return folder


def problems_in(folder):
    with pytest.raises(Refused) as refused:
        load(folder)
    return refused.value.problems


def test_the_annotated_examples_are_a_working_lab():
    lab = load(Path(str(files("labhand") / "config")))
    assert lab.members == ("ada", "@my-org/ml")
    assert (lab.budget.usd, lab.budget.deadline, lab.budget.tokens) == (25, 172_800, None)
    assert lab.agent_for("implementer").price.output == 1.2
    assert lab.agent_for("critic").provider == "anthropic"
    assert lab.clusters[lab.cluster].partition == "gpu"
    assert lab.clusters["workstation"].root == Path.home() / "labhand"


def test_no_folder_is_an_empty_lab():
    lab = load(None)
    assert (lab.members, lab.clusters, lab.cluster, lab.agent_for("critic")) == ((), {}, None, None)


def test_a_file_of_comments_is_an_empty_lab(tmp_path):
    assert load(folder_with(tmp_path, "# nothing yet\n")) == Lab(folder=tmp_path)


def test_the_only_cluster_is_the_default(tmp_path):
    folder_with(tmp_path)
    (tmp_path / "clusters/bcr.yml").write_text(SLURM)
    (tmp_path / "clusters/._bcr.yml").write_bytes(b"\xff")
    lab = load(tmp_path)
    assert lab.cluster == "bcr"
    assert lab.clusters == {"bcr": Site(name="bcr", kind="slurm", root=Path("/scratch/lab"))}


def test_among_several_clusters_none_is_assumed(tmp_path):
    assert load(folder_with(tmp_path, a=SLURM, b=SLURM)).cluster is None


def test_the_default_may_be_a_pool(tmp_path):
    lab = load(folder_with(tmp_path, "cluster: [b, a, b]", a=SLURM, b=SLURM, c=SLURM))
    assert (lab.default_clusters, lab.cluster) == (("b", "a"), "b")


def test_a_workstation_over_ssh(tmp_path):
    typed = "kind: workstation\nroot: /a\nssh: box\ndata_roots: /d\ncpus: 8\nmem: 2GB\nsandbox: None\nwarning: 5m"
    assert load(folder_with(tmp_path, box=typed)).clusters["box"] == Site(
        "box",
        "workstation",
        Path("/a"),
        ssh="box",
        data_roots=(Path("/d"),),
        cpus=8,
        mem=2048,
        sandbox="none",
        warning=300,
    )


def test_what_a_site_refuses(tmp_path):
    typed = SLURM + r"refuse: [{command: '^conda +install\b', because: Use uv.}]"
    site = load(folder_with(tmp_path, a=typed)).clusters["a"]
    assert site.refusal("cd x\nconda \\\n install y") == "Use uv."
    assert site.refusal("echo conda install") is None


def test_whole_nodes(tmp_path):
    partitions = """partitions:
      - {name: gpu, nodes: 2, whole_nodes: yes, gpus: {per_node: 4, cpus: 8, mem: 1GB}}
      - {name: cpu, whole_nodes: yes, cpus: 64, mem: 2GB}"""
    gpu, cpu = load(folder_with(tmp_path, a=SLURM + partitions)).clusters["a"].partitions
    assert Offer(gpu, gpu.gpus[0]).whole_node() == Offer(gpu, None).whole_node() == {"gpus": 4, "cpus": 32, "mem": 4096}
    assert Offer(cpu, None).whole_node() == {"gpus": 0, "cpus": 64, "mem": 2048}
    assert (gpu.whole_nodes, Offer(gpu, None).limits()["nodes"]) == (True, 2)


def test_files_as_people_type_them(tmp_path):
    typed = (
        '\ufeff---\r\nMembers: ["@ada", my-org/ml, 007]\r\nRepositories: https://github.com/my-org/x.git\r\n'
        "Agents:\r\n  Default: {Model: OpenAI:qwen3:8B, Turn-Time: 1 hour}\r\n"
    )
    lab = load(folder_with(tmp_path, typed, bcr="Kind: SLURM\nRoot: /données/my lab\nAccount: 010\ndata_roots: /d"))
    agent, site = lab.agent_for("critic"), lab.clusters["bcr"]
    assert (lab.members, lab.repositories) == (("ada", "@my-org/ml", "007"), ("my-org/x",))
    assert (agent.provider, agent.model_name, agent.turn_time) == ("openai", "qwen3:8B", 3600)
    assert (site.root, site.account, site.data_roots) == (Path("/données/my lab"), "010", (Path("/d"),))


def test_the_problems_of_all_files_come_at_once(tmp_path):
    folder_with(tmp_path, "member: [ada]\ncluster: c\n", a="kind: [", b="kind: pbs\nroot: here\n")
    (tmp_path / "clusters/b.yml").write_text(SLURM)
    assert [(Path(problem.source).name, problem.line, problem.key) for problem in problems_in(tmp_path)] == [
        ("lab.yaml", 1, "member"),
        ("lab.yaml", 2, "cluster"),
        ("a.yaml", 1, ""),
        ("b.yml", None, ""),
        ("b.yaml", 1, "kind"),
        ("b.yaml", 2, "root"),
    ]


@pytest.mark.parametrize(
    ("lab", "cluster", "says"),
    [
        ("members: [ada@example.org]", SLURM, "neither a GitHub login nor a team"),
        ("repositories: [name]", SLURM, "owner/name"),
        ("agents: {critc: {model: 'openai:a'}}", SLURM, "Did you mean critic?"),
        ("agents: {default: {model: 'qwen3:8b'}}", SLURM, '"openai:NAME" or "anthropic:NAME"'),
        ("agents: {default: {model: 'openai:a', harness: aider}}", SLURM, "Write builtin"),
        ("agents: {default: {model: 'openai:a', base_url: 'localhost:8000'}}", SLURM, "not a web address"),
        ("agents: {default: {model: 'openai:a', price: {input: 1}}}", SLURM, "price.output: this key is missing"),
        ("cluster: other", SLURM, "Write bcr"),
        ("poll_interval: 5", SLURM, "without a unit"),
        ("", "kind: slurm", "root: this key is missing"),
        ("", "kind: slurm\nroot: /scratch/$USER", "not expanded"),
        ("", f"{SLURM}data_roots: [data]", "relative path"),
        ("cluster: [bcr, other]", SLURM, 'cluster.1: "other" has no file'),
        ("wandb: {base_url: wandb.example.org}", SLURM, "web address"),
        ("", f"{SLURM}ssh: bcr\ndata_roots: [/a, ~/b]", "data_roots.1: with ssh"),
        ("", f"{SLURM}ssh: bcr\nimage: ~/a.sif", "full path on the cluster"),
        ("", f"{SLURM}image: a.sif", "relative path"),
        ("", f"{SLURM}cpus: 4", "only for a workstation"),
        ("", f"{SLURM}slurm_cluster: a,b", "not one name"),
        ("", f"{SLURM}sandbox: false", "Write auto, bubblewrap, apptainer or none"),
        ("", "kind: workstation\nroot: /a\nmpi: pmix", "a workstation has no use"),
        ("", f"{SLURM}partitions: [{{name: a, cpus: 4, whole_nodes: true}}]", "both cpus and mem"),
        ("", f"{SLURM}refuse: [{{command: 'a(', because: b}}]", "not a regular expression"),
        ("", f"{SLURM}refuse: [{{command: 'a|', because: b}}]", "even an empty command"),
        ("", SLURM + r'refuse: [{command: "\bconda", because: b}]', "single quotes"),
        ("", f"{SLURM}refuse: [{{command: a}}]", "because: this key is missing"),
        ("", f"{SLURM}ssh: ada@bcr", "~/.ssh/config"),
        ("", f"{SLURM}ssh: bcr\nrunner: bcr", "cannot use ssh"),
        ("", "kind: slurm\nroot: ~/a\nssh: bcr", "full path on the cluster"),
        ("", "kind: workstation\nroot: /a\npartition: gpu", "a workstation has no use"),
        ("", "kind: workstation\nroot: /a\npartitions: [{name: a}]", "a workstation has no use"),
        ("", f"{SLURM}cpu_partition: cpu\npartitions: [{{name: gpu}}]", "Add it, or write gpu."),
        ("", f"{SLURM}partitions: [{{name: a}}, {{name: a}}]", "described twice"),
        ("", f"{SLURM}partitions: [{{name: a, gpus: [{{type: a100}}]}}]", "per_node: this key is missing"),
        ("", f"{SLURM}partitions: [gpu]", "The keys are name, max_time"),
        ("", f"{SLURM}sbatch_options: [--gres-flags=enforce-binding, --time=9]", "resources and limits"),
        ("", f"{SLURM}sbatch_options: [--job=mine]", "the job's name"),
        ("", f"{SLURM}sbatch_options: --output=log", "the job's output"),
        ("", f"{SLURM}sbatch_options: [--export=ALL]", "environment"),
        ("", f"{SLURM}sbatch_options: [--requeue]", "how often"),
        ("", f"{SLURM}sbatch_options: [-t 9]", "--name=value"),
        pytest.param("", f"{SLURM}notes: {'x' * 8001}", "Cut them", id="long notes"),
    ],
)
def test_one_mistake_gives_one_problem(tmp_path, lab, cluster, says):
    [problem] = problems_in(folder_with(tmp_path, lab, bcr=cluster))
    assert says in str(problem)


def test_a_key_pasted_for_its_variable_is_not_repeated(tmp_path):
    [problem] = problems_in(folder_with(tmp_path, "agents: {default: {model: 'openai:a', key_env: sk-marker}}"))
    assert problem.key == "agents.default.key_env"
    assert "marker" not in str(problem)


def test_a_folder_with_no_lab_is_refused(tmp_path):
    [problem] = problems_in(tmp_path / "missing")
    assert "lab.yaml" in problem.message
