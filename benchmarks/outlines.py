"""What outlines and the look `ink` add to a mesh frame, from a loaded scene to its dots, on one thread."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import SCENES, Figure, best_seconds
from benchmarks.mesh_scenes import rocks
from benchmarks.processes import write_scene
from pipelines import load_scene, render
from pipelines.scene import Scene

_CASES = (
    ("outlined", {"outline.enabled": True}, 1, 1.3),
    ("outlined", {"outline.enabled": True}, 4, 1.3),
    ("ink", {"look": "ink"}, 1, 1.4),
)


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        many = write_scene(Path(name) / "rocks.toml", rocks(Path(name), "raytrace"))
        knot = SCENES / "knot.toml"
        for title, path in (
            ("knot.toml", knot),
            ("102,412 triangles", many),
            ("knot.obj alone", SCENES / "meshes/knot.obj"),
        ):
            for case, changes, samples, most in _CASES:
                keys = {"size": [512, 256], "samples": samples, "look": "photo"}
                scenes = (load_scene(path, keys | each) for each in ({}, changes))
                plain, drawn = (best_seconds(partial(_dots, scene), 8, time.process_time) for scene in scenes)
                detail = f"{drawn * 1e3:.1f} ms and {plain * 1e3:.1f} ms"
                yield Figure(
                    f"{case} over plain: {title}, samples = {samples}", drawn / plain, "×", most, detail=detail
                )


def _dots(scene: Scene) -> object:
    return render(scene, workers=1).bits
