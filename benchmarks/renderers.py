"""scenes/spheres.toml under `raytrace`, against POV-Ray and Mitsuba 3, all on one thread. Traces are in CPU time."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.difference import difference, srgb
from benchmarks.harness import COMMAND, SCENES, Figure, Row, best_seconds, unless_missing
from benchmarks.mitsuba_scene import CPU_VARIANTS, MitsubaScene
from benchmarks.povray_scene import run_povray
from pipelines import Frame, load_scene, render

SCENE = SCENES / "spheres.toml"
SMOOTH_SAMPLES, CONVERGED_SAMPLES = 16, 64


def figures() -> Iterator[Row]:
    yield from unless_missing(_against_povray())
    for variant in CPU_VARIANTS:
        yield from unless_missing(_against_mitsuba(variant))


def _against_povray() -> Iterator[Figure]:
    runs = [run_povray(load_scene(SCENE)) for _ in range(5)]
    yield _ratio("POV-Ray's trace, 512×256", _cpu_seconds(_ours(1), 30), min(run.trace_seconds for run in runs))
    whole = min(run.process_seconds for run in runs)
    for title, options in ("default formats", ()), ("-f rgb", ("-f", "rgb")):
        ours = best_seconds(partial(_whole_process, *options), 5)
        yield _ratio(f"POV-Ray's whole process, {title}", ours, whole)._replace(at_most=1)
    yield difference("POV-Ray", _ours(1)().rgb, runs[0].picture)


def _against_mitsuba(variant: str) -> Iterator[Figure]:
    """Compares times on equal samples, and pictures once Mitsuba's noise is low.

    Its sample lies anywhere in the pixel, and asks one light of the three where ours asks all, which is less work.
    Many samples also spread the fixed cost of its just-in-time variant.
    """
    theirs = MitsubaScene(load_scene(SCENE), variant, "multijitter")
    converged = srgb(theirs.render(CONVERGED_SAMPLES))
    theirs = MitsubaScene(load_scene(SCENE), variant)  # its default sampler is its fastest
    for samples in 1, SMOOTH_SAMPLES:
        ours, peer = _cpu_seconds(_ours(samples), 10), _cpu_seconds(partial(theirs.render, samples), 3)
        yield _ratio(f"Mitsuba {variant}, samples = {samples}", ours, peer)
    yield difference(f"Mitsuba, samples = {CONVERGED_SAMPLES}", _ours(CONVERGED_SAMPLES)().rgb, converged)


def _ours(samples: int) -> Callable[[], Frame]:
    return partial(render, load_scene(SCENE, {"samples": samples}), workers=1)


def _whole_process(*options: str) -> None:
    with tempfile.TemporaryDirectory() as output:
        subprocess.run([COMMAND, "render", SCENE, "-o", output, "-j1", *options], check=True, capture_output=True)


def _cpu_seconds(action: Callable[[], object], repeats: int) -> float:
    return best_seconds(action, repeats, time.process_time)


def _ratio(peer: str, ours: float, theirs: float) -> Figure:
    return Figure(f"against {peer}", ours / theirs, "×", detail=f"{ours * 1e3:.1f} ms and {theirs * 1e3:.1f} ms")
