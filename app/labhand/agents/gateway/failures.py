"""Reads a provider's error: wait and try again, call a person, or give up."""

import contextlib
import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from labhand.agents.gateway.upstream import Upstream
from labhand.agents.open_turn import EndTurn

NO_CREDIT = re.compile(r"insufficient[_ ](quota|balance|credit)|credit balance|billing_(error|hard_limit)", re.I)
BAD_KEY = re.compile(r"invalid_api_key|api key not valid", re.I)
NO_MODEL = re.compile(r"model_not_found|model not (exist|found)|invalid model|not a valid model|unknown model", re.I)


@dataclass(frozen=True)
class Setback:
    """A failure that may pass."""

    detail: str
    retry_after: float | None = None


def read_failure(upstream: Upstream, status: int, headers: Mapping[str, str], body: str) -> Setback | EndTurn:
    """Providers disagree on statuses (no credit is 400, 402 or 429), so the body is read too."""
    host, model = upstream.host, upstream.agent.model_name
    answer = f"{host} answered {status}: {_message(body)}"
    if status == 402 or NO_CREDIT.search(body):
        return EndTurn("needs-person", f"The account is out of credit. Add some, or use another key. {answer}")
    if status == 401 or BAD_KEY.search(body):
        # The provider's own words are left out, since they quote parts of the key.
        if upstream.key_env:
            return EndTurn("needs-person", f"{host} refused the key in {upstream.key_env}. Set it to a valid key.")
        return EndTurn("needs-person", f"{host} wants a key. Name the variable that holds it in the agent's `key_env`.")
    if status == 403:
        return EndTurn("needs-person", f'Access to "{model}" was denied. Check what the key may use. {answer}')
    if status < 400 or status in (404, 405) or NO_MODEL.search(body):
        return EndTurn("needs-person", f'"{model}" was not found. Check the agent\'s `model` and `base_url`. {answer}')
    if status in (408, 409, 429) or status >= 500:
        return Setback(answer, _retry_after(headers.get("retry-after", "")))
    return EndTurn("failed", answer)


def _message(body: str) -> str:
    with contextlib.suppress(ValueError, LookupError, TypeError):
        body = str(json.loads(body)["error"]["message"])
    return " ".join(body.split())[:300]


def _retry_after(header: str) -> float | None:
    """The header holds seconds or a date."""
    with contextlib.suppress(ValueError):
        return max(0.0, float(header))
    with contextlib.suppress(ValueError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return None
