"""A repository: its settings, its issues and pull requests, and the real bare repository behind it."""

import os
import subprocess
import threading

from .messages import not_found
from .pulls import Pull


def git_environment():
    """Shuts out the settings of whoever runs the tests."""
    identity = {"NAME": "GitHub", "EMAIL": "noreply@github.localhost"}
    people = {f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in identity.items()}
    return {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", **people}


class Repository:
    def __init__(self, world, full_name, path, private, collaborators, installed):
        self.world, self.full_name, self.path = world, full_name, path
        self.owner, self.name = full_name.split("/")
        self.id, self.created_at = 1000 + len(world.repositories), world.now()
        self.private, self.collaborators, self.installed = private, collaborators, installed
        self.default_branch = "main"
        self.allows_drafts = True
        self.threads = {}  # issues and pull requests share their numbers
        self.labels = {}  # by name, in lower case
        self.pushed_at = self.created_at
        self.push_lock = threading.Lock()
        path.mkdir(parents=True)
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

    def git(self, *arguments, input=b""):
        command = ["git", "--git-dir", self.path, *arguments]
        done = subprocess.run(command, input=input, env=git_environment(), capture_output=True, check=True)
        return done.stdout.decode().strip()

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
