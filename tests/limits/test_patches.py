import os

import pytest

from labhand.agents.tools.implementer import MOST_NEW_BYTES
from labhand.store import code
from tests import toy
from tests.research.desk import Desk

pytestmark = pytest.mark.slow


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path, "task", {"train.py": "pass\n", "old.py": ""})


@pytest.mark.parametrize("name", ["weights.bin", "train.py"], ids=["new", "grown"])
async def test_a_huge_patch_is_refused_unread(capped, desk, name):
    (file := desk.folder / "checkout" / name).touch()
    os.truncate(file, 8 << 30)

    with capped():
        answer = await desk.call("propose", title="Add it", rationale="Why not.")

    assert f"the limit is {MOST_NEW_BYTES:,}" in answer
    assert len(desk.campaign.candidates) == 1


async def test_a_patch_of_very_many_files_is_refused(capped, desk):
    checkout = toy.write(desk.folder / "checkout", {f"many/{n}": "" for n in range(code.MOST_NEW_FILES + 1)})
    (checkout / "old.py").unlink()

    with capped():
        assert "it adds 2,001 files" in await desk.call("propose", title="Add them", rationale="Why not.")
    (checkout / "many/0").unlink()
    assert "Proposed candidate c1" in await desk.call("propose", title="Add them", rationale="Why not.")
