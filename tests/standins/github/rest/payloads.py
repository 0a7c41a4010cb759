"""The JSON of webhooks. It is that of REST, with some fields that the API has dropped."""

from ..labels import Label
from ..names import WEB_URL
from ..objects import ABSENT, read_commit
from ..pulls import Pull
from ..reviews import Review, ReviewComment
from ..threads import Comment
from . import review_shapes, thread_shapes
from .account_shapes import repository, user

OLDER_FIELDS = {"assignee": None, "active_lock_reason": None}
MOST_COMMITS = 2048


def payload(repo, login, subjects):
    installation = repo.world.app.installation_on(repo.owner)
    common = {
        "repository": repository(repo),
        "sender": user(repo.world, login),
        "installation": {"id": installation.id, "node_id": f"Installation_{installation.id}"},
    }
    if "move" in subjects:
        return common | push(repo, subjects["move"])
    return common | {key: shaped(repo, key, subject) for key, subject in subjects.items()}


def shaped(repo, key, subject):
    if key == "issue":
        return thread_shapes.issue(subject) | OLDER_FIELDS
    match subject:
        case Pull():
            unasked = {"merge_commit_sha": None, "requested_reviewers": [], "requested_teams": []}
            return thread_shapes.pull(subject) | OLDER_FIELDS | unasked
        case Comment():
            return thread_shapes.comment(subject)
        case Review():
            return review_shapes.review(subject) | {"state": subject.state.lower()}
        case ReviewComment():
            return review_shapes.comment(subject)
        case Label():
            return thread_shapes.label(repo, subject)
    return subject


def push(repo, move):
    created, deleted = move.before == ABSENT, move.after == ABSENT
    known = ["--not", f"--exclude={move.ref}", "--glob=refs/heads/*"] if created else [f"^{move.before}"]
    shas = [] if deleted else repo.git("rev-list", "--reverse", f"-{MOST_COMMITS}", move.after, *known).split()
    return {
        "ref": move.ref,
        "before": move.before,
        "after": move.after,
        "created": created,
        "deleted": deleted,
        "forced": move.type == "force_push",
        "base_ref": None,
        "compare": f"{WEB_URL}/{repo.full_name}/compare/{move.before[:12]}...{move.after[:12]}",
        "commits": [commit(repo, sha) for sha in shas],
        "head_commit": None if deleted else commit(repo, move.after),
        "pusher": {"name": move.login, "email": None},
    }


def commit(repo, sha):
    facts = read_commit(repo, sha)
    words = repo.git("diff-tree", "-r", "-z", "--root", "--no-commit-id", "--name-status", sha).split("\0")
    changes = list(zip(words[::2], words[1::2], strict=False))
    return {
        "id": sha,
        "tree_id": facts["tree"],
        "distinct": True,
        "timestamp": facts["committer"]["date"],
        "url": f"{WEB_URL}/{repo.full_name}/commit/{sha}",
        **{key: facts[key] for key in ("author", "committer", "message")},
        **{
            key: [path for status, path in changes if status == letter]
            for key, letter in (("added", "A"), ("removed", "D"), ("modified", "M"))
        },
    }
