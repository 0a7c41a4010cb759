"""Filtering, ordering and paging of lists."""

import math
from datetime import UTC, datetime
from urllib.parse import urlencode

from ..messages import invalid, json_reply

DEFAULT_PAGE, LARGEST_PAGE = 30, 100
ORDERS = {
    "created": lambda post: (post.created_at, post.id),
    "updated": lambda post: (post.updated_at, post.id),
    "comments": lambda post: (len(post.comments), post.id),
}


def in_state(request, threads):
    state = request.option("state", "open", "closed", "all")
    return [thread for thread in threads if state in ("all", thread.state)]


def updated_since(request, posts):
    """Includes the second that is named."""
    if "since" not in request.query:
        return posts
    try:
        since = datetime.fromisoformat(request.query["since"])
    except ValueError:
        raise invalid("Query", "invalid", field="since") from None
    second = int(since.replace(tzinfo=since.tzinfo or UTC).timestamp())
    return [post for post in posts if post.updated_at >= second]


def ordered(request, posts, *sorts, direction="desc"):
    descending = request.option("direction", direction, "asc", "desc") == "desc"
    return sorted(posts, key=ORDERS[request.option("sort", *sorts)], reverse=descending)


def page(request, items, shape, under=None):
    """One page, with its Link header. Some lists come in an object, `under` a key."""
    size = min(positive(request, "per_page", DEFAULT_PAGE), LARGEST_PAGE)
    number, last = positive(request, "page", 1), math.ceil(len(items) / size)
    shown = [shape(item) for item in items[(number - 1) * size : number * size]]
    neighbours = {"prev": number - 1, "first": 1} if number > 1 else {}
    neighbours |= {"next": number + 1, "last": last} if number < last else {}
    links = ", ".join(
        f'<{request.origin}{request.path}?{urlencode(request.query | {"page": target})}>; rel="{relation}"'
        for relation, target in neighbours.items()
    )
    data = {"total_count": len(items), under: shown} if under else shown
    return json_reply(data, headers={"Link": links} if links else None)


def positive(request, name, default):
    text = request.query.get(name, "")
    return int(text) if text.isdecimal() and int(text) > 0 else default
