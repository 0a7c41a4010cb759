"""Reading and writing git objects in a bare repository."""

import tempfile
from pathlib import Path
from typing import NamedTuple

ABSENT = "0" * 40


class Entry(NamedTuple):
    mode: str
    type: str
    sha: str
    size: int | None  # of a blob
    path: str


def entries(repo, *arguments):
    """Takes the arguments of `git ls-tree`. Where git finds nothing, there are none."""
    rows = (repo.try_git("--literal-pathspecs", "ls-tree", "-z", "--long", *arguments) or "").split("\0")[:-1]
    fields = [(*facts.split(), path) for facts, _, path in (row.partition("\t") for row in rows)]
    return [Entry(mode, type, sha, None if size == "-" else int(size), path) for mode, type, sha, size, path in fields]


def resolve(repo, name, kind="commit"):
    return repo.try_git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{{kind}}}")


def is_ancestor(repo, older, newer):
    return repo.try_git("merge-base", "--is-ancestor", older, newer) is not None


def write_blob(repo, content):
    return repo.git("hash-object", "-w", "--stdin", input=content)


def write_tree(repo, base, changes):
    """`changes` are (mode, sha, path), laid over `base`. A sha of None takes the path away."""
    lines = "".join(f"{mode if sha else 0} {sha or ABSENT}\t{path}\0" for mode, sha, path in changes)
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        repo.git("read-tree", base or "--empty", **index)
        repo.git("update-index", "-z", "--index-info", input=lines.encode(), **index)
        return repo.git("write-tree", **index)


def write_commit(repo, login, tree, parents, message):
    author = {"GIT_AUTHOR_NAME": login, "GIT_AUTHOR_EMAIL": f"{login}@users.noreply.github.localhost"}
    lineage = [word for parent in parents for word in ("-p", parent)]
    return repo.git("commit-tree", tree, *lineage, input=message.encode(), **author)


def file_entry(repo, path, text):
    """A file that begins with `#!` is executable."""
    if text is None:
        return None, None, path
    content = text if isinstance(text, bytes) else text.encode()
    return "100755" if content.startswith(b"#!") else "100644", write_blob(repo, content), path


def read_commit(repo, sha):
    """In the words of GitHub's JSON."""
    fields = repo.git("show", "--no-patch", "--format=%T%x00%P%x00%an%x00%ae%x00%aI%x00%cn%x00%ce%x00%cI%x00%B", sha)
    tree, parents, *people, message = fields.split("\0")
    author, committer = (dict(zip(["name", "email", "date"], each, strict=True)) for each in (people[:3], people[3:]))
    return {"tree": tree, "parents": parents.split(), "author": author, "committer": committer, "message": message}
