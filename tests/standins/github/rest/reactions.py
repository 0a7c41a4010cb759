from ..messages import json_reply
from ..threads import REACTIONS
from . import thread_shapes
from .listing import page
from .routing import route


@route("GET /repos/{repo}/issues/{issue}/reactions", reads="issues")
@route("GET /repos/{repo}/issues/comments/{comment}/reactions", reads="issues")
@route("GET /repos/{repo}/pulls/comments/{review_comment}/reactions", reads="pull_requests")
def list_reactions(request, issue=None, comment=None):
    post, content = issue or comment, request.option("content", None, *REACTIONS)
    found = [each for each in post.reactions_given if content in (None, each.content)]
    return page(request, found, lambda each: thread_shapes.reaction(post.repo.world, each))


@route("POST /repos/{repo}/issues/{issue}/reactions", reads="issues")
@route("POST /repos/{repo}/issues/comments/{comment}/reactions", reads="issues")
@route("POST /repos/{repo}/pulls/comments/{review_comment}/reactions", reads="pull_requests")
def create_reaction(request, issue=None, comment=None):
    post = issue or comment
    reaction, is_new = post.react(request.actor, request.value("content", str, required=True, choices=REACTIONS))
    return json_reply(thread_shapes.reaction(post.repo.world, reaction), 201 if is_new else 200)
