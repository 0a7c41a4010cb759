from ..names import timestamp
from .account_shapes import identity, user
from .listing import page
from .routing import route


@route("GET /repos/{repo}/activity", reads="contents")
def list_activity(request, repo):
    def shape(move):
        return {
            **identity(move),
            "ref": move.ref,
            "before": move.before,
            "after": move.after,
            "timestamp": timestamp(move.time),
            "activity_type": move.type,
            "actor": user(repo.world, move.login),
        }

    asked = request.query.get
    found = [
        move
        for move in repo.activity
        if asked("ref") in (None, move.ref, move.ref.removeprefix("refs/heads/"))
        and asked("actor") in (None, move.login)
        and asked("activity_type") in (None, move.type)
    ]
    return page(request, found[::-1] if request.option("direction", "desc", "asc") == "desc" else found, shape)
