"""Convex hulls of placed shapes and of booleans. That of a boolean may hold more than the boolean does."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pipelines import exact
from pipelines.assets.meshes.vectors import dot
from pipelines.scene import shapes
from pipelines.scene.affine import IDENTITY, Affine
from pipelines.scene.expansion import Item, Placed
from pipelines.scene.hulls import Clouds, Hull, hulls_of
from pipelines.scene.polytopes import HalfSpace, corners

# The normals of the faces of the polytope that stands for an intersection.
_NORMALS = [exact.unit(each) for each in itertools.product((-1, 0, 1), repeat=3) if any(each)]


class _Region(NamedTuple):
    hulls: Sequence[Hull] | None  # None if it is endless
    half_spaces: Sequence[HalfSpace] = ()  # that an endless one lies in


def hulls_of_items(items: Iterable[Item], clouds: Clouds) -> list[Hull]:
    """Sets that together have their convex hull. An endless item has none."""
    return [hull for item in items for hull in _region_of(item, clouds).hulls or ()]


def _region_of(item: Item, clouds: Clouds) -> _Region:
    if isinstance(item, Placed):
        model, placement = item.model, item.placement
        if isinstance(model, shapes.Plane):
            return _Region(None, [HalfSpace.behind(placement.point(model.point), placement.covector(model.normal))])
        placed = ((hull.support, placement.after(Affine(*hull[1:]))) for hull in hulls_of(model, clouds))
        return _Region([Hull(support, each.axes, each.origin) for support, each in placed])
    first, *rest = item.operands
    if item.operation == "difference":
        planes = [_region_of(each, clouds) for each in rest if isinstance(each, Placed)]
        cuts = [each.complement for plane in planes for each in plane.half_spaces]
        return _overlap([_region_of(first, clouds), _Region(None, cuts)]) if cuts else _region_of(first, clouds)
    regions = [_region_of(each, clouds) for each in item.operands]
    if item.operation == "intersection":
        return _overlap(regions)
    is_endless = any(region.hulls is None for region in regions)
    return _Region(None if is_endless else [hull for region in regions for hull in region.hulls or ()])


def _overlap(regions: Sequence[_Region]) -> _Region:
    cuts = [each for region in regions for each in region.half_spaces]
    if bounded := [region.hulls for region in regions if region.hulls is not None]:
        if not all(bounded):
            return _Region([])
        offsets = np.min([np.max([*map(_reach, hulls)], axis=0) for hulls in bounded], axis=0)
        cuts = [*map(HalfSpace, _NORMALS, offsets.tolist()), *cuts]
    if not (points := corners(cuts)):
        return _Region(None, cuts) if points is None else _Region([])
    cloud = np.array(points)
    return _Region([Hull(lambda directions: dot(directions[:, None], cloud).max(1), IDENTITY.axes, IDENTITY.origin)])


def _reach(hull: Hull) -> np.ndarray:
    """Along each of `_NORMALS`."""
    normals = np.array(_NORMALS)
    return hull.support(dot(np.array(hull.axes), normals[:, None])) + dot(normals, np.array(hull.origin))
