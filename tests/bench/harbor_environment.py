"""A stand-in for Docker, for Harbor's own Python to import: this machine's /usr under a root folder, in bubblewrap."""

import asyncio
import shutil
import subprocess
import tempfile
from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities


class Bubblewrap(BaseEnvironment):
    @staticmethod
    def type():
        return "bubblewrap"

    @property
    def capabilities(self):
        return EnvironmentCapabilities()

    def _validate_definition(self):
        assert (self.environment_dir / "Dockerfile").exists()

    async def start(self, force_build):
        self._root = Path(tempfile.mkdtemp())
        self._root.chmod(0o755)
        for name in ("logs/agent", "logs/verifier", "logs/artifacts", "tmp"):
            self._at(name).mkdir(parents=True)
            self._at(name).chmod(0o777)
        for name in ("bin", "lib", "lib64"):
            self._at(name).symlink_to(f"usr/{name}")
        for line in (self.environment_dir / "Dockerfile").read_text().splitlines():
            match line.split():
                case ["COPY", source, target]:
                    await self.upload_dir(self.environment_dir / source, target)
                case ["WORKDIR", folder]:
                    self._workdir = folder
                    self._at(self._workdir).mkdir(exist_ok=True)
                case other:
                    assert other[0] == "FROM"

    async def stop(self, delete):
        shutil.rmtree(self._root)

    async def upload_file(self, source_path, target_path):
        shutil.copy(source_path, self._at(target_path))

    async def upload_dir(self, source_dir, target_dir):
        shutil.copytree(source_dir, self._at(target_dir), dirs_exist_ok=True)

    async def download_file(self, source_path, target_path):
        shutil.copy(self._at(source_path), target_path)

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(self._at(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        mounts = ["--bind", self._root, "/", "--ro-bind", "/usr", "/usr", "--dev", "/dev", "--proc", "/proc"]
        apart = ["--unshare-pid", "--unshare-net", "--cap-add", "ALL", "--chdir", cwd or self._workdir]
        line, variables = ["bwrap", *mounts, *apart, "bash", "-c", command], {"PATH": "/usr/bin", **(env or {})}
        done = await asyncio.to_thread(subprocess.run, line, env=variables, capture_output=True, text=True)
        return ExecResult(stdout=done.stdout, stderr=done.stderr, return_code=done.returncode)

    def _at(self, path):
        return self._root / str(path).lstrip("/")
