"""Every release opens, verifies and continues the records that earlier ones wrote."""

import asyncio
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from labhand import brief
from labhand.cli import main
from labhand.coordinator import terminal
from labhand.lab import Lab
from labhand.local.state_folder import StateFolder
from labhand.record.events import FORMAT
from labhand.rules import drafting
from labhand.store import record
from labhand.store.code import Code
from labhand.store.lease import Lease
from labhand.store.redaction import Redactor
from labhand.views import edition
from tests.records.make import HERE, shape
from tests.verification.conftest import verify

pytestmark = pytest.mark.slow
VERDICTS = {
    "optimize": "improved",
    "investigate": "accepted",
    "task": "accepted",
    "falsify": "falsified",
    "sweep": "complete",
}


@pytest.fixture(params=[(version, kind) for version in range(1, FORMAT + 1) for kind in VERDICTS], ids=str)
def sample(request, tmp_path):
    return unpacked(tmp_path, *request.param)


def unpacked(folder, version, kind):
    shutil.unpack_archive(HERE / f"format-{version}/{kind}.tar.gz", folder / "state", filter="data")
    return StateFolder(folder / "state")


def journal(state):
    return state.record / "events/000000.jsonl"


def test_the_journals_shape_is_that_of_its_format():
    released = json.loads((HERE / f"format-{FORMAT}/shape.json").read_text())

    assert shape() == released, "Raise FORMAT, keep the old records readable, and run python -m tests.records.make."


def test_it_opens_and_verifies(sample):
    campaign, checks = record.load(sample.record), verify(sample.path)["checks"]

    assert campaign.conclusion.verdict == VERDICTS[campaign.brief.kind]
    assert all(checks[name]["passed"] for name in ("journal", "budget", "verdicts", "code", "pages"))


def test_it_goes_on_from_before_its_end(sample):
    whole, lines = record.load(sample.record), journal(sample).read_text().splitlines(keepends=True)
    types = [json.loads(line)["event"]["type"] for line in lines]
    journal(sample).write_text("".join(lines[: types.index("concluded")]))
    (lease := Lease(sample.path)).acquire()
    resumed = record.Record(sample.record, record.load(sample.record), Redactor(), clock=lambda: whole.ended_at)

    asyncio.run(terminal.host(resumed, Code(sample.code), sample, Lab(), lease, lambda campaign: None))

    again = record.load(sample.record)
    assert again.ended and again.conclusion.verdict == whole.conclusion.verdict


def test_a_continuation_can_be_drafted_from_it(sample):
    campaign = record.load(sample.record)

    reading = brief.parse(drafting.draft(campaign, "12", {"runs": "30"}))

    assert not reading.problems and (reading.brief.run, reading.brief.budget.runs) == (campaign.brief.run, 30)


@pytest.mark.parametrize("command", ["status", "verify", "continue"])
def test_a_newer_releases_record_is_refused_and_left_alone(tmp_path, command):
    state = unpacked(tmp_path, FORMAT, "task")
    newer = (
        journal(state).read_text() + json.dumps({"v": FORMAT + 1, "seq": 99, "at": 0, "event": {"type": "x"}}) + "\n"
    )
    journal(state).write_text(newer)

    done = CliRunner().invoke(main, [command, str(state.path)], catch_exceptions=False)

    assert done.exit_code == 1 and "Upgrade labhand" in done.output and journal(state).read_text() == newer


@pytest.mark.parametrize(
    ("page", "old", "new"), [("README.md", "Improved", "Better"), ("runs/000/r1/README.md", "| loss | ", "| loss | 1")]
)
def test_pages_in_another_releases_words_are_still_held_to_their_results(tmp_path, monkeypatch, page, old, new):
    state = unpacked(tmp_path, 1, "optimize")
    monkeypatch.setattr(edition, "_ours", lambda: "later")
    assert verify(state.path)["checks"]["pages"]["not_checked"]

    file = Path(state.record, page)
    file.write_text(file.read_text().replace(old, new))

    assert [one["place"] for one in verify(state.path, status=1)["failures"] if page in one["place"]]
