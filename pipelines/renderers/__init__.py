"""Each renderer turns a scene into a per-pixel program."""

import importlib
from collections.abc import Collection
from dataclasses import replace

from pipelines.renderers.finish import finish_for, planes_for
from pipelines.runtime.finish import NO_FINISH
from pipelines.runtime.program import Program
from pipelines.scene import RaytraceScene, Scene
from pipelines.scene.lowering import lower
from pipelines.state import State, Update


def program_for(
    scene: Scene, frame: int = 0, planes: Collection[str] = (), state: State | None = None, *, ahead: int | None = None
) -> Program:
    """All frames of a scene share one graph, and the arrays of whatever holds still.

    With `ahead`, the number of frames that `fused` has still to draw, the graph may be a general one that is ready.
    """
    if missing := [name for name in planes if name not in scene.planes]:
        offered = ", ".join(scene.planes) or "none"
        raise ValueError(f"the {scene.renderer} renderer has no plane {missing[0]!r}; it has {offered}")
    still = scene.at(frame)
    finish = finish_for(still)
    planes = {*planes, *planes_for(finish)}
    names = tuple(name for name in scene.planes if name in planes)  # in one order, so that requests share a graph
    renderer = importlib.import_module(f"{__name__}.{scene.renderer}")
    if isinstance(still, RaytraceScene):
        job = lower(still), names, finish
        program = renderer.TRACER.special(*job) if ahead is None else renderer.TRACER.soonest(*job, ahead)
    else:
        program = renderer.program(still, names) if state is None else renderer.program(still, names, state)
    if still.captions:
        finish = finish._replace(captions=tuple(caption.lettering(still.size) for caption in still.captions))
    return program if finish == NO_FINISH else replace(program, finish=finish)


def update_for(scene: Scene, frame: int = 0) -> Update:
    """Returns what takes this frame's state to the next. Past its end, the animation repeats."""
    return importlib.import_module(f"{__name__}.{scene.renderer}").update(scene.at(frame % scene.frames))
