"""The lab's App: created or adopted, its keys stored as secrets, and installed."""

import os
import secrets
import time
from collections.abc import Sequence

from labhand.github.credentials import Credentials
from labhand.reading.problems import Fault
from labhand.setup import as_app, manifest
from labhand.setup.app_keys import APP_ID, APP_KEY, RECORD_KEY, WEBHOOK_SECRET, Keys
from labhand.setup.control import Control
from labhand.setup.manifest import Person
from labhand.setup.steps import Steps

INSTALL_SECONDS, INSTALL_POLL = 900, 1


def ensure_app(control: Control, keys: Keys, webhook: str | None, person: Person, steps: Steps) -> None:
    """Every key is on this disk before it is sent, and a record key that GitHub holds is never replaced."""
    stored = control.secrets()
    names = [] if {APP_ID, APP_KEY} <= stored else [APP_KEY, APP_ID]
    if names and not keys.has_app:
        if os.environ.get(APP_ID, "").strip():
            steps.do(f"adopt the App in {APP_ID}, and keep its key in {keys.path}", _adopt, keys, stored)
        else:
            what = f"create the App, and keep its key in {keys.path}"
            steps.do(what, manifest.create_app, control, keys, webhook, person)
    if RECORD_KEY not in stored:
        names.insert(0, RECORD_KEY)
        if RECORD_KEY not in keys.values:
            steps.do("generate the key that signs records", keys.keep, {RECORD_KEY: secrets.token_urlsafe(48)})
    if WEBHOOK_SECRET in keys.values.keys() - stored:
        names.append(WEBHOOK_SECRET)
    for name in names:
        steps.do(f"store the secret {name}", control.set_secret, name, keys.values.get(name))


def ensure_installed(keys: Keys, repositories: Sequence[str], person: Person, steps: Steps) -> None:
    if missing := [name for name in repositories if not (keys.has_app and as_app.on(keys, name))]:
        steps.do(f"install the App on {', '.join(missing)}", _install, keys, missing, person)


def _adopt(keys: Keys, stored: set[str]) -> None:
    """With the key that `labhand serve` has signed its records with."""
    given = Credentials.from_environment()
    record_key = {} if RECORD_KEY in stored else {RECORD_KEY: os.environ.get(RECORD_KEY) or given.secret}
    keys.keep({APP_ID: str(given.app_id), APP_KEY: given.secret, **record_key})


def _install(keys: Keys, missing: list[str], person: Person) -> None:
    page, deadline = as_app.install_page(keys), time.monotonic() + INSTALL_SECONDS
    person.visit(page, f"Install the App on {', '.join(missing)} and on the lab's projects. This waits for it:")
    while missing := [name for name in missing if not as_app.on(keys, name)]:
        if time.monotonic() > deadline:
            raise Fault(f"The App is not installed on {', '.join(missing)}. Install it at {page}, and run this again.")
        time.sleep(INSTALL_POLL)
