"""Files by path. Unlike the git database, this can make a repository's first commit."""

from urllib.parse import quote

from .. import access, branches, objects
from ..messages import Refusal, json_reply, not_found
from ..names import WEB_URL
from . import git_shapes
from .account_shapes import repository_url
from .git_data import checked_path, decoded, encoded, raw, stored, wants_raw
from .routing import route

LONGEST_LISTING = 1_000
TYPES = {"040000": "dir", "120000": "symlink", "160000": "submodule"}


@route("GET /repos/{repo}/contents", reads="contents")
@route("GET /repos/{repo}/contents/{path}", reads="contents")
def get_content(request, repo, path=""):
    ref, path = request.query.get("ref", repo.default_branch), path.strip("/")
    if not (commit := objects.resolve(repo, ref)):
        raise Refusal(404, f"No commit found for the ref {ref}" if repo.refs() else "This repository is empty.")
    entry = entry_at(repo, commit, path) if path else None
    if path and not entry:
        raise not_found()
    if not entry or entry.type == "tree":
        inside = objects.entries(repo, commit, "--", f"{path or '.'}/")
        return [shape(repo, ref, each) for each in inside[:LONGEST_LISTING]]
    content = repo.git_bytes("cat-file", "blob", entry.sha)
    if wants_raw(request):
        return raw(content)
    too_large = len(content) > repo.world.limits.inline_file_bytes
    return shape(repo, ref, entry) | ({"encoding": "none", "content": ""} if too_large else encoded(content))


@route("PUT /repos/{repo}/contents/{path}", reads="contents")
def put_file(request, repo, path):
    branch, head, old = starting_point(request, repo, path)
    blob = stored(repo, decoded(request.value("content", str, required=True)))
    sha = commit(request, repo, branch, head, (old.mode if old else "100644", blob, path))
    written = {"content": shape(repo, branch, entry_at(repo, sha, path)), "commit": git_shapes.git_commit(repo, sha)}
    return json_reply(written, 200 if old else 201)


@route("DELETE /repos/{repo}/contents/{path}", reads="contents")
def delete_file(request, repo, path):
    branch, head, old = starting_point(request, repo, path)
    if not old:
        raise not_found()
    return {
        "content": None,
        "commit": git_shapes.git_commit(repo, commit(request, repo, branch, head, (None, None, path))),
    }


def starting_point(request, repo, path):
    """The branch, its head and the file as it is. Changing a file takes its present hash."""
    access.require_write(request.actor, repo, "contents")
    branch, refs = request.value("branch", str) or repo.default_branch, repo.refs()
    if not (head := refs.get(f"refs/heads/{branch}")) and refs:
        raise Refusal(404, f"Branch {branch} not found")
    checked_path(path)
    old = head and entry_at(repo, head, path)
    if old and old.sha != (claimed := request.value("sha", str, required=True)):
        raise Refusal(409, f"{path} does not match {claimed}")
    return branch, head, old


def commit(request, repo, branch, head, change):
    tree, message = objects.write_tree(repo, head, [change]), request.value("message", str, required=True)
    sha = objects.write_commit(repo, request.actor.login, tree, [head] if head else [], message)
    branches.move(repo, request.actor, f"refs/heads/{branch}", head or objects.ABSENT, sha)
    return sha


def entry_at(repo, commit, path):
    return next(iter(objects.entries(repo, commit, "--", path)), None)


def shape(repo, ref, entry):
    links = {
        "self": f"{repository_url(repo)}/contents/{quote(entry.path)}?ref={quote(ref)}",
        "git": git_shapes.pointer(repo, entry.type, entry.sha)["url"],
        "html": f"{WEB_URL}/{repo.full_name}/{entry.type}/{ref}/{quote(entry.path)}",
    }
    return {
        "type": TYPES.get(entry.mode, "file"),
        "name": entry.path.rpartition("/")[2],
        "path": entry.path,
        "sha": entry.sha,
        "size": entry.size or 0,
        "url": links["self"],
        "git_url": links["git"],
        "html_url": links["html"],
        "download_url": None,
        "_links": links,
    }
