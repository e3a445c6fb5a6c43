"""The tables of a scene's primitives and transforms.

Planes are numbered first, then solids, of which booleans are the last, then the booleans' operands, and then meshes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from pipelines.geometry import q30
from pipelines.geometry.boolean_tables import Booleans
from pipelines.geometry.rays import NO_TRIANGLE
from pipelines.geometry.shapes import KINDS, kind_of
from pipelines.geometry.shapes.boolean.operand import Operand
from pipelines.geometry.shapes.boolean.packing import booleans_of
from pipelines.geometry.shapes.boolean.shape import Boolean
from pipelines.geometry.shapes.mesh import Mesh
from pipelines.geometry.shapes.plane import Plane
from pipelines.geometry.shapes.shape import AnyShape, Layout, Primitive, Transform
from pipelines.geometry.shapes.solid import Solid
from pipelines.geometry.triangles import Triangles
from vecfix import Fix, Int32, Mask, Table, Vec3, for_each, where
from vecfix.tables import Between

T = TypeVar("T")

_RADIUS_MARGIN = 2**-10  # for the rounding in tests against a bounding sphere
_COORDINATE, _LENGTH, _RADIUS = Between(-2048, 2048), Between(0, 4096), Between(0, 8192)
_RANKS: dict[type, int] = {Plane: -1, Boolean: 1, Operand: 2, Mesh: 3}


class Owner(NamedTuple):
    """The numbers of a shape's material, and of the scene's object that it comes from."""

    material: int
    object: int


def primitive_order(shapes: Sequence[AnyShape]) -> list[int]:
    """Which of the shapes each primitive is."""
    return sorted(range(len(shapes)), key=lambda n: _RANKS.get(type(shapes[n]), 0))


@dataclass(frozen=True)
class Primitives:
    rows: Table[tuple]
    transforms: Table[Transform]
    booleans: Booleans | None
    triangles: Triangles | None
    first_solid: Int32
    first_mesh: Int32
    shapes: tuple[type[AnyShape], ...]  # the classes that occur; no other adds code to a kernel

    @classmethod
    def of(cls, shapes: Sequence[AnyShape], owners: Sequence[Owner]) -> "Primitives":
        order = primitive_order(shapes)
        shapes, owners = [shapes[number] for number in order], [owners[number] for number in order]
        meshes = [shape.instance for shape in shapes if isinstance(shape, Mesh)]
        booleans = [shape for shape in shapes if isinstance(shape, Boolean)]
        first_solid, first_mesh = sum(isinstance(shape, Plane) for shape in shapes), len(shapes) - len(meshes)
        layouts, kinds = tuple(shape.layout() for shape in shapes), tuple(kind_of(type(shape)) for shape in shapes)
        return cls(
            *_tables(layouts, kinds, tuple(owners)),
            booleans_of(booleans, kinds.index(kind_of(Boolean))) if booleans else None,
            Triangles.of(meshes, first_solid, first_mesh) if meshes else None,
            Int32(first_solid),
            Int32(first_mesh),
            tuple(shape for shape in KINDS if shape in set(map(type, shapes))),
        )

    def __getitem__(self, index: Int32) -> Primitive:
        row = self.rows.checked(index), self.transforms[index], *self.rows[index]
        return Primitive._make((*row, self.booleans, self.triangles, NO_TRIANGLE))

    @property
    def solids(self) -> list[type[AnyShape]]:
        return [shape for shape in self.shapes if issubclass(shape, Solid)]

    @property
    def has_planes(self) -> bool:
        return Plane in self.shapes

    def for_each_plane(self, step: Callable[[Primitive, T], T], state: T) -> T:
        if not self.has_planes:
            return state
        return for_each(self.first_solid, lambda index, state: step(self[index], state), state)

    @property
    def surfaces(self) -> list[type[AnyShape]]:
        """The classes that a hit can name. On a boolean, it names an operand."""
        return [shape for shape in self.shapes if shape is not Boolean]

    def is_convex(self, index: Int32) -> Mask:
        """As its shape declares. The index may be that of any primitive, or -1."""
        stop = self.booleans.first_boolean if self.booleans else self.first_mesh
        convex = (index >= self.first_solid) & (index < stop)
        for shape in self.solids:
            if not shape.is_convex and shape is not Boolean:
                convex &= self[where(convex, index, 0)].kind != kind_of(shape)
        return convex


@lru_cache(maxsize=1)
def _tables(
    layouts: tuple[Layout, ...], kinds: tuple[int, ...], owners: tuple[Owner, ...]
) -> tuple[Table[tuple], Table[Transform]]:
    """They stay the same while a model changes only its pose."""

    def column(field: int, *shape: int) -> np.ndarray:
        return np.reshape([layout[field] for layout in layouts], (-1, *shape))

    origins, numbers = Vec3.of(column(0, 3)), Int32(np.reshape(owners, (-1, 2)).astype(np.int32).T)
    radii, half, parameters = Fix(column(2) + _RADIUS_MARGIN), Vec3.of(column(3, 3)), q30.of(column(4, 4).T)
    rows = origins, radii, Int32(list(kinds)), half, tuple(parameters), *numbers
    basis = q30.Basis(*map(q30.vectors, column(1, 3, 3).swapaxes(0, 1)))
    return (
        Table.of(rows, (_COORDINATE, _RADIUS, None, _LENGTH, q30.RANGE, None, None)),
        Table.of(Transform(origins, basis), (_COORDINATE, q30.RANGE)),
    )
