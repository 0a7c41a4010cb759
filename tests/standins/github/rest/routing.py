"""Finds a request's handler, and hands it the things that the path names."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from ..messages import Refusal, Reply, json_reply
from . import lookup

NUMBERS = ["id", "issue", "pull", "comment", "review_comment", "installation"]
PLACEHOLDERS = {"ref": ".+", "path": ".*"} | dict.fromkeys(NUMBERS, r"\d+")
REPOSITORY = r"(?:/repos/(?P<repo>[^/]+/[^/]+)|/repositories/(?P<repo_id>\d+))"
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
        named = self.pattern.fullmatch(request.path).groupdict()
        names = {key: value and unquote(value) for key, value in named.items()}
        if "repo" in names:
            repo = lookup.repository(world, request, names.pop("repo"), names.pop("repo_id"))
            result = self.handler(request, **lookup.inside(request, repo, names, self.reads))
        else:
            result = self.handler(request, world, **names)
        return result if isinstance(result, Reply) else json_reply(result)


def route(line, reads="metadata", by_jwt=False):
    method, template = line.split()
    template = template.replace("/repos/{repo}", REPOSITORY)
    pattern = re.sub(r"{(\w+)}", lambda name: f"(?P<{name[1]}>{PLACEHOLDERS.get(name[1], '[^/]+')})", template)

    def register(handler):
        ROUTES.append(Route(method, re.compile(pattern), handler, reads, by_jwt))
        return handler

    return register


def find_route(request):
    return next(
        (each for each in ROUTES if each.method == request.method and each.pattern.fullmatch(request.path)), None
    )
