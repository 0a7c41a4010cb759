import contextlib
import json

import pytest
from click.testing import CliRunner

from labhand.cli import common, logs, main


@pytest.mark.parametrize(
    ("line", "place", "words"),
    [
        ("--time 90 -- true", "--time", "ambiguous"),
        ("--grid lr=1,2 -- true", "--grid lr", "has no {lr}"),
        ("--grid lr -- true", "--grid lr", "a name and its values"),
        ("--grid a=1 --grid a=2 -- echo {a}", "--grid a", "twice"),
        ("--data missing -- true", "--data", "does not exist"),
        ("--gpus 1", "--gpus", "goes with a command"),
        ("BRIEF.md -- true", "BRIEF.md", "not both"),
        ("--", "--", "command is missing"),
    ],
)
def test_a_refusal_names_the_flag_and_starts_nothing(tmp_path, monkeypatch, line, place, words):
    monkeypatch.setattr(logs, "configure", lambda file: None)  # both would outlast the test
    monkeypatch.setattr(common, "interrupt_on_signals", lambda: None)
    with contextlib.chdir(tmp_path):
        done = CliRunner().invoke(main, ["run", "--json", "--state", "state", *line.split()])
    [problem] = json.loads(done.stdout)["problems"]
    assert (done.exit_code, problem["source"], list(tmp_path.iterdir())) == (2, place, [])
    assert words in problem["message"]
