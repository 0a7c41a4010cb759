"""Gathers what a project's earlier campaigns found, for one that is about to open."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import structlog

from labhand.record.memory import Earlier
from labhand.record.state import Campaign
from labhand.store import patches
from labhand.store import record as records
from labhand.store.code import Code
from labhand.store.git import GitError
from labhand.views import memory

MOST_CAMPAIGNS, MOST_BYTES = 20, 100_000
MOST_READ = 40  # records, since some are unfinished or damaged

log = structlog.get_logger()


@dataclass(frozen=True)
class Source:
    record: Path
    code: Code
    where: str


def read(sources: Iterable[Source]) -> list[tuple[Source, Campaign]]:
    found = []
    for source in sources:
        try:
            if campaign := records.load(source.record):
                found.append((source, campaign))
        except Exception as error:  # no old record may keep a new campaign from opening
            log.warning("an earlier campaign is passed over", record=str(source.record), error=repr(error))
    return found


def gather(campaigns: Iterable[tuple[Source, Campaign]]) -> tuple[Earlier, ...]:
    found = []
    for source, campaign in campaigns:
        try:
            if campaign.ended_at is not None and not campaign.opened.validation:
                found.append(memory.summary(campaign, source.where, _patches(campaign, source.code)))
        except Exception as error:
            log.warning("an earlier campaign cannot be summed up", record=str(source.record), error=repr(error))
    newest, room = list[Earlier](), MOST_BYTES
    for earlier in sorted(found, key=lambda one: -one.ended)[:MOST_CAMPAIGNS]:
        if (room := room - len(earlier.model_dump_json().encode())) < 0 and newest:
            break
        newest.append(earlier)
    return tuple(newest)


def has_moved(code: Code, campaign: Campaign, baseline: str) -> bool:
    """Whether a new baseline has other files than that campaign's."""
    old = campaign.baseline.commit
    return old != baseline and (not code.has(old) or code.tree(old) != code.tree(baseline))


def _patches(campaign: Campaign, code: Code) -> dict[str, str]:
    """Where the code is gone, an idea is still known by its title."""
    known = campaign.candidates
    try:
        return patches.of_commits(code, {one.commit: known[one.parent].commit for one in known.values() if one.parent})
    except (GitError, OSError):
        return {}
