"""How a boolean's time grows with its operands: a box with many overlapping balls cut from it, on one thread."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.harness import Figure, best_seconds, ratio
from pipelines import make_scene, render


def figures() -> Iterator[Figure]:
    few, many = map(_warm_seconds, (200, 2000))
    yield ratio("2,000 balls cut from a box, against 200", many, few, at_most=13)


def _warm_seconds(count: int) -> float:
    """Returns a frame's processor time. 200 of the balls have 0.35 of the box's volume, so 2,000 leave 3% of it."""
    centers = np.random.default_rng(1).uniform(-1, 1, (count, 3))
    balls = [{"type": "sphere", "center": center, "radius": 0.15} for center in centers]
    keys = {
        "size": [256, 128],
        "ambient": 0.1,
        "camera": {"position": [3, 2.5, 4], "look_at": [0, 0, 0], "fov": 35},
        "light": [{"type": "directional", "direction": [-1, -2, -1], "intensity": 3}],
        "object": [{"type": "difference", "object": [{"type": "box", "center": [0, 0, 0], "size": 2}, *balls]}],
    }
    return best_seconds(partial(render, make_scene(keys), workers=1), 2, time.process_time)
