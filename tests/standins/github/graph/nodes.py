"""GraphQL objects, as dictionaries. A field that takes arguments is a function."""

from .. import access, labels
from ..activity import follow_branches
from ..messages import Refusal
from ..names import WEB_URL, node_id, timestamp, web_url
from ..pulls import Pull
from ..reviews import Review, ReviewComment
from ..threads import REACTIONS, Issue

LARGEST_PAGE = 100
REACTION_NAMES = {"+1": "THUMBS_UP", "-1": "THUMBS_DOWN"}


def connection(items, shape=None):
    def resolve(_, first=None, last=None, after=None, **_ordering):
        if max(first or 0, last or 0) > LARGEST_PAGE:
            raise Refusal(422, f"A connection gives at most {LARGEST_PAGE} records at a time.")
        start = max(0, len(items) - last) if last else int(after or 0)
        shown = items[start : start + (first or last or 0)]
        end = start + len(shown)
        page = {"hasNextPage": end < len(items), "endCursor": str(end)}
        return {"nodes": [shape(item) for item in shown], "totalCount": len(items), "pageInfo": page}

    return resolve


NOTHING = connection([])


def account(world, login):
    """Unlike REST, GraphQL leaves "[bot]" off a bot's login."""
    if login is None:
        return None
    found = world.account(login)
    return {"__typename": found.type, "id": node_id(found), "login": found.login.removesuffix("[bot]")}


def label(label):
    return {"id": node_id(label), "name": label.name, "color": label.color, "description": label.description}


def repository(repo, viewer):
    def one_of(threads, what):
        def resolve(_, number):
            if number not in threads:
                raise Refusal(404, f"Could not resolve to {what} with the number of {number}.")
            return thread(threads[number], viewer)

        return resolve

    def newest_pulls(info, headRefName=None, states=None, **paging):
        pulls = [thread(pull, viewer) for pull in reversed(repo.pulls.values()) if headRefName in (None, pull.head)]
        return connection([pull for pull in pulls if not states or pull["state"] in states], dict)(info, **paging)

    role = None if viewer.installation else access.role_of(repo, viewer.login).upper()
    return {
        "id": node_id(repo),
        "databaseId": repo.id,
        "name": repo.name,
        "nameWithOwner": repo.full_name,
        "owner": account(repo.world, repo.owner),
        "url": f"{WEB_URL}/{repo.full_name}",
        "viewerPermission": role,
        "defaultBranchRef": {"name": repo.default_branch},
        **dict.fromkeys(["hasIssuesEnabled", "mergeCommitAllowed", "squashMergeAllowed"], True),
        **dict.fromkeys(["hasWikiEnabled", "rebaseMergeAllowed"], False),
        "label": lambda _, name: label(repo.labels[name.lower()]) if name.lower() in repo.labels else None,
        "labels": connection([repo.labels[name] for name in sorted(repo.labels)], label),
        "pinnedIssues": connection(repo.pinned, lambda issue: {"issue": thread(issue, viewer)}),
        "issue": one_of(repo.issues, "an Issue"),
        "pullRequest": one_of(repo.pulls, "a PullRequest"),
        "pullRequests": newest_pulls,
        "issueOrPullRequest": one_of(repo.threads, "an issue or pull request"),
    }


def post(post, viewer):
    contents = [content for _, content in post.reactions]
    return {
        "id": node_id(post),
        "url": web_url(post),
        "body": post.body or "",
        "author": account(post.repo.world, post.author),
        "authorAssociation": access.association(post.repo, post.author),
        "viewerDidAuthor": viewer.login == post.author,
        "createdAt": timestamp(post.created_at),
        "updatedAt": timestamp(post.updated_at),
        "editor": account(post.repo.world, post.editor),
        "lastEditedAt": timestamp(post.edited_at),
        "includesCreatedEdit": post.edits > 0,
        "isMinimized": False,
        "reactionGroups": [
            {"content": REACTION_NAMES.get(each, each.upper()), "users": {"totalCount": contents.count(each)}}
            for each in REACTIONS
        ],
    }


def any_post(found, viewer):
    if isinstance(found, Issue):
        return thread(found, viewer)
    access.require_read(viewer, found.repo, found.permission)
    own_fields = {"__typename": "IssueComment"}
    if isinstance(found, Review):
        verdict = {"state": found.state, "submittedAt": timestamp(found.created_at), "commit": {"oid": found.commit_id}}
        own_fields = {"__typename": "PullRequestReview", **verdict}
    if isinstance(found, ReviewComment):
        own_fields = {"__typename": "PullRequestReviewComment", "path": found.place.path, "line": found.place.line}
    return post(found, viewer) | own_fields


def thread(issue, viewer):
    access.require_read(viewer, issue.repo, issue.permission)
    own_fields = pull_fields(issue, viewer) if isinstance(issue, Pull) else issue_fields(issue, viewer)
    return {
        **post(issue, viewer),
        "number": issue.number,
        "title": issue.title,
        "state": issue.state.upper(),
        "closed": issue.state == "closed",
        "closedAt": timestamp(issue.closed_at),
        "labels": connection(labels.on(issue), label),
        "comments": connection(issue.comments, lambda comment: post(comment, viewer)),
        **dict.fromkeys(["assignees", "projectCards", "projectItems"], NOTHING),
        **own_fields,
    }


def issue_fields(issue, viewer):
    return {
        "__typename": "Issue",
        "isPinned": issue in issue.repo.pinned,
        "stateReason": issue.state_reason and issue.state_reason.upper(),
        "repository": repository(issue.repo, viewer),
        "subIssuesSummary": dict.fromkeys(["total", "completed", "percentCompleted"], 0),
        **dict.fromkeys(["subIssues", "blockedBy", "blocking"], NOTHING),
    }


def pull_fields(pull, viewer):
    follow_branches(pull.repo)
    size = pull.size()
    return {
        "__typename": "PullRequest",
        "state": "MERGED" if pull.merged else pull.state.upper(),
        "isDraft": pull.draft,
        "baseRefName": pull.base,
        "headRefName": pull.head,
        "headRefOid": pull.head_sha,
        "headRepository": repository(pull.repo, viewer),
        "headRepositoryOwner": account(pull.repo.world, pull.repo.owner),
        "mergeable": lambda _: {True: "MERGEABLE", False: "CONFLICTING", None: "UNKNOWN"}[pull.mergeable(asked=True)],
        "additions": size["additions"],
        "deletions": size["deletions"],
        "changedFiles": size["changed_files"],
        "commits": connection(range(size["commits"]), lambda _: {"commit": {}}),
        **dict.fromkeys(["isCrossRepository", "maintainerCanModify"], False),
        "reviews": connection(pull.reviews, lambda review: any_post(review, viewer)),
        "reviewRequests": NOTHING,
    }
