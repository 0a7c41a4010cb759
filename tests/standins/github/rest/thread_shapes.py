"""The JSON of issues, pull requests and what hangs on them, in API version 2026-03-10."""

from urllib.parse import quote

from .. import labels
from ..access import association
from ..names import timestamp, web_url
from ..pulls import Pull
from ..threads import REACTIONS
from .account_shapes import app, identity, links, repository, repository_url, user


def label(repo, label):
    return {
        **identity(label),
        **dict.fromkeys(["archived_at", "archived_by"]),
        "url": f"{repository_url(repo)}/labels/{quote(label.name)}",
        "name": label.name,
        "color": label.color,
        "description": label.description,
        "default": False,
    }


def labels_on(issue):
    return [label(issue.repo, each) for each in labels.on(issue)]


def reaction(world, reaction):
    said = {"content": reaction.content, "created_at": timestamp(reaction.created_at)}
    return identity(reaction) | {"user": user(world, reaction.login)} | said


def post(post):
    return {
        **identity(post),
        "html_url": web_url(post),
        "user": user(post.repo.world, post.author),
        "author_association": association(post.repo, post.author),
        "body": post.body,
        "created_at": timestamp(post.created_at),
        "updated_at": timestamp(post.updated_at),
    }


def reactions_and_app(post, url):
    world, contents = post.repo.world, [content for _, content in post.reactions]
    counts = {content: contents.count(content) for content in REACTIONS}
    return {
        "reactions": {"url": f"{url}/reactions", "total_count": len(contents), **counts},
        "performed_via_github_app": app(world) if post.author == world.app.bot else None,
    }


def issue_url(issue):
    return f"{repository_url(issue.repo)}/issues/{issue.number}"


def comment(comment):
    url = f"{repository_url(comment.repo)}/issues/comments/{comment.id}"
    return post(comment) | reactions_and_app(comment, url) | {"url": url, "issue_url": issue_url(comment.issue)}


def thread(issue):
    return {
        **post(issue),
        "number": issue.number,
        "title": issue.title,
        "state": issue.state,
        "closed_at": timestamp(issue.closed_at),
        "labels": labels_on(issue),
        "assignees": [],
        "milestone": None,
        "locked": False,
    }


def issue(issue):
    return {
        **thread(issue),
        **links(issue_url(issue), "comments events labels"),
        **reactions_and_app(issue, issue_url(issue)),
        **({"pull_request": pull_summary(issue), "draft": issue.draft} if isinstance(issue, Pull) else {}),
        "repository_url": repository_url(issue.repo),
        "state_reason": None if isinstance(issue, Pull) else issue.state_reason,
        "comments": len(issue.comments),
    }


def pull_summary(pull):
    return {
        "url": f"{repository_url(pull.repo)}/pulls/{pull.number}",
        "html_url": web_url(pull),
        "diff_url": f"{web_url(pull)}.diff",
        "patch_url": f"{web_url(pull)}.patch",
        "merged_at": timestamp(pull.closed_at) if pull.merged else None,
    }


def branch(repo, name, sha):
    owner = user(repo.world, repo.owner)
    return {"label": f"{repo.owner}:{name}", "ref": name, "sha": sha, "user": owner, "repo": repository(repo)}


def listed_pull(pull):
    summary = pull_summary(pull)
    urls = summary | links(summary["url"], "commits review_comment review_comments statuses")
    urls |= {"issue_url": issue_url(pull), "comments_url": f"{issue_url(pull)}/comments"}
    related = ["comments", "commits", "html", "issue", "review_comment", "review_comments", "statuses"]
    return {
        **thread(pull),
        **urls,
        "_links": {"self": {"href": urls["url"]}} | {name: {"href": urls[f"{name}_url"]} for name in related},
        "head": branch(pull.repo, pull.head, pull.head_sha),
        "base": branch(pull.repo, pull.base, pull.base_sha),
        "draft": pull.draft,
        "auto_merge": None,
    }


def pull(pull, asked=False):
    mergeable = pull.mergeable(asked)
    return {
        **listed_pull(pull),
        **pull.size(),
        "merged": pull.merged,
        "merged_by": user(pull.repo.world, pull.merged_by) if pull.merged else None,
        "mergeable": mergeable,
        "mergeable_state": {True: "clean", False: "dirty", None: "unknown"}[mergeable],
        "maintainer_can_modify": False,
        "comments": len(pull.comments),
        "review_comments": len(pull.review_comments),
    }
