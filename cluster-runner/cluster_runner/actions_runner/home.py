"""One runner's folder: GitHub's program, the hook that guards it, and the script that starts it."""

import contextlib
import fcntl
import hashlib
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib import resources
from pathlib import Path

import jinja2
import psutil

from cluster_runner import files

HOOK = "ACTIONS_RUNNER_HOOK_JOB_STARTED"
STOP_SECONDS = 60
# What the runner keeps of the installer's environment. Tokens, and the variables of a Slurm job, stay behind.
KEPT = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|LD_LIBRARY_PATH|SLURM_CONF(_SERVER)?|CONDA_EXE|RUNNER_ALLOW_RUNASROOT"
    r"|(?i:(https?|no)_proxy)|SSL_CERT_(FILE|DIR)|GIT_SSL_CAINFO|XDG_CACHE_HOME"
    r"|UV_(CACHE_DIR|CONFIG_FILE|DEFAULT_INDEX|INDEX_URL|NATIVE_TLS|SYSTEM_CERTS)"
)


class RunnerError(OSError):
    """The message is written for the user."""


@dataclass(frozen=True)
class Admitted:
    """The only jobs that may run."""

    repository_id: int
    workflow: str  # its path in the repository
    ref: str
    events: Sequence[str]


@dataclass(frozen=True)
class Home:
    folder: Path

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w./@+-]+", str(self.folder)):  # cron, systemd and the runner each quote differently
            raise RunnerError(f"A runner cannot live in {self.folder}. Set XDG_DATA_HOME to a path without spaces.")

    @property
    def program(self) -> Path:
        return self.folder / "runner"

    @property
    def start_script(self) -> Path:
        return self.folder / "start.sh"

    @property
    def log(self) -> Path:
        return self.folder / "log"

    @property
    def tool_cache(self) -> Path:
        """What jobs know as RUNNER_TOOL_CACHE. It outlasts them."""
        return self.program / "_work" / "_tool"

    @property
    def host(self) -> str:
        """Where it was set up. Login nodes share this folder, but not their services."""
        return files.read(self.folder / "host")

    @property
    def is_unpacked(self) -> bool:
        return (self.program / "config.sh").exists()

    @property
    def runner_id(self) -> int | None:
        """GitHub's number for this runner, once it is registered."""
        with contextlib.suppress(FileNotFoundError, ValueError, KeyError):
            return int(json.loads((self.program / ".runner").read_bytes())["agentId"])
        return None

    @property
    def is_guarded(self) -> bool:
        return (self.folder / "admit.sh").exists() and self._hook_line in self._settings()

    @property
    def is_running(self) -> bool:
        try:
            with (self.folder / "lock").open("r+") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    @property
    def runs_here(self) -> bool:
        """Under scrontab it may run on another node."""
        return files.read(self.folder / "pid").partition(" ")[0] == socket.gethostname()

    def create(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def unpack(self, chunks: Iterable[bytes], sha256: str | None) -> None:
        with tempfile.TemporaryDirectory(dir=self.folder, prefix=".draft-") as scratch:
            archive, unpacked, digest = Path(scratch, "runner.tar.gz"), Path(scratch, "runner"), hashlib.sha256()
            with archive.open("wb") as file:
                for chunk in chunks:
                    digest.update(chunk)
                    file.write(chunk)
            if sha256 and digest.hexdigest() != sha256:
                raise RunnerError("The runner's download does not match GitHub's checksum. Run this again.")
            unpacked.mkdir()
            call("tar", "--no-same-owner", "-xzf", archive, "-C", unpacked)
            shutil.rmtree(self.program, ignore_errors=True)
            unpacked.rename(self.program)

    def outdated(self, admitted: Admitted, variables: Mapping[str, str]) -> dict[Path, str]:
        """The files that do not yet hold what they should."""
        variables = {**kept_variables(), **variables, "RUNNER_MANUALLY_TRAP_SIG": "1"}  # else run.sh passes no signal
        others = [line for line in self._settings() if not line.startswith(f"{HOOK}=")]
        wanted = {
            self.folder / "admit.sh": _render("admit.sh", **asdict(admitted), refusals=self.folder / "refusals"),
            self.folder / "host": socket.gethostname(),
            self.program / ".env": "\n".join([self._hook_line, *others, ""]),
            self.start_script: _render("start.sh", folder=self.folder, variables=variables),
        }
        return {path: text for path, text in wanted.items() if files.read(path) != text}

    def write(self, contents: Mapping[Path, str]) -> None:
        for path, text in contents.items():
            files.publish(path, text, 0o700 if path.suffix == ".sh" else 0o600)

    def register(self, url: str, token: str, name: str, label: str) -> None:
        """The token goes by a variable, since everyone on a login node can read a command line."""
        config, variables = self.program / "config.sh", kept_variables()
        if (self.program / ".runner").exists():
            call(config, "remove", "--local", variables=variables)
        options = ["--unattended", "--replace", "--url", url, "--name", name, "--labels", label, "--work", "_work"]
        call(config, *options, variables=variables | {"ACTIONS_RUNNER_INPUT_TOKEN": token})

    def stop(self) -> None:
        """A shift under way is cancelled, which leaves its jobs running."""
        host, _, pid = files.read(self.folder / "pid").partition(" ")
        if not self.runs_here:
            raise RunnerError(f"The runner is running on {host}. Run this there, or cancel its job with scancel.")
        with contextlib.suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            process = psutil.Process(int(pid))
            if Path(process.cwd()).is_relative_to(self.folder.resolve()):  # not a later process with the same number
                process.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        while self.is_running:  # all of its processes hold the lock
            if time.monotonic() > deadline:
                raise RunnerError(f"The runner has not stopped. End the processes that hold {self.folder / 'lock'}.")
            time.sleep(0.1)

    @property
    def _hook_line(self) -> str:
        return f"{HOOK}={self.folder / 'admit.sh'}"

    def _settings(self) -> list[str]:
        return files.read(self.program / ".env").splitlines()


def kept_variables() -> dict[str, str]:
    return {name: value for name, value in sorted(os.environ.items()) if KEPT.fullmatch(name)}


def call(*argv: str | Path, variables: Mapping[str, str] | None = None, stdin: str = "") -> str:
    done = subprocess.run(argv, env=variables, input=stdin, capture_output=True, text=True)
    if done.returncode:
        raise RunnerError(f"{argv[0]} failed: {(done.stdout + done.stderr).strip()[-1500:]}")
    return done.stdout


def _render(name: str, **facts: object) -> str:
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters["quote"] = lambda value: shlex.quote(str(value))
    return environment.from_string((resources.files(__package__) / f"{name}.j2").read_text()).render(facts)
