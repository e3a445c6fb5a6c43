"""What outlines add to a mesh frame, from a loaded scene to its dots, on one thread."""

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


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        many = write_scene(Path(name) / "rocks.toml", rocks(Path(name), "raytrace"))
        knot = SCENES / "knot.toml"
        for title, path in (
            ("knot.toml", knot),
            ("102,412 triangles", many),
            ("knot.obj alone", SCENES / "meshes/knot.obj"),
        ):
            for samples in 1, 4:
                keys = {"size": [512, 256], "samples": samples}
                scenes = (load_scene(path, keys | {"outline.enabled": is_on}) for is_on in (False, True))
                plain, lined = (best_seconds(partial(_dots, scene), 8, time.process_time) for scene in scenes)
                detail = f"{lined * 1e3:.1f} ms and {plain * 1e3:.1f} ms"
                yield Figure(
                    f"outlined over plain: {title}, samples = {samples}", lined / plain, "×", 1.3, detail=detail
                )


def _dots(scene: Scene) -> object:
    return render(scene, workers=1).bits
