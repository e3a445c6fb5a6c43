"""Each renderer turns a scene into a per-pixel program."""

import importlib

from pipelines.runtime.program import Program
from pipelines.scene import Scene


def program_for(scene: Scene, frame: int = 0) -> Program:
    """All frames of a scene share one graph, and the very arrays of whatever holds still."""
    return importlib.import_module(f"{__name__}.{scene.renderer}").program(scene.at(frame))
