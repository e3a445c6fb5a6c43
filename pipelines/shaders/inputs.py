"""Finding which files a shader reads, by any means: textures, data and its own modules."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from pipelines.shaders.mistakes import is_library

_opened: ContextVar[set[str] | None] = ContextVar("opened", default=None)


@contextmanager
def files_opened() -> Iterator[list[Path]]:
    """Gives a list that is filled with the user's files that the block opened, however it ends."""
    _listen()
    names, paths = set[str](), list[Path]()
    token = _opened.set(names)
    try:
        yield paths
    finally:
        _opened.reset(token)
        # A module with bytecode is read from that, but it is the source that gets edited.
        sources = (source_from_cache(name) if _is_bytecode(name) else name for name in names)
        paths += sorted(
            filter(os.path.isfile, (Path(name) for name in sources if "\0" not in name and not is_library(name)))
        )


def _is_bytecode(name: str) -> bool:
    return Path(name).match(f"__pycache__/*.{sys.implementation.cache_tag}.pyc")


@cache
def _listen() -> None:
    """Adds the audit hook, once, since a hook cannot be removed. It is idle between shaders."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (names := _opened.get()) is not None and not isinstance(arguments[0], int):
            names.add(str(Path(os.fsdecode(arguments[0])).absolute()))

    sys.addaudithook(hook)
