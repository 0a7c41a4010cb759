"""GitHub's limits on sizes and rates. A test changes a figure by assigning to it."""

import math
from collections import defaultdict, deque
from dataclasses import dataclass

from .messages import Refusal, invalid

MINUTE, HOUR = 60, 3600


@dataclass(slots=True)
class Limits:
    title: int = 256
    body: int = 65_536
    label_name: int = 50
    label_description: int = 100
    labels_per_issue: int = 100
    comments_per_issue: int = 2_500
    check_text: int = 65_535
    annotations_per_request: int = 50
    check_actions: int = 3
    check_runs_per_name: int = 1_000
    status_description: int = 140
    statuses_per_context: int = 1_000
    pinned_issues: int = 3
    inline_file_bytes: int = 2**20
    secret_bytes: int = 48 * 2**10  # and of a variable
    dispatch_inputs: int = 25
    dispatch_keys: int = 10
    dispatch_characters: int = 65_535
    file_bytes: int = 100 * 2**20
    token_seconds: int = HOUR
    requests_per_hour: int = 5_000
    anonymous_requests_per_hour: int = 60
    points_per_minute: int = 900  # for each REST endpoint: a read (even a 304) costs 1, a write 5
    graphql_points_per_minute: int = 2_000
    content_per_minute: int = 80
    content_per_hour: int = 500
    edits_are_content: bool = False  # GitHub does not say whether they are


def check_length(resource, field, text, limit):
    if len(text or "") > limit:
        raise invalid(resource, "custom", field=field, message=f"{field} is too long (maximum is {limit} characters)")


@dataclass
class Allowance:
    """One hour of the primary limit."""

    resource: str
    limit: int
    reset: int
    used: int = 0

    def require(self):
        if self.used >= self.limit:
            raise Refusal(403, "API rate limit exceeded")

    def headers(self):
        return {
            "X-RateLimit-Limit": self.limit,
            "X-RateLimit-Remaining": max(0, self.limit - self.used),
            "X-RateLimit-Used": self.used,
            "X-RateLimit-Reset": self.reset,
            "X-RateLimit-Resource": self.resource,
        }


class Meter:
    """What each person and each installation has spent, over all its tokens."""

    def __init__(self, limits, now):
        self.limits, self.now = limits, now
        self.allowances = {}
        self.windows = defaultdict(deque)

    def allowance(self, actor, resource):
        key = actor.payer, resource
        limit = self.limits.requests_per_hour if actor.login else self.limits.anonymous_requests_per_hour
        if key not in self.allowances or self.allowances[key].reset <= self.now():
            self.allowances[key] = Allowance(resource, limit, reset=self.now() + HOUR)
        self.allowances[key].limit = limit
        return self.allowances[key]

    def spend_points(self, actor, endpoint, write):
        limit = self.limits.graphql_points_per_minute if endpoint == "graphql" else self.limits.points_per_minute
        self.spend(actor, endpoint, 5 if write else 1, {MINUTE: limit})

    def spend_content(self, actor, items=1):
        limits = {MINUTE: self.limits.content_per_minute, HOUR: self.limits.content_per_hour}
        self.spend(actor, "content", items, limits)

    def spend_edit(self, actor):
        if self.limits.edits_are_content:
            self.spend_content(actor)

    def spend(self, actor, what, cost, limit_by_period):
        now = self.now()
        windows = {period: self.windows[actor.payer, what, period] for period in limit_by_period}
        for period, spent in windows.items():
            while spent and spent[0] <= now - period:
                spent.popleft()
            if len(spent) + cost > limit_by_period[period]:
                wait = math.ceil(spent[0] + period - now) if spent else period
                raise Refusal(403, "You have exceeded a secondary rate limit.", headers={"Retry-After": wait})
        for spent in windows.values():
            spent.extend([now] * cost)
