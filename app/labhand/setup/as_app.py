"""What only the App itself can ask: where it is installed, and with which permissions."""

import asyncio

from labhand.client import hub
from labhand.client.hub import Json
from labhand.github import api
from labhand.github.credentials import Credentials
from labhand.github.identity import AppToken
from labhand.reading.problems import Fault
from labhand.setup.app_keys import APP_ID, APP_KEY, Keys


def install_page(keys: Keys) -> str:
    if not (app := _ask(keys, "/app")):
        raise _unknown(keys)
    return f"{app['html_url']}/installations/new"


def on(keys: Keys, repository: str) -> Json | None:
    return _ask(keys, f"/repos/{repository}/installation")


def _ask(keys: Keys, path: str) -> Json | None:
    async def ask() -> Json | None:
        credentials = Credentials(hub.api_url(), keys.values[APP_ID], keys.values[APP_KEY])
        async with api.client(credentials.api_url) as github:
            return await api.Api(github, AppToken(credentials)).find(path)

    try:
        return asyncio.run(ask())
    except api.Later as later:
        raise Fault(f"GitHub is limiting the App's requests. Try again in {later.seconds:.0f} s.") from None
    except api.GitHubError as error:
        if error.status == 401:
            raise _unknown(keys) from None
        raise


def _unknown(keys: Keys) -> Fault:
    return Fault(
        f"GitHub does not accept the App's key in {keys.path}. Check this machine's clock. If the App or its key was "
        f"deleted, remove {APP_ID} and {APP_KEY} from that file and from the secrets, and run `labhand lab init`."
    )
