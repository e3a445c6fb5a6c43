"""glTF's animations, as clips."""

from typing import Any, get_args

import numpy as np

from pipelines.assets.meshes.clips import Clip, Interpolation, Property, Track
from pipelines.assets.meshes.gltf.accessors import Accessors
from pipelines.assets.meshes.gltf.document import Index, Name, Object, item
from pipelines.assets.meshes.polygons import MeshError

_FORMS = {"translation": "VEC3", "rotation": "VEC4", "scale": "VEC3", "weights": "SCALAR"}


class _Target(Object):
    node: Index | None = None
    path: str


class _Channel(Object):
    sampler: Index
    target: _Target


class _Sampler(Object):
    input: Index
    output: Index
    interpolation: Interpolation = "LINEAR"


class _Animation(Object):
    name: Name = ""
    channels: tuple[_Channel, ...] = ()
    samplers: tuple[_Sampler, ...] = ()


def read_clip(given: Any, place: str, accessors: Accessors, numbers: dict[int, list[int]]) -> Clip:
    """`numbers` are those of each of the file's nodes in the hierarchy. A fault spoils only its own clip."""
    try:
        return _clip(_Animation.at(given, place), place, accessors, numbers)
    except MeshError as error:
        return Clip(str(given.get("name", "")) if isinstance(given, dict) else "", 0, fault=str(error))


def _clip(animation: _Animation, place: str, accessors: Accessors, numbers: dict[int, list[int]]) -> Clip:
    """Channels that are alike but for their node and values make one track, and so are interpolated together."""
    times: dict[int, bytes] = {}
    groups: dict[tuple[Property, Interpolation, bytes, int], dict[int, np.ndarray]] = {}
    for count, channel in enumerate(animation.channels):
        node, target = (
            channel.target.node,
            next((each for each in get_args(Property) if each == channel.target.path), None),
        )
        if node is None or target is None:  # an extension's, which has its own warning
            continue
        if node not in numbers:
            raise MeshError(f"{place}.channels[{count}].target.node is {node}, but there are {len(numbers)}")
        sampler = item(animation.samplers, channel.sampler, f"{place}.channels[{count}].sampler")
        own = f"{place}.samplers[{channel.sampler}]"
        if sampler.input not in times:
            seconds = accessors.finite(sampler.input, "SCALAR", f"{own}.input")[:, 0]
            if not len(seconds) or (seconds[1:] < seconds[:-1]).any():
                raise MeshError(f"{own}.input should be times that rise")
            times[sampler.input] = seconds.tobytes()
        rows = len(times[sampler.input]) // 8 * (3 if sampler.interpolation == "CUBICSPLINE" else 1)
        values = accessors.finite(sampler.output, _FORMS[target], f"{own}.output")
        if len(values) % rows if target == "weights" else len(values) != rows:
            raise MeshError(f"{own}.output has {len(values):,} elements, which does not suit its times")
        accessors.spend(max(values.size, 16) * (len(numbers[node]) - 1))
        group = groups.setdefault((target, sampler.interpolation, times[sampler.input], values.size // rows), {})
        group |= dict.fromkeys(numbers[node], values.reshape(rows, values.size // rows))
    tracks = tuple(
        Track(target, interpolation, np.frombuffer(keys), np.array(list(group)), np.stack(list(group.values()), 1))
        for (target, interpolation, keys, _), group in groups.items()
    )
    return Clip(animation.name, max([0.0, *(float(track.times[-1]) for track in tracks)]), tracks)
