"""Failures that a test orders in advance."""

import re
from dataclasses import dataclass
from http import HTTPStatus

from .messages import Refusal


@dataclass
class Fault:
    method: str
    path_regex: str
    status: int
    times: int  # still to come
    after_applying: bool
    headers: dict | None
    actor: str | None

    def matches(self, request):
        return (
            self.times > 0
            and self.method.upper() == request.method
            and re.search(self.path_regex, request.path)
            and self.actor in (None, request.actor.login)
        )

    def reply(self):
        return Refusal(self.status, HTTPStatus(self.status).phrase, headers=self.headers).reply()


def take_fault(faults, request):
    fault = next((fault for fault in faults if fault.matches(request)), None)
    if fault:
        fault.times -= 1
    return fault
