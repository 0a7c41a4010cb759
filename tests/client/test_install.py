"""`labhand install`, the extension under the real gh, and the skill."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from labhand import brief
from labhand.cli import main
from labhand.views.render import render
from tests import toy

CHECKOUT = Path(__file__).parents[2]
SKILL = render("skill/SKILL.md", version="1")
CLAUDE, SHARED = ".claude/skills/labhand/SKILL.md", ".agents/skills/labhand/SKILL.md"


@pytest.fixture
def laptop(laptop, tmp_path):
    """With no coding agent on its PATH, whatever this machine has, and no labhand either."""
    (programs := tmp_path / "bin").mkdir()
    for name in ("gh", "git", "cat", "dirname"):
        (programs / name).symlink_to(shutil.which(name))
    laptop.variables["PATH"] = str(programs)
    return laptop


@pytest.mark.slow
def test_gh_labhand_is_labhand_and_stores_no_token(laptop, issue):
    laptop.write({"click.py": "raise SystemExit('the project shadowed a library')"})
    assert laptop.json("install") == laptop.json("install")

    assert json.loads(laptop.run("gh", "labhand", "status", "lab/toy#1", "--json"))["state"] == "running"
    assert laptop.run("gh", "labhand", "status", "--help").startswith("Usage: labhand status")
    laptop.run("gh", "labhand", "status", "lab/toy#9", status=2)
    token = laptop.variables["GH_TOKEN"].encode()
    assert not [file for file in laptop.home.rglob("*") if file.is_file() and token in file.read_bytes()]


def test_the_extension_also_installs_from_a_checkout_and_is_then_not_replaced(laptop, tmp_path):
    laptop.folder = shutil.copytree(CHECKOUT / "templates/gh-labhand", tmp_path / "gh-labhand")
    laptop.run("gh", "extension", "install", ".")
    laptop.run("gh", "labhand", "--version", status=1)

    laptop.variables["PATH"] += f":{Path(sys.executable).parent}"

    assert "labhand, version" in laptop.run("gh", "labhand", "--version")
    assert "gh extension remove labhand" in laptop.labhand("install", status=1).stderr


@pytest.mark.parametrize(
    ("sign", "agent", "file"),
    [
        (".claude/x", "Claude Code", CLAUDE),
        (".codex/x", "Codex", SHARED),
        (".config/opencode/x", "OpenCode", SHARED),
        ("bin/pi", "pi", SHARED),
    ],
)
def test_each_agent_that_is_here_gets_the_skill(laptop, sign, agent, file):
    (toy.write(laptop.home, {sign: ""}) / sign).chmod(0o755)
    laptop.variables["PATH"] += f":{laptop.home / 'bin'}"

    assert laptop.json("install")["skills"] == {agent: str(laptop.home / file)}
    assert list(laptop.home.rglob("SKILL.md")) == [laptop.home / file]
    assert (laptop.home / file).read_text().startswith("---\nname: labhand\ndescription: ")


def test_someone_elses_skill_is_not_replaced(laptop):
    toy.write(laptop.home, {CLAUDE: "My own."})

    assert "not labhand's" in laptop.labhand("install", status=2).stderr
    assert (laptop.home / CLAUDE).read_text() == "My own."


def test_an_old_skill_is_told_how_to_upgrade(laptop, issue):
    toy.write(laptop.home, {SHARED: render("skill/SKILL.md", version="0.0.1")})
    assert "Run `labhand install`" in laptop.json("status", "lab/toy#1")["notes"][0]

    laptop.labhand("install")

    assert laptop.json("status", "lab/toy#1")["notes"] == []


@pytest.mark.parametrize("text", [SKILL, (CHECKOUT / "docs/laptop.md").read_text()], ids=["skill", "docs"])
def test_every_command_and_flag_that_is_named_exists(text):
    typed = [shlex.split(line) for line in re.findall(r"`(?:gh )?labhand ([^`]+)`", text)]
    for name, *arguments in typed:
        command = main.commands[name]
        assert "--json" in {flag for option in command.params for flag in option.opts}
        if arguments:
            command.make_context(name, arguments)  # raises unless it parses
    flags = {flag for command in main.commands.values() for option in command.params for flag in option.opts}
    assert set(re.findall(r"`(--?[A-Za-z][a-z-]*)[` ]", text)) <= flags
    assert {name for name, *_ in typed} >= {"submit", "status", "watch", "steer", "logs", "pull", "stop", "capacity"}


def test_the_skills_briefs_are_valid():
    example, search = re.search("```markdown\n(.*?)```", SKILL, re.DOTALL)[1], re.search("`(search: .*)`", SKILL)[1]

    assert brief.parse(example).problems == []
    assert brief.parse(example.replace("run:", f"{search}\nrun:")).problems == []
