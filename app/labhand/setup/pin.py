"""Which labhand a lab runs: a git URL at a commit or a tag."""

import json
import os
import re
import subprocess
from importlib import metadata
from urllib.parse import urlsplit
from urllib.request import url2pathname

from labhand.reading.problems import Problem, Refused
from labhand.views.render import render

FILE = "labhand.pin"
_COMMIT = re.compile(r"[0-9a-f]{40}")
_PIN = re.compile(r"(?P<url>[^\s-]\S*)@(?P<ref>[A-Za-z0-9][^\s:@]*)")
_LOGIN = re.compile(r"(?<=://)[^/@]*:[^/@]*@|(?<=https://)[^/@]*@")  # a token or password; ssh://git@ stays


def text(source: str) -> str:
    return render(f"control/{FILE}", source=source)


def read(content: str) -> str | None:
    lines = [line.strip() for line in content.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    return lines[0] if len(lines) == 1 and _PIN.fullmatch(lines[0]) else None


def install_command(source: str) -> str:
    url = re.sub(r"^([\w.-]+@[\w.-]+):", r"ssh://\1/", source)
    return f"pip install --force-reinstall 'git+{url if '://' in url else f'file://{url}'}'"


def checked(typed: str) -> str:
    """A branch is refused: it moves, and a runner installs each pin once."""
    source = typed.strip().removeprefix("git+")
    if _LOGIN.search(source):
        raise _refusal("this holds a password or token, which every member could read. Use the runner's git login.")
    if not (found := _PIN.fullmatch(source)):
        raise _refusal("write it as GIT_URL@COMMIT or GIT_URL@TAG.")
    url, ref = found["url"], found["ref"]
    if not _COMMIT.fullmatch(ref) and not _git("ls-remote", url, f"refs/tags/{ref}"):
        raise _refusal(f'{url} cannot be read, or has no tag "{ref}". Give a tag, or all 40 digits of a commit.')
    return source


def own() -> str | None:
    """Where this labhand came from. A clone stands for its origin, once its commit has been pushed there."""
    origin = json.loads(metadata.distribution("labhand").read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        return f"{_LOGIN.sub('', origin['url'])}@{vcs['commit_id']}"
    if "dir_info" not in origin:
        return None
    clone = url2pathname(urlsplit(origin["url"]).path)
    if _git("-C", clone, "rev-parse", "--show-cdup") != "" or not (commit := _git("-C", clone, "rev-parse", "HEAD")):
        return None
    pushed = _git("-C", clone, "for-each-ref", "--contains", commit, "refs/remotes/origin")
    url = _git("-C", clone, "remote", "get-url", "origin") if pushed else None
    return f"{_LOGIN.sub('', url or origin['url'])}@{commit}"


def choose(typed: str | None, pinned: str | None) -> str:
    if source := checked(typed) if typed else pinned or own():
        return source
    raise _refusal(
        "this labhand did not come from git, so runners cannot fetch it. Give GIT_URL@COMMIT or GIT_URL@TAG."
    )


def _refusal(message: str) -> Refused:
    return Refused([Problem("--source", None, "", message)])


def _git(*arguments: str) -> str | None:
    variables = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    done = subprocess.run(["git", *arguments], env=variables, capture_output=True, text=True)
    return None if done.returncode else done.stdout.strip()
