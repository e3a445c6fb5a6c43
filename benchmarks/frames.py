"""One frame of the classic geometry, from a loaded scene to linear light, with fault checks on."""

from collections.abc import Iterator
from functools import partial

from benchmarks.baseline import baseline_seconds
from benchmarks.harness import SCENES, Figure, best_seconds
from pipelines import load_scene, render


def figures() -> Iterator[Figure]:
    baseline, classic = baseline_seconds(), load_scene(SCENES / "classic.toml")
    yield Figure("baseline.c, 512×256", baseline * 1e3, "ms")
    for engine, repeats, target in ("fused", 50, 1.5), ("limbs", 3, 250):
        time = best_seconds(partial(render, classic, engine, workers=1), repeats)
        yield Figure(f"classic on {engine}, one thread", time / baseline, "×", target, detail=f"{time * 1e3:.1f} ms")
    time = best_seconds(partial(render, load_scene(SCENES / "spheres.toml"), workers=1), 50)
    yield Figure("the same geometry under raytrace", time / baseline, "×", 2, detail=f"{time * 1e3:.1f} ms")
    large = classic.model_copy(update={"size": (2048, 1024)})
    one, two = (best_seconds(partial(render, large, workers=workers), 10) for workers in (1, 2))
    yield Figure("two workers against one, 2048×1024", one / two, "×", at_least=1.7, detail=f"{two * 1e3:.0f} ms")
