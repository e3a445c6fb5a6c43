"""A folder of twelve scenes that vecfix has never seen, against POV-Ray. Both are whole processes on all cores."""

import os
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks.difference import difference
from benchmarks.harness import Figure, ratio, seconds
from benchmarks.povray_scene import povray_command
from benchmarks.processes import Keys, cache_after_first_run, render_seconds, write_scene
from pipelines import load_scene

# Each scene's lights, its floor's finish, and its solids with theirs. No two use the same set of features.
MIXES = (
    ("sun", "checker", "sphere mirror, box red, cylinder grey"),
    ("lamp", "grey", "cone grey, sphere noise, box stripes"),
    ("spot", "stripes", "torus red, cylinder mirror, sphere grey"),
    ("sun lamp", "checker", "difference red, sphere glass, cone grey"),
    ("sun", "mirror", "intersection checker, torus grey, box red"),
    ("lamp spot", "red", "union stripes, cylinder red, cone mirror"),
    ("sun spot", "checker", "box glass, torus mirror, sphere marble"),
    ("lamp", "stripes", "intersection glass, box checker, cylinder grey"),
    ("sun lamp spot", "grey", "difference mirror, union red, torus checker"),
    ("spot", "checker", "cone red, difference marble, box mirror"),
    ("sun", "stripes", "cylinder glass, union grey, sphere noise"),
    ("lamp spot", "mirror", "torus stripes, sphere glass, intersection red, cone grey"),
)
_LIGHTS: dict[str, Keys] = {
    "sun": {"type": "directional", "direction": [-1, -2, -1], "intensity": 1.5},
    "lamp": {"type": "point", "position": [-2, 5, 4], "intensity": 70},
    "spot": {"type": "spot", "position": [3, 7, 4], "look_at": [0, 0, 0], "angle": 30, "intensity": 130},
}
_FINISHES: dict[str, Keys] = {
    "grey": {"color": 0.7},
    "red": {"color": [0.8, 0.2, 0.1]},
    "mirror": {"reflect": 0.6},
    "glass": {"glass": 1},
    **{key: {key: {"colors": [0.9, 0.2], "size": 0.65}} for key in ("checker", "stripes", "noise", "marble")},
}


def figures() -> Iterator[Figure]:
    with TemporaryDirectory() as name:
        folder, output = Path(name, "scenes"), Path(name, "out")
        folder.mkdir()
        paths = [write_scene(folder / f"{number}.toml", mixed(*mix)) for number, mix in enumerate(MIXES)]
        commands = [povray_command(load_scene(path), Path(name, path.stem)) for path in paths]
        with cache_after_first_run() as cache:
            ours = render_seconds(folder, cache, "-o", output, "-f", "rgb")
        cores = os.cpu_count() or 1
        for title, processes in ("one at a time", 1), ("one a core", cores), ("all at once", len(commands)):
            theirs = min(seconds(partial(_run_all, commands, Path(name), processes, cores)) for _ in range(2))
            yield ratio(f"twelve new scenes, against POV-Ray, {title}", ours, theirs, at_most=1)
        pairs = ((output / f"{path.stem}.rgb.png", Path(name, f"{path.stem}.png")) for path in paths)
        pictures = ([np.array(Image.open(file).convert("RGB")) for file in pair] for pair in pairs)
        yield min((difference("POV-Ray, at worst", a, b, 90) for a, b in pictures), key=lambda each: each.value)


def mixed(lights: str, floor: str, solids: str) -> Keys:
    """Builds a scene from a row of `MIXES`, with its solids side by side."""
    objects = [{"type": "plane", "point": [0, 0, 0], "normal": [0, 1, 0]} | _FINISHES[floor]]
    for number, (shape, finish) in enumerate(row := [each.split() for each in solids.split(",")]):
        objects.append(_solid(shape, 2.2 * (number - (len(row) - 1) / 2)) | _FINISHES[finish])
    return {
        "size": [512, 256],
        "ambient": 0.1,
        "background": 0.3,
        "camera": {"position": [0.3, 4, 9], "look_at": [0, 0.7, 0], "fov": 30},
        "light": [_LIGHTS[each] for each in lights.split()],
        "object": objects,
    }


def _solid(shape: str, x: float) -> Keys:
    center, turn = [x, 0.85, 0], [0, 35, 0]
    upright = {"base": [x, 0.05, 0], "top": [x, 1.6, 0], "radius": 0.7}
    operands = [
        {"type": "box", "center": [0, 0, 0], "size": 1.25},
        {"type": "sphere", "center": [0, 0, 0], "radius": 0.8},
    ]
    shapes: dict[str, Keys] = {
        "sphere": {"center": center, "radius": 0.8},
        "box": {"center": center, "size": 1.25, "rotate": turn},
        "cylinder": upright,
        "cone": upright,
        "torus": {"center": center, "radius": 0.6, "tube": 0.22, "rotate": [60, 0, 20]},
    }
    return {"type": shape} | shapes.get(shape, {"object": operands, "position": center, "rotate": turn})


def _run_all(commands: list[list[str]], folder: Path, processes: int, cores: int) -> None:
    """Runs several POV-Rays at a time, which hides the half second that each spends asleep."""

    def run(command: list[str]) -> None:
        threads = f"Work_Threads={max(cores // processes, 1)}"
        subprocess.run([*command, threads], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=True)

    with ThreadPoolExecutor(processes) as pool:
        list(pool.map(run, commands))
