from ..messages import Reply, json_reply
from . import thread_shapes
from .listing import ordered, page, updated_since
from .routing import route


@route("GET /repos/{repo}/issues/comments", reads="issues")
def list_repository_comments(request, repo):
    found = updated_since(request, repo.comments)
    if "sort" in request.query:  # without it, `direction` is ignored
        found = ordered(request, found, "created", "updated")
    return page(request, found, thread_shapes.comment)


@route("GET /repos/{repo}/issues/{issue}/comments", reads="issues")
def list_issue_comments(request, issue):
    return page(request, updated_since(request, issue.comments), thread_shapes.comment)


@route("POST /repos/{repo}/issues/{issue}/comments", reads="issues")
def create_comment(request, issue):
    comment = issue.comment(request.actor, request.value("body", str, required=True))
    return json_reply(thread_shapes.comment(comment), 201)


@route("GET /repos/{repo}/issues/comments/{comment}", reads="issues")
def get_comment(request, comment):
    return thread_shapes.comment(comment)


@route("PATCH /repos/{repo}/issues/comments/{comment}", reads="issues")
def update_comment(request, comment):
    comment.edit(request.actor, request.value("body", str, required=True))
    return thread_shapes.comment(comment)


@route("DELETE /repos/{repo}/issues/comments/{comment}", reads="issues")
def delete_comment(request, comment):
    comment.delete(request.actor)
    return Reply(204)
