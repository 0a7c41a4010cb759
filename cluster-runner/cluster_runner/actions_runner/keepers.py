"""What starts the runner again after a crash or a reboot: a systemd user unit, cron, or Slurm's scrontab."""

import getpass
import os
import shutil
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import platformdirs

from cluster_runner import files
from cluster_runner.actions_runner.home import Home, RunnerError, call

UNIT = """\
[Unit]
Description=labhand's Actions runner
# Login nodes share the folder that holds this file.
ConditionHost={host}

[Service]
ExecStart={script}
Restart=always
RestartSec=30
# A workstation's jobs outlive the runner.
KillMode=process

[Install]
WantedBy=default.target
"""
SCRON_OPTIONS = "--time=1-00:00:00"


class Keeper(Protocol):
    @property
    def name(self) -> str: ...

    def is_usable(self) -> bool: ...

    def is_installed(self) -> bool: ...

    def is_current(self) -> bool:
        """Installed, as `install` would leave it."""

    def install(self) -> None: ...

    def start(self) -> None: ...

    def remove(self) -> None: ...


@dataclass(frozen=True)
class Systemd:
    home: Home
    name: str = "systemd"

    def is_usable(self) -> bool:
        """Without lingering, a user's services end at logout."""
        if _answer("systemctl", "--user", "show-environment") is None or not shutil.which("loginctl"):
            return False
        if not _lingers():
            _answer("loginctl", "--no-ask-password", "enable-linger")
        return _lingers()

    def is_installed(self) -> bool:
        return self._unit.exists()

    def is_current(self) -> bool:
        enabled = _answer("systemctl", "--user", "is-enabled", self._unit.name)
        return files.read(self._unit) == self._text and enabled is not None

    def install(self) -> None:
        self._unit.parent.mkdir(parents=True, exist_ok=True)
        files.publish(self._unit, self._text)
        call("systemctl", "--user", "daemon-reload")
        call("systemctl", "--user", "enable", self._unit.name)

    def start(self) -> None:
        call("systemctl", "--user", "restart", self._unit.name)

    def remove(self) -> None:
        call("systemctl", "--user", "disable", "--now", self._unit.name)
        self._unit.unlink()

    @property
    def _unit(self) -> Path:
        return platformdirs.user_config_path("systemd") / "user" / f"labhand-{self.home.folder.name}.service"

    @property
    def _text(self) -> str:
        return UNIT.format(host=socket.gethostname(), script=self.home.start_script)


@dataclass(frozen=True)
class Cron:
    home: Home
    name: str = "cron"
    program: str = "crontab"

    def is_usable(self) -> bool:
        return self._table() is not None

    def is_installed(self) -> bool:
        return any(map(self._is_ours, self._table() or ()))

    def is_current(self) -> bool:
        return list(filter(self._is_ours, self._table() or ())) == self._entry()

    def install(self) -> None:
        self._replace(self._entry())

    def start(self) -> None:
        call("setsid", "--fork", "sh", "-c", 'exec "$0" >/dev/null 2>&1', self.home.start_script)

    def remove(self) -> None:
        self._replace([])

    def _entry(self) -> list[str]:
        return [f"* * * * * {self.home.start_script}"]

    def _is_ours(self, line: str) -> bool:
        return f"{self.home.folder}/" in line

    def _replace(self, entry: list[str]) -> None:
        if (table := self._table()) is None:
            raise RunnerError(f"`{self.program} -l` failed, so the table is left alone. Try again.")
        call(self.program, "-", stdin="\n".join([*(line for line in table if not self._is_ours(line)), *entry, ""]))

    def _table(self) -> list[str] | None:
        """None where this account may have no table, or it cannot be read."""
        if not shutil.which(self.program):
            return None
        variables = os.environ | {"LC_ALL": "C"}
        done = subprocess.run([self.program, "-l"], env=variables, capture_output=True, text=True)
        if "no crontab for" in done.stdout + done.stderr:
            return []
        return None if done.returncode else done.stdout.splitlines()


@dataclass(frozen=True)
class Scrontab(Cron):
    """The runner is then a Slurm job, and the next starts within a minute of its time limit."""

    name: str = "scrontab"
    program: str = "scrontab"
    options: str | None = None  # for sbatch; None keeps those in the table

    def is_current(self) -> bool:
        return super().is_current() if self.options else self.is_installed()

    def start(self) -> None:
        """Slurm does."""

    def remove(self) -> None:
        super().remove()
        call("scancel", f"--user={os.getuid()}", f"--name={self._job}")

    def _entry(self) -> list[str]:
        fixed = f"--job-name={self._job} --output={self.home.folder}/scron.log"
        return [f"#SCRON {fixed} {self.options or SCRON_OPTIONS}", *super()._entry()]

    @property
    def _job(self) -> str:
        return f"labhand-runner-{self.home.folder.name}"


def every(home: Home, scron_options: str | None = None) -> list[Keeper]:
    """The best first."""
    return [Systemd(home), Cron(home), Scrontab(home, options=scron_options)]


def choose(home: Home, name: str | None, scron_options: str | None) -> Keeper:
    """The one that is named, or else the one in use, or else the best that works here."""
    candidates = [keeper for keeper in every(home, scron_options) if name in (None, keeper.name)]
    for keeper in sorted(candidates, key=lambda keeper: not keeper.is_installed()):
        if keeper.is_usable():
            return keeper
    raise RunnerError(
        f"This account cannot use {' or '.join(keeper.name for keeper in candidates)} on {socket.gethostname()}, so "
        f"nothing would restart the runner. Ask the site for `loginctl enable-linger {getpass.getuser()}`, or for cron."
    )


def _lingers() -> bool:
    return _answer("loginctl", "show-user", getpass.getuser(), "--property=Linger") == "Linger=yes"


def _answer(*argv: str) -> str | None:
    try:
        return call(*argv).strip()
    except OSError:
        return None
