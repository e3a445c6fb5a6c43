"""Key paths such as `object[0].radius`: reading them, writing them, and setting the value that one names."""

import re
from typing import Any, TypeAlias

from pipelines.scene.documents import as_toml

KeyPath: TypeAlias = tuple[str | int, ...]

_KEY_PATH = re.compile(r"[\w-]+(\.[\w-]+|\[\d+\])*", re.ASCII)


def parse_key_path(text: str) -> KeyPath:
    """`object.0.radius` and `object[0].radius` are the same path. Raises `ValueError`."""
    if not _KEY_PATH.fullmatch(text):
        raise ValueError(f"{text!r} is not a key path such as camera.fov or object[0].radius")
    return tuple(int(step) if step.isdigit() else step for step in re.findall(r"[\w-]+", text))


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
            holder[step] = as_toml(value)
        else:
            holder = holder[step] if isinstance(step, int) else holder.setdefault(step, {})
    return path
