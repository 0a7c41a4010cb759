"""Reviews of a pull request, and their comments on its lines. A review is submitted at once, never left pending."""

import re
from dataclasses import dataclass, field

from . import access
from .limits import check_length
from .messages import Refusal, invalid
from .objects import resolve
from .threads import Post, check_comment

STATES = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}
HUNK_START = re.compile(r"@@ -(\d+)\S* \+(\d+)")


@dataclass(kw_only=True, eq=False)
class Review(Post):
    permission = "pull_requests"

    pull: object = field(repr=False)
    state: str
    commit_id: str

    def announce(self, action, login, **more):
        subjects = {"action": action, "pull_request": self.pull, "review": self, **more}
        self.repo.world.announce(self.repo, "pull_request_review", login, **subjects)

    def edit(self, actor, body):
        edit(self, actor, body)


@dataclass(frozen=True)
class Place:
    path: str
    line: int | None = None  # None for the whole file
    side: str = "RIGHT"
    start_line: int | None = None
    position: int = 1
    diff_hunk: str = ""


@dataclass(kw_only=True, eq=False)
class ReviewComment(Post):
    permission = "pull_requests"

    review: Review = field(repr=False)
    place: Place
    in_reply_to: object = field(default=None, repr=False)

    @property
    def pull(self):
        return self.review.pull

    def announce(self, action, login, **more):
        subjects = {"action": action, "pull_request": self.pull, "comment": self, **more}
        self.repo.world.announce(self.repo, "pull_request_review_comment", login, **subjects)

    def edit(self, actor, body):
        edit(self, actor, body)

    def delete(self, actor):
        self.require_author_or(actor, "write")
        self.pull.review_comments.remove(self)
        self.pull.touch()
        self.announce("deleted", actor.login)

    def reply(self, actor, body):
        if self.in_reply_to:
            raise unplaced("in_reply_to", "must be the first comment of its thread")
        return comment(self.pull, actor, body, self.place, self.review.commit_id, in_reply_to=self)


def edit(post, actor, body):
    post.require_author_or(actor, "write")
    check_comment(post.repo, body)
    post.repo.world.meter.spend_edit(actor)
    post.pull.touch()
    post.rewrite(actor, body)


def submit(pull, actor, event, body, remarks=(), commit_id=None):
    """`remarks` are (body, place)."""
    access.require_write(actor, pull.repo, pull.permission, "read")
    if event != "COMMENT" and actor.login == pull.author:
        raise Refusal(422, "Unprocessable Entity", [{"code": "custom", "message": "One cannot judge one's own work"}])
    if event != "APPROVE" and not (body or remarks):
        raise invalid("PullRequestReview", "missing_field", field="body")
    check_length("PullRequestReview", "body", body, pull.repo.world.limits.body)
    for text, _ in remarks:
        check_comment(pull.repo, text)
    pull.repo.world.meter.spend_content(actor, 1 + len(remarks))
    review = add_review(pull, actor, STATES[event], body, commit_id)
    for text, place in remarks:
        add_comment(review, text, place)
    return review


def comment(pull, actor, body, place, commit_id, in_reply_to=None):
    """GitHub wraps a lone comment in a review with no body."""
    access.require_write(actor, pull.repo, pull.permission, "read")
    check_comment(pull.repo, body)
    pull.repo.world.meter.spend_content(actor)
    return add_comment(add_review(pull, actor, "COMMENTED", "", commit_id), body, place, in_reply_to)


def add_review(pull, actor, state, body, commit_id):
    said = {"author": actor.login, "body": body or "", "state": state}
    review = Review(repo=pull.repo, pull=pull, commit_id=commit_id or pull.head_sha, **said)
    pull.reviews.append(review)
    pull.touch()
    review.announce("submitted", actor.login)
    return review


def add_comment(review, body, place, in_reply_to=None):
    said = {"author": review.author, "body": body, "place": place, "in_reply_to": in_reply_to}
    comment = ReviewComment(repo=review.repo, review=review, **said)
    review.pull.review_comments.append(comment)
    comment.announce("created", review.author)
    return comment


def locate(pull, commit_id, path, line=None, side="RIGHT", start_line=None, position=None):
    """Only what the diff shows can be commented on. With no line and no position, the place is the file."""
    if not (sha := resolve(pull.repo, commit_id or pull.head_sha)):
        raise unplaced("commit_id", "is not part of the pull request")
    if not (diff := pull.repo.git("diff", f"{pull.base_sha}...{sha}", "--", f":(literal){path}")):
        raise unplaced("path", "could not be resolved")
    if line is None and position is None:
        return Place(path)
    for at, numbers, hunk in rows_of(diff):
        if numbers.get(side) == line if line is not None else at == position:
            side = side if side in numbers else "LEFT"
            return Place(path, numbers[side], side, start_line, at, "\n".join(hunk))
    raise unplaced("line", "must be part of the diff")


def rows_of(diff):
    """Each row's position, its line number on each side that has it, and its hunk so far."""
    rows = diff.partition("\n@@")[2]
    for position, row in enumerate(f"@@{rows}".split("\n") if rows else []):
        if start := HUNK_START.match(row):
            hunk, upcoming = [row], {"LEFT": int(start[1]), "RIGHT": int(start[2])}
        elif sides := {"-": ["LEFT"], "+": ["RIGHT"], " ": ["LEFT", "RIGHT"]}.get(row[:1]):
            hunk.append(row)
            yield position, {side: upcoming[side] for side in sides}, hunk
            upcoming |= {side: upcoming[side] + 1 for side in sides}


def unplaced(name, message):
    return invalid("PullRequestReviewComment", "custom", field=name, message=f"{name} {message}")
