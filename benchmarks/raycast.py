"""The maze's whole walk at 1280×640 on two threads, from a loaded scene to linear light, with fault checks on."""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import SCENES, Figure, best_seconds
from pipelines import load_scene, render
from pipelines.scene import Scene

_CASES: list[tuple[str, dict[str, object], float | None]] = [
    ("walls, floor and ceiling", {"sprite": []}, 450),
    ("the same with sprites", {}, None),
    ("walls, floor and ceiling in colour", {"sprite": [], "wall[0].color": [0.9, 0.4, 0.3]}, None),
]


def figures() -> Iterator[Figure]:
    for name, overrides, target in _CASES:
        scene = load_scene(SCENES / "maze.toml", {"size": [1280, 640], **overrides})
        time = best_seconds(partial(_walk, scene), 3) / scene.frames
        yield Figure(f"{name}, 1280×640", 1 / time, "fps", at_least=target, detail=f"{time * 1e3:.2f} ms")


def _walk(scene: Scene) -> None:
    for frame in range(scene.frames):
        render(scene, workers=2, frame=frame)
