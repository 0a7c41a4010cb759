"""Making the App from a manifest. The form is answered as if a person had pressed GitHub's button."""

import re
import secrets
from dataclasses import replace
from urllib.parse import parse_qsl, urlencode

from ..limits import HOUR
from ..messages import Refusal, Reply, json_reply, not_found
from . import account_shapes, lookup
from .routing import route

LONGEST_NAME = 34


@route("POST /settings/apps/new")
@route("POST /organizations/{org}/settings/apps/new")
def register(request, world, org=None):
    """A browser sends no token, so a personal App goes to the first person there is."""
    form = dict(parse_qsl(request.body.decode()))
    manifest = replace(request, body=form.get("manifest", "").encode())
    manifest.value("url", str, required=True)
    if (hook := manifest.value("hook_attributes", dict)) is not None:
        manifest.part(hook).value("url", str, required=True)
    name, app = manifest.value("name", str) or world.app.slug, world.app
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
    if len(name) > LONGEST_NAME or (app.manifest and slug == app.slug):
        raise Refusal(422, "The name is too long, or already taken.")
    back = manifest.value("redirect_url", str, required=True)
    permissions = (manifest.value("default_permissions", dict) or {}) | {"metadata": "read"}
    first_person = next((each.login for each in world.accounts.values() if each.type == "User"), None)
    app.owner = lookup.account(world, org, "Organization").login if org else request.actor.login or first_person
    app.exists, app.slug, app.manifest = True, slug, manifest.json
    app.permissions.clear()  # tests hold this dictionary
    app.permissions.update(permissions)
    world.add_account(app.bot, "Bot")
    answer = {"code": secrets.token_hex(20)}
    world.manifest_codes[answer["code"]] = world.now() + HOUR
    if state := request.query.get("state") or form.get("state"):
        answer["state"] = state
    return Reply(302, headers={"Location": f"{back}{'&' if '?' in back else '?'}{urlencode(answer)}"})


@route("POST /app-manifests/{code}/conversions")
def convert(request, world, code):
    if world.manifest_codes.pop(code, 0) <= world.now():
        raise not_found()
    webhook_secret = secrets.token_hex(20) if "hook_attributes" in world.app.manifest else None
    keys = {"pem": world.app.private_key, "client_secret": secrets.token_hex(20), "webhook_secret": webhook_secret}
    return json_reply(account_shapes.app(world) | keys, 201)
