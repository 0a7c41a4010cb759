"""The JSON of refs and commits."""

from ..names import WEB_URL
from ..objects import read_commit
from .account_shapes import repository_url, user

UNSIGNED = {"verified": False, "reason": "unsigned", "signature": None, "payload": None, "verified_at": None}


def pointer(repo, kind, sha):
    return {"sha": sha, "url": f"{repository_url(repo)}/git/{kind}s/{sha}"}


def ref(repo, name, sha):
    target = pointer(repo, "commit", sha) | {"type": "commit"}
    return {"ref": name, "node_id": f"Ref_{name}", "url": f"{repository_url(repo)}/git/{name}", "object": target}


def commit_pointer(repo, sha):
    return pointer(repo, "commit", sha) | {"html_url": f"{WEB_URL}/{repo.full_name}/commit/{sha}"}


def git_commit(repo, sha):
    facts = read_commit(repo, sha)
    return {
        **facts,
        **commit_pointer(repo, sha),
        "node_id": f"Commit_{sha}",
        "tree": pointer(repo, "tree", facts["tree"]),
        "parents": [commit_pointer(repo, parent) for parent in facts["parents"]],
        "verification": UNSIGNED,
    }


def commit(repo, sha):
    inner, url = git_commit(repo, sha), f"{repository_url(repo)}/commits/{sha}"
    names = {who: inner[who]["name"] for who in ("author", "committer")}
    return {
        **{key: inner.pop(key) for key in ("sha", "node_id", "html_url", "parents")},
        **{who: user(repo.world, name) if repo.world.account(name) else None for who, name in names.items()},
        "url": url,
        "comments_url": f"{url}/comments",
        "commit": inner | {"comment_count": 0},
    }
