"""Creating the App through GitHub's manifest flow, which takes a person's click in a browser."""

import json
import re
import secrets
import sys
import webbrowser
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources
from queue import SimpleQueue
from threading import Thread
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit

from labhand.client.hub import HubError, Json
from labhand.reading.problems import Fault
from labhand.setup.app_keys import APP_ID, APP_KEY, WEBHOOK_SECRET, Keys
from labhand.setup.control import Control
from labhand.views.render import render

LONGEST_NAME = 34


@dataclass(frozen=True)
class Person:
    say: Callable[[str], None]
    has_browser: bool  # on this machine

    def visit(self, url: str, why: str) -> None:
        self.say(f"\n{why}\n\n{url}\n")
        if self.has_browser:  # some browsers return only when they are closed
            Thread(target=webbrowser.open, args=(url,), daemon=True).start()


def settings(control: Control, webhook: str | None) -> dict[str, Any]:
    found: dict[str, Any] = json.loads((resources.files("labhand") / "config" / "app-manifest.json").read_text())
    if not control.in_organization:
        del found["default_permissions"]["members"]
    if webhook:
        return found | {"hook_attributes": {"url": webhook, "active": True}}
    del found["default_events"]
    return found


def apps_page(control: Control) -> str:
    site = control.owner["html_url"].rpartition("/")[0]
    account = f"/organizations/{control.owner['login']}" if control.in_organization else ""
    return f"{site}{account}/settings/apps"


def create_app(control: Control, keys: Keys, webhook: str | None, person: Person) -> None:
    keys.keep({})  # a disk that is full must fail now, not with the key in hand
    name = f"labhand-{control.owner['login']}"[:LONGEST_NAME].rstrip("-")
    manifest = {"name": name, "url": control.facts["html_url"], **settings(control, webhook)}

    def page(redirect: str) -> str:
        text = json.dumps(manifest | {"redirect_url": redirect}, separators=(",", ":"))
        return render("control/create-app.html", action=f"{apps_page(control)}/new", manifest=text)

    code = _caught_code(page, person) if person.has_browser else _pasted_code(page(manifest["url"]), person)
    app = _convert(control, code)
    hook = {WEBHOOK_SECRET: app["webhook_secret"]} if webhook and app["webhook_secret"] else {}
    keys.keep({APP_ID: str(app["id"]), APP_KEY: app["pem"], **hook})


def _caught_code(page: Callable[[str], str], person: Person) -> str:
    """GitHub sends the browser back to this machine. The random path keeps the machine's other users out."""
    path, codes = f"/{secrets.token_urlsafe()}", SimpleQueue[str]()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if urlsplit(self.path).path != path:
                return self.send_error(404)
            code = _code_in(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(b"The App is created. Go back to the terminal." if code else page(url).encode())
            return codes.put(code) if code else None

        def log_message(self, *_: Any) -> None:
            """The address holds the code."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}{path}"
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            person.visit(url, "Confirm the App in your browser. If none opens, press Ctrl-C and add --no-browser.")
            return codes.get()
        finally:
            server.shutdown()


def _pasted_code(page: str, person: Person) -> str:
    """The page travels in its own address, so the browser needs no way to this machine."""
    address = "data:text/html," + quote(page.replace("\n", ""), safe="/:=,;&")
    person.visit(address, "Paste this whole line into the address bar of a browser anywhere, and confirm the App:")
    person.say("GitHub then opens the control repository, at an address with ?code= in it. Paste that address here:")
    for line in sys.stdin:
        if code := _code_in(line.strip()):
            return code
        person.say("That has no ?code= in it. Paste the whole address:")
    raise Fault("No address was given. Within the hour, run this again and paste it, or pipe it in.")


def _code_in(address: str) -> str | None:
    code = parse_qs(address.partition("?")[2].partition("#")[0]).get("code", [""])[0]
    return code if re.fullmatch(r"[\w-]+", code, re.ASCII) else None


def _convert(control: Control, code: str) -> Json:
    try:
        return control.hub.write("POST", f"/app-manifests/{code}/conversions")
    except HubError as error:
        raise Fault(
            f"{str(error).replace(code, 'CODE')} A code works once, within an hour. If {apps_page(control)} lists the "
            f"App, generate a private key there, set {APP_ID} and {APP_KEY}, and run this again."
        ) from None
