"""What one campaign's effects work with."""

import asyncio
import hashlib
import math
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import structlog

from cluster_runner import environment, sandbox
from cluster_runner.cluster import Cluster
from cluster_runner.environment import Environment
from cluster_runner.sandbox import Mount
from cluster_runner.site import Site
from cluster_runner.ssh.remote import Remote
from labhand.agents.host import AgentHost
from labhand.coordinator import remote_environment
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
    return Redactor([*(os.environ.get(name, "").strip() for name in names), *more])


@contextmanager
def _logged(view: str) -> Iterator[None]:
    """A view that fails never stops the loop, or keeps a result back."""
    try:
        yield
    except Exception:
        log.exception(f"{view} could not be written")


@dataclass
class Workplace:
    record: Record
    code: Code
    lab: Lab
    site: Site
    cluster: Cluster
    agents: AgentHost
    lease: Lease
    # The lab's say on a step that the campaign wants: that step, another in its place, or none for now.
    admit: Callable[[events.Event], events.Event | None] = lambda step: step
    until: float = math.inf  # when this coordinator hands over
    nudge: asyncio.Event = field(default_factory=asyncio.Event)  # has the loop think again
    observers: list[Callable[[events.Event], None]] = field(default_factory=list)
    remote: Remote | None = None  # where the cluster is reached over SSH
    _environments: dict[str, Environment] = field(default_factory=dict)  # by baseline
    _building: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def campaign(self) -> Campaign:
        return self.record.campaign

    @property
    def folder(self) -> Path:
        """The campaign's run folders and checkouts, as this machine has them."""
        return self.remote.mirrored(self.cluster_folder) if self.remote else self.cluster_folder

    @property
    def cluster_folder(self) -> Path:
        return self.site.root / "runs" / self.campaign.opened.id

    @property
    def own_code(self) -> bool:
        """No model takes part, so every candidate is the researcher's own code."""
        return not CREWS[self.campaign.brief.crew].ROLES

    @property
    def project_work(self) -> Path:
        project = hashlib.sha256(self.campaign.opened.origin.project.encode()).hexdigest()[:16]
        return self.site.root / "work" / project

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
        with _logged("the report"):
            diff = self.code.readable_diff(campaign.baseline.commit, campaign.candidates[campaign.head].commit)
            for name, text in pages.final_pages(campaign, diff).items():
                self.record.write(name, text)

    def sandboxed(self) -> bool:
        if not sandbox.available() and not self.own_code:
            raise RuntimeError("bubblewrap no longer works here, and agents' code never runs without it")
        return sandbox.available()

    def inputs(self, paths: Iterable[str]) -> list[Mount]:
        return [Mount(Path(self.campaign.opened.origin.project, Path(path).expanduser())) for path in paths]

    async def environment(self) -> Environment:
        """Always from the baseline's files: building one runs code, outside the sandbox."""
        async with self._building:
            if (baseline := self.campaign.baseline.commit) not in self._environments:
                self._environments[baseline] = await self._jobs_environment()
            return self._environments[baseline]

    async def turn_environment(self) -> Environment:
        """Turns run on this machine, which over SSH has none of the cluster's software."""
        if self.remote:
            return await asyncio.to_thread(environment.machine_environment, Path(self.campaign.opened.origin.project))
        return await self.environment()

    async def _jobs_environment(self) -> Environment:
        if self.remote:
            return await remote_environment.of(self.campaign, self.code, self.remote)
        return await asyncio.to_thread(self._build_environment)

    def _build_environment(self) -> Environment:
        project = Path(self.campaign.opened.origin.project)
        return environment.with_site_setup(
            self._own_environment(), self.site, project if project.is_absolute() else None
        )

    def _own_environment(self) -> Environment:
        opened = self.campaign.opened
        if opened.brief.env and opened.brief.env.name:
            return environment.conda_environment(opened.brief.env.name)
        project = Path(opened.origin.project)
        if opened.environment == "machine" and project.is_absolute() and project.is_dir():
            return environment.machine_environment(project)
        self.folder.mkdir(parents=True, exist_ok=True)
        copy = Path(tempfile.mkdtemp(dir=self.folder, prefix="baseline-"))
        try:
            self.code.export(self.campaign.baseline.commit, copy)
            if opened.environment == "uv":
                return environment.uv_environment(copy, self.site.root / "environments")
            return environment.machine_environment(copy)
        finally:
            shutil.rmtree(copy, ignore_errors=True)
