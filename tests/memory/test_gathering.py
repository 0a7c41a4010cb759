import re
from types import SimpleNamespace

import pytest

from labhand.brief import evidence
from labhand.coordinator import local_brief, memory
from labhand.coordinator.service import opening
from labhand.coordinator.service.floor import Address
from labhand.lab import load
from labhand.local.state_folder import StateFolder
from labhand.record import commitments, events
from labhand.record.values import BASELINE, Account, RunSpec
from labhand.rules import refuted
from labhand.store import record as records
from labhand.store.code import Code
from labhand.store.storage import Storage
from labhand.views import memory as views
from tests import toy
from tests.memory.records import Written


def summary(written):
    return views.summary(written.campaign, "https://example.org/1", {})


def with_answer(written, answer):
    written.add(events.TurnStarted(turn="t1", role="reporter", candidate=BASELINE))
    written.add(events.AccountWritten(turn="t1", account=Account(answer=answer)))
    return written


def test_what_was_refuted_is_kept_apart_from_what_was_never_settled(tmp_path):
    written = Written(tmp_path).tried("Set x to 7", 16, refuted=True).tried("Go wide", 30, reason="it crashed")
    with_answer(written.tried("Set x to 3", 0, "accepted"), "It fell by {r1.loss - r4.loss},\nor 100%.")

    shown = views.section([summary(written.end("improved", gain=9))])

    assert "not evidence" in shown and "left out" not in shown
    assert re.sub(r"\d{4}-\d\d-\d\d|(?<=± )[^)]+", "…", shown).splitlines()[4:] == [
        "- Lower the loss (minimize loss, …): improved, by +9 (+8 to +10). https://example.org/1",
        "  Its answer: It fell by 9, or 100%†.",
        "  Kept: Set x to 3",
        "  Refuted: Set x to 7 (loss worse by an estimated 7 ± …)",
        "  Not settled, so not refuted: Go wide (it crashed)",
    ]


def test_a_leader_that_was_not_certified_is_neither_kept_nor_refuted(tmp_path):
    earlier = summary(Written(tmp_path).tried("Set x to 1", 4, "accepted").end(gain=0.5))
    assert (earlier.kept, earlier.refuted, earlier.gain, len(earlier.unsettled)) == ((), (), "", 1)


def test_tests_and_hypotheses_come_with_their_outcomes(tmp_path):
    written, fixed = Written(tmp_path, settings=toy.TASK), {"turn": "t1", "candidate": BASELINE}
    written.add(events.TurnStarted(role="implementer", **fixed))
    terms = evidence.Test(claim="Wide is better", rule="a.loss < b.loss", arms={"a": "wide", "b": "narrow"})
    runs = {"spec": RunSpec(commit="0", command="", seed=0), "seeds": (1,), "error": 0.025}
    written.add(commitments.TestRegistered(test="x1", terms=terms, by_researcher=False, **runs, **fixed))
    written.add(commitments.TestJudged(test="x1", outcome="failed", reason=""))
    words = {"statement": "It is stable", "scope": "All", "prediction": "Low", "refuted_if": "loss > 1"}
    written.add(commitments.HypothesisCommitted(hypothesis="h1", seed=1, **words, **fixed))

    claims = {idea.title: idea.outcome for idea in summary(written.end("not-accepted")).claims}

    assert claims == {"Wide is better": "failed", "It is stable": "unresolved"}


def test_nothing_that_a_sealed_scorer_said_at_the_end_comes_along(tmp_path):
    written = Written(tmp_path, settings=toy.OPTIMIZE | {"score": "python3 score.py", "held_out": "[/labels]"})
    written.tried("Set x to 3", 1, "accepted").run("c1", 0.777, "certify", log_tail="label 777")
    with_answer(written, "It reached {r3.loss}.").end("improved", "The scorer said: label 777", gain=7.77)

    earlier = summary(written)

    assert earlier.verdict == "improved" and "77" not in earlier.model_dump_json(exclude={"ended"})


def test_an_assignment_has_a_fixed_size_and_history_has_every_line(tmp_path):
    written = Written(tmp_path)
    for number in range(70):
        written.tried(f"Idea {number} {'é' * 100}", 10, refuted=True)
    earlier = summary(written.end())
    remembered = [earlier.model_copy(update={"title": f"Campaign {number}"}) for number in range(3)]

    shown, pages, skip = views.section(remembered), [], ["0"]
    while skip:
        pages.append(views.page(remembered, int(skip[0])))
        skip = re.findall(r"skip=(\d+)", pages[-1])

    assert len(shown.encode()) <= 2000 and "Campaign 1" in shown and "10 more of its ideas" in shown
    assert f"({3 * 61 - shown.count('Refuted:') - shown.count('- Campaign')} more lines" in shown
    assert all(len(page.encode()) <= 6000 and "\n- Campaign" in page for page in pages)
    assert re.findall(r"Idea (\d+)", "".join(pages)) == [str(number) for number in range(69, 9, -1)] * 3
    assert (views.section([]), views.page([], 0)) == ("", "There are none.")


async def test_a_service_tells_of_the_same_repository_alone_and_nothing_private_in_public(tmp_path, monkeypatch):
    storage, read, load_record = Storage(tmp_path), [], records.load
    Written(Address(7, 1).record(storage), "Private").end()
    Written(Address(7, 2).record(storage), "Public", private=False).end()
    Written(Address(7, 3).record(storage), "Unfinished", private=False)
    Written(Address(77, 1).record(storage), "Another's", private=False).end()
    for issue, spoil in ((4, ('"v":1', '"v":99')), (5, ('"seq":2', "")), (6, ('"candidate":"b', '"candidate":"'))):
        journal = Written(Address(7, issue).record(storage), private=False).end().record.folder / "events/000000.jsonl"
        journal.write_text(journal.read_text().replace(*spoil))
    monkeypatch.setattr(records, "load", lambda folder: read.append(folder.parent.name) or load_record(folder))

    async def told(private):
        repository = SimpleNamespace(id=7, private=private, html_url="https://example.org/lab/toy")
        known = await opening.earlier([storage], repository)
        return [(one.title, one.where.partition("lab/")[2]) for one in opening.remember(known, repository)]

    assert await told(private=True) == [("Public", "toy/issues/2"), ("Private", "toy/issues/1")]
    assert await told(private=False) == [("Public", "toy/issues/2")]
    assert "7-1" in read and "77-1" not in read


def test_a_terminal_tells_of_the_projects_other_briefs_and_of_those_set_aside(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "states"))
    project = toy.write(tmp_path / "toy", toy.files() | {"BRIEF.md": toy.brief(toy.OPTIMIZE)})
    state, namesake, lab = StateFolder(tmp_path / "chosen"), tmp_path / "elsewhere/toy", load(None)
    state.set_aside(Written(state.record, "Set aside", project=str(project)).end().campaign)
    Written(StateFolder.of(project / "OTHER.md").record, "Other brief", project=str(project)).end()
    Written(StateFolder.of(namesake / "BRIEF.md").record, "Namesake", project=str(namesake)).end()

    def told():
        with local_brief.inspect(
            project / "BRIEF.md", local_brief.read(project / "BRIEF.md", lab), lab, state.path
        ) as one:
            return [earlier.title for earlier in one.opened(Code(tmp_path / "code").create()).memory]

    assert told() == ["Other brief", "Set aside"]
    monkeypatch.setattr(memory, "MOST_CAMPAIGNS", 1)
    assert told() == ["Other brief"]


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("Use a cosine schedule", "Try cosine schedules.", True),
        ("Set lr to 1e-3", "set LR to 0.001", True),
        ("Set x to 2", "Set x to 3", False),
        ("Set x to 1", "Set x to -1", False),
        ("Raise the learning rate", "Lower the learning rate", False),
        ("Add dropout", "Remove dropout", False),
        ("Move dropout from 0.1 to 0.2", "Move dropout from 0.2 to 0.1", False),
    ],
)
def test_titles_are_alike_only_with_the_same_numbers_and_nearly_the_same_words(one, other, alike):
    assert refuted.alike(one, other) is alike


def test_only_the_latest_result_on_the_same_metric_stands_against_an_idea(tmp_path):
    lost = summary(Written(tmp_path / "a").tried("Go wide", 10, refuted=True).tried("Go deep", 10).end())
    certified = summary(Written(tmp_path / "b").tried("Go wide", 1, "accepted").end("improved"))

    def is_refuted(title, *remembered):
        campaign = Written(tmp_path / str(len(list(tmp_path.iterdir()))), memory=remembered).campaign
        return bool(refuted.refutation(campaign, title, ""))

    assert is_refuted("Go wide", lost, certified) and not is_refuted("Go wide", certified, lost)
    assert not is_refuted("Go deep", lost)
    assert not is_refuted("Go wide", lost.model_copy(update={"metric": "minimize wall_seconds"}))
