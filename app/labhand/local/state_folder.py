"""The folder that holds one local campaign, and the files that a person takes from it."""

import contextlib
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import platformdirs

from labhand.reading.problems import Problem, Refused
from labhand.record.layout import EVENTS
from labhand.record.state import Campaign
from labhand.store import files, lease
from labhand.store.code import Code
from labhand.views import account, pages, status, table

OUTPUTS, LONGEST_NAME = "outputs", 200
MARK, EARLIER, RECORD = ".labhand-state", "earlier", "record"
REPORT, PATCH, UNCONFIRMED, ISSUE, PULL = (
    "report.html",
    "result.patch",
    "unconfirmed.patch",
    "issue.md",
    "pull-request.md",
)


@dataclass(frozen=True)
class StateFolder:
    path: Path

    @classmethod
    def of(cls, brief: Path, chosen: Path | None = None) -> "StateFolder":
        if chosen:
            return cls(chosen.resolve())
        brief = brief.absolute().parent.resolve() / brief.name
        unique = hashlib.sha256(bytes(brief)).hexdigest()[:8]
        return cls(_all_states() / f"{_name(brief.parent)}-{unique}")

    @classmethod
    def named_for(cls, project: Path) -> list["StateFolder"]:
        """Those of the project's briefs, and of any other project whose folder has the same name."""
        return [cls(path) for path in _all_states().glob(f"{_name(project)}-{'[0-9a-f]' * 8}")]

    @property
    def record(self) -> Path:
        return self.path / RECORD

    @property
    def code(self) -> Path:
        return self.path / "code.git"

    @property
    def log(self) -> Path:
        return self.path / "labhand.log"

    def campaigns(self) -> dict[Path, float]:
        """The folder of the present one and of each that was set aside, with when its journal last grew."""
        found = {}
        for folder in (self.path, *self.path.glob(f"{EARLIER}/*")):
            with contextlib.suppress(OSError, ValueError):
                found[folder] = max(file.stat().st_mtime for file in (folder / RECORD / EVENTS).iterdir())
        return found

    def create(self) -> None:
        """The .gitignore keeps a state folder inside a project out of that project's commits."""
        occupied = files.is_occupied(self.path)
        if occupied and not (self.path / MARK).exists():
            message = "this already holds something else. Give --state a new or an empty folder."
            raise Refused([Problem(str(self.path), None, "", message)])
        self.path.mkdir(parents=True, exist_ok=True, mode=0o700)
        (self.path / MARK).touch()
        files.replace(self.path / ".gitignore", "*\n")

    def set_aside(self, campaign: Campaign) -> Path:
        """The record moves last, so a crash in between leaves a campaign whose files can be written again."""
        kept = self.path / EARLIER / campaign.opened.id
        kept.mkdir(parents=True, exist_ok=True)
        for name in (REPORT, PATCH, UNCONFIRMED, ISSUE, PULL, account.NEXT_BRIEF, table.CSV, OUTPUTS, self.record.name):
            if (self.path / name).exists():
                (self.path / name).replace(kept / name)
        return kept

    def publish(self, campaign: Campaign, code: Code) -> None:
        links = pages.Links(self.record.name)
        files.replace(self.path / ISSUE, pages.status_comment(campaign, links))
        if not campaign.ended:
            return
        head = campaign.candidates[campaign.head]
        patch = code.patch(campaign.opened.baseline, head.commit, prefix=campaign.opened.origin.prefix)
        if patch:
            files.replace(self.path / (PATCH if campaign.result else UNCONFIRMED), patch)
        files.replace(self.path / REPORT, (self.record / REPORT).read_bytes())
        if campaign.result and patch:
            files.replace(self.path / PULL, pages.pull_request(campaign, links))
        if campaign.account and campaign.account.brief:
            files.replace(self.path / account.NEXT_BRIEF, (self.record / account.NEXT_BRIEF).read_bytes())
        if runs := table.of(campaign):
            files.replace(self.path / table.CSV, (self.record / table.CSV).read_bytes())
            self._link_outputs(runs)

    def _link_outputs(self, runs: table.Table) -> None:
        (self.path / OUTPUTS).mkdir(exist_ok=True)
        for row in runs.rows():
            name = quote(row.point.name, safe="=,+")
            link = self.path / OUTPUTS / (name if len(name) <= LONGEST_NAME else row.id)
            if row.outputs and not link.is_symlink():
                link.symlink_to(row.outputs)

    def status(self, campaign: Campaign) -> dict[str, object]:
        names = {
            "report": REPORT,
            "patch": PATCH,
            "unconfirmed_patch": UNCONFIRMED,
            "next_brief": account.NEXT_BRIEF,
            "csv": table.CSV,
            "outputs": OUTPUTS,
        }
        paths = {key: str(self.path / name) if (self.path / name).exists() else None for key, name in names.items()}
        driver = lease.holder(self.path)
        coordinator = {"host": driver.host, "pid": driver.pid} if driver and driver.is_active() else None
        runs = table.of(campaign)
        local = {"folder": str(self.path), "coordinator": coordinator, "table": runs and runs.as_json()}
        return {**status.summary(campaign), **paths, **local}


def _all_states() -> Path:
    return platformdirs.user_state_path("labhand").resolve()


def _name(project: Path) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", project.name)
