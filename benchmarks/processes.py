"""Whole `vecfix` processes as a user starts them, each with a private cache."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.harness import COMMAND, SCENES, SPECIALISE, seconds

Keys = dict[str, Any]


def write_scene(path: Path, keys: Keys) -> Path:
    def inline(value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key} = {inline(item)}" for key, item in value.items()) + "}"
        return f"[{', '.join(map(inline, value))}]" if isinstance(value, list) else json.dumps(value)

    path.write_text("".join(f"{key} = {inline(value)}\n" for key, value in keys.items()), encoding="utf-8")
    return path


def users_environment(cache_folder: str | Path) -> dict[str, str]:
    """Returns an environment in which vecfix itself chooses when to compile, as it does by default."""
    environment = os.environ | {"VECFIX_CACHE_DIR": str(cache_folder)}
    environment.pop(SPECIALISE, None)
    return environment


def render_seconds(source: Path, cache_folder: str | Path, *options: str | Path, command: Path = COMMAND) -> float:
    """Returns the wall time of one `vecfix render`. It writes to an empty folder, unless an option names another."""
    with TemporaryDirectory() as output:
        arguments: list[str | Path] = [command, "render", source, "-o", output, *options]
        environment = users_environment(cache_folder)
        return seconds(partial(subprocess.run, arguments, env=environment, check=True, capture_output=True))


@cache
def first_run() -> tuple[TemporaryDirectory[str], float]:
    """Renders `scenes/` with an empty cache, once for all suites. Returns the cache's folder and the time."""
    folder = TemporaryDirectory()
    return folder, render_seconds(SCENES, folder.name)


@contextmanager
def cache_after_first_run() -> Iterator[str]:
    """Yields a copy of the cache that `scenes/` left, so that no measurement gains from an earlier one."""
    with TemporaryDirectory() as copy:
        shutil.copytree(first_run()[0].name, copy, dirs_exist_ok=True)
        yield copy
