"""Requests, replies and refusals, free of any transport."""

import json
from dataclasses import dataclass, field, replace
from email.message import Message
from functools import cached_property
from urllib.parse import urlencode

DOCUMENTATION = "https://docs.github.com/rest"


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)


def json_reply(data, status=200, headers=None):
    headers = {"Content-Type": "application/json; charset=utf-8", **(headers or {})}
    return Reply(status, json.dumps(data).encode(), headers)


class Refusal(Exception):
    def __init__(self, status, message, errors=(), headers=None):
        super().__init__(message)
        self.status, self.message, self.errors, self.headers = status, message, list(errors), headers

    def reply(self):
        data = {"message": self.message, "documentation_url": DOCUMENTATION, "status": str(self.status)}
        return json_reply(data | ({"errors": self.errors} if self.errors else {}), self.status, self.headers)


def not_found():
    return Refusal(404, "Not Found")


def invalid(resource, code, **details):
    return Refusal(422, "Validation Failed", [{"resource": resource, "code": code, **details}])


@dataclass
class Request:
    method: str
    origin: str  # as the client knows us: gh comes by proxy, under another name
    path: str
    query: dict
    headers: Message
    body: bytes
    actor: object = None
    counted: bool = False

    @cached_property
    def json(self):
        try:
            return json.loads(self.body or b"{}")
        except ValueError:
            raise Refusal(400, "Problems parsing JSON") from None

    def value(self, name, kind, required=False, choices=None):
        """One property of the JSON body, or None where it is absent or null."""
        if not isinstance(self.json, dict):
            raise Refusal(422, "Invalid request. The body is not an object.")
        value = self.json.get(name)
        if value is None and required:
            raise Refusal(422, f'Invalid request. "{name}" wasn\'t supplied.')
        if value is not None and (not isinstance(value, kind) or (choices and value not in choices)):
            raise Refusal(422, f"Invalid request. For 'properties/{name}', {value!r} is not allowed.")
        return value

    def part(self, data):
        """An object inside the body, to be read with `value`."""
        return replace(self, body=json.dumps(data).encode())

    def redirection(self, path):
        """Anything but a GET gets a 307, so that it is repeated as it was."""
        location = self.origin + path + (f"?{urlencode(self.query)}" if self.query else "")
        return Refusal(301 if self.method == "GET" else 307, "Moved Permanently", headers={"Location": location})

    def option(self, name, *choices):
        """One query parameter; the first choice is its default."""
        value = self.query.get(name, choices[0])
        if value not in choices:
            raise invalid("Query", "invalid", field=name)
        return value
