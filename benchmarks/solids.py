"""Booleans and tori under `raytrace`, against POV-Ray. Both have one thread and one ray a pixel. Times are CPU time."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.difference import difference
from benchmarks.harness import SCENES, Figure, best_seconds
from benchmarks.povray_scene import run_povray
from pipelines import load_scene, make_scene, render


def figures() -> Iterator[Figure]:
    rotunda = load_scene(SCENES / "rotunda.toml", {"samples": 1, "look": "photo"})
    for name, scene, most in ("dice and a chain", make_scene(_dice_and_chain()), 0.25), ("rotunda.toml", rotunda, None):
        runs, draw = [run_povray(scene) for _ in range(5)], partial(render, scene, workers=1)
        ours, theirs = best_seconds(draw, 10, time.process_time), min(run.trace_seconds for run in runs)
        detail = f"{ours * 1e3:.1f} ms and {theirs * 1e3:.1f} ms"
        yield Figure(f"{name}, against POV-Ray's trace", ours / theirs, "×", at_most=most, detail=detail)
        yield difference("POV-Ray", draw().rgb, runs[0].picture, at_least=99.5)


def _dice_and_chain() -> dict[str, Any]:
    """Builds three rounded dice with 14 pips, and a chain of nine tori, under two lights."""
    origin = [0, 0, 0]
    blank = [{"type": "box", "center": origin, "size": 2}, {"type": "sphere", "center": origin, "radius": 1.42}]
    faces = (
        ([-0.4, 1.1, -0.4], [2, 1, 2], [0.8, 0, 0.8]),
        ([-0.4, -0.45, 1.1], [2, 3, 1], [0.8, 0.45, 0]),
        ([1.1, -0.45, -0.45], 3, [0, 0.45, 0.45]),
        ([-1.1, 0, 0], 1, origin),
    )
    pips = [
        {"type": "sphere", "center": first, "radius": 0.22, "color": 0.05, "repeat": {"count": count, "step": step}}
        for first, count, step in faces
    ]
    link = {"type": "torus", "radius": 0.5, "tube": 0.14, "color": [0.9, 0.6, 0.2]}
    poses = ([-3.4, 1, -1], [0, 25, 0]), ([0, 1, -1.5], [90, -20, 0]), ([3.4, 1, -0.8], [0, -60, 90])
    return {
        "ambient": 0.1,
        "camera": {"position": [0, 6, 9], "look_at": [0, 0.6, 0], "fov": 28},
        "light": [
            {"type": "directional", "direction": [-1, -2, -1], "intensity": 2},
            {"type": "directional", "direction": [1, -1, -0.5], "intensity": 1},
        ],
        "part": {"die": {"type": "difference", "object": [{"type": "intersection", "object": blank}, *pips]}},
        "object": [
            *({"type": "instance", "part": "die", "position": at, "rotate": turn} for at, turn in poses),
            link | {"center": [-2.88, 0.64, 2], "repeat": {"count": 5, "step": [1.44, 0, 0]}},
            link | {"center": [-2.16, 0.64, 2], "rotate": [90, 0, 0], "repeat": {"count": 4, "step": [1.44, 0, 0]}},
            {"type": "plane", "point": origin, "normal": [0, 1, 0], "color": 0.5},
        ],
    }
