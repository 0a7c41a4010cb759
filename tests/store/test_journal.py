import pytest

from labhand import brief
from labhand.record import events
from labhand.record.values import Origin
from labhand.store import journal, record
from labhand.store.journal import DamagedRecord
from labhand.store.record import Record
from labhand.store.redaction import Redactor
from tests import toy

KEY = "our-own-model-key"


@pytest.fixture
def written(tmp_path):
    asked = brief.parse(toy.brief(toy.SEARCH), "BRIEF.md", None).brief
    facts = {"baseline": "0" * 40, "cluster": "here", "slots": 1, "longest_hold": 60, "seeds": (1, 2)}
    opened = events.Opened(id="a1", title="Toy", brief=asked, origin=Origin(project="toy"), **facts)
    written = Record.open(tmp_path, opened, Redactor([KEY]))
    written.append(events.Paused(reason="two\nlines, é and \u2028"))
    written.append(events.Resumed())
    return written


@pytest.fixture
def segment(written):
    return written.folder / "events/000000.jsonl"


def test_what_is_read_back_is_what_the_writer_holds(written):
    assert record.load(written.folder) == written.campaign


def test_events_run_on_through_segments(written, monkeypatch):
    monkeypatch.setattr(journal, "SEGMENT", 3)
    for _ in range(5):
        written.append(events.Resumed())

    assert len(list(written.folder.glob("events/*.jsonl"))) == 3
    assert record.load(written.folder) == written.campaign
    (written.folder / "events/000001.jsonl").unlink()
    with pytest.raises(DamagedRecord, match="event 4 should be here"):
        record.load(written.folder)


@pytest.mark.parametrize("lost", [1, 20])
def test_a_torn_last_line_is_left_out_and_then_written_over(written, segment, lost):
    torn = segment.read_bytes()[:-lost]
    segment.write_bytes(torn)

    campaign = record.load(written.folder)

    assert campaign.seq == 2
    assert segment.read_bytes() == torn
    Record(written.folder, campaign, Redactor()).append(events.TrialWanted())
    assert [entry.event.type for entry in journal.read(segment.parent)] == ["opened", "paused", "trial-wanted"]


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        (b'"paused"', b"\0\0\xff", "this is not an event"),
        (b'"paused"', b'"napped"', "this is not an event"),
        (b'"seq":2', b'"seq":3', "event 2 should be here"),
        (b'"v":1,"seq":2', b'"v":2,"seq":2', "a newer labhand"),
        (b'"v":1,"seq":2', b'"v":2,"novelty":1,"seq":2', "a newer labhand"),
    ],
)
def test_a_line_that_cannot_be_believed_is_named(written, segment, old, new, problem):
    segment.write_bytes(segment.read_bytes().replace(old, new))

    with pytest.raises(DamagedRecord, match=f"000000.jsonl:2: {problem}"):
        record.load(written.folder)


@pytest.mark.parametrize(
    "secret",
    [KEY, "ghp_" + "a" * 36, "sk-ant-" + "b" * 40, "-----BEGIN PRIVATE KEY-----\nc2VjcmV0\n-----END PRIVATE KEY-----"],
)
def test_a_secret_reaches_no_file_of_the_record(written, secret):
    for text in (f"key {secret}!", f"key:\n{secret}!"):
        written.append(events.Paused(reason=text))
        written.write("log.txt", text)
        written.keep("output.bin", text.encode())

        assert written.campaign.pause.reason == text.replace(secret, "[redacted]")
        assert (written.folder / "log.txt").read_text() == written.campaign.pause.reason
        assert not (written.folder / "output.bin").exists()
    assert record.load(written.folder) == written.campaign
