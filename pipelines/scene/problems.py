"""pydantic's errors, retold for someone who wrote TOML: a key path, a cause, and what they may have meant."""

import difflib
import reprlib
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, NamedTuple, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from pipelines.scene.keys import KeyPath
from pipelines.scene.kinds import MODELS
from pipelines.scene.values import Table

_CAUSES = {
    "finite_number": "should be a finite number, not {input}",
    "float_type": "should be a number, not {input}",
    "greater_than": "should be more than {gt:g}, not {input}",
    "greater_than_equal": "should be at least {ge:g}, not {input}",
    "int_type": "should be a whole number, not {input}",
    "less_than_equal": "should be at most {le:g}, not {input}",
    "missing": "missing",
    "model_attributes_type": "should be a table, not {input}",
    "model_type": "should be a table, not {input}",
    "too_long": "should have at most {max_length} items, not {actual_length}",
    "tuple_type": "should be an array, not {input}",
    "value_error": "{error}",
}


class Problem(NamedTuple):
    path: KeyPath
    cause: str


def problems_in(error: ValidationError, renderer: str) -> Iterator[Problem]:
    for details in error.errors(include_url=False):
        yield _retell(details, renderer)


def not_one_of(choices: Collection[str], value: Any) -> str:
    return f"should be {' or '.join(map(repr, choices))}, not {reprlib.repr(value)}{_suggestion(value, choices)}"


def _retell(details: ErrorDetails, renderer: str) -> Problem:
    kind, location, value = details["type"], details["loc"], details["input"]
    path, tables = _follow(renderer, location)
    if kind == "extra_forbidden":
        return Problem(path, _unknown_key(renderer, location))
    if kind == "union_tag_not_found" and isinstance(value, dict):
        return Problem((*path, "type"), f"missing; should be {' or '.join(map(repr, _types(tables)))}")
    if kind == "union_tag_invalid":
        return Problem((*path, "type"), _unknown_type(renderer, location, value["type"]))
    if kind == "literal_error" and path[-1] == "type":
        return Problem(path, _unknown_type(renderer, location[:-1], value))
    if kind == "tuple_type" and tables and isinstance(value, dict):
        return Problem(path, f"should be an array of tables; write [[{path[-1]}]], with two pairs of brackets")
    if kind == "missing" and isinstance(path[-1], int):
        return Problem(path, f"missing; the array has only {len(value)}")
    cause = _CAUSES.get(kind)
    if cause is None:
        return Problem(path, details["msg"].removeprefix("Input "))
    written = str(value).lower() if isinstance(value, bool) else reprlib.repr(value)
    return Problem(path, cause.format(input=written, **details.get("ctx", {})))


def _unknown_key(renderer: str, location: KeyPath) -> str:
    key, holder = location[-1], location[:-1]
    for other in MODELS:
        if key in _keys(_follow(other, holder)[1]):
            return f'the {renderer} renderer cannot honour this key; renderer = "{other}" can'
    known = _keys(_follow(renderer, holder)[1])
    if holder and key in _keys((MODELS[renderer],)):
        return "unknown key here; a top-level key must come before the first [table]"
    return "unknown key" + (_suggestion(key, known) or f"; the keys here are {', '.join(sorted(known))}")


def _unknown_type(renderer: str, location: KeyPath, value: Any) -> str:
    for other in MODELS:
        if value in list(_types(_follow(other, location)[1])):
            return f'the {renderer} renderer cannot honour {value!r}; renderer = "{other}" can'
    return not_one_of(_types(_follow(renderer, location)[1]), value)


def _suggestion(word: Any, choices: Collection[str]) -> str:
    close = difflib.get_close_matches(word.strip().lower(), choices, n=1) if isinstance(word, str) else []
    return f"; did you mean {close[0]!r}?" if close else ""


def _follow(renderer: str, location: KeyPath) -> tuple[KeyPath, tuple[type[Table], ...]]:
    """The key path of a pydantic location, and the models that a table there could have."""
    path: list[str | int] = []
    tables: tuple[type[Table], ...] = (MODELS[renderer],)
    for step in location:
        if isinstance(step, str) and len(tables) > 1:
            types = _types(tables)
            if step in types:  # not a key: pydantic names the model that `type` chose
                tables = (types[step],)
                continue
        path.append(step)
        if isinstance(step, str):
            tables = _keys(tables).get(step, ())
    return tuple(path), tables


@cache
def _keys(tables: tuple[type[Table], ...]) -> dict[str, tuple[type[Table], ...]]:
    """Each key of these models, with the models that its value could have."""
    fields = (item for table in tables for item in table.model_fields.items())
    return {field.alias or name: _tables_in(field.annotation) for name, field in fields}


@cache
def _types(tables: tuple[type[Table], ...]) -> dict[str, type[Table]]:
    return {table.model_fields["type"].default: table for table in tables if "type" in table.model_fields}


def _tables_in(annotation: Any) -> tuple[type[Table], ...]:
    if arguments := get_args(annotation):
        return tuple(table for argument in arguments for table in _tables_in(argument))
    return (annotation,) if isinstance(annotation, type) and issubclass(annotation, Table) else ()
