"""How times, node ids and web addresses are written, in REST and GraphQL alike."""

import time

from .pulls import Pull
from .reviews import Review, ReviewComment
from .server import WEB_HOST
from .threads import Comment

WEB_URL = f"http://{WEB_HOST}"


def timestamp(seconds):
    return None if seconds is None else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def node_id(thing):
    return f"{type(thing).__name__}_{thing.id}"


def web_url(post):
    if isinstance(post, Comment):
        return f"{web_url(post.issue)}#issuecomment-{post.id}"
    if isinstance(post, Review):
        return f"{web_url(post.pull)}#pullrequestreview-{post.id}"
    if isinstance(post, ReviewComment):
        return f"{web_url(post.pull)}#discussion_r{post.id}"
    return f"{WEB_URL}/{post.repo.full_name}/{'pull' if isinstance(post, Pull) else 'issues'}/{post.number}"
