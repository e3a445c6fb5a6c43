"""What a scene's `transparent`, `denoise`, `[outline]` and `look` ask of a frame, once it is traced."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from pipelines.image import denoising
from pipelines.image.finishing import outline_lines
from pipelines.image.looks import PHOTO
from pipelines.runtime.finish import Finish
from pipelines.scene import PathtraceScene, Scene
from pipelines.scene.values import ONE

if TYPE_CHECKING:
    from pipelines.looks.tones import Tones


def finish_for(still: Scene, tones: Callable[[], "Tones | None"]) -> tuple[Finish, set[str]]:
    """Returns the finish and the planes that it needs. `tones` is called only for a look that takes a style."""
    finish, planes = Finish(still.transparent, is_premultiplied=still.transparent), set[str]()
    if still.transparent:
        planes.add("alpha")
    if isinstance(still, PathtraceScene) and (still.denoise or _bands_light(still)):
        finish = finish._replace(denoise=denoising.denoiser(), is_denoised=still.denoise)
        planes |= denoising.PLANES
    if still.look == PHOTO and not still.drawn_outline:
        return finish, planes
    # These import the shaders' machinery, which a plain scene should not wait for.
    from pipelines.looks.loading import built_in
    from pipelines.looks.styling import raw_style
    from pipelines.looks.tones import PLANES

    if outline := still.drawn_outline:
        lines = built_in("outline", last="line").filter
        marked = partial(lines.run, arguments=raw_style(still, None))
        light = tuple(round(channel * ONE) for channel in outline.color)
        finish = finish._replace(outline=partial(outline_lines, marked, outline.width, light))
        planes |= lines.reads
    if still.look != PHOTO:
        look = built_in(still.look) if isinstance(still.look, str) else still.look
        planes |= look.filter.reads | (PLANES if look.takes_style else set())
        style = raw_style(still, tones() if look.takes_style else None)
        finish = finish._replace(look=partial(look.filter.run, arguments=style))
    return finish, planes


def _bands_light(still: Scene) -> bool:
    """A look that takes a style cuts the light into bands, whose edges any noise would fray."""
    return still.look != PHOTO if isinstance(still.look, str) else still.look.takes_style
