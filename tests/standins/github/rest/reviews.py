from .. import reviews
from ..messages import Reply, json_reply
from . import review_shapes
from .listing import ordered, page, updated_since
from .lookup import by_id
from .routing import route


@route("GET /repos/{repo}/pulls/{pull}/reviews", reads="pull_requests")
def list_reviews(request, pull):
    return page(request, pull.reviews, review_shapes.review)


@route("POST /repos/{repo}/pulls/{pull}/reviews", reads="pull_requests")
def create_review(request, pull):
    event, commit_id = (
        request.value("event", str, required=True, choices=reviews.STATES),
        request.value("commit_id", str),
    )
    remarks = [remark_in(request.part(each), pull, commit_id) for each in request.value("comments", list) or []]
    review = reviews.submit(pull, request.actor, event, request.value("body", str), remarks, commit_id)
    return review_shapes.review(review)


@route("PUT /repos/{repo}/pulls/{pull}/reviews/{id}", reads="pull_requests")
def update_review(request, pull, id):
    review = by_id(pull.reviews, id)
    review.edit(request.actor, request.value("body", str, required=True))
    return review_shapes.review(review)


@route("GET /repos/{repo}/pulls/comments", reads="pull_requests")
@route("GET /repos/{repo}/pulls/{pull}/comments", reads="pull_requests")
def list_comments(request, repo=None, pull=None):
    found = updated_since(request, (pull or repo).review_comments)
    if "sort" in request.query:  # without it, `direction` is ignored
        found = ordered(request, found, "created", "updated", direction="asc")
    return page(request, found, review_shapes.comment)


@route("POST /repos/{repo}/pulls/{pull}/comments", reads="pull_requests")
def create_comment(request, pull):
    if first := request.value("in_reply_to", int):
        return create_reply(request, pull, first)
    commit_id = request.value("commit_id", str, required=True)
    comment = reviews.comment(pull, request.actor, *remark_in(request, pull, commit_id), commit_id)
    return json_reply(review_shapes.comment(comment), 201)


@route("POST /repos/{repo}/pulls/{pull}/comments/{id}/replies", reads="pull_requests")
def create_reply(request, pull, id):
    reply = by_id(pull.review_comments, id).reply(request.actor, request.value("body", str, required=True))
    return json_reply(review_shapes.comment(reply), 201)


@route("GET /repos/{repo}/pulls/comments/{review_comment}", reads="pull_requests")
def get_comment(request, comment):
    return review_shapes.comment(comment)


@route("PATCH /repos/{repo}/pulls/comments/{review_comment}", reads="pull_requests")
def update_comment(request, comment):
    comment.edit(request.actor, request.value("body", str, required=True))
    return review_shapes.comment(comment)


@route("DELETE /repos/{repo}/pulls/comments/{review_comment}", reads="pull_requests")
def delete_comment(request, comment):
    comment.delete(request.actor)
    return Reply(204)


def remark_in(request, pull, commit_id):
    body, path = (request.value(name, str, required=True) for name in ("body", "path"))
    position, side = request.value("position", int), request.value("side", str, choices=["LEFT", "RIGHT"]) or "RIGHT"
    line = request.value("line", int, required=position is None and request.value("subject_type", str) != "file")
    return body, reviews.locate(pull, commit_id, path, line, side, request.value("start_line", int), position)
