"""The snowman at 720×720 on one thread, against the same steps in scalar float64."""

from collections.abc import Iterator
from functools import partial

from benchmarks.difference import difference, srgb
from benchmarks.float_snowman import float_snowman
from benchmarks.harness import SCENES, Figure, best_seconds
from pipelines import shade
from pipelines.shaders import load_shader

SIDE = 720


def figures() -> Iterator[Figure]:
    shader = load_shader(SCENES / "snowman.py")
    peer = best_seconds(partial(float_snowman, SIDE), 8)
    yield Figure("the snowman as a float64 numba loop, 720×720", peer * 1e3, "ms")
    traced = partial(shader.program(size=(SIDE, SIDE)).run, range(SIDE), range(SIDE), "fused")
    afresh = partial(shade, shader.function, size=(SIDE, SIDE), workers=1)
    for name, action in ("the shader, traced once", traced), ("pipelines.shade, which traces it each time", afresh):
        time = best_seconds(action, 8)
        yield Figure(name, time / peer, "×", 1, detail=f"{time * 1e3:.0f} ms")
    yield difference("float64", afresh().rgb, srgb(float_snowman(SIDE)), at_least=99.5)
