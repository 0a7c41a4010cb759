"""A repository: its settings, its issues and pull requests, and the real bare repository behind it."""

import os
import subprocess
import threading

from . import access, activity, objects
from .messages import not_found
from .pulls import Pull


def git_environment():
    """Shuts out the settings of whoever runs the tests."""
    identity = {"NAME": "GitHub", "EMAIL": "noreply@github.localhost"}
    people = {f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in identity.items()}
    return {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", **people}


class Repository:
    def __init__(self, world, full_name, private, collaborators, installed):
        self.world, self.full_name = world, full_name
        self.owner, self.name = full_name.split("/")
        self.id, self.created_at = next(world.repository_ids), world.now()
        self.path = world.folder / "repositories" / f"{self.id}.git"  # a name can change, and be used again
        self.private, self.collaborators, self.installed = private, collaborators, installed
        self.default_branch = "main"
        self.allows_drafts = True
        self.threads = {}  # issues and pull requests share their numbers
        self.departed = {}  # by number: the issue where it was transferred to, or None if it was deleted
        self.activity, self.check_runs, self.statuses = [], [], []  # oldest first
        self.description = None
        self.teams, self.invitations = {}, {}  # to roles: from "org/slug", and from logins
        self.pinned = []
        self.secrets, self.variables = {}, {}  # by name, in upper case
        self.dispatches, self.workflow_runs, self.runners = [], [], []
        self.runner_tokens = {}  # to the purpose of each, and the time when it expires
        self.labels = {}  # by name, in lower case
        self.pushed_at = self.created_at
        self.push_lock = threading.Lock()
        self.path.mkdir(parents=True)
        self.git("init", "--bare", "--template=", f"--initial-branch={self.default_branch}")

    @property
    def clone_url(self):
        return f"{self.world.url}/{self.full_name}.git"

    @property
    def issues(self):
        return {number: each for number, each in self.threads.copy().items() if not isinstance(each, Pull)}

    @property
    def pulls(self):
        return {number: each for number, each in self.threads.copy().items() if isinstance(each, Pull)}

    @property
    def comments(self):
        return sorted((each for thread in self.threads.values() for each in thread.comments), key=lambda c: c.id)

    def comment(self, id):
        for comment in self.comments:
            if comment.id == id:
                return comment
        raise not_found()

    @property
    def review_comments(self):
        return sorted((each for pull in self.pulls.values() for each in pull.review_comments), key=lambda c: c.id)

    def next_number(self):
        return max([*self.threads, *self.departed], default=0) + 1

    def git(self, *arguments, **options):
        return self.git_bytes(*arguments, **options).decode(errors="replace").strip()

    def git_bytes(self, *arguments, input=b"", **variables):
        command = ["git", "--git-dir", self.path, *arguments]
        environment = git_environment() | variables
        return subprocess.run(command, input=input, env=environment, capture_output=True, check=True).stdout

    def try_git(self, *arguments):
        try:
            return self.git(*arguments)
        except subprocess.CalledProcessError:
            return None

    def refs(self):
        return dict(line.split() for line in self.git("for-each-ref", "--format=%(refname) %(objectname)").splitlines())

    def commit_first(self, files):
        """Starts the default branch; a file that begins with `#!` is executable."""
        stream = f"commit refs/heads/{self.default_branch}\n".encode()
        stream += f"committer GitHub <noreply@github.localhost> {self.created_at} +0000\ndata 6\nStart\n".encode()
        for name, text in files.items():
            content = text if isinstance(text, bytes) else text.encode()
            mode = "755" if content.startswith(b"#!") else "644"
            stream += f"M {mode} inline {name}\ndata {len(content)}\n".encode() + content + b"\n"
        self.git("fast-import", "--quiet", input=stream)

    def push(self, login, files, branch="main", message="Change files", base=None):
        """A person pushes one commit, and None deletes a file. On a `base` behind the branch, the push is forced."""
        ref = f"refs/heads/{branch}"
        with self.push_lock, self.world.lock:
            assert access.role_of(self, login) in ("write", "maintain", "admin"), f"{login} may not push"
            before = objects.resolve(self, ref)
            parent = objects.resolve(self, base or before or self.default_branch)
            assert parent or not base, f"there is no {base}"
            tree = objects.write_tree(self, parent, [objects.file_entry(self, *file) for file in files.items()])
            sha = objects.write_commit(self, login, tree, [parent] if parent else [], message)
            self.git("update-ref", ref, sha)
            activity.pushed(self, login, [(ref, before or objects.ABSENT, sha)])
        return sha
