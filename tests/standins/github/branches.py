"""Moving a ref through the API, under the rules that the pre-receive hook applies to a push."""

from . import access, activity
from .messages import Refusal, not_found
from .objects import ABSENT


def move(repo, actor, ref, before, after):
    access.require_write(actor, repo, "contents")
    if ref.startswith("refs/pull/"):
        raise Refusal(422, "refs/pull/* is read-only.")
    if after != ABSENT and not access.may_write(actor, repo, "workflows") and brings_workflows(repo, after):
        raise access.forbidden(actor) if actor.installation else not_found()
    change = ["-d", ref] if after == ABSENT else [ref, after]
    if repo.try_git("update-ref", *change, before) is None:
        raise Refusal(422, "Reference update failed")
    if before != after:
        activity.moved(repo, actor.login, [(ref, before, after)])


def brings_workflows(repo, sha):
    return repo.git(
        "log", "-c", "--full-history", "--format=", "--name-only", sha, "--not", "--all", "--", ".github/workflows"
    )
