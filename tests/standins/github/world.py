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
    selection: str = "selected"  # or "all", which takes in repositories made later
    # Never repeated in a process: githubkit's default cache would hand one test's token to the next.
    id: int = field(default_factory=itertools.count(7000).__next__)


@dataclass
class App:
    id: int
    slug: str
    permissions: dict
    installations: dict = field(default_factory=dict)
    exists: bool = True
    owner: str | None = None
    manifest: dict = field(default_factory=dict)  # that it was last made from

    @property
    def client_id(self):
        return f"Iv23li{self.id:014}"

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
    def __init__(self, folder):
        self.folder = folder
        self.lock = threading.RLock()
        self.url = None  # known once the server listens
        self.seconds_skipped = 0
        self.created_at = self.now()
        self.ids = itertools.count(2**32)  # GitHub's no longer fit in 32 bits
        self.limits = Limits()
        self.meter = Meter(self.limits, self.now)
        self.accounts, self.repositories, self.teams = {}, {}, {}  # by name, in lower case
        self.memberships = {}  # by organization, in lower case: each login's role, admin or member
        self.manifest_codes = {}  # to the time when each expires
        self.runner_tarball = None
        self.former_names = {}  # of repositories, in lower case
        self.repository_ids = itertools.count(1000)
        self.pushes = []
        self.webhooks = None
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

    def role_in(self, organization, login):
        return self.memberships.get(organization.lower(), {}).get(login)

    def add_repository(self, repo):
        installation = self.app.installation_on(repo.owner)
        repo.installed |= installation is not None and installation.selection == "all"
        self.former_names.pop(repo.full_name.lower(), None)
        self.repositories[repo.full_name.lower()] = repo

    def repository(self, full_name):
        """By its name, or by one that it had."""
        return self.repositories.get(full_name.lower()) or self.former_names.get(full_name.lower())

    def announce(self, repo, event, login, **subjects):
        """Tells the App's webhook, if it has one. What a test does behind the scenes has no login, and is not told."""
        if self.webhooks and repo.installed and login:
            self.webhooks.enqueue(repo, event, login, subjects)
