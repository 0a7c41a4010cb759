"""Issues, their comments and reactions, and the rules for changing them. A pull request is an issue too."""

from dataclasses import dataclass, field

from . import access
from .limits import check_length
from .messages import Refusal, invalid

REACTIONS = ["+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"]


@dataclass
class Reaction:
    id: int
    login: str
    content: str
    created_at: int


@dataclass(kw_only=True, eq=False)
class Post:
    """What an issue and a comment have in common."""

    repo: object = field(repr=False)
    author: str
    body: str | None
    edits: int = 0
    editor: str | None = None
    edited_at: int | None = None

    def __post_init__(self):
        self.id = next(self.repo.world.ids)
        self.created_at = self.updated_at = self.repo.world.now()
        self.reactions_given = []

    @property
    def reactions(self):
        return [(each.login, each.content) for each in self.reactions_given]

    def touch(self):
        self.updated_at = self.repo.world.now()

    def rewrite(self, actor, body):
        if body != self.body:
            changes = {"body": {"from": self.body or ""}}
            self.body, self.editor, self.edited_at = body, actor.login, self.repo.world.now()
            self.edits += 1
            self.touch()
            self.announce("edited", actor.login, changes=changes)

    def require_author_or(self, actor, role):
        access.require_write(actor, self.repo, self.permission, "read" if actor.login == self.author else role)

    def react(self, actor, content):
        """The reaction, and whether it is new. Leaves `updated_at` alone."""
        access.require_write(actor, self.repo, self.permission, "read")
        for reaction in self.reactions_given:
            if (reaction.login, reaction.content) == (actor.login, content):
                return reaction, False
        self.reactions_given.append(Reaction(next(self.repo.world.ids), actor.login, content, self.repo.world.now()))
        return self.reactions_given[-1], True


@dataclass(kw_only=True, eq=False)
class Comment(Post):
    issue: object = field(repr=False)

    @property
    def permission(self):
        return self.issue.permission

    def announce(self, action, login, **more):
        self.repo.world.announce(
            self.repo, "issue_comment", login, action=action, issue=self.issue, comment=self, **more
        )

    def edit(self, actor, body):
        self.require_author_or(actor, "write")
        check_comment(self.repo, body)
        self.repo.world.meter.spend_edit(actor)
        self.issue.touch()
        self.rewrite(actor, body)

    def delete(self, actor):
        self.require_author_or(actor, "write")
        self.issue.comments.remove(self)
        self.issue.touch()
        self.announce("deleted", actor.login)


@dataclass(kw_only=True, eq=False)
class Issue(Post):
    permission = "issues"

    number: int
    title: str
    state: str = "open"
    state_reason: str | None = None
    closed_at: int | None = None
    labels: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    sub_issues: list = field(default_factory=list)

    def announce(self, action, login, **more):
        self.repo.world.announce(self.repo, "issues", login, action=action, issue=self, **more)

    def comment(self, actor, body):
        access.require_write(actor, self.repo, self.permission, "read")
        check_comment(self.repo, body)
        if len(self.comments) >= (most := self.repo.world.limits.comments_per_issue):
            raise Refusal(403, f"Commenting is disabled on issues with more than {most} comments")
        self.repo.world.meter.spend_content(actor)
        self.comments.append(Comment(repo=self.repo, issue=self, author=actor.login, body=body))
        self.touch()
        self.comments[-1].announce("created", actor.login)
        return self.comments[-1]

    def edit(self, actor, title=None, body=None, state=None, state_reason=None):
        """Changes whatever is not None."""
        self.require_author_or(actor, "triage" if title is None and body is None else "write")
        check_issue(self.repo, self.title if title is None else title, body)
        if state not in (None, self.state):
            self.check_state(state)
        self.repo.world.meter.spend_edit(actor)
        if title not in (None, self.title):
            changes, self.title = {"title": {"from": self.title}}, title
            self.touch()
            self.announce("edited", actor.login, changes=changes)
        if body is not None:
            self.rewrite(actor, body or None)
        if state not in (None, self.state):
            self.set_state(state, state_reason, actor.login)

    def pin(self, actor):
        access.require_write(actor, self.repo, self.permission)
        if self not in self.repo.pinned:
            if len(self.repo.pinned) >= (most := self.repo.world.limits.pinned_issues):
                raise Refusal(422, f"Maximum {most} pinned issues per repository")
            self.repo.pinned.append(self)

    def unpin(self):
        self.repo.pinned = [each for each in self.repo.pinned if each is not self]

    def check_state(self, state):
        """An issue can always be closed and reopened."""

    def set_state(self, state, reason=None, login=None):
        self.touch()
        self.state = state
        self.state_reason = (reason or "completed") if state == "closed" else "reopened"
        self.closed_at = self.updated_at if state == "closed" else None
        self.announce("closed" if state == "closed" else "reopened", login)


def open_issue(repo, actor, title, body):
    access.require_write(actor, repo, Issue.permission, "read")
    check_issue(repo, title, body)
    issue = add_thread(repo, actor, Issue, title=title, body=body or None)
    issue.announce("opened", actor.login)
    return issue


def add_thread(repo, actor, kind, **fields):
    repo.world.meter.spend_content(actor)
    number = repo.next_number()
    repo.threads[number] = kind(repo=repo, number=number, author=actor.login, **fields)
    return repo.threads[number]


def check_issue(repo, title, body):
    if not title.strip():
        raise invalid("Issue", "missing_field", field="title")
    check_length("Issue", "title", title, repo.world.limits.title)
    check_length("Issue", "body", body, repo.world.limits.body)


def check_comment(repo, body):
    if not body.strip():
        raise invalid("IssueComment", "unprocessable", field="data", message="Body cannot be blank")
    check_length("IssueComment", "body", body, repo.world.limits.body)
