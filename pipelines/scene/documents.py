"""Python values as the document that tomllib would give."""

import os
from collections.abc import Mapping
from typing import Any

from pipelines.limits import MAX_NESTING, MAX_SCENE_VALUES


def as_toml(value: Any) -> Any:
    """A copy, without the keys that are None. Raises `ValueError` if it is too large, or holds itself."""
    room = MAX_SCENE_VALUES

    def copied(value: Any, depth: int) -> Any:
        nonlocal room
        if (room := room - 1) < 0:
            raise ValueError(f"has more than {MAX_SCENE_VALUES:,} values, which is the limit; a part is written once")
        if depth > 4 * MAX_NESTING:
            raise ValueError(f"holds itself, or holds tables more than {MAX_NESTING} deep, which is the limit")
        if isinstance(value, Mapping):
            return {str(key): copied(item, depth + 1) for key, item in value.items() if item is not None}
        if isinstance(value, list | tuple):
            return [copied(item, depth + 1) for item in value]
        if hasattr(value, "tolist") and getattr(value, "size", 0) <= room:  # numpy's arrays and numbers
            return copied(value.tolist(), depth + 1)
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    return copied(value, 0)
