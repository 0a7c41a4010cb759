"""Writes parameters onto the command."""

import json
import re
import shlex
from collections.abc import Mapping

from labhand.record.values import Parameter

# A search over arguments changes none of the project's files, so its commits hold the command in this one.
COMMAND_FILE = "search-result.sh"


def spell(value: Parameter) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def render(template: str, values: Mapping[str, Parameter]) -> str:
    def one(name: str) -> str:
        words = {"name": shlex.quote(name), "value": shlex.quote(spell(values[name]))}
        return re.sub(r"""(["']?)\{(name|value)\}\1""", lambda found: words[found[2]], template)

    return " ".join(map(one, values))
