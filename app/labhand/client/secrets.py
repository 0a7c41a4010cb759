"""Finds credentials before they leave this machine: by their shape or their name, never by randomness alone."""

import re
from collections.abc import Iterator

from detect_secrets.plugins import (
    aws,
    azure_storage_key,
    basic_auth,
    gitlab_token,
    jwt,
    npm,
    openai,
    pypi_token,
    sendgrid,
    slack,
    stripe,
)
from detect_secrets.plugins.keyword import KeywordDetector

from labhand.reading.problems import Problem
from labhand.store.redaction import Redactor

ALLOWED = "pragma: allowlist secret"
MOST_IN_A_FILE = 10
_BY_SHAPE = (
    aws.AWSKeyDetector(),
    azure_storage_key.AzureStorageKeyDetector(),
    basic_auth.BasicAuthDetector(),
    gitlab_token.GitLabTokenDetector(),
    jwt.JwtTokenDetector(),
    npm.NpmDetector(),
    openai.OpenAIDetector(),
    pypi_token.PypiTokenDetector(),
    sendgrid.SendGridDetector(),
    slack.SlackDetector(),
    stripe.StripeDetector(),
)
_BY_NAME, _REDACTOR = KeywordDetector(), Redactor()
_NAMES = re.compile("key|secret|passw|pwd")
_LOCK_FILE = re.compile(r"[.-]lock(\.\w+)?$|\.sum$")
_DIGEST = re.compile(r"hash|sha\d|md5|digest|checksum", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"[$<{%*]|x{4}|example|your|pass|secret|token", re.IGNORECASE)


def problems(source: str, text: str) -> list[Problem]:
    """They name the line, and never repeat the secret."""
    text = text.replace('\\"', '"')  # a notebook's code is inside JSON
    found = {}
    for line, what in (*_by_name(source, text), *_by_shape(text), *_redacted(text)):
        found[line] = what
    lines = text.split("\n") if found else []
    way_out = f"Remove it, or if it is no secret, end the line with `# {ALLOWED}`."
    return [
        Problem(source, line, "", f"this looks like a secret ({found[line]}). {way_out}")
        for line in sorted(found)
        if ALLOWED not in lines[line - 1]
    ][:MOST_IN_A_FILE]


def _by_shape(text: str) -> Iterator[tuple[int, str]]:
    """Over the whole text at once, which is many times quicker than detect-secrets' own scan of each line."""
    for detector in _BY_SHAPE:
        if isinstance(detector, npm.NpmDetector) and ":_authToken=" not in text:
            continue  # its pattern is quadratic on a long line
        for match in (match for pattern in detector.denylist for match in pattern.finditer(text)):
            start, end = match.span()
            if isinstance(detector, basic_auth.BasicAuthDetector):
                real = len(match[1]) >= 8 and not _PLACEHOLDER.search(match[1])
            elif isinstance(detector, jwt.JwtTokenDetector):
                real = text[end - 1] == "." and detector.is_formally_valid(match[0])
            elif isinstance(detector, aws.AWSKeyDetector):  # genes, proteins and base64 hold its shape by chance
                alone = not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())
                real = alone and not set(match[0]) <= set("ACGTUN")
            else:
                real = True
            if real:
                yield text.count("\n", 0, start) + 1, str(detector.secret_type)


def _by_name(source: str, text: str) -> Iterator[tuple[int, str]]:
    """A long, quoted mix of letters and digits that is called a key or a password."""
    for number, line in enumerate(() if _LOCK_FILE.search(source) else text.split("\n"), 1):
        if len(line) < 500 and _NAMES.search(line.lower()) and not _DIGEST.search(line):
            quoted = re.sub(r"(?<=[=:])( ?)([\w-]{16,})\s*$", r'\1"\2"', line, count=1) if "." not in line else line
            if any(map(_looks_random, _BY_NAME.analyze_string(quoted))):
                yield number, "a key or a password"


def _looks_random(value: str) -> bool:
    words = re.findall("[A-Za-z0-9]{16,}", value)
    mixed = any(len(re.findall("[0-9]+", word)) >= 2 and not word.isdigit() for word in words)
    return mixed and " " not in value and not _PLACEHOLDER.search(value)


def _redacted(text: str) -> Iterator[tuple[int, str]]:
    """What the record would not keep either: private keys, and the tokens of GitHub and of model providers."""
    if _REDACTOR(text) != text:
        for number, line in enumerate(text.split("\n"), 1):
            if _REDACTOR(f"{line}\n") != f"{line}\n":
                yield number, "a token or a private key"
