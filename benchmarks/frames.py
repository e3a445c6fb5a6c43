"""One frame of the classic geometry, from a loaded scene to linear light, with fault checks on."""

from collections.abc import Iterator
from functools import partial

from benchmarks.baseline import run_baseline
from benchmarks.difference import difference, srgb
from benchmarks.harness import SCENES, Figure, Row, best_seconds, unless_missing
from pipelines import load_scene, render

_CASES = ("spheres.toml", "fused", 50, 0.5), ("classic.toml", "fused", 50, 1), ("classic.toml", "limbs", 5, 100)


def figures() -> Iterator[Row]:
    yield from unless_missing(_against_baseline())
    large = load_scene(SCENES / "classic.toml", {"size": [2048, 1024]})
    one, two = (best_seconds(partial(render, large, workers=workers), 10) for workers in (1, 2))
    yield Figure("two workers against one, 2048×1024", one / two, "×", at_least=1.7, detail=f"{two * 1e3:.0f} ms")


def _against_baseline() -> Iterator[Figure]:
    baseline = run_baseline()
    yield Figure("baseline.c, 512×256", baseline.seconds * 1e3, "ms")
    for file, engine, repeats, target in _CASES:
        scene = load_scene(SCENES / file)
        draw = partial(render, scene, engine, workers=1)
        time, name = best_seconds(draw, repeats), f"{scene.renderer} on {engine}, one thread"
        yield Figure(name, time / baseline.seconds, "×", target, detail=f"{time * 1e3:.1f} ms")
        yield difference("baseline.c", draw().rgb, srgb(baseline.light))
