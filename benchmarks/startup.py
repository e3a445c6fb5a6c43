"""Whole processes, with empty and with filled caches."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import COMMAND, SCENES, Figure, MissingPeer, Row, best_seconds, unless_missing
from benchmarks.processes import render_seconds, write_scene

_EVERY_FEATURE = Path(__file__).with_name("every-feature.toml")


def _scattered(count: int) -> str:
    """Returns a scene of spheres, boxes and cylinders on a checker, with glass, a mirror and two lights."""
    shapes = (
        'type = "sphere"\ncenter = [{x}, 0, {z}]\nradius = 0.5\nglass = 1',
        'type = "box"\ncenter = [{x}, 0, {z}]\nsize = 0.7\nreflect = 0.5',
        'type = "cylinder"\nbase = [{x}, -1, {z}]\ntop = [{x}, 0, {z}]\nradius = 0.3\ncolor = [1, 0.5, 0]',
    )
    objects = [shapes[n % 3].format(x=n % 23 - 2, z=-3 - n // 23) for n in range(count - 1)]
    objects.append('type = "plane"\npoint = [0, -1, 0]\nnormal = [0, 1, 0]\nchecker = { colors = [0.9, 0.1] }')
    lights = (
        'type = "point"\nposition = [0, 4, 0]\nintensity = 50',
        'type = "directional"\ndirection = [1, -1, 0]\nintensity = 1',
    )
    return "".join([*(f"[[object]]\n{each}\n" for each in objects), *(f"[[light]]\n{each}\n" for each in lights)])


def figures() -> Iterator[Row]:
    show_help = partial(subprocess.run, [COMMAND, "--help"], check=True, capture_output=True)
    yield Figure("vecfix --help", best_seconds(show_help, 10), "s", 0.15)
    for name in "classic.toml", "spheres.toml":
        with tempfile.TemporaryDirectory() as cache:
            render = partial(render_seconds, SCENES / name, cache)
            yield Figure(f"vecfix render {name}, empty cache", render(), "s", 8)
            yield Figure(f"vecfix render {name}, cached", min(render() for _ in range(5)), "s", 1)
    for count in 5, 500:
        with tempfile.TemporaryDirectory() as cache:
            scene = Path(cache, "scattered.toml")
            scene.write_text(_scattered(count))
            time = render_seconds(scene, cache, "--size", "64x32")
            yield Figure(f"raytrace, {count} objects, empty cache", time, "s", 10)
    for renderer in "raytrace", "pathtrace":
        yield _first_render(f"every-feature.toml, {renderer}", _EVERY_FEATURE, 15, "--set", f"renderer={renderer}")
    yield _first_render("knot.toml", SCENES / "knot.toml", 6)
    yield from unless_missing(_first_rocks())


def _first_rocks() -> Iterator[Figure]:
    try:
        from benchmarks.mesh_scenes import rocks
    except ImportError as error:
        raise MissingPeer("needs trimesh: pip install -e '.[bench]'") from error
    for renderer in "raytrace", "pathtrace":
        with tempfile.TemporaryDirectory() as folder:
            scene = write_scene(Path(folder, "rocks.toml"), rocks(Path(folder), renderer) | {"renderer": renderer})
            yield _first_render(f"rocks, {renderer}", scene, 6)


def _first_render(title: str, scene: Path, target: float, *options: str) -> Figure:
    with tempfile.TemporaryDirectory() as cache:
        time = render_seconds(scene, cache, *options)
    return Figure(f"vecfix render {title}, empty cache", time, "s", target)
