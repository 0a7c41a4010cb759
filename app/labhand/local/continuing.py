"""The brief that continues a local campaign, as a new file in its project."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path

from labhand.local.state_folder import PATCH, StateFolder
from labhand.reading.problems import Problem, Refused
from labhand.record.state import Campaign
from labhand.rules import drafting
from labhand.store import record
from labhand.store.code import Code


def write_draft(state: StateFolder, settings: Mapping[str, str], question: str) -> tuple[Path, str]:
    campaign = _ended(state)
    try:
        text = drafting.draft(campaign, f"{state.path}@{campaign.opened.id}", settings, question)
    except ValueError as error:
        raise Refused([Problem("KEY=VALUE", None, "", str(error))]) from None
    names = (Path(campaign.opened.origin.project, f"BRIEF-{number}.md") for number in count(2))
    with (file := next(name for name in names if not name.exists())).open("x", encoding="utf-8") as opened:
        opened.write(text)
    return file, text


def lacks_result(state: StateFolder) -> bool:
    """Whether every file that the campaign's patch changes is still as it was before."""
    campaign, code = _ended(state), Code(state.code)
    if not (campaign.result and (state.path / PATCH).exists()):
        return False
    baseline, project = campaign.opened.baseline, Path(campaign.opened.origin.project)
    known = set(code.files(baseline))
    return all(
        (file.is_file() and file.read_bytes() == code.read(baseline, name)) if name in known else not file.exists()
        for name in code.changed(baseline, campaign.result.commit)
        for file in [project / name]
    )


def _ended(state: StateFolder) -> Campaign:
    if not (campaign := record.load(state.record)):
        message = "no campaign has been started from here. Give the brief or the --state that `labhand run` got."
    elif not campaign.ended:
        message = "this campaign has not ended. The same `labhand run` resumes it."
    else:
        return campaign
    raise Refused([Problem(str(state.path), None, "", message)])
