"""Secrets are removed before anything is written to the record."""

import re
from collections.abc import Iterable

_SHORTEST = 12  # anything shorter is a placeholder such as "none", and replacing it would mangle ordinary text
_SHAPES = (
    r"\bgh[pousr]_[A-Za-z0-9_.-]{30,}",
    r"\bgithub_pat_\w{30,}",
    r"\bsk-(?:ant|proj)-[\w-]{30,}",
    r"\bhf_[A-Za-z0-9]{34}\b",
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[A-Za-z0-9+/=\s]|\\[nr])+(?:-----END [A-Z ]*PRIVATE KEY-----)?",
)


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        known = [re.escape(secret) for secret in secrets if len(secret) >= _SHORTEST]
        self._pattern = re.compile("|".join([*known, *_SHAPES]))

    def __call__(self, text: str) -> str:
        return self._pattern.sub("[redacted]", text)
