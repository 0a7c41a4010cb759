"""Finds a request's handler, and hands it the things that the path names."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from .. import access
from ..messages import Refusal, Reply, json_reply, not_found
from ..pulls import follow_branches

PLACEHOLDERS = {"repo": "[^/]+/[^/]+", "issue": r"\d+", "pull": r"\d+", "comment": r"\d+", "installation": r"\d+"}
ROUTES = []


@dataclass
class Route:
    method: str
    pattern: re.Pattern
    handler: Callable
    reads: str  # the permission that an installation needs, at least to read
    by_jwt: bool

    def respond(self, world, request):
        if self.by_jwt != (request.actor.kind == "app"):
            raise Refusal(401, "A JSON web token could not be decoded" if self.by_jwt else "Bad credentials")
        world.meter.spend_points(request.actor, (self.method, self.pattern), write=self.method != "GET")
        names = {key: unquote(value) for key, value in self.pattern.fullmatch(request.path).groupdict().items()}
        if "repo" in names and not self.by_jwt:
            result = self.handler(request, **self.look_up(world, request.actor, names))
        else:
            result = self.handler(request, world, **names)
        return result if isinstance(result, Reply) else json_reply(result)

    def look_up(self, world, actor, names):
        """A handler gets the innermost thing that its path names, and any plain names."""
        repo = access.find_repository(world, actor, names.pop("repo"))
        access.require_read(actor, repo, self.reads)
        if self.reads == "pull_requests":
            follow_branches(repo)  # a test may have pushed straight to the bare repository
        if "comment" in names:
            return names | {"comment": repo.comment(int(names["comment"]))}
        for key, threads in (("issue", repo.threads), ("pull", repo.pulls)):
            if key in names:
                if int(names[key]) not in threads:
                    raise not_found()
                return names | {key: threads[int(names[key])]}
        return names | {"repo": repo}


def route(line, reads="metadata", by_jwt=False):
    method, template = line.split()
    pattern = re.sub(r"{(\w+)}", lambda name: f"(?P<{name[1]}>{PLACEHOLDERS.get(name[1], '[^/]+')})", template)

    def register(handler):
        ROUTES.append(Route(method, re.compile(pattern), handler, reads, by_jwt))
        return handler

    return register


def find_route(request):
    return next(
        (each for each in ROUTES if each.method == request.method and each.pattern.fullmatch(request.path)), None
    )
