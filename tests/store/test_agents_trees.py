"""git runs nothing that an agent's tree, or its copy of .git, asks for."""

import subprocess

import pytest

from labhand.store import packing, patches
from labhand.store.code import Code
from tests import toy

HOOKS = ("pre-commit", "post-checkout", "post-index-change", "reference-transaction", "post-applypatch")


def plant(checkout, mark):
    program = toy.write(checkout, {"trap": f"#!/bin/sh\ntouch {mark}\ncat\n"}) / "trap"
    program.chmod(0o755)
    drivers = (
        f'[filter "x"]\nclean = {program}\nsmudge = {program}\n[diff "x"]\ntextconv = {program}\ncommand = {program}\n'
    )
    config = f'[core]\nfsmonitor = {program}\n{drivers}[merge "x"]\ndriver = {program}\n'
    files = {".gitattributes": "* filter=x diff=x merge=x\n", ".gitconfig": config, "a.txt": "changed\n"}
    toy.write(checkout, files | {".git/config": (checkout / ".git/config").read_text() + config})
    for hook in HOOKS:
        (checkout / ".git/hooks").mkdir(exist_ok=True)
        (checkout / ".git/hooks" / hook).symlink_to(program)


@pytest.mark.parametrize("home", ["elsewhere", "checkout"])
def test_no_hook_filter_or_setting_of_an_agents_is_run(tmp_path, monkeypatch, home):
    code, checkout, mark = Code(tmp_path / "code.git").create(), tmp_path / "checkout", tmp_path / "ran"
    base = code.commit(code.tree_of(toy.write(tmp_path / "project", {"a.txt": "a\n"}), ["a.txt"]), [], "Base")
    code.checkout(base, checkout, {})
    plant(checkout, mark)
    monkeypatch.setenv("HOME", str(tmp_path / home))  # as if the user's own settings named the same drivers

    commit = code.commit_candidate(code.edits(checkout, base, 10**6, set()), base, "Change", "")
    code.export(commit, tmp_path / "tree")
    code.checkout(commit, tmp_path / "next", {})
    assert "+changed" in code.readable_diff(base, commit) and code.patch(base, commit, "")
    assert code.with_change(code.tree_with(base, "b.txt", b"b"), base, commit) and patches.between(code, base, commit)
    assert packing.archive(code, packing.difference(code, base, commit).added)
    assert not mark.exists()

    subprocess.run(["git", "add", "-A"], cwd=checkout, capture_output=True)
    assert mark.exists(), "the trap does not work"
