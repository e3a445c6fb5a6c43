"""Key paths such as `object[0].radius`, and setting the value that one names in a document."""

import os
import re
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from pipelines.limits import MAX_NESTING, MAX_SCENE_VALUES

KeyPath: TypeAlias = tuple[str | int, ...]

MESH_ARRAYS = "vertices", "faces", "uv"
_BULK_KEYS = *MESH_ARRAYS, "texture", "file"  # whose numpy arrays stay as they are, since lists of them would be vast

_STEP = r"""[\w-]+|"[^"]*"|'[^']*'"""  # a name in quotes may have dots, spaces and wildcards
_KEY_PATH = re.compile(rf"[\w-]+(\.({_STEP})|\[\d+\])*", re.ASCII)


def parse_key_path(text: str) -> KeyPath:
    """`object.0.radius` and `object[0].radius` are the same path. Raises `ValueError`."""
    if not _KEY_PATH.fullmatch(text):
        raise ValueError(f"{text!r} is not a key path such as camera.fov or object[0].radius")
    steps = re.findall(_STEP, text)
    return tuple(int(step) if step.isdigit() else step[1:-1] if step[0] in "\"'" else step for step in steps)


def format_key_path(path: KeyPath) -> str:
    steps = (f"[{key}]" if isinstance(key, int) else f".{key if _is_bare(key) else repr(key)}" for key in path)
    return "".join(steps).removeprefix(".")


def _is_bare(key: str) -> bool:
    return key.isidentifier() or key.isdigit()


def assign(document: dict[str, Any], path: KeyPath, value: Any) -> KeyPath:
    """Set a value, adding the tables that lead to it. Raises `ValueError` if the document has no such place.

    In a table of keyframes a number is a frame, which the returned path has as a key and not as an index.
    """
    holder: Any = document
    for depth, step in enumerate(path):
        name = format_key_path(path[:depth]) or "the scene"
        if isinstance(step, int) and isinstance(holder, dict) and any(str(key).isdigit() for key in holder):
            step = str(step)
            path = (*path[:depth], step, *path[depth + 1 :])
        if isinstance(step, int):
            if not isinstance(holder, list):
                raise ValueError(f"{name} is not an array in this file, and has no keyframes to add to")
            if step >= len(holder):
                raise ValueError(f"there is no {name}[{step}]: {name} has {len(holder)}, counted from 0")
        elif isinstance(holder, list):
            raise ValueError(f"{name} is an array; say which item, as in {name}[0]")
        elif not isinstance(holder, dict):
            raise ValueError(f"{name} is not a table in this file")
        if depth == len(path) - 1:
            holder[step] = value if _is_bulk(step, value) else as_toml(value)
        else:
            holder = holder[step] if isinstance(step, int) else holder.setdefault(step, {})
    return path


def as_toml(value: Any) -> Any:
    """Returns a copy, without the keys that are None. Raises `ValueError` if it is too large, or holds itself."""
    room = MAX_SCENE_VALUES

    def copied(value: Any, depth: int) -> Any:
        nonlocal room
        if (room := room - 1) < 0:
            raise ValueError(f"has more than {MAX_SCENE_VALUES:,} values, which is the limit; a part is written once")
        if depth > 4 * MAX_NESTING:
            raise ValueError(f"holds itself, or holds tables more than {MAX_NESTING} deep, which is the limit")
        if isinstance(value, Mapping):
            given = ((str(key), item) for key, item in value.items() if item is not None)
            return {key: item if _is_bulk(key, item) else copied(item, depth + 1) for key, item in given}
        if isinstance(value, list | tuple):
            return [copied(item, depth + 1) for item in value]
        if hasattr(value, "tolist") and getattr(value, "size", 0) <= room:  # numpy's arrays and numbers
            return copied(value.tolist(), depth + 1)
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    return copied(value, 0)


def _is_bulk(key: str | int, value: Any) -> bool:
    return key in _BULK_KEYS and isinstance(value, np.ndarray)
