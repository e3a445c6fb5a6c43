"""Loading, building and drawing large meshes, on one thread."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import trimesh

from benchmarks.harness import ROOT, Figure, best_seconds, seconds
from pipelines import load_scene, render
from pipelines.renderers import program_for

_FORMATS = "obj", "stl", "ply", "glb"
_SCENE = """
ambient = 0.1
camera = {{ position = [0, 0, 3], look_at = [0, 0, 0], fov = 26 }}
light = [{{ type = "directional", direction = [-1, -1, -1], intensity = 2.5 }}]
object = [{{ type = "mesh", file = "{}" }}]
"""
# Linux carries ru_maxrss over from the parent, so a small process in between starts the one that is measured.
_PEAK = """
import resource, subprocess, sys
code = "import sys, pipelines; pipelines.render(pipelines.load_scene(sys.argv[1]), workers=1)"
subprocess.run([sys.executable, "-c", code, sys.argv[1]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        write = partial(_scene_file, Path(name))
        small, large = (load_scene(write(count, "ply")) for count in (1000, 100_000))
        coarse, fine = (best_seconds(partial(render, scene, workers=1), 10) for scene in (small, large))
        covered = np.mean(render(large).linear.raw > 0)
        detail = f"{fine * 1e3:.1f} ms and {coarse * 1e3:.1f} ms, {covered:.0%} covered"
        yield Figure("a frame of 100,000 triangles over one of 1,000", fine / coarse, "×", at_most=3, detail=detail)
        for index, suffix in enumerate(_FORMATS):
            path = write(100_000, suffix)
            time = min(seconds(partial(_load_and_build, path, 1 + 3 * index + run)) for run in range(3))
            yield Figure(f"load and build 100,000 triangles, {suffix}", time, "s", at_most=2)
        for suffix in _FORMATS if sys.platform != "win32" else ():
            peak = subprocess.check_output([sys.executable, "-c", _PEAK, write(1_000_000, suffix)], cwd=ROOT)
            yield Figure(f"peak memory with a million triangles, {suffix}", int(peak) / 1e9, "GB", at_most=1.5)


def _load_and_build(path: Path, turn: int) -> None:
    """At a new angle each time, so that no earlier world is reused."""
    program_for(load_scene(path, {"object[0].rotate": [0, turn, 0]}), 0)


def _scene_file(folder: Path, triangles: int, suffix: str) -> Path:
    """A lumpy ball of at least that many triangles. The OBJ has normals, as most do; the others get computed ones."""
    rows = int(np.ceil(np.sqrt(triangles / 4)))
    polar, around = np.meshgrid(np.linspace(0, np.pi, rows + 2), np.arange(2 * rows) * np.pi / rows, indexing="ij")
    directions = np.dstack([np.sin(polar) * np.sin(around), np.cos(polar), np.sin(polar) * np.cos(around)])
    points = directions * (1 + 0.1 * np.sin(4 * directions).prod(2, keepdims=True))
    grid = np.arange(polar.size).reshape(polar.shape)
    a, b, c, d = grid[:-1], grid[1:], np.roll(grid[1:], -1, 1), np.roll(grid[:-1], -1, 1)
    faces = np.concatenate([np.dstack([a, b, c])[:-1], np.dstack([a, c, d])[1:]]).reshape(-1, 3)
    normals = directions.reshape(-1, 3) if suffix == "obj" else None
    model, scene = folder / f"{triangles}.{suffix}", folder / f"{triangles}-{suffix}.toml"
    trimesh.Trimesh(points.reshape(-1, 3), faces, vertex_normals=normals, process=False).export(model)
    scene.write_text(_SCENE.format(model.name))
    return scene
