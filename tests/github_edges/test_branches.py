from types import SimpleNamespace

from labhand import brief
from labhand.github.branches import Branch, Branches
from labhand.record import events
from labhand.record.values import Origin
from labhand.store.code import Code
from labhand.store.git import Repository
from labhand.store.mirror import Mirror, Remote
from labhand.store.record import Record
from labhand.store.redaction import Redactor
from labhand.store.storage import Storage
from tests import toy


async def test_a_push_that_carried_more_than_it_was_asked_to_is_not_taken_for_a_rewrite(tmp_path):
    code, origin = Code(tmp_path / "code.git").create(), Repository(tmp_path / "origin.git").create()
    opened = events.Opened(
        id="abc",
        title="A task",
        brief=brief.parse(toy.brief(toy.TASK)).brief,
        origin=Origin(project="lab/toy", issue=1),
        baseline=code.commit(code.text("mktree"), [], "Start"),
        cluster="c",
        slots=1,
        longest_hold=60,
        seeds=(1,),
    )
    record = Record.open(tmp_path / "record", opened, Redactor())

    async def remote():
        return Remote(str(origin.path), "token")

    def coordinator(name):
        mirror = Mirror(tmp_path / name, "key").create()
        mirror.borrow([code])
        branches = Branches(SimpleNamespace(name="lab/toy", remote=remote), mirror)
        return branches, Branch(1, record, Storage(tmp_path), record.append, lambda: None)

    branches, branch = coordinator("first.git")
    branches.offer(branch)
    record.append(events.Paused(reason="After the offer, and before the push."))
    await branches.leave()

    branches, branch = coordinator("second.git")
    for event in (events.Resumed(), events.Paused(reason="Again.")):
        branches.offer(branch)
        await branches.leave()
        record.append(event)

    assert (branch.pushed, branch.trouble, record.campaign.foreign_commits) == (3, "", [])
