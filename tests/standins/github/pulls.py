"""Pull requests between two branches of one repository."""

import re
from dataclasses import dataclass, field

from . import access, activity
from .messages import Refusal, invalid
from .objects import is_ancestor
from .threads import Issue, add_thread, check_issue

CLOSING_KEYWORD = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)", re.IGNORECASE)


@dataclass(kw_only=True, eq=False)
class Pull(Issue):
    permission = "pull_requests"

    head: str
    base: str
    draft: bool
    head_sha: str | None = None
    base_sha: str | None = None
    merged_by: str | None = None
    tested: tuple | None = None  # the base and head for which `mergeable` is known
    reviews: list = field(default_factory=list)
    review_comments: list = field(default_factory=list)

    def announce(self, action, login, **more):
        world = self.repo.world
        world.announce(self.repo, "pull_request", login, action=action, number=self.number, pull_request=self, **more)

    def mergeable(self, asked=False):
        """None until someone has asked: the first to ask after a change only starts the test."""
        known = self.state == "open" and self.tested == (self.base_sha, self.head_sha)
        if asked:
            self.tested = self.base_sha, self.head_sha
        return bool(self.merged_tree()) if known else None

    @property
    def merged(self):
        return self.merged_by is not None

    def size(self):
        changes = self.repo.try_git("diff", "--numstat", f"{self.base_sha}...{self.head_sha}") or ""
        files = [line.replace("-", "0").split("\t") for line in changes.splitlines()]  # a binary file has dashes
        return {
            "commits": int(self.repo.git("rev-list", "--count", f"{self.base_sha}..{self.head_sha}")),
            "additions": sum(int(file[0]) for file in files),
            "deletions": sum(int(file[1]) for file in files),
            "changed_files": len(files),
        }

    def follow(self, refs, login=None):
        """Catches up with pushes. Deleting either branch closes it, and pushing its head to its base merges it."""
        head_sha, base_sha = refs.get(f"refs/heads/{self.head}"), refs.get(f"refs/heads/{self.base}")
        if not (head_sha and base_sha):
            self.set_state("closed", login=login)
        elif head_sha != self.head_sha:
            before, self.head_sha, self.base_sha = self.head_sha, head_sha, base_sha
            self.repo.git("update-ref", f"refs/pull/{self.number}/head", head_sha)
            self.touch()
            if before:
                self.announce("synchronize", login, before=before, after=head_sha)
        elif login and base_sha != self.base_sha and is_ancestor(self.repo, head_sha, base_sha):
            self.merged_by = login
            self.set_state("closed", login=login)
        else:
            self.base_sha = base_sha

    def check_state(self, state):
        if self.merged:
            raise refused("state cannot be changed. The pull request has been merged.")
        if state == "open":
            check_branches(self.repo, self.head, self.base)

    def retarget(self, actor, base):
        self.require_author_or(actor, "write")
        if base != self.base:
            check_branches(self.repo, self.head, base)
            self.base = base
            self.touch()

    def mark_ready(self, actor):
        self.require_author_or(actor, "write")
        self.draft = False
        self.touch()
        self.announce("ready_for_review", actor.login)

    def merged_tree(self):
        """None where the branches conflict."""
        return self.repo.try_git("merge-tree", "--write-tree", self.base_sha, self.head_sha)

    def merge(self, actor, method, expected_sha, title, message):
        repo = self.repo
        access.require_write(actor, repo, "contents")
        if method == "rebase":
            raise Refusal(405, "Rebase merges are not allowed on this repository.")
        if self.draft:
            raise Refusal(405, "Pull Request is still a draft")
        if self.state != "open" or not (tree := self.merged_tree()):
            raise Refusal(405, "Pull Request is not mergeable")
        if expected_sha not in (None, self.head_sha):
            raise Refusal(409, "Head branch was modified. Review and try the merge again.")
        parents = ["-p", self.base_sha] + (["-p", self.head_sha] if method == "merge" else [])
        text = f"{title or f'{self.title} (#{self.number})'}\n\n{message or ''}"
        sha = repo.git("commit-tree", tree, *parents, input=text.encode())
        if repo.try_git("update-ref", f"refs/heads/{self.base}", sha, self.base_sha) is None:
            raise Refusal(405, "Base branch was modified. Review and try the merge again.")
        self.merged_by = actor.login
        self.set_state("closed", login=actor.login)
        activity.moved(repo, actor.login, [(f"refs/heads/{self.base}", self.base_sha, sha)], "pr_merge")
        if self.base == repo.default_branch:
            close_named_issues(repo, actor, f"{self.body}\n{repo.git('log', '--format=%B', f'{self.base_sha}..{sha}')}")
        return sha


def open_pull(repo, actor, title, body, head, base, draft):
    access.require_write(actor, repo, Pull.permission, "read")
    access.require_read(actor, repo, "contents")
    check_issue(repo, title, body)
    head = head.removeprefix(f"{repo.owner}:")
    check_branches(repo, head, base)
    if draft and not repo.allows_drafts:
        raise refused("Draft pull requests are not supported in this repository.")
    pull = add_thread(repo, actor, Pull, title=title, body=body or None, head=head, base=base, draft=draft)
    pull.follow(repo.refs())
    pull.announce("opened", actor.login)
    return pull


def check_branches(repo, head, base):
    refs = repo.refs()
    for side, branch in (("head", head), ("base", base)):
        if f"refs/heads/{branch}" not in refs:
            raise invalid("PullRequest", "invalid", field=side)
    if any((pull.state, pull.head, pull.base) == ("open", head, base) for pull in repo.pulls.values()):
        raise refused(f"A pull request already exists for {repo.owner}:{head}.")
    fork_point = repo.try_git("merge-base", f"refs/heads/{base}", f"refs/heads/{head}")
    if not fork_point:
        raise refused(f"The {head} branch has no history in common with {base}")
    if fork_point == refs[f"refs/heads/{head}"]:
        raise refused(f"No commits between {base} and {head}")


def close_named_issues(repo, actor, text):
    for number in CLOSING_KEYWORD.findall(text):
        if (issue := repo.issues.get(int(number))) and issue.state == "open":
            issue.set_state("closed", login=actor.login)


def refused(message):
    return invalid("PullRequest", "custom", message=message)
