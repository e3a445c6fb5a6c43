"""What is valid in a scene, but is probably not what its author meant."""

from collections.abc import Iterator

from pipelines.scene.kinds import Scene

_SURELY_TOO_BRIGHT = 16


def warnings_for(scene: Scene) -> Iterator[str]:
    if not scene.has_light:
        yield "the scene has no light of any kind, so its picture is black; add a [[light]]"
    if scene.frames == 1 and any(len(keyframes.frames) > 1 for keyframes in scene.tracks.values()):
        yield "the scene has one frame, so its orbit and keyframes move nothing; set frames"
    for key, channels in _unbounded_colors(scene):
        if _SURELY_TOO_BRIGHT < max(channels) <= 255 and all(channel.is_integer() for channel in channels):
            yield f"{key}: {max(channels):g} is far brighter than white, which is 1 and not 255"


def _unbounded_colors(scene: Scene) -> Iterator[tuple[str, tuple[float, ...]]]:
    """The colours that may exceed 1, but seldom by much."""
    if scene.renderer == "classic":
        for index, thing in enumerate(scene.objects):
            checker = getattr(thing, "checker", None)
            yield (
                (f"object[{index}].checker", checker.colors) if checker else (f"object[{index}].color", (thing.color,))
            )
    else:
        for key in "background", "ambient":
            yield key, max(scene.values_of([scene], key), key=max)
