"""The tables of a scene's primitives and transforms. Planes are numbered first, then solids, then meshes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import numpy as np

from pipelines.geometry import q30
from pipelines.geometry.rays import NO_TRIANGLE
from pipelines.geometry.shapes import SHAPES, kind_of
from pipelines.geometry.shapes.mesh import Mesh
from pipelines.geometry.shapes.plane import Plane
from pipelines.geometry.shapes.shape import AnyShape, Layout, Primitive, Transform
from pipelines.geometry.shapes.solid import Solid
from pipelines.geometry.triangles import Triangles
from vecfix import Fix, Int32, Mask, Table, Vec3, for_each, where
from vecfix.tables import Between

T = TypeVar("T")

_RADIUS_MARGIN = 2**-10  # for the rounding in tests against a bounding sphere
_COORDINATE, _LENGTH = Between(-2048, 2048), Between(0, 4096)


def primitive_order(shapes: Sequence[AnyShape]) -> list[int]:
    """Which of the shapes each primitive is."""
    return sorted(range(len(shapes)), key=lambda n: (isinstance(shapes[n], Mesh), not isinstance(shapes[n], Plane)))


@dataclass(frozen=True)
class Primitives:
    rows: Table[tuple]
    transforms: Table[Transform]
    triangles: Triangles | None
    first_solid: Int32
    first_mesh: Int32
    shapes: tuple[type[AnyShape], ...]  # the classes that occur; no other adds code to a kernel

    @classmethod
    def of(cls, shapes: Sequence[AnyShape], objects: Sequence[int]) -> "Primitives":
        """From each shape, and the number of its object. An object has the material of its own number."""
        order = primitive_order(shapes)
        shapes, objects = [shapes[number] for number in order], [objects[number] for number in order]
        meshes = [shape.instance for shape in shapes if isinstance(shape, Mesh)]
        first_solid, first_mesh = sum(isinstance(shape, Plane) for shape in shapes), len(shapes) - len(meshes)
        layouts, kinds = tuple(shape.layout() for shape in shapes), tuple(kind_of(type(shape)) for shape in shapes)
        return cls(
            *_tables(layouts, kinds, tuple(objects)),
            Triangles.of(meshes, first_solid, first_mesh) if meshes else None,
            Int32(first_solid),
            Int32(first_mesh),
            tuple(shape for shape in SHAPES.values() if shape in set(map(type, shapes))),
        )

    def __getitem__(self, index: Int32) -> Primitive:
        row = self.rows.checked(index), self.transforms[index], *self.rows[index]
        return Primitive._make((*row, self.triangles, NO_TRIANGLE))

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

    def is_convex(self, index: Int32) -> Mask:
        """As its shape declares. The index may be a plane's, a mesh's, or -1."""
        convex = (index >= self.first_solid) & (index < self.first_mesh)
        for shape in self.solids:
            if not shape.is_convex:
                convex &= self[where(convex, index, 0)].kind != kind_of(shape)
        return convex


@lru_cache(maxsize=1)
def _tables(
    layouts: tuple[Layout, ...], kinds: tuple[int, ...], objects: tuple[int, ...]
) -> tuple[Table[tuple], Table[Transform]]:
    """They stay the same while a model changes only its pose."""

    def column(field: int, *shape: int) -> np.ndarray:
        return np.reshape([layout[field] for layout in layouts], (-1, *shape))

    origins, numbers = Vec3.of(column(0, 3)), Int32(list(objects))
    radii, half, parameters = Fix(column(2) + _RADIUS_MARGIN), Vec3.of(column(3, 3)), q30.of(column(4, 4).T)
    rows = origins, radii, Int32(list(kinds)), half, tuple(parameters), numbers, numbers
    basis = q30.Basis(*map(q30.vectors, column(1, 3, 3).swapaxes(0, 1)))
    return (
        Table.of(rows, (_COORDINATE, _LENGTH, None, _LENGTH, q30.RANGE, None, None)),
        Table.of(Transform(origins, basis), (_COORDINATE, q30.RANGE)),
    )
