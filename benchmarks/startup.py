"""Whole processes, with bytecode compiled."""

import compileall
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import ROOT, SCENES, Figure, best_seconds, seconds

COMMAND = Path(sys.executable).with_name("vecfix")


def figures() -> Iterator[Figure]:
    for package in "vecfix", "pipelines", "hack_target":
        compileall.compile_dir(ROOT / package, quiet=1)
    with tempfile.TemporaryDirectory() as cache:

        def render() -> None:
            with tempfile.TemporaryDirectory() as output:
                arguments: list[str | Path] = [COMMAND, "render", SCENES / "classic.toml", "-o", output]
                subprocess.run(arguments, env=os.environ | {"VECFIX_CACHE_DIR": cache}, check=True, capture_output=True)

        yield Figure("vecfix render classic.toml, empty cache", seconds(render), "s", 15)
        yield Figure("vecfix render classic.toml, cached", best_seconds(render, 5), "s", 1.5)
