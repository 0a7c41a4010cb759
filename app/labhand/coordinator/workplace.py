"""What one campaign's effects work with."""

import asyncio
import hashlib
import math
import os
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import structlog

from cluster_runner.environment import Environment
from cluster_runner.sandbox import Mount
from cluster_runner.site import Site
from labhand.agents.host import AgentHost
from labhand.coordinator import environments, secrets, supplies
from labhand.coordinator.access import Access
from labhand.crews import CREWS
from labhand.lab import Lab
from labhand.record import events
from labhand.record.layout import receipt_page
from labhand.record.state import Campaign, Run
from labhand.store.code import Code
from labhand.store.lease import Lease
from labhand.store.record import Record
from labhand.store.redaction import Redactor
from labhand.views import pages

log = structlog.get_logger()


def redactor(lab: Lab, more: Iterable[str] = ()) -> Redactor:
    names = {"OPENAI_API_KEY", "ANTHROPIC_API_KEY"} | {agent.key_env for agent in lab.agents.values() if agent.key_env}
    names |= {secret.variable for secret in lab.secrets.values()} | set(lab.source_keys)
    return Redactor([*(os.environ.get(name, "").strip() for name in names), *more])


def project_key(project: str) -> str:
    return hashlib.sha256(project.encode()).hexdigest()[:16]


@contextmanager
def _logged(view: str, but: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """A view that fails never stops the loop, or keeps a result back."""
    try:
        yield
    except but:
        raise
    except Exception:
        log.exception(f"{view} could not be written")


async def _already_safe() -> None:
    """The journal was synced where it lies."""


@dataclass
class Workplace:
    record: Record
    code: Code
    lab: Lab
    clusters: Mapping[str, Access]  # at least the campaign's own
    agents: AgentHost
    lease: Lease
    # The lab's say on a step that the campaign wants: that step, another in its place, or none for now.
    admit: Callable[[events.Event], events.Event | None] = lambda step: step
    until: float = math.inf  # when this coordinator hands over
    nudge: asyncio.Event = field(default_factory=asyncio.Event)  # has the loop think again
    observers: list[Callable[[events.Event], None]] = field(default_factory=list)
    # Awaited before each effect: puts what has been recorded wherever it must be to outlast this machine.
    secure: Callable[[], Awaitable[None]] = _already_safe
    _environments: dict[tuple[str, str], Environment] = field(default_factory=dict)  # by cluster and baseline
    _building: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))

    @property
    def campaign(self) -> Campaign:
        return self.record.campaign

    @property
    def home(self) -> Access:
        """The cluster that keeps the campaign's journal."""
        return self.clusters[self.campaign.opened.cluster]

    @property
    def site(self) -> Site:
        return self.home.site

    def folder_on(self, access: Access) -> Path:
        """The campaign's run folders, as the cluster names them."""
        return access.site.root / "runs" / self.campaign.opened.id

    @property
    def own_code(self) -> bool:
        """No model takes part, so every candidate is the researcher's own code."""
        return not CREWS[self.campaign.brief.crew].ROLES

    def project_work(self, access: Access) -> Path:
        return access.site.root / "work" / project_key(self.campaign.opened.origin.project)

    @property
    def keeps_transcripts(self) -> bool:
        return self.campaign.opened.origin.private or self.lab.transcripts_in_public

    def emit(self, event: events.Event) -> None:
        self.lease.check()
        self.record.append(event)
        self.nudge.set()
        for observer in self.observers:
            observer(event)

    def write_receipt(self, run: Run) -> None:
        with _logged("a receipt's page"):
            self.record.write(receipt_page(run.id), pages.receipt(self.campaign, run))

    def write_final_pages(self) -> None:
        campaign = self.campaign
        for run in campaign.runs.values():
            if not (self.record.folder / receipt_page(run.id)).exists():  # withdrawn, or cut short by a crash
                self.write_receipt(run)
        with _logged("the report", but=(OSError,)):  # after a full disk the caller tries again
            diff = self.code.readable_diff(campaign.baseline.commit, campaign.candidates[campaign.head].commit)
            for name, text in pages.final_pages(campaign, diff, self.record.folder).items():
                self.record.write(name, text)

    def secrets(self) -> dict[str, str]:
        """Read afresh for each job, so that a grant that was taken back holds at once."""
        project = self.campaign.opened.origin.project
        return {name: secrets.value(self.lab, name, project) for name in self.campaign.brief.secrets}

    def inputs(self, paths: Iterable[str], access: Access) -> list[Mount]:
        opened = self.campaign.opened
        return [
            Mount(supplies.location(opened.supplies, opened.origin.project, path, access.site.name)) for path in paths
        ]

    def doubt_environment(self, access: Access) -> None:
        """Has it looked at again, and rebuilt if it is damaged."""
        self._environments.pop((access.site.name, self.campaign.baseline.commit), None)

    async def environment(self, access: Access) -> Environment:
        key = access.site.name, self.campaign.baseline.commit
        async with self._building[access.site.name]:
            if key not in self._environments:
                work = self.project_work(access)
                own = await environments.for_jobs(self.campaign, self.code, access, work, self.secrets())
                self._environments[key] = await supplies.added_to(own, self.campaign, access)
            return self._environments[key]
