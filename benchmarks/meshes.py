"""Loading, building and drawing large meshes, on one thread."""

import itertools
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import trimesh

from benchmarks.harness import Figure, best_seconds, peak_bytes, seconds
from benchmarks.processes import write_scene
from pipelines import load_scene, render
from pipelines.renderers import program_for
from pipelines.scene import Scene

_FORMATS = "obj", "stl", "ply", "glb"
_SCENE = """
ambient = 0.1
camera = {{ position = [0, 0, 3], look_at = [0, 0, 0], fov = 26 }}
light = [{{ type = "directional", direction = [-1, -1, -1], intensity = 2.5 }}]
object = [{{ type = "mesh", file = "{}" }}]
"""
_RENDER = "import sys, pipelines; pipelines.render(pipelines.load_scene(sys.argv[1]), workers=1)"


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        write = partial(_scene_file, Path(name))
        small, large = (load_scene(write(count, "ply")) for count in (1000, 100_000))
        coarse, fine = (best_seconds(partial(render, scene, workers=1), 10) for scene in (small, large))
        detail = f"{fine * 1e3:.1f} ms and {coarse * 1e3:.1f} ms, {_coverage(large):.0%} covered"
        yield Figure("a frame of 100,000 triangles over one of 1,000", fine / coarse, "×", at_most=3, detail=detail)
        yield from _instances(write(100_000, "ply"))
        for index, suffix in enumerate(_FORMATS):
            best = min(
                seconds(partial(_load_and_build, write(100_000, suffix, 1 + 3 * index + run))) for run in range(3)
            )
            yield Figure(f"load and build 100,000 triangles, {suffix}", best, "s", at_most=2)
        for suffix in _FORMATS if sys.platform != "win32" else ():
            peak = _peak_gigabytes(write(1_000_000, suffix))
            yield Figure(f"peak memory with a million triangles, {suffix}", peak, "GB", at_most=1.5)


def _instances(path: Path) -> Iterator[Figure]:
    still, turning = load_scene(path), load_scene(path, {"object[0].rotate": {0: [0, 0, 0], 100: [30, 360, 0]}})
    frames = itertools.count(1)
    at_rest = best_seconds(partial(render, still, workers=1), 10, time.process_time)
    moving = best_seconds(lambda: render(turning, workers=1, frame=next(frames)), 10, time.process_time)
    yield Figure("a turning frame of 100,000 triangles over a still one", moving / at_rest, "×", at_most=1.2)

    # Four walls of 25 by 10, one behind another, each copy turned its own way.
    random, keys = np.random.default_rng(0), tomllib.loads(path.read_text(encoding="utf-8"))
    places = (np.indices((25, 10, 4)).reshape(3, -1).T - [12, 4.5, 0]) * [0.11, 0.13, -0.15]
    copies = [{"position": at.tolist(), "rotate": random.uniform(0, 360, 3).tolist(), "scale": 0.046} for at in places]
    crowd = write_scene(path.with_name("crowd.toml"), keys | {"object": [keys["object"][0] | each for each in copies]})
    many = load_scene(crowd)
    covered = _coverage(many)
    fov = min(
        range(10, 60), key=lambda fov: abs(_coverage(load_scene(path, {"camera.fov": fov, "size": [64, 32]})) - covered)
    )
    one = load_scene(path, {"camera.fov": fov})
    times = [best_seconds(partial(render, scene, workers=1), 10, time.process_time) for scene in (many, one)]
    detail = f"{times[0] * 1e3:.1f} ms and {times[1] * 1e3:.1f} ms; {covered:.0%} and {_coverage(one):.0%} covered"
    yield Figure("1,000 copies of it over one", times[0] / times[1], "×", at_most=3, detail=detail)
    if sys.platform != "win32":
        yield Figure("peak memory with 1,000 copies", _peak_gigabytes(crowd), "GB", at_most=1)


def _coverage(scene: Scene) -> float:
    return float(np.mean(render(scene).linear.raw > 0))


def _peak_gigabytes(path: Path) -> float:
    return peak_bytes(sys.executable, "-c", _RENDER, path) / 1e9


def _load_and_build(path: Path) -> None:
    program_for(load_scene(path), 0)


def _scene_file(folder: Path, triangles: int, suffix: str, variant: int = 0) -> Path:
    """Writes a lumpy ball of at least that many triangles, and its scene. Only the OBJ has normals, as most do.

    Each variant has a size of its own, so that it shares no trees with an earlier one.
    """
    rows = int(np.ceil(np.sqrt(triangles / 4)))
    polar, around = np.meshgrid(np.linspace(0, np.pi, rows + 2), np.arange(2 * rows) * np.pi / rows, indexing="ij")
    directions = np.dstack([np.sin(polar) * np.sin(around), np.cos(polar), np.sin(polar) * np.cos(around)])
    points = directions * (1 + variant / 1000 + 0.1 * np.sin(4 * directions).prod(2, keepdims=True))
    grid = np.arange(polar.size).reshape(polar.shape)
    a, b, c, d = grid[:-1], grid[1:], np.roll(grid[1:], -1, 1), np.roll(grid[:-1], -1, 1)
    faces = np.concatenate([np.dstack([a, b, c])[:-1], np.dstack([a, c, d])[1:]]).reshape(-1, 3)
    normals = directions.reshape(-1, 3) if suffix == "obj" else None
    model, scene = folder / f"{triangles}.{suffix}", folder / f"{triangles}-{suffix}.toml"
    trimesh.Trimesh(points.reshape(-1, 3), faces, vertex_normals=normals, process=False).export(model)
    scene.write_text(_SCENE.format(model.name))
    return scene
