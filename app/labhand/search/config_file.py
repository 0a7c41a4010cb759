"""Writes parameters into a YAML or JSON file. Only the values' own characters change, so all else stays as typed."""

import json
import re
from collections.abc import Mapping

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from labhand.record.values import Parameter

MOST_BYTES = 256_000  # every trial reads it again

_BOM = "\ufeff"
_NOT_YAML = re.compile("[\t\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_ANCHOR = re.compile(r"(?:!\S*\s+)?&\S+\s+")  # which aliases still need
_YAML_WORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


class BadConfig(Exception):
    pass


def edit(content: bytes, values: Mapping[str, Parameter], *, is_json: bool) -> bytes:
    if len(content) > MOST_BYTES:
        raise BadConfig(f"it is larger than the limit of {MOST_BYTES:,} bytes. Move what is searched to a smaller file")
    yaml = YAML(typ="base", pure=True)
    yaml.composer.warn_double_anchors = False
    try:
        text = content.decode()
        mark, text = (_BOM, text[1:]) if text.startswith(_BOM) else ("", text)
        # JSON is YAML, apart from a few characters, and a space in their place moves nothing.
        root = yaml.compose(_NOT_YAML.sub(" ", text) if is_json else text)
    except UnicodeDecodeError:
        raise BadConfig("it is not UTF-8 text. Save it as UTF-8") from None
    except MarkedYAMLError as error:
        raise BadConfig(f"its line {error.problem_mark.line + 1} cannot be read: {error.problem}") from None
    except YAMLError as error:
        raise BadConfig(f"it cannot be read: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise BadConfig("it is nested too deeply") from None
    except (ValueError, OverflowError, AssertionError):  # how ruamel meets a bad \U escape or %YAML version
        raise BadConfig("it has an impossible escape or version") from None
    nodes = {name: _find(root, name) for name in values}
    if len({id(node) for node in nodes.values()}) < len(nodes):
        raise BadConfig("two of the names are aliases of one value. Search only one of them")
    for name, node in sorted(nodes.items(), key=lambda item: -item[1].start_mark.index):
        start, end = node.start_mark.index, node.end_mark.index
        if anchor := _ANCHOR.match(text, start, end):
            start = anchor.end()
        written = json.dumps(values[name], ensure_ascii=False) if is_json else _yaml(values[name], node)
        text = f"{text[:start]}{written}{text[end:]}"
    return (mark + text).encode()


def _find(node: Node | None, name: str, above: str = "") -> ScalarNode:
    """A dotted name reaches nested keys and list items; a key that itself holds dots wins."""
    children: dict[str, Node] = {}
    if isinstance(node, MappingNode):
        for key, value in node.value:
            if isinstance(key, ScalarNode):
                if key.value in children and f"{name}.".startswith(f"{key.value}."):
                    raise BadConfig(f"{above}{key.value} is there again on line {key.start_mark.line + 1}. Keep one")
                children[key.value] = value
    elif isinstance(node, SequenceNode):
        children = {str(index): value for index, value in enumerate(node.value)}
    if name in children:
        found = children[name]
        if not isinstance(found, ScalarNode) or found.style in ("|", ">") or not (found.value or found.style):
            raise BadConfig(f"{above}{name} is not a single value there. Give it the baseline's value")
        return found
    for key in sorted(children, key=len, reverse=True):
        if name.startswith(f"{key}."):
            return _find(children[key], name.removeprefix(f"{key}."), f"{above}{key}.")
    known = ", ".join(above + key for key in list(children)[:20]) or "no keys there"
    raise BadConfig(f"it has no {above}{name}. It has {known}")


def _yaml(value: Parameter, old: ScalarNode) -> str:
    if isinstance(value, float):  # PyYAML reads 1e-05 as text, and 1.0e-05 as a number
        return re.sub(r"^(-?\d+)e", r"\1.0e", repr(value))
    plain = isinstance(value, str) and re.fullmatch(r"[A-Za-z_][\w./-]*", value) and value.lower() not in _YAML_WORDS
    return str(value) if plain and not old.style else _NOT_YAML.sub(_escaped, json.dumps(value, ensure_ascii=False))


def _escaped(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}"
