"""What every request goes through: faults, identity, rate limits, conditional replies and the log."""

import hashlib
from typing import NamedTuple

from . import git_http, graph, rest
from .auth import ANONYMOUS, identify
from .faults import take_fault
from .messages import Refusal, Reply, not_found

API_VERSIONS = ["2022-11-28", "2026-03-10"]


class Logged(NamedTuple):
    method: str
    path: str  # without the query
    status: int
    actor: str | None
    counted: bool  # against the primary rate limit


class Dispatcher:
    def __init__(self, world):
        self.world = world
        self.down = False
        self.faults = []
        self.requests, self.pushes, self.unknown, self.bugs = [], world.pushes, [], []

    def respond(self, request):
        try:
            reply = self.respond_or_fail(request)
        except Exception as bug:
            self.bugs.append(bug)
            reply = Refusal(500, f"The stand-in has a bug: {bug!r}").reply()
        login = request.actor and request.actor.login
        self.requests.append(Logged(request.method, request.path, reply.status, login, request.counted))
        return reply

    def respond_or_fail(self, request):
        with self.world.lock:
            request.actor = identify(self.world, request.headers["Authorization"]) or ANONYMOUS
            if self.down:
                return Refusal(503, "Service Unavailable").reply()
            fault = take_fault(self.faults, request)
        if fault and not fault.after_applying:
            return fault.reply()
        if git_http.GIT_PATH.fullmatch(request.path):
            reply = git_http.respond(self.world, request)
        else:
            with self.world.lock:
                reply = refused_outright(request) or self.respond_metered(request)
        return fault.reply() if fault else reply

    def respond_metered(self, request):
        allowance = self.world.meter.allowance(request.actor, "graphql" if request.path == "/graphql" else "core")
        try:
            allowance.require()
            request.counted = True
            reply = conditional(request, self.route(request))
        except Refusal as refusal:
            reply = refusal.reply()
        if reply.status == 304 and request.actor is not ANONYMOUS:
            request.counted = False
        allowance.used += request.counted
        reply.headers |= allowance.headers()
        if request.actor.kind == "person":
            reply.headers["X-OAuth-Scopes"] = ", ".join(request.actor.scopes)
        return reply

    def route(self, request):
        if (request.method, request.path) == ("POST", "/graphql"):
            return graph.respond(self.world, request, self.unknown)
        if route := rest.find_route(request):
            return route.respond(self.world, request)
        self.unknown.append((request.method, request.path))
        raise not_found()


def refused_outright(request):
    if not request.headers["User-Agent"]:
        return Refusal(403, "Requests need a User-Agent header").reply()
    if request.headers["Authorization"] and request.actor is ANONYMOUS:
        return Refusal(401, "Bad credentials").reply()
    if request.headers["X-GitHub-Api-Version"] not in (None, *API_VERSIONS):
        return Refusal(400, f"The supported API versions are {' and '.join(API_VERSIONS)}").reply()
    return None


def conditional(request, reply):
    """The ETag covers the token and the body, but not the Link header: a full page hides that another follows."""
    if (request.method, reply.status) != ("GET", 200):
        return reply
    tag = '"' + hashlib.sha256(request.headers.get("Authorization", "").encode() + reply.body).hexdigest() + '"'
    caching = {
        "ETag": f"W/{tag}",
        "Cache-Control": f"{'public' if request.actor is ANONYMOUS else 'private'}, max-age=60, s-maxage=60",
        "Vary": "Accept, Authorization, Cookie, X-GitHub-OTP",
    }
    if tag in request.headers.get("If-None-Match", ""):
        return Reply(304, headers=caching)
    return Reply(reply.status, reply.body, reply.headers | caching)
