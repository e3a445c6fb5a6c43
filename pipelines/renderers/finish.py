"""What a scene's `transparent` and `[outline]` ask of a frame, once it is traced."""

from pipelines import exact
from pipelines.runtime.finish import Finish, OutlineStyle
from pipelines.scene import RaytraceScene, Scene
from pipelines.scene.values import ONE

_ROUNDING = 8  # raw steps by which the dot product of two unit normals can be off
_MAX_SPREAD = 0.25  # a very wide lens is this coarse only at its centre


def finish_for(scene: Scene) -> Finish:
    """For a still scene."""
    return Finish(scene.transparent, is_premultiplied=scene.transparent, outline=_outline_style(scene))


def planes_for(finish: Finish) -> tuple[str, ...]:
    return ("alpha",) * finish.is_transparent + ("depth", "normal", "object") * bool(finish.outline)


def _outline_style(scene: Scene) -> OutlineStyle | None:
    if not (outline := scene.drawn_outline):
        return None
    height, footprint, tangent = scene.size[1], 0.0, 1.0  # the classic camera takes in 90 degrees
    if isinstance(scene, RaytraceScene):
        camera = scene.fitted_camera
        footprint, tangent = 2 * camera.half_film(scene.size)[1] / height, camera.tangent * (not camera.is_orthographic)
    return OutlineStyle(
        width=outline.width,
        light=tuple(round(channel * ONE) for channel in outline.color),
        crease_cosine=round(exact.cos_sin(outline.angle)[0] * ONE) - _ROUNDING,
        footprint=round(footprint * ONE),
        spread=round(min(2 * tangent / height, _MAX_SPREAD) * ONE),
    )
