"""The tables of a world's primitives, which keep its order: planes, solids, booleans, their operands and meshes."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np

from pipelines import world
from pipelines.geometry import q30
from pipelines.geometry.boolean_tables import Booleans
from pipelines.geometry.flags import Flag
from pipelines.geometry.rays import NO_TRIANGLE
from pipelines.geometry.shapes import KINDS, OPERAND_KINDS, SHAPES, kinds_among
from pipelines.geometry.shapes.boolean.shape import Boolean
from pipelines.geometry.shapes.boolean.tables import booleans_of
from pipelines.geometry.shapes.plane import Plane
from pipelines.geometry.shapes.shape import Kinds, Primitive
from pipelines.geometry.shapes.solid import Solid
from pipelines.geometry.triangles import Triangles
from pipelines.memo import Memo
from pipelines.world.shapes import Instance, Layout, Shape
from vecfix import Fix, Int32, Mask, Table, Vec3, call, for_each, where
from vecfix.tables import Between

T = TypeVar("T")

_RADIUS_MARGIN = 2**-10  # for the rounding in tests against a bounding sphere
_COORDINATE, _LENGTH, _RADIUS = Between(-2048, 2048), Between(0, 4096), Between(0, 8192)


@dataclass(frozen=True)
class Primitives:
    rows: Table[tuple]
    bases: Table[q30.Basis]
    booleans: Booleans | None
    triangles: Triangles | None
    first_solid: Int32
    first_mesh: Int32
    kinds: Kinds
    has_solids: Flag
    has_meshes: Flag
    is_general: bool = False

    @classmethod
    def of(cls, primitives: Sequence[world.Primitive], memo: Memo) -> "Primitives":
        shapes: list[Any] = [each.shape for each in primitives]
        counts = Counter(shape.rank for shape in shapes)
        first_solid, first_boolean, first_operand, first_mesh = accumulate(counts[n] for n in range(Instance.rank))
        booleans, instances = shapes[first_boolean:first_operand], shapes[first_mesh:]
        operand_kinds = kinds_among(each.shape for each in shapes[first_operand:first_mesh])
        # These stay the same while a model changes only its pose.
        rows = [(each.shape.layout(), _kind_of(each.shape), each.materials.start, each.object) for each in primitives]
        return cls(
            *memo.get("primitives", (rows,), lambda: _tables(rows)),
            booleans_of(booleans, first_boolean, operand_kinds, _kind_of) if booleans else None,
            Triangles.of(instances, first_solid, first_mesh, memo) if instances else None,
            Int32(first_solid),
            Int32(first_mesh),
            kinds_among(shapes),
            has_solids=first_operand > first_solid,
            has_meshes=bool(instances),
        )

    def general(self) -> "Primitives":
        """Returns a copy for the general kernel, with empty tables for what it lacks."""
        booleans = self.booleans or booleans_of([], int(self.first_mesh), OPERAND_KINDS, _kind_of)
        triangles = self.triangles or Triangles.empty(self.first_solid, self.first_mesh)
        return replace(
            self,
            booleans=replace(booleans, kinds=OPERAND_KINDS),
            triangles=replace(triangles, has_smooth=True),
            kinds=KINDS,
            has_solids=Mask(self.has_solids),
            has_meshes=Mask(self.has_meshes),
            is_general=True,
        )

    def call(self, function: Callable[..., T], *args: Any) -> T:
        """The general kernel compiles the function once for all its uses. A special one gains more by inlining it."""
        return call(function, *args) if self.is_general else function(*args)

    def __getitem__(self, index: Int32) -> Primitive:
        row = self.rows.checked(index), self.bases[index], *self.rows[index]
        return Primitive._make((*row, self.booleans, self.triangles, NO_TRIANGLE))

    @property
    def solids(self) -> Kinds:
        return {shape: kind for shape, kind in self.kinds.items() if issubclass(shape, Solid)}

    def for_each_plane(self, step: Callable[[Primitive, T], T], state: T) -> T:
        if Plane not in self.kinds:
            return state
        return for_each(self.first_solid, lambda index, state: step(self[index], state), state)

    @property
    def surfaces(self) -> Kinds:
        """These are the classes that a hit can name. On a boolean, it names an operand."""
        return {shape: kind for shape, kind in self.kinds.items() if shape is not Boolean}

    def is_convex(self, index: Int32) -> Mask:
        """True where the shape declares it. The index may be that of any primitive, or -1."""
        stop = self.booleans.first_boolean if self.booleans else self.first_mesh
        convex = (index >= self.first_solid) & (index < stop)
        for shape, kind in self.solids.items():
            if not shape.is_convex and shape is not Boolean:
                convex &= self[where(convex, index, 0)].kind != kind
        return convex


def _kind_of(shape: Shape) -> int:
    return KINDS[SHAPES[type(shape)]]


def _tables(rows: Sequence[tuple[Layout, int, int, int]]) -> tuple[Table[tuple], Table[q30.Basis]]:
    def column(field: int, *shape: int) -> np.ndarray:
        return np.reshape([layout[field] for layout, *_ in rows], (-1, *shape))

    kinds, *numbers = Int32(np.reshape([row[1:] for row in rows], (-1, 3)).astype(np.int32).T)
    radii, half, parameters = Fix(column(2) + _RADIUS_MARGIN), Vec3.of(column(3, 3)), q30.of(column(4, 4).T)
    columns = Vec3.of(column(0, 3)), radii, kinds, half, tuple(parameters), *numbers
    return (
        Table.of(columns, (_COORDINATE, _RADIUS, None, _LENGTH, q30.RANGE, None, None)),
        Table.of(q30.Basis(*map(q30.vectors, column(1, 3, 3).swapaxes(0, 1))), q30.RANGE),
    )
