"""Enlarges a scene of tiny things by a power of two. The picture is the same, but Q16.16 resolves it better."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel

from pipelines.limits import MAX_COORDINATE, MAX_LIGHT

Model = TypeVar("Model", bound=BaseModel)

_SIZES = "radius", "size"
_PLACES = "center", "point", "base", "top", "position", "look_at"
_LENS = "aperture", "focus"
_AMPLE_SIZE = 0.5
_MOST_EXTENT = 256  # leaves the world 32 times as wide as the scene, for long shadows


def zoomed(scene: Model) -> Model:
    parts: Any = scene
    contents = parts.objects, parts.lights
    smallest, extent, intensity = parts.memo.get("extremes", contents, lambda: _extremes(*contents))
    extent = max(extent, *map(abs, _numbers(parts.camera, _PLACES)))
    factor, aperture = 1, getattr(parts.camera, "aperture", 0)
    while smallest * factor < _AMPLE_SIZE and extent * factor * 2 <= _MOST_EXTENT:
        if intensity * (factor * 2) ** 2 > MAX_LIGHT or aperture * factor * 2 > MAX_COORDINATE:
            break
        factor *= 2
    if factor == 1:
        return scene
    objects, lights = parts.memo.get(
        "zoomed", (contents, factor), lambda: [tuple(_scaled(part, factor) for part in group) for group in contents]
    )
    return scene.model_copy(update={"camera": _scaled(parts.camera, factor), "objects": objects, "lights": lights})


def _extremes(objects: Sequence[Any], lights: Sequence[Any]) -> tuple[float, float, float]:
    """The smallest solid, and the extent and the brightest point light that limit its enlargement."""
    solids = [thing for thing in objects if thing.type != "plane"]
    smallest = min((size for thing in solids for size in _sizes(thing)), default=_AMPLE_SIZE)
    if smallest >= _AMPLE_SIZE:
        return smallest, 0, 0
    everything = [*objects, *lights, *(thing.checker or thing.texture for thing in objects)]
    extent = max(abs(number) for part in everything for number in _numbers(part, _SIZES + _PLACES))
    extent = max([extent, *(thing.placement.reach for thing in solids if thing.type == "mesh")])
    return smallest, extent, max((max(light.intensity) for light in lights if light.type == "point"), default=0)


def _sizes(thing: Any) -> Iterable[float]:
    return [thing.placement.size] if thing.type == "mesh" else _numbers(thing, _SIZES)


def _numbers(part: Any, keys: tuple[str, ...]) -> Iterator[float]:
    for key in keys:
        value = vars(part).get(key) if part else None
        yield from () if value is None else value if isinstance(value, tuple) else (value,)


def _scaled(part: Any, factor: int) -> Any:
    changes = {}
    for key, value in vars(part).items():
        if value is not None and key in ("checker", "texture"):
            changes[key] = _scaled(value, factor)
        elif value is not None and key in (*_SIZES, *_PLACES, *_LENS, "scale"):
            changes[key] = tuple(each * factor for each in value) if isinstance(value, tuple) else value * factor
        elif key == "intensity" and part.type == "point":
            changes[key] = tuple(each * factor**2 for each in value)
    return part.model_copy(update=changes)
