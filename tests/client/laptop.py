"""A person's laptop, with a home of its own, and a coordinator played by hand."""

import contextlib
import json
import os
import subprocess

from click.testing import CliRunner

from labhand.cli import main
from tests import toy
from tests.standins.github.auth import Actor

BRIEF = toy.brief(toy.SEARCH)


class Laptop:
    def __init__(self, hub, folder, login="ada"):
        self.hub, self.folder = hub, folder
        self.variables = hub.gh_environment(login) | {"GIT_CONFIG_NOSYSTEM": "1"}
        self.home = hub.folder / "homes" / login
        folder.mkdir(exist_ok=True)

    def labhand(self, *arguments, status=0, input=None):
        """In this process, which is quicker, but with nothing of its environment."""
        with contextlib.chdir(self.folder):
            runner = CliRunner(env=dict.fromkeys(os.environ) | self.variables)
            done = runner.invoke(main, list(map(str, arguments)), input=input, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    def json(self, *arguments, **options):
        return json.loads(self.labhand(*arguments, "--json", **options).stdout)

    def start(self, *command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=self.variables, **pipes)

    def run(self, *command, status=0):
        process = self.start(*command)
        out, err = process.communicate()
        assert process.returncode == status, err
        return out

    def git(self, *arguments):
        return self.run("git", "-c", "user.name=Ada", "-c", "user.email=ada@example.org", *arguments).strip()

    def clone(self, repo, *options):
        self.git("clone", "-q", *options, repo.path.as_uri(), ".")
        self.git("remote", "set-url", "origin", f"git@github.localhost:{repo.full_name}.git")
        return self

    def write(self, files):
        toy.write(self.folder, files)
        return self

    def commit(self, files):
        self.write(files).git("add", "--force", *files)
        self.git("commit", "-qm", "Work")


def person(hub, login):
    hub.add_user(login)
    return Actor("person", login)


def bot(repo):
    app = repo.world.app
    return Actor("installation", app.bot, app.installation_on(repo.owner), app.permissions)


def open_issue(hub, repo, body=BRIEF, title="Lower the loss", by="ada", labels=()):
    made = hub.rest(by).post(f"/repos/{repo.full_name}/issues", json={"title": title, "body": body, "labels": labels})
    return repo.issues[made.raise_for_status().json()["number"]]


def show(hub, issue, state, status):
    """As a coordinator does: the label, then the status comment."""
    path = f"/repos/{issue.repo.full_name}/issues/{issue.number}"
    hub.rest("ada").patch(path, json={"labels": ["labhand", f"labhand:{state}"]}).raise_for_status()
    with hub.world.lock:
        body, app = f"<!-- labhand:status -->\n{status}", bot(issue.repo)
        if ours := next((one for one in issue.comments if one.author == app.login), None):
            ours.edit(app, body)
        else:
            issue.comment(app, body)


def push(repo, branch, files, links=()):
    """Adds a commit to the branch, or starts it with no parent."""
    ref = f"refs/heads/{branch}"
    stream = f"commit {ref}\ncommitter Lab <lab@example.org> 1 +0000\ndata 0\n"
    stream += f"from {repo.refs()[ref]}\n" if ref in repo.refs() else ""
    for name, text in files.items():
        stream += f"M {120000 if name in links else 644} inline {name}\ndata {len(text.encode())}\n{text}\n"
    repo.git("fast-import", "--quiet", input=stream.encode())


def tree(repo, ref="main"):
    return repo.git("ls-tree", "-r", "--name-only", ref).split("\n")


def writes(hub):
    """Git reads with POST too."""
    return [one for one in hub.requests if one.method != "GET" and not one.path.endswith("upload-pack")]


def add_board(hub, **changes):
    control = hub.add_repository("lab/labhand-control", {"lab.yaml": ""}, collaborators={"ada": "read", "op": "admin"})
    board = open_issue(hub, control, "The board", by="op", labels=["labhand:board"])
    cluster = {"name": "bcr", "kind": "slurm", "partition": "gpu", "running": 3, "queued": 2, "waiting": 1}
    data = {
        "version": "0.1.0",
        "oldest_client": "0.1.0",
        "updated": 1_800_000_000,
        "clusters": [cluster | {"on_shift": changes.pop("on_shift", True)}],
        "campaigns": [],
        "ceilings": {},
    }
    board.comment(bot(control), board_comment("bcr", data | changes))
    return board


def board_comment(name, data):
    return f"<!-- labhand:board:{name} -->\nA table.\n<!-- labhand-data {json.dumps(data)} -->"
