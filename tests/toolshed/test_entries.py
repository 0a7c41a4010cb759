import pytest

from labhand import lab as labs
from labhand.reading.problems import Refused
from labhand.toolshed import adding
from labhand.toolshed.catalog import Catalog
from tests import toy
from tests.local.project import commit_all, git
from tests.toolshed.conftest import CHECK, FETCHED, HEAD, NEWTON, entries, source


def catalog_with(folder, settings="", **files_by_name):
    return Catalog(labs.load(toy.write(folder, {"lab.yaml": settings, **entries(**files_by_name)})))


def test_the_shipped_entries_are_sound_and_only_fusion_claims_to_be_verified(tmp_path):
    found, problems = catalog_with(tmp_path).all()

    assert not problems and all(one.guide for one in found)
    assert [one.name for one in found if one.manifest.unverified] == ["dina", "flash", "jorek", "solps-iter", "warpx"]
    assert [one.name for one in found if not one.manifest.unverified] == ["fusion"]


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("summary: x", "entry.yaml:1: kind: say what this entry is: tool, data or knowledge."),
        (f"{HEAD}install: {{uv: [numpy>=2]}}\n{CHECK}", 'entry.yaml:5: install.uv.0: "numpy>=2" is not pinned.'),
        (f"{HEAD}install: {{conda: gromacs}}\n{CHECK}", "is not pinned. Write NAME=VERSION."),
        (f"{HEAD}install: {{image: 'docker://ubuntu:latest'}}\n{CHECK}", "@sha256:HASH"),
        (f"{HEAD}install: {{uv: a==1, script: make}}\n{CHECK}", "give exactly one of"),
        (f"{HEAD}at: /opt/x\ncheck: {{run: x}}", "check.expect: this key is missing."),
        (f"{HEAD}at: /opt/x\ncheck: {{run: x, expect: [a.b < 1]}}", "by their bare names"),
        (f"{HEAD}at: {{hpc: $HOME/x}}\n{CHECK}", 'at.hpc: "$HOME/x" is not a full path.'),
        (f"{HEAD.replace('bin/*', '../x')}at: /opt/x\n{CHECK}", "is not a path inside the tool"),
        (f"{HEAD.replace('identity: bin/*', '')}at: /opt/x\n{CHECK}", "a build needs `identity`"),
        ("kind: data\nsummary: x\nversion: 1", "say where it is"),
        (source(server="url: http://example.org/mcp")["entry.yaml"], "would send the key unencrypted"),
        (source()["entry.yaml"], "List DOCS_KEY under source_keys in lab.yaml."),
    ],
)
def test_a_faulty_entry_is_explained_and_holds_up_no_other(tmp_path, manifest, message):
    found, [problem] = catalog_with(tmp_path, bad={"entry.yaml": manifest}, newton=NEWTON).all()

    assert message in str(problem) and "newton" in [one.name for one in found]


@pytest.mark.parametrize("variable", ["LABHAND_APP_KEY", "OPENAI_API_KEY", "sk-pasted-0123456789abcdef"])
def test_a_source_never_gets_one_of_labhands_own_keys(tmp_path, variable):
    with pytest.raises(Refused, match="source_keys") as refused:
        catalog_with(tmp_path, f"source_keys: [{variable}]")

    assert "sk-pasted" not in str(refused.value)


def test_another_repository_is_read_at_its_pin_under_the_labs_own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    shared = toy.write(tmp_path / "shared", entries(newton=NEWTON | {"case/run": "true"}, squares=FETCHED))
    (shared / "toolshed/newton/case/run").chmod(0o755)
    commit_all(shared)
    pin = git(shared, "rev-parse", "HEAD").strip()
    commit_all(toy.write(shared, entries(later=FETCHED)))

    with pytest.raises(Refused, match="pinned to a commit"):
        catalog_with(tmp_path / "lab", f"toolshed: {{git: {shared}}}")
    own = FETCHED | {"GUIDE.md": "Ours."}
    catalog = catalog_with(tmp_path / "lab", f"toolshed: {{git: {shared}, ref: {pin}}}", squares=own)

    assert catalog.get("Newton").files.keys() == {"case/run", "root.c"}
    assert (catalog.get("newton").folder / "case/run").stat().st_mode & 0o100
    assert catalog.get("squares").guide == "Ours." and "later" not in catalog.folders


def test_adding_copies_or_drafts_and_never_overwrites(tmp_path):
    catalog = catalog_with(tmp_path / "lab")

    assert adding.copy(catalog, "FLASH") == tmp_path / "lab/toolshed/flash"
    adding.copy(catalog, str(toy.write(tmp_path / "newton", NEWTON)))
    for kind in ("tool", "data", "knowledge"):
        adding.draft(catalog, f"my-{kind}", kind)
    for again in (lambda: adding.copy(catalog, "flash"), lambda: adding.draft(catalog, "newton", "data")):
        with pytest.raises(Refused, match="has this entry already"):
            again()
    with pytest.raises(Refused, match="Did you mean fusion"):
        adding.copy(catalog, "fusoin")

    found, problems = catalog_with(tmp_path / "lab").all()
    assert "newton" in [one.name for one in found]
    assert {problem.key for problem in problems} == {"summary", "version"}
