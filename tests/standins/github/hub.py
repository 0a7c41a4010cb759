"""What a test holds: it sets the scene, acts as people, orders faults and reads the logs."""

import os
import subprocess
from pathlib import Path

import httpx

from . import moving
from .access import ROLES
from .auth import Actor, issue_token
from .dispatch import Dispatcher
from .faults import Fault
from .repository import Repository
from .server import WEB_HOST, Server
from .webhooks import Webhooks
from .world import Installation, World


class GhFailed(subprocess.CalledProcessError):
    def __str__(self):
        return f"{super().__str__()}\n{self.stderr}"


class GitHubStandIn(Dispatcher):
    def __init__(self, folder, app=True):
        """Without `app`, there is none until a manifest makes it, and no installation until `install_app`."""
        self.folder = Path(folder).absolute() / "github-stand-in"
        super().__init__(World(self.folder))
        self.webhooks = Webhooks()
        self.limits = self.world.limits
        self.app = self.world.app
        self.app.exists = app
        self.installs_by_default = app
        self.app_id, self.app_private_key = self.app.id, self.app.private_key
        self.app_permissions = self.app.permissions  # a change reaches the tokens made after it
        self.personal_tokens = {}
        self.clients = []

    @property
    def app_slug(self):
        return self.app.slug

    def __enter__(self):
        self.server = Server(self.respond)
        self.api_url = self.world.url = self.server.url
        self.server.start()
        return self

    def __exit__(self, *_):
        for client in self.clients:
            client.close()
        self.webhooks.stop()
        self.server.stop()
        if self.bugs:  # a client that retries on 500 would otherwise hide them
            raise self.bugs[0]

    def add_user(self, login):
        """Returns the person's token. Naming someone anywhere else adds them too."""
        with self.world.lock:
            if login not in self.personal_tokens:
                self.world.add_account(login, "User")
                self.personal_tokens[login] = issue_token(self.world, Actor("person", login))
            return self.personal_tokens[login]

    def set_scopes(self, login, *scopes):
        """Of a person's token. Only `workflow` and `delete_repo` are enforced."""
        self.world.tokens[self.add_user(login)].scopes = scopes

    def add_organization(self, name, owners=(), members=()):
        """Owners administer all its repositories. Members may create one, and have no role in the others."""
        with self.world.lock:
            self.world.add_account(name, "Organization")
            roles = self.world.memberships.setdefault(name.lower(), {})
            for login in (*owners, *members):
                self.add_user(login)
                roles[login] = "admin" if login in owners else roles.get(login, "member")

    def add_team(self, name, members):
        with self.world.lock:
            self.add_organization(name.split("/")[0], members=members)
            self.world.teams[name.lower()] = set(members)

    def add_repository(self, full_name, files=None, private=True, collaborators=None, installed=None):
        """The owner is an organization, unless a user has that name. With no files, there is no branch."""
        world, collaborators = self.world, dict(collaborators or {})
        installed = self.installs_by_default if installed is None else installed
        assert set(collaborators.values()) <= set(ROLES), f"the roles are {ROLES}"
        with world.lock:
            for login in collaborators:
                self.add_user(login)
            repo = Repository(world, full_name, private, collaborators, installed)
            if files:
                repo.commit_first(files)
            world.add_account(repo.owner, "Organization")
            world.add_repository(repo)
            if installed:
                self.install_app(repo.owner, [repo])
        return repo

    def repository(self, full_name):
        """Such as one that was made through the API; None if there is none."""
        return self.world.repositories.get(full_name.lower())

    def accept_invitation(self, repo, login):
        repo.collaborators[login] = repo.invitations.pop(login)

    def offer_runner(self, tarball):
        """The bytes that the runner's downloads serve."""
        self.world.runner_tarball = tarball

    def install_app(self, owner, repositories=None):
        """As a person does in the browser: on the repositories given, or on all, present and future."""
        world = self.world
        assert self.app.exists, "there is no App yet"
        with world.lock:
            owner = world.add_account(owner, "Organization").login
            installation = world.app.installation_on(owner) or Installation(owner)
            world.app.installations[installation.id] = installation
            if repositories is None:
                installation.selection = "all"
                repositories = [repo for repo in world.repositories.values() if repo.owner == owner]
            for repo in repositories:
                repo.installed = True
        return installation

    def rename(self, repo, full_name, by=None):
        with self.world.lock:
            moving.rename(repo, full_name, by or repo.owner)

    def delete_issue(self, repo, number, by=None):
        with self.world.lock:
            moving.delete_issue(repo.issues[number], by or repo.owner)

    def transfer_issue(self, repo, number, other, by=None):
        """Returns the issue, which now has its number in the other repository."""
        with self.world.lock:
            moving.transfer_issue(issue := repo.issues[number], other, by or repo.owner)
        return issue

    def deliver_webhooks(self, url, secret):
        """From now on. `self.webhooks` has the log, and the ways to drop and repeat them."""
        self.webhooks.start(url, secret)
        self.world.webhooks = self.webhooks

    def rest(self, login):
        headers = {"Authorization": f"Bearer {self.add_user(login)}", "Accept": "application/vnd.github+json"}
        # Plain HTTP needs no certificates, and loading them is slow.
        self.clients.append(httpx.Client(base_url=self.api_url, headers=headers, trust_env=False, verify=False))
        return self.clients[-1]

    def gh_environment(self, login):
        """gh speaks plain HTTP to github.localhost alone, and finds our port because we are also its proxy."""
        home = self.folder / "homes" / login
        home.mkdir(parents=True, exist_ok=True)
        return {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "GH_HOST": WEB_HOST,
            "GH_TOKEN": self.add_user(login),
            "GH_TELEMETRY": "false",
            **dict.fromkeys(["GH_NO_UPDATE_NOTIFIER", "GH_NO_EXTENSION_UPDATE_NOTIFIER", "GH_PROMPT_DISABLED"], "1"),
            **dict.fromkeys(["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"], self.api_url),
        }

    def gh(self, login, *arguments, input="", check=True):
        """Runs the real gh. It needs `-R` only where there are several repositories."""
        environment = self.gh_environment(login)
        if len(repositories := list(self.world.repositories.values())) == 1:
            environment["GH_REPO"] = repositories[0].full_name
        command = ["gh", *map(str, arguments)]
        done = subprocess.run(command, input=input, env=environment, capture_output=True, text=True)
        if check and done.returncode:
            raise GhFailed(done.returncode, command, done.stdout, done.stderr)
        return done

    def fail(self, method, path_regex, status=502, times=1, after_applying=False, headers=None, actor=None):
        """Fails the next requests whose path holds a match; with `actor`, only that login's."""
        self.faults.append(Fault(method, path_regex, status, times, after_applying, headers, actor))
        return self.faults[-1]

    def expire_tokens(self):
        """Ends every installation token; people's tokens last."""
        with self.world.lock:
            for actor in self.world.tokens.values():
                if actor.installation:
                    actor.expires_at = 0

    def advance(self, seconds):
        """Moves the clock of timestamps, token lifetimes and rate limits."""
        self.world.seconds_skipped += seconds
