"""Each renderer turns a scene into a per-pixel program."""

import importlib
from collections.abc import Collection
from dataclasses import replace

from pipelines.renderers.finish import finish_for, planes_for
from pipelines.runtime.finish import NO_FINISH
from pipelines.runtime.program import Program
from pipelines.scene import Scene


def program_for(scene: Scene, frame: int = 0, planes: Collection[str] = ()) -> Program:
    """All frames of a scene share one graph, and the arrays of whatever holds still."""
    if missing := [name for name in planes if name not in scene.planes]:
        offered = ", ".join(scene.planes) or "none"
        raise ValueError(f"the {scene.renderer} renderer has no plane {missing[0]!r}; it has {offered}")
    still = scene.at(frame)
    finish = finish_for(still)
    planes = {*planes, *planes_for(finish)}
    names = tuple(name for name in scene.planes if name in planes)  # in one order, so that requests share a graph
    program = importlib.import_module(f"{__name__}.{scene.renderer}").program(still, names)
    return program if finish == NO_FINISH else replace(program, finish=finish)
