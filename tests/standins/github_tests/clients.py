import base64
import subprocess

from tests.standins.github.repository import git_environment

REPO = "/repos/lab/digits"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def numbers(reply):
    return [each["number"] for each in reply.json()]


class Checkout:
    """The real git, with a token."""

    def __init__(self, path, token):
        self.path, self.token = path, token
        self.trace_file = path.with_suffix(".trace")  # the HTTP headers that git sent and received
        path.mkdir()

    def run(self, *arguments):
        basic = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        auth = ["-c", f"http.extraHeader=Authorization: Basic {basic}"] if self.token else []
        environment = git_environment() | {"GIT_TERMINAL_PROMPT": "0", "GIT_TRACE_CURL": str(self.trace_file)}
        environment["GIT_TRACE_CURL_NO_DATA"] = "1"
        return subprocess.run(
            ["git", *auth, *arguments], cwd=self.path, env=environment, capture_output=True, text=True
        )

    def git(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def refusal(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode != 0
        return done.stderr

    def commit(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--message", "Change")
        return self.git("rev-parse", "HEAD")
