"""The JSON of reviews and their comments."""

from ..names import timestamp, web_url
from .account_shapes import repository_url
from .thread_shapes import post, pull_summary, reactions_and_app


def on_pull(remark, **links):
    pull_url = pull_summary(remark.pull)["url"]
    links |= {"html": web_url(remark), "pull_request": pull_url}
    return post(remark) | {"pull_request_url": pull_url, "_links": {name: {"href": url} for name, url in links.items()}}


def review(review):
    """It does not tell whether it was edited: only GraphQL does."""
    undated = {key: value for key, value in on_pull(review).items() if key not in ("created_at", "updated_at")}
    return undated | {
        "state": review.state,
        "commit_id": review.commit_id,
        "submitted_at": timestamp(review.created_at),
    }


def comment(comment):
    url, place = f"{repository_url(comment.repo)}/pulls/comments/{comment.id}", comment.place
    return {
        **on_pull(comment, self=url),
        **dict.fromkeys(["commit_id", "original_commit_id"], comment.review.commit_id),
        **dict.fromkeys(["line", "original_line"], place.line or 1),
        **dict.fromkeys(["start_line", "original_start_line"], place.start_line),
        **dict.fromkeys(["position", "original_position"], place.position),
        **({"in_reply_to_id": comment.in_reply_to.id} if comment.in_reply_to else {}),
        "url": url,
        "pull_request_review_id": comment.review.id,
        "path": place.path,
        "diff_hunk": place.diff_hunk,
        "side": place.side,
        "start_side": place.side if place.start_line else None,
        "subject_type": "line" if place.line else "file",
        "reactions": reactions_and_app(comment, url)["reactions"],
    }
