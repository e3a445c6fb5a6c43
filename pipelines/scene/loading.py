"""From a TOML file to a scene, or to one line that says what is wrong with the file."""

import os
import reprlib
import tomllib
from pathlib import Path
from typing import Annotated, TypeAlias

from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from pipelines.errors import SceneError
from pipelines.scene.classic import ClassicScene

Scene: TypeAlias = ClassicScene

_VALIDATOR: TypeAdapter[Scene] = TypeAdapter(Annotated[Scene, Field(discriminator="renderer")])

# pydantic speaks of Python's types; a scene's author wrote TOML.
_CAUSES = {
    "extra_forbidden": "unknown key",
    "missing": "missing",
    "model_attributes_type": "should be a table",
    "model_type": "should be a table",
    "too_long": "should have {max_length} items, not {actual_length}",
    "tuple_type": "should be an array",
    "union_tag_invalid": "{discriminator} should be one of {expected_tags}, not {tag!r}",
    "union_tag_not_found": "the key {discriminator} is missing",
    "value_error": "{error}",
}


def load_scene(path: str | os.PathLike[str]) -> Scene:
    """Read and validate a scene file. Raises `SceneError` naming the file, the place and the cause."""
    try:
        document = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SceneError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SceneError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise SceneError(f"{path}: not valid TOML: {error}") from error
    try:
        return _VALIDATOR.validate_python(document, by_name=False)
    except ValidationError as error:
        raise SceneError(f"{path}: {'; '.join(map(_describe, error.errors()))}") from error


def _describe(problem: ErrorDetails) -> str:
    if problem["type"] in _CAUSES:
        cause = _CAUSES[problem["type"]].format(**problem.get("ctx", {}))
    else:
        cause = f"{problem['msg'].removeprefix('Input ')}, not {reprlib.repr(problem['input'])}"
    place = _key_path(problem["loc"])
    return f"{place}: {cause}" if place else cause


def _key_path(location: tuple[int | str, ...]) -> str:
    """`object[2].radius`, from a pydantic location, which also names each model that a `renderer` or `type` chose."""
    steps = list(location[1:])
    if steps[:1] == ["object"]:
        del steps[2:3]
    return "".join(map(_step, steps)).removeprefix(".")


def _step(key: int | str) -> str:
    if isinstance(key, int):
        return f"[{key}]"
    return f".{key}" if key.isidentifier() else f".{key!r}"
