"""A Document into a model, with pydantic's errors as plain sentences."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import reduce
from operator import getitem
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from labhand.reading.document import Document, child_key
from labhand.reading.fields import Section
from labhand.reading.wording import listed, nearest, quoted

Model = TypeVar("Model", bound=Section)
Location = Sequence[str | int]


def validate(model: type[Model], document: Document, **fallbacks: object) -> Model | None:
    """Notes every problem in the document, and returns what stands once the bad keys are dropped, if anything does.

    `fallbacks` stand in for required keys that are missing or bad, so that the rest can still be checked.
    """
    data = deepcopy(document.data)
    reported = False
    while True:
        try:
            return model.model_validate(fallbacks | data if reported else data)
        except ValidationError as failure:
            errors = failure.errors(include_url=False)
        if not reported:  # later errors only follow from what was dropped
            # Unknown keys go first: a misspelt key is not also missing.
            for error in sorted(errors, key=lambda error: error["type"] != "extra_forbidden"):
                _report(error, model, document)
        paths = {_typed_path(error["loc"], data) for error in errors}
        if reported and () in paths:
            return None
        for path in sorted(paths - {()}, reverse=True):  # children before parents, later items before earlier
            del _at(data, path[:-1])[path[-1]]
        reported = True


def _typed_path(location: Location, data: Any) -> tuple[Any, ...]:
    """The part of pydantic's location that was typed: without union tags, or the index of a lone item."""
    path = []
    for step in location:
        if (isinstance(data, dict) and step in data) or (isinstance(data, list) and isinstance(step, int)):
            path.append(step)
            data = data[step]  # type: ignore[index]
    return tuple(path)


def _at(data: Any, path: Location) -> Any:
    return reduce(getitem, path, data)


def _report(error: ErrorDetails, model: type[Section], document: Document) -> None:
    path = _typed_path(error["loc"], document.data)
    key = ".".join(map(str, path))
    if error["type"] == "extra_forbidden":
        _report_unknown(key, path[-1], _section_at(error["loc"][:-1], model), document)
    elif error["type"] == "missing":
        name = error["loc"][-1]
        parent = ".".join(map(str, _typed_path(error["loc"][:-1], document.data)))
        words = get_args(_section_at(error["loc"][:-1], model).model_fields[str(name)].annotation)
        hint = f"Write {listed(words, 'or')}." if words and isinstance(words[0], str) else "Add it."
        document.report(child_key(parent, name), f"this key is missing. {hint}")
    elif error["type"] == "model_type":
        keys = listed(_section_at(error["loc"], model).model_fields)
        document.report(key, f"expected `key: value` pairs, but found {quoted(error['input'])}. The keys are {keys}.")
    else:
        document.report(key, _sentence(error, _at(document.data, path)))


def _report_unknown(key: str, name: str, section: type[Section], document: Document) -> None:
    known = section.model_fields
    parent = key.removesuffix(name).removesuffix(".")
    owners = (
        owner
        for owner, field in known.items()
        if any(name in inner.model_fields for inner in _sections_in(field.annotation))
    )
    meant = None
    if name.partition(":")[0] in known:
        meant, way_out = name.partition(":")[0], "Put a space after the colon."
    elif owner := next(owners, None):
        meant, way_out = f"{owner}.{name}", f"It belongs under {owner}, indented."
    elif meant := nearest(name, known):
        way_out = f"Did you mean {meant}?"
    else:
        way_out = f"The keys here are {listed(known)}."
    document.report(key, f"this key is not known. {way_out}")
    if meant and not document.given(child_key(parent, meant)):
        document.mark_faulty(child_key(parent, meant))


def _sentence(error: ErrorDetails, typed: object) -> str:
    context, found = error.get("ctx", {}), quoted(typed)
    match error["type"]:
        case "value_error":
            return str(context["error"])
        case "greater_than":
            return f"{found} is too small. It must be more than {context['gt']:g}."
        case "greater_than_equal":
            return f"{found} is too small. It must be at least {context['ge']:g}."
        case "string_type" if isinstance(typed, dict | list):
            return f"expected text, but found {found}. Put it in quotes if it is meant as text."
        case "string_type":
            return f"expected text, but found {found}. Give a value, or remove it."
        case "dict_type":
            return f"expected `name: value` pairs, but found {found}."
        case _:
            return error["msg"]


def _section_at(location: Location, model: type[Section]) -> type[Section]:
    candidates = [model]
    for step in location:
        if tagged := [section for section in candidates if section.__name__ == step]:
            candidates = tagged
        elif field := candidates[0].model_fields.get(str(step)):
            candidates = list(_sections_in(field.annotation)) or candidates
    return candidates[0]


def _sections_in(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections_in(argument)
