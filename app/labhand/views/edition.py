"""Which wording wrote a page, so that a later release does not take its own wording's differences for tampering."""

import functools
import hashlib
import re
from importlib import resources
from pathlib import Path

_MARK = re.compile(r"<!-- labhand edition (\w+) -->\s*\Z")


def marked(page: str) -> str:
    return f"{page.rstrip()}\n\n<!-- labhand edition {_ours()} -->\n"


def is_anothers(page: str) -> bool:
    mark = _MARK.search(page[-100:])
    return mark is not None and mark[1] != _ours()


@functools.cache
def _ours() -> str:
    """Of all the text and code that pages are made with."""
    package, digest = Path(str(resources.files("labhand"))), hashlib.sha256()
    for pattern in ("views/*.py", "templates/account/*", "templates/github/*.j2", "templates/report/*"):
        for file in sorted(package.glob(pattern)):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:12]
