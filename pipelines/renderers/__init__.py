"""Each renderer turns a scene into a per-pixel program."""

import importlib
import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from pipelines.errors import SceneError
from pipelines.image.filters import split
from pipelines.image.finishing import compile_with_finish
from pipelines.limits import MAX_SIDE
from pipelines.renderers.finish import finish_for
from pipelines.runtime.finish import NO_FINISH
from pipelines.runtime.program import Program
from pipelines.scene import RaytraceScene, Scene
from pipelines.scene.lowering import lower
from pipelines.state import State, Update
from vecfix import FixError

if TYPE_CHECKING:
    from pipelines.looks.tones import Tones

_SURVEY_FRAMES, _SURVEY_PIXELS, _SURVEY_SAMPLES = 8, 96 * 96, 8


def program_for(
    scene: Scene,
    frame: int = 0,
    planes: Collection[str] = (),
    state: State | None = None,
    *,
    ahead: int | None = None,
    tones: "Tones | None" = None,
) -> Program:
    """All frames of a scene share one graph, and the arrays of whatever holds still.

    With `ahead`, the number of frames that `fused` has still to draw, the graph may be a general one that is ready.
    A look's `tones` are by default settled over the scene's whole animation.
    """
    if missing := [name for name in planes if name not in scene.planes]:
        offered = ", ".join(scene.planes) or "none"
        raise ValueError(f"the {scene.renderer} renderer has no plane {missing[0]!r}; it has {offered}")
    still = scene.at(frame)

    def settled() -> "Tones":
        whole = cast(RaytraceScene, scene.animation)
        settle = partial(tones_of, _some_frames(whole), planes, ahead=ahead)
        return tones or whole.memo.get("tones", tuple(vars(whole).values()), settle)

    finish, needed = finish_for(still, settled)
    names = tuple(name for name in scene.planes if name in {*planes, *needed})  # in one order, to share a graph
    renderer = importlib.import_module(f"{__name__}.{scene.renderer}")
    if isinstance(still, RaytraceScene):
        job = lower(still), names, finish
        program = renderer.TRACER.special(*job) if ahead is None else renderer.TRACER.soonest(*job, ahead)
    else:
        program = renderer.program(still, names) if state is None else renderer.program(still, names, state)
    if still.captions:
        finish = finish._replace(captions=tuple(caption.lettering(still.size) for caption in still.captions))
    return program if finish == NO_FINISH else replace(program, finish=finish)


def tones_of(stills: Iterable[RaytraceScene], planes: Collection[str] = (), *, ahead: int | None = None) -> "Tones":
    """Settles one set of tones over small pictures of these scenes.

    `planes` and `ahead` change nothing in the result. Give those that `program_for` will get, to share its kernel.
    """
    from pipelines.looks.tones import NEUTRAL, PLANES, settle

    def views() -> Iterator[dict[str, Any]]:
        for still in stills:
            scale = math.sqrt(_SURVEY_PIXELS / math.prod(still.size))
            width, height = (min(math.ceil(side * scale), MAX_SIDE) for side in still.size)
            small = still.changed({"size": (width, height), "samples": min(still.samples, _SURVEY_SAMPLES)})
            program = program_for(small, 0, {*planes, *PLANES}, ahead=ahead, tones=NEUTRAL)
            compile_with_finish(program)
            with suppress(FixError):  # The frame itself will report it.
                traced = program.run(range(width), range(height), "fused")
                yield {name: plane.raw for name, plane in split(traced, program.planes).items()}

    return settle(views())


def _some_frames(scene: RaytraceScene) -> Iterator[RaytraceScene]:
    for frame in sorted({scene.frames * step // _SURVEY_FRAMES for step in range(_SURVEY_FRAMES)}):
        with suppress(SceneError):  # A bad frame stops only the run that asks for it.
            yield scene.at(frame)


def update_for(scene: Scene, frame: int = 0) -> Update:
    """Returns what takes this frame's state to the next. Past its end, the animation repeats."""
    return importlib.import_module(f"{__name__}.{scene.renderer}").update(scene.at(frame % scene.frames))
