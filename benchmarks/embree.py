"""Mesh scenes against Mitsuba 3's LLVM variant, which calls Embree. Both are warm, on one thread, in CPU time."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import mesh_scenes
from benchmarks.harness import Figure, best_seconds
from benchmarks.mitsuba_scene import LLVM, MitsubaScene
from benchmarks.processes import write_scene
from pipelines import load_scene, render

SCENES = mesh_scenes.rocks, mesh_scenes.cornell, mesh_scenes.hall
RUNS = ("raytrace", 16, 1), ("raytrace", 1, None), ("pathtrace", 16, 1)  # with the samples and the target
BOUNCES = 4


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        for make in SCENES:
            for renderer, samples, target in RUNS:
                keys = make(Path(name), renderer) | {"renderer": renderer, "samples": samples, "bounces": BOUNCES}
                scene = load_scene(write_scene(Path(name, "scene.toml"), keys))
                ours, theirs = partial(render, scene, workers=1), partial(MitsubaScene(scene, LLVM).render, samples)
                our_time, their_time = (best_seconds(each, 5, time.process_time) for each in (ours, theirs))
                ns = 1e9 / (scene.size[0] * scene.size[1] * samples)
                light = ours().linear.to_float().mean() / theirs().mean()
                detail = f"{our_time * ns:.0f} and {their_time * ns:.0f} ns a sample; mean light {light:.3f}×"
                title = f"{make.__name__}, {renderer}, samples = {samples}"
                yield Figure(title, our_time / their_time, "×", at_most=target, detail=detail)
