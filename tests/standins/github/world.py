"""Everything that the stand-in knows, but for what is inside a repository."""

import functools
import itertools
import threading
import time
from dataclasses import dataclass, field

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from .limits import Limits, Meter


@functools.cache
def app_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@dataclass
class Account:
    id: int
    login: str
    type: str  # User, Organization or Bot


@dataclass
class Installation:
    owner: str
    # Never repeated in a process: githubkit's default cache would hand one test's token to the next.
    id: int = field(default_factory=itertools.count(7000).__next__)


@dataclass
class App:
    id: int
    slug: str
    permissions: dict
    installations: dict = field(default_factory=dict)

    @property
    def bot(self):
        return f"{self.slug}[bot]"

    @property
    def private_key(self):
        layout = serialization.PrivateFormat.TraditionalOpenSSL
        return app_key().private_bytes(serialization.Encoding.PEM, layout, serialization.NoEncryption()).decode()

    def installation_on(self, owner):
        return next((each for each in self.installations.values() if each.owner == owner), None)


class World:
    def __init__(self):
        self.lock = threading.RLock()
        self.url = None  # known once the server listens
        self.seconds_skipped = 0
        self.created_at = self.now()
        self.ids = itertools.count(2**32)  # GitHub's no longer fit in 32 bits
        self.limits = Limits()
        self.meter = Meter(self.limits, self.now)
        self.accounts, self.repositories, self.teams = {}, {}, {}  # by name, in lower case
        self.tokens = {}  # to the actor that each stands for
        writes = dict.fromkeys(["checks", "contents", "issues", "pull_requests"], "write")
        self.app = App(4242, "labhand", writes | {"members": "read", "metadata": "read"})
        self.add_account(self.app.bot, "Bot")

    def now(self):
        """In whole seconds, as GitHub tells it."""
        return int(time.time() + self.seconds_skipped)

    def add_account(self, login, type):
        return self.accounts.setdefault(login.lower(), Account(next(self.ids), login, type))

    def account(self, login):
        return self.accounts.get(login.lower())
