"""Against release 0.2: a model's first picture, and warm frames of glass and of booleans."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import COMMAND, SCENES, Figure, MissingPeer, ratio
from benchmarks.processes import render_seconds

_PRINT_WARM_SECONDS = """
import sys, time, timeit, tomllib
from pipelines import make_scene, render
keys = tomllib.load(open(sys.argv[1], "rb")) | {"size": [256, 128]}
keys.pop("look", None)  # Release 0.2 has none.
scene = make_scene(keys)
print(min(timeit.repeat(lambda: render(scene, workers=1), timer=time.process_time, repeat=4, number=1)))
"""


def figures() -> Iterator[Figure]:
    if not (released := os.environ.get("VECFIX_PEER")):
        raise MissingPeer("needs release 0.2 in another virtual environment: set VECFIX_PEER to its python")
    pythons = Path(sys.executable), Path(released).absolute()
    for name in "penguin.glb", "knot.obj":
        ours, theirs = (_first_picture(python, SCENES / "meshes" / name) for python in pythons)
        yield ratio(f"{name}, empty cache, against 0.2", ours, theirs, at_most=0.5)
    for name in "nightcap.toml", "rotunda.toml":
        ours, theirs = (_warm_frame(python, SCENES / name) for python in pythons)
        yield ratio(f"{name}, warm, against 0.2", ours, theirs, at_most=0.65)


def _first_picture(python: Path, model: Path) -> float:
    with TemporaryDirectory() as cache:
        return render_seconds(model, cache, command=python.with_name(COMMAND.name))


def _warm_frame(python: Path, scene: Path) -> float:
    """Returns processor seconds. `-P` keeps the working folder's packages from hiding the peer's."""
    return float(subprocess.check_output([python, "-P", "-c", _PRINT_WARM_SECONDS, scene]))
