"""Blobs, trees and commits."""

import base64

from .. import access, objects
from ..messages import Refusal, Reply, json_reply, not_found
from . import git_shapes
from .refs import object_named, refs_of
from .routing import route

MODES = ["100644", "100755", "120000", "040000"]


@route("GET /repos/{repo}/git/blobs/{sha}", reads="contents")
def get_blob(request, repo, sha):
    content = repo.git_bytes("cat-file", "blob", sha := existing(repo, sha, "blob"))
    if wants_raw(request):
        return raw(content)
    return git_shapes.pointer(repo, "blob", sha) | encoded(content) | {"size": len(content), "node_id": f"Blob_{sha}"}


@route("POST /repos/{repo}/git/blobs", reads="contents")
def create_blob(request, repo):
    require_writable(request, repo)
    text, encoding = (
        request.value("content", str, required=True),
        request.value("encoding", str, choices=["utf-8", "base64"]),
    )
    sha = stored(repo, decoded(text) if encoding == "base64" else text.encode())
    return json_reply(git_shapes.pointer(repo, "blob", sha), 201)


@route("GET /repos/{repo}/git/trees/{ref}", reads="contents")
def get_tree(request, repo, ref):
    """Any value of `recursive` turns it on, even "false"."""
    return tree(repo, existing(repo, ref, "tree"), *(["-r", "-t"] if "recursive" in request.query else []))


@route("POST /repos/{repo}/git/trees", reads="contents")
def create_tree(request, repo):
    require_writable(request, repo)
    base = request.value("base_tree", str)
    changes = [
        each for item in request.value("tree", list, required=True) for each in changes_in(request.part(item), repo)
    ]
    return json_reply(tree(repo, objects.write_tree(repo, base and object_named(repo, base, "tree"), changes)), 201)


@route("GET /repos/{repo}/git/commits/{sha}", reads="contents")
def get_commit(request, repo, sha):
    return git_shapes.git_commit(repo, existing(repo, sha, "commit"))


@route("POST /repos/{repo}/git/commits", reads="contents")
def create_commit(request, repo):
    require_writable(request, repo)
    root = object_named(repo, request.value("tree", str, required=True), "tree")
    parents = [object_named(repo, str(parent)) for parent in request.value("parents", list) or []]
    sha = objects.write_commit(repo, request.actor.login, root, parents, request.value("message", str, required=True))
    return json_reply(git_shapes.git_commit(repo, sha), 201)


def require_writable(request, repo):
    access.require_write(request.actor, repo, "contents")
    refs_of(repo)


def existing(repo, name, kind):
    """A folder can be named as REF:PATH."""
    refs_of(repo)
    if ":" in name:
        name = repo.try_git("rev-parse", "--verify", "--end-of-options", name)
    if not name or not (sha := objects.resolve(repo, name, kind)):
        raise not_found()
    return sha


def changes_in(item, repo):
    path, mode = checked_path(item.value("path", str, required=True)), item.value("mode", str, True, MODES)
    if ("sha" in item.json) == ("content" in item.json):
        raise Refusal(422, "Must supply either tree.sha or tree.content, and not both.")
    if "content" in item.json:
        return [(mode, stored(repo, item.value("content", str, required=True).encode()), path)]
    sha = item.value("sha", str)
    if sha and mode == "040000":
        inner = objects.entries(repo, "-r", object_named(repo, sha, "tree"))
        return [(each.mode, each.sha, f"{path}/{each.path}") for each in inner]
    return [(mode, sha and object_named(repo, sha, "blob"), path)]


def checked_path(path):
    if {"", ".", "..", ".git"} & set(path.split("/")):
        raise Refusal(422, "path contains a malformed path component")
    return path


def tree(repo, sha, *options):
    listed = [
        {key: value for key, value in each._asdict().items() if value is not None}
        | git_shapes.pointer(repo, each.type, each.sha)
        for each in objects.entries(repo, *options, sha)
    ]
    return git_shapes.pointer(repo, "tree", sha) | {"tree": listed, "truncated": False}


def stored(repo, content):
    if len(content) > repo.world.limits.file_bytes:
        raise Refusal(422, "The file is too large to be processed.")
    return objects.write_blob(repo, content)


def decoded(text):
    try:
        return base64.b64decode(text.replace("\n", ""), validate=True)
    except ValueError:
        raise Refusal(422, "content is not valid Base64") from None


def encoded(content):
    return {"encoding": "base64", "content": base64.encodebytes(content).decode()}


def wants_raw(request):
    return ".raw" in request.headers.get("Accept", "")


def raw(content):
    return Reply(200, content, {"Content-Type": "application/vnd.github.raw"})
