"""The table of a scene's shapes: every kind is a centre, three axes and a half size along each."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pipelines import exact
from pipelines.geometry.directions import FINE, Axes, fine_vectors
from pipelines.scene import raytrace as model
from pipelines.scene.materials import PathMaterial
from vecfix import Fix, Int32, Table, Vec3, branch
from vecfix.tables import Between

T = TypeVar("T")

KINDS = ("plane", "sphere", "box", "cylinder", "mesh")
_MATERIAL_KEYS = frozenset(PathMaterial.model_fields)


class Shape(NamedTuple):
    kind: Int32
    center: Vec3
    reach: Fix  # the radius of a sphere that holds it
    half: Vec3
    axes: Axes
    curvature: tuple[Int32, Fix]  # a sphere's radius times both is 2^59 steps; the first is a power of two


_MARGIN = 2**-10  # for the rounding in rough tests
_BOUNDS = (None, Between(-2048, 2048), Between(0, 4096), Between(0, 4096), FINE, (None, FINE))


def by_kind(kind: Int32, cases: Mapping[str, Callable[[], T]], present: Collection[str]) -> T:
    """Run the case for each lane's kind. A kind that the scene lacks adds no code."""
    first, *rest = (name for name in cases if name in present)
    if not rest:
        return cases[first]()
    return branch(kind == KINDS.index(first), cases[first], partial(by_kind, kind, cases, rest))


def geometry_of(thing: Any) -> Hashable:
    """All that decides where an object's surface is, and nothing of its material."""
    return tuple(item for item in vars(thing).items() if item[0] not in _MATERIAL_KEYS)


def shape_table(things: Sequence[Any]) -> Table[Shape]:
    placements = [_placement(thing) for thing in things]
    centers, halves = (np.reshape([row[column] for row in placements], (-1, 3)) for column in (0, 1))
    axes = np.reshape([row[2] for row in placements], (-1, 3, 3))
    mantissas, exponents = np.frexp(np.maximum(halves[:, 0], 2**-15) * 65536)
    columns = Shape(
        kind=Int32([KINDS.index(thing.type) for thing in things]),
        center=Vec3.of(centers),
        reach=Fix([row[3] + _MARGIN for row in placements]),
        half=Vec3.of(halves),
        axes=Axes(*map(fine_vectors, axes.swapaxes(0, 1))),
        curvature=(Int32(1 << (30 - exponents)), Fix(2**13 / mantissas)),
    )
    return Table.of(columns, _BOUNDS)


def shape_boxes(solids: Sequence[Any]) -> np.ndarray:
    """The raw low and high corners of a box around each."""
    boxes = []
    for center, half, axes, reach in map(_placement, solids):
        extent = [min(reach, exact.dot(half, [abs(axis[side]) for axis in axes])) for side in range(3)]
        boxes.append([*exact.moved(center, extent, -1), *exact.moved(center, extent)])
    return Fix(np.reshape(boxes, (-1, 6))).raw


def _placement(thing: Any) -> tuple[exact.Triple, exact.Triple, exact.Axes, float]:
    if isinstance(thing, model.Plane):
        return thing.point, (0, 0, 0), exact.axes_around(thing.normal), 0
    if thing.type == "mesh":  # only its checker needs these
        return thing.position, (0, 0, 0), exact.rotated_axes(thing.rotate), 0
    if isinstance(thing, model.Sphere):
        return thing.center, (thing.radius,) * 3, exact.rotated_axes(thing.rotate), thing.radius
    if isinstance(thing, model.Box):
        half = exact.scaled(thing.size, 0.5)
        return thing.center, half, exact.rotated_axes(thing.rotate), exact.length(half)
    spine = exact.moved(thing.top, thing.base, -1)
    half = thing.radius, exact.length(spine) / 2, thing.radius
    return exact.moved(thing.base, spine, 0.5), half, exact.axes_around(spine), exact.length((*half[:2], 0))
