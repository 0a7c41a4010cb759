"""From an Authorization header to whoever sent it."""

import base64
import secrets
import time
from dataclasses import dataclass

import jwt

from .messages import Refusal
from .world import Installation, app_key

LONGEST_JWT_SECONDS = 600


@dataclass
class Actor:
    kind: str  # anonymous, person, app (by its JWT) or installation
    login: str | None = None
    installation: Installation | None = None
    permissions: dict | None = None
    repositories: list | None = None  # None unless the token was narrowed
    scopes: tuple = ("delete_repo", "read:org", "repo", "workflow")  # of a person's token
    expires_at: float = float("inf")

    @property
    def payer(self):
        return self.installation.id if self.installation else self.login


ANONYMOUS = Actor("anonymous")


def issue_token(world, actor):
    token = f"ghs_{world.app.id}_{secrets.token_hex(40)}" if actor.installation else f"ghp_{secrets.token_hex(18)}"
    world.tokens[token] = actor
    return token


def identify(world, authorization):
    """None for credentials that are wrong or have expired."""
    if not authorization:
        return ANONYMOUS
    scheme, _, secret = authorization.partition(" ")
    scheme = scheme.lower()
    if scheme == "bearer" and is_the_apps_jwt(world.app, secret):
        return Actor("app", world.app.slug)
    if scheme not in ("basic", "bearer", "token"):
        return None
    actor = world.tokens.get(password_in(secret) if scheme == "basic" else secret)
    return actor if actor and world.now() < actor.expires_at else None


def password_in(basic):
    try:
        return base64.b64decode(basic).decode().partition(":")[2]
    except ValueError:
        return None


def is_the_apps_jwt(app, text):
    """Goes by the real clock, as the client that signed it does."""
    try:
        options = {"require": ["exp", "iat", "iss"]}
        claims = jwt.decode(text, jwt.Key.load(app_key().public_key(), "RS256"), algorithms=["RS256"], options=options)
    except jwt.InvalidTokenError:
        return False
    is_ours = app.exists and str(claims["iss"]) in (str(app.id), app.client_id)
    return is_ours and claims["exp"] <= time.time() + LONGEST_JWT_SECONDS


def require_login(actor):
    if actor.kind == "anonymous":
        raise Refusal(401, "Requires authentication")
