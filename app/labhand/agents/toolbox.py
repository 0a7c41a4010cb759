"""Async functions as tools: their schemas, and calls checked against them."""

import inspect
import json
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from mcp import types
from mcp.server.mcpserver.utilities.func_metadata import UntitledJsonSchema, func_metadata
from pydantic import ValidationError

from labhand.agents.turn import Picture, Refusal, Tool

MOST_CALLS, WINDOW = 600, 60.0  # in any so many seconds. A model makes a few; a loop in its shell makes thousands.
MOST_CHARACTERS = 20_000_000  # in all of a turn's calls, which its transcript keeps in memory


class MalformedCall(Exception):
    """The call fits no tool, or is past a limit. The text tells the model how to put it right."""


class Toolbox:
    def __init__(self, tools: Sequence[Tool], clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._called_at, self._characters = clock, deque[float](maxlen=MOST_CALLS), 0
        self._tools = {tool.__name__: tool for tool in tools}
        self._signatures = {name: func_metadata(tool, structured_output=False) for name, tool in self._tools.items()}
        self.listing = {name: self._describe(name) for name in self._tools}

    async def call(self, name: str, arguments: dict[str, Any], note: Callable[..., None]) -> str | Picture:
        """What the tool returned, or why it refused. `note` writes the transcript."""
        self._admit(name, arguments)
        note("called", tool=name, arguments=arguments)
        try:
            value = await self._call(name, arguments)
        except MalformedCall as malformed:
            note("returned", tool=name, text=str(malformed))
            raise
        note("returned", tool=name, text=value if isinstance(value, str) else value.caption)
        return value

    def _admit(self, name: str, arguments: dict[str, Any]) -> None:
        """What is refused here is left out of the transcript, which would otherwise grow without end."""
        now = self._clock()
        if len(self._called_at) == MOST_CALLS and (wait := self._called_at[0] + WINDOW - now) > 0:
            raise MalformedCall(f"It was not run: the limit is {MOST_CALLS} calls a minute. Wait {wait // 1 + 1:g} s.")
        self._called_at.append(now)
        if (characters := self._characters + len(name) + len(json.dumps(arguments))) > MOST_CHARACTERS:
            limit = f"a turn's calls hold at most {MOST_CHARACTERS:,} characters in all"
            raise MalformedCall(f"It was not run: {limit}. Make a shorter call, or end your turn.")
        self._characters = characters

    async def _call(self, name: str, arguments: dict[str, Any]) -> str | Picture:
        if name not in self._tools:
            raise no_such_tool(name, list(self._tools))
        checked = self._check(name, arguments)
        try:
            return await self._tools[name](**checked)
        except Refusal as refusal:
            return str(refusal)

    def _describe(self, name: str) -> types.Tool:
        schema = self._signatures[name].arg_model.model_json_schema(schema_generator=UntitledJsonSchema)
        schema = _inlined(schema, schema.pop("$defs", {}))
        schema.pop("title", None)
        schema["additionalProperties"] = False
        return types.Tool(name=name, description=inspect.getdoc(self._tools[name]), input_schema=schema)

    def _check(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        known = self.listing[name].input_schema["properties"]
        problems = [f"{key}: No such argument" for key in arguments if key not in known]
        try:
            checked = self._signatures[name].validate_arguments(arguments)
        except ValidationError as error:
            problems += [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
        if problems:
            raise MalformedCall(
                f"{name} was not run. {'. '.join(problems)}. It takes: {', '.join(known) or 'nothing'}."
            )
        return checked


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    """Not every harness and server follows a `$ref`. So no argument's model may contain itself."""
    if isinstance(schema, list):
        return [_inlined(each, definitions) for each in schema]
    if not isinstance(schema, dict):
        return schema
    referred = definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else {}
    whole = referred | schema
    if "oneOf" in whole:  # a tagged union, whose `discriminator` points into the definitions
        whole["anyOf"] = whole.pop("oneOf")
        whole.pop("discriminator", None)
    return {key: _inlined(value, definitions) for key, value in whole.items() if key != "$ref"}


def no_such_tool(name: str, known: Sequence[str]) -> MalformedCall:
    return MalformedCall(f'There is no tool "{name}". The tools are: {", ".join(known)}.')
