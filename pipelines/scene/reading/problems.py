"""Turns pydantic's errors into a key path, a cause and a suggestion, for someone who wrote TOML."""

import difflib
import re
import reprlib
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from pipelines.scene.reading.fields import keys_of, types_of
from pipelines.scene.tables import MODELS
from pipelines.scene.values import TomlTable
from pipelines.scene.values.keys import KeyPath

_CAUSES = {
    "bool_type": "should be true or false, not {input}",
    "dict_type": "should be tables by name, as in [part.NAME] or [material.NAME], not {input}",
    "finite_number": "should be a finite number, not {input}",
    "float_type": "should be a number, not {input}",
    "greater_than": "should be more than {gt:g}, not {input}",
    "greater_than_equal": "should be at least {ge:g}, not {input}",
    "int_type": "should be a whole number, not {input}",
    "less_than_equal": "should be at most {le:g}, not {input}",
    "missing": "missing",
    "model_attributes_type": "should be a table, not {input}",
    "model_type": "should be a table, not {input}",
    "string_type": "should be a name in quotes, not {input}",
    "too_long": "should have at most {max_length} items, not {actual_length}",
    "tuple_type": "should be an array, not {input}",
    "value_error": "{error}",
}


class Problem(NamedTuple):
    path: KeyPath
    cause: str


def problems_in(error: ValidationError, renderer: str) -> Iterator[Problem]:
    for details in error.errors(include_url=False):
        yield _problem_of(details, renderer)


def not_one_of(choices: Collection[str], value: Any) -> str:
    return f"should be {' or '.join(map(repr, choices))}, not {reprlib.repr(value)}{suggestion(value, choices)}"


def _problem_of(details: ErrorDetails, renderer: str) -> Problem:
    kind, location, value = details["type"], details["loc"], details["input"]
    path, tables = _follow(renderer, location)
    if kind == "extra_forbidden":
        return Problem(path, _unknown_key(renderer, location))
    if kind == "union_tag_not_found" and isinstance(value, dict):
        return Problem((*path, "type"), f"missing; should be {' or '.join(map(repr, types_of(tables)))}")
    if kind == "union_tag_invalid":
        return Problem((*path, "type"), _unknown_type(renderer, location, value["type"]))
    if kind == "literal_error" and path[-1] == "type":
        return Problem(path, _unknown_type(renderer, location[:-1], value))
    if kind == "tuple_type" and tables and isinstance(value, dict):
        header = ".".join(step for step in path if isinstance(step, str))
        return Problem(path, f"should be an array of tables; write [[{header}]], with two pairs of brackets")
    if kind == "literal_error":
        return Problem(path, not_one_of(re.findall("'(.*?)'", details["ctx"]["expected"]), value))
    return Problem(path, cause_of(details))


def cause_of(details: ErrorDetails) -> str:
    """Says what is wrong with a value, wherever it is."""
    kind, value = details["type"], details["input"]
    if kind == "missing" and isinstance(details["loc"][-1], int):
        return f"missing; the array has only {len(value)}"
    if kind not in _CAUSES:
        return details["msg"].removeprefix("Input ")
    written = str(value).lower() if isinstance(value, bool) else reprlib.repr(value)
    return _CAUSES[kind].format(input=written, **details.get("ctx", {}))


def _unknown_key(renderer: str, location: KeyPath) -> str:
    key, holder = location[-1], location[:-1]
    for other in MODELS:
        if key in _keys(_follow(other, holder)[1]):
            return f'the {renderer} renderer cannot honour this key; renderer = "{other}" can'
    known = _keys(_follow(renderer, holder)[1])
    if holder and key in _keys((MODELS[renderer],)):
        return "unknown key here; a top-level key must come before the first [table]"
    return "unknown key" + (suggestion(key, known) or f"; the keys here are {', '.join(sorted(known))}")


def _unknown_type(renderer: str, location: KeyPath, value: Any) -> str:
    for other in MODELS:
        if value in list(types_of(_follow(other, location)[1])):
            return f'the {renderer} renderer cannot honour {value!r}; renderer = "{other}" can'
    return not_one_of(types_of(_follow(renderer, location)[1]), value)


def suggestion(word: Any, choices: Collection[str]) -> str:
    close = difflib.get_close_matches(word.strip().lower(), choices, n=1) if isinstance(word, str) else []
    return f"; did you mean {close[0]!r}?" if close else ""


def _follow(renderer: str, location: KeyPath) -> tuple[KeyPath, tuple[type[TomlTable], ...]]:
    """Returns the key path of a pydantic location, and the models that a table there could have."""
    path: list[str | int] = []
    tables: tuple[type[TomlTable], ...] = (MODELS[renderer],)
    is_name = False
    for step in location:
        if is_name:  # and not a key
            path.append(step)
            is_name = False
            continue
        if isinstance(step, str) and len(tables) > 1:
            types = types_of(tables)
            if step in types:  # not a key: pydantic names the model that `type` chose
                tables = (types[step],)
                continue
        path.append(step)
        if isinstance(step, str):
            is_name = any(key.is_named for table in tables if (key := keys_of(table).get(step)))
            tables = _keys(tables).get(step, ())
    return tuple(path), tables


@cache
def _keys(tables: tuple[type[TomlTable], ...]) -> dict[str, tuple[type[TomlTable], ...]]:
    """Returns each key of these models, with the models that its value could have."""
    return {word: key.tables for table in tables for word, key in keys_of(table).items()}
