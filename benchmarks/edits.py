"""An edit that adds a new kind of thing, with the cache that `scenes/` left, in a batch and in the window."""

import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import ROOT, SCENES, Figure, ratio
from benchmarks.processes import Keys, cache_after_first_run, render_seconds, users_environment, write_scene
from benchmarks.window import needs_display

_PRINT_DELAY = "import sys; from benchmarks.window import edit_seconds; print(edit_seconds(*sys.argv[1:]))"
# Each scene, with a free place in its view.
_SCENES = {"spheres.toml": [-2.0, 1.5, -4.0], "glass.toml": [1.7, 0.6, 2.5]}


def figures() -> Iterator[Figure]:
    for name, place in _SCENES.items():
        before = tomllib.loads((SCENES / name).read_text(encoding="utf-8"))
        for title, edit in _edits(place).items():
            after = before | edit | {key: before[key] + edit.get(key, []) for key in ("object", "light")}
            with TemporaryDirectory() as folder:
                shutil.copy(SCENES / "meshes" / "penguin.glb", folder)
                edited = write_scene(Path(folder, "edited.toml"), after)
                yield ratio(f"{name} with {title}, against a rerun", *_first_and_rerun(edited), at_most=2)
                if name == "glass.toml":
                    delay = _window_delay(write_scene(Path(folder, name), before), edited)
                    yield Figure("  the same edit, shown in the window", delay, "s", at_most=1)


def _edits(place: list[float]) -> dict[str, Keys]:
    """Returns the keys that each edit adds to a scene."""
    ball = {"type": "sphere", "center": place, "radius": 0.5}
    bitten = [{"type": "box", "center": place, "size": 0.8}, ball]
    spot = {"type": "spot", "position": [0, 6, 3], "look_at": place, "angle": 20, "intensity": 40}
    return {
        "a torus": {"object": [ball | {"type": "torus", "tube": 0.1}]},
        "a boolean": {"object": [{"type": "difference", "object": bitten}]},
        "a spot light": {"light": [spot]},
        "marble": {"object": [ball | {"marble": {"colors": [0.9, 0.2], "size": 0.3}}]},
        "green glass": {"object": [ball | {"glass": 1, "color": [0.6, 1, 0.7]}]},
        "a model": {"object": [{"type": "mesh", "file": "penguin.glb", "position": place}]},
        "fog": {"fog": {"color": 0.5, "distance": 40}},
        "outlines": {"outline": {}},
    }


def _first_and_rerun(scene: Path) -> tuple[float, float]:
    with cache_after_first_run() as cache:
        first, *reruns = (render_seconds(scene, cache, "-o", scene.parent / "out", "--force") for _ in range(3))
    return first, min(reruns)


def _window_delay(scene: Path, edited: Path) -> float:
    """Opens the window in a new process, since this one would remember kernels."""
    needs_display()
    with cache_after_first_run() as cache:
        command: list[str | Path] = [sys.executable, "-c", _PRINT_DELAY, scene, edited]
        return float(subprocess.check_output(command, cwd=ROOT, env=users_environment(cache)).split()[-1])
