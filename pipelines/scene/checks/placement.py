"""Checks each shape as groups, instances and repeats leave it: above all, that Q16.16 holds its place and size."""

from collections.abc import Iterable, Iterator

import numpy as np

from pipelines.limits import MAX_COORDINATE, MAX_SCALE, MIN_LENGTH, MIN_TRIANGLE
from pipelines.scene.reading.problems import Problem
from pipelines.scene.tables import shapes
from pipelines.scene.tables.expansion import ScaleError, shapes_in
from pipelines.scene.tables.raytrace import RaytraceScene
from pipelines.scene.values.keys import format_key_path
from pipelines.world.transform import IDENTITY, Transform, map_points

_MAX_REACH = 2 * MAX_COORDINATE  # about as large as a shape can be without a scale
_SLACK = 1 + 1e-9


def placement_problems(still: RaytraceScene) -> Iterator[Problem]:
    """Yields at most one problem for each of the scene's own objects."""
    try:
        expanded = still.expanded
    except ScaleError as error:
        cause = f"with those around it, its scale should come to between {1 / MAX_SCALE:g} and {MAX_SCALE:,}"
        yield Problem((*error.args[0], "scale"), cause)
        return
    for number, items in enumerate(expanded):
        for shape in shapes_in(items):
            if fault := _fault(shape.model, shape.placement):
                name = f"{'a copy of the' if shape.model.repeat else 'the'} {shape.model.type}"
                where = f" ({format_key_path(shape.place)})" * (shape.place[0] == "part")
                yield Problem(("object", number) if where else shape.place, f"{name}{where} {fault}")
                break


def _fault(model: shapes.SceneObject, placement: Transform) -> str | None:
    if isinstance(model, shapes.Mesh) and model.texture and model.lacks_uv:
        return "is given a texture, but its file has no texture coordinates"
    if placement is IDENTITY:
        return None
    match model:
        case shapes.Plane():
            return _too_far(placement.point(model.point))
        case shapes.Solid():
            (center, _, reach, *_), lengths = model.shape.layout(), model.shape.lengths
            if (reach := reach * placement.most_stretch) > _MAX_REACH * _SLACK:
                return f"is scaled to reach {reach:.6g} from its centre, past the limit of {_MAX_REACH}"
            least = min(min(lengths) * placement.most_stretch, max(lengths) * placement.least_stretch)
            return _too_far(placement.point(center)) or _too_small(least, MIN_LENGTH)
        case shapes.Mesh() if not model.figure.is_empty:
            own = model.placement
            size = own.size * placement.most_stretch
            position, reach = placement.point(own.position), own.reach * placement.most_stretch
            if max(map(abs, position)) + reach > MAX_COORDINATE:  # which spares most frames the vertices
                furthest = np.abs(map_points(own.vertices(), placement.matrix)).max(initial=0)
                if fault := _too_far((*position, furthest)):
                    return fault
            return _too_small(size, max(MIN_LENGTH, MIN_TRIANGLE / max(own.figure.grain, 2**-20)))
    return None


def _too_far(coordinates: Iterable[float]) -> str | None:
    if (furthest := max(map(abs, coordinates))) > MAX_COORDINATE * _SLACK:
        return f"is placed at {furthest:.6g} along an axis, past the limit of {MAX_COORDINATE}"
    return None


def _too_small(length: float, least: float) -> str | None:
    return f"is scaled to a length of {length:.3g}, under its limit of {least:.3g}" if length * _SLACK < least else None
