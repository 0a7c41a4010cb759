"""What `serve` was started with."""

from dataclasses import dataclass
from pathlib import Path

from cluster_runner.site import Site
from labhand.github.credentials import Credentials
from labhand.lab import Lab


@dataclass(frozen=True, repr=False)
class Listening:
    host: str
    port: int
    secret: str  # without one, no webhook is taken


@dataclass(frozen=True, repr=False)
class Settings:
    lab: Lab
    sites: list[Site]  # the clusters that this coordinator holds
    state: Path
    credentials: Credentials
    shift: float | None = None  # its length in seconds
    listening: Listening | None = None
