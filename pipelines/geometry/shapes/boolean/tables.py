"""Fills the tables of a scene's booleans."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pipelines import exact
from pipelines.geometry import q30
from pipelines.geometry.boolean_tables import (
    UNLIMITED,
    BooleanRow,
    Booleans,
    Jump,
    Node,
    OperandPlace,
    OperandRow,
    Step,
)
from pipelines.geometry.shapes.boolean.program import program_of
from pipelines.geometry.shapes.shape import Kinds
from pipelines.world.booleans import ENDLESS_RADIUS, Boolean, Operand
from pipelines.world.bounds import Bounds
from pipelines.world.shapes import Shape
from pipelines.world.transform import IDENTITY, Transform
from vecfix import Fix, Int32, Mask, Table, Vec3
from vecfix.search.walk import Box
from vecfix.tables import Between

_Rows: TypeAlias = list[tuple[Any, ...]]

_FURTHEST = 8192
_POINT, _BITS = Between(-_FURTHEST, _FURTHEST), Between(0, 24)
_MARGIN, _RELATIVE_MARGIN = 2**-5, 2**-15  # for the rounding in tests against bounds
_MAGNIFIED_REACH = 4096
_LEAST_STEPS, _MOST_STEPS = 64, 2048  # of the tolerance


class Space(NamedTuple):
    """The centre is in the world. The other fields are those of a `BooleanRow`."""

    center: exact.Triple
    bits: int
    reach: float
    tolerance: float
    grace: float

    @classmethod
    def of(cls, boolean: Boolean) -> "Space":
        center, _, radius, *_ = boolean.layout()
        reaches = [each.bounds().reach_from(center) for each in boolean.operands if not each.bounds().is_endless]
        is_endless = radius == ENDLESS_RADIUS
        bits = max(math.frexp(_MAGNIFIED_REACH / max([radius, *reaches]))[1] - 1, 0)
        gain, size = 1 << bits, max(reaches, default=1.0) if is_endless else radius
        feature = min(size, *(each.feature_size() for each in boolean.operands))
        tolerance = max(_LEAST_STEPS, min(feature * gain * 64, _MOST_STEPS)) / 65536
        reach = UNLIMITED if is_endless else radius * gain * (1 + 2**-10) + 2 * tolerance
        return cls(center, bits, reach, tolerance, max(size, 1) * gain / 1024)

    def point(self, point: exact.Triple) -> exact.Triple:
        return exact.scaled(exact.moved(point, self.center, -1), 1 << self.bits)


def booleans_of(
    shapes: Sequence[Boolean], first_boolean: int, kinds: Kinds, kind_of: Callable[[Shape], int]
) -> Booleans:
    """The operands' primitives follow those of the booleans, in the same order."""
    rows, steps, nodes, operands, places = (_Rows() for _ in range(5))
    for number, shape in enumerate(shapes, first_boolean):
        space, first, is_subtracted = Space.of(shape), len(operands), {}
        rows.append((len(steps), first, first + len(shape.operands), *space[1:]))
        for test in program_of(shape, len(steps), first):
            steps.append(
                (len(nodes), len(nodes) + len(test.volumes), test.is_subtracted, *test.if_inside, *test.if_outside)
            )
            for bounds, least, descendants in test.volumes:
                nodes.append((*_volume(bounds, space), least, len(nodes) + 1 + descendants))
                is_subtracted[least] = test.is_subtracted
        magnify = Transform.scaling(1 << space.bits)
        for index, operand in enumerate(shape.operands, first):
            _, axes, _, half, parameters = operand.unstretched.transformed(magnify).layout()
            operands.append((kind_of(operand.shape), axes, half, parameters, *_stretch(operand)))
            places.append((number, space.center, space.bits, _volume(operand.bounds(), space)[2], is_subtracted[index]))
    return Booleans(
        _boolean_table(rows),
        _step_table(steps),
        _node_table(nodes),
        _operand_table(operands),
        _place_table(places),
        Int32(first_boolean),
        Int32(first_boolean + len(shapes)),
        kinds,
        has_stretch=Mask(any(each.is_stretched for shape in shapes for each in shape.operands)),
    )


def _volume(bounds: Bounds, space: Space) -> tuple[exact.Triple, exact.Triple, exact.Triple, float]:
    """Returns a box's two corners, and a sphere's centre and radius.

    For a plane, the centre is its point nearest to the boolean's. One that is far outside is drawn in.
    """
    gain, center = 1 << space.bits, (0.0, 0.0, 0.0)
    if not bounds.is_endless:
        middle, radius = space.point(bounds.center), bounds.radius * gain
        if max(radius + _MARGIN, *map(abs, middle)) < _FURTHEST:
            margin = _MARGIN + (exact.length(middle) + radius) * _RELATIVE_MARGIN
            low = exact.moved(space.point(bounds.low), (1, 1, 1), -margin)
            high = exact.moved(space.point(bounds.high), (1, 1, 1), margin)
            return low, high, middle, radius + margin
    elif len(bounds.half_spaces) == 1:
        [(normal, offset)] = bounds.half_spaces
        height = (offset - exact.dot(normal, space.center)) * gain
        center = exact.scaled(normal, max(-_FURTHEST, min(height, _FURTHEST)))
    return (-UNLIMITED,) * 3, (UNLIMITED,) * 3, center, UNLIMITED


def _stretch(operand: Operand) -> tuple[bool, exact.Axes]:
    return operand.is_stretched, operand.transform.turned(IDENTITY.axes) if operand.is_stretched else IDENTITY.axes


def _columns(rows: _Rows, *shapes: Any) -> list[np.ndarray]:
    """`shapes` gives the shape of one cell of each column, so that there need be no rows."""
    return [
        np.reshape([row[place] for row in rows] or np.empty(0, int), (-1, *shape)) for place, shape in enumerate(shapes)
    ]


def _boolean_table(rows: _Rows) -> Table[BooleanRow]:
    columns = _columns(rows, *[()] * 7)
    row = BooleanRow._make([*map(Int32, columns[:4]), *map(Fix, columns[4:])])
    return Table.of(row, (None, None, None, _BITS, Between(0, UNLIMITED), Between(0, 1), None))


def _step_table(rows: _Rows) -> Table[Step]:
    first, stop, is_subtracted, *jumps = _columns(rows, *[()] * 7)
    if_inside, if_outside = Jump(*map(Int32, jumps[:2])), Jump(*map(Int32, jumps[2:]))
    return Table.of(Step(Int32(first), Int32(stop), Mask(is_subtracted != 0), if_inside, if_outside))


def _node_table(rows: _Rows) -> Table[Node]:
    low, high, center, radius, operand, skip = _columns(rows, (3,), (3,), (3,), (), (), ())
    row = Node(Box(Vec3.of(low), Vec3.of(high)), Vec3.of(center), Fix(radius), Int32(operand), Int32(skip))
    return Table.of(row, (None, _POINT, Between(0, UNLIMITED), None, None))


def _operand_table(rows: _Rows) -> Table[OperandRow]:
    kind, axes, half, parameters, is_stretched, stretch = _columns(rows, (), (3, 3), (3,), (4,), (), (3, 3))
    basis, unstretch = (q30.Basis(*map(q30.vectors, each.swapaxes(0, 1))) for each in (axes, stretch))
    a, b, c, d = q30.of(parameters.T)
    row = OperandRow(Int32(kind), basis, Vec3.of(half), (a, b, c, d), Mask(is_stretched != 0), unstretch)
    return Table.of(row, (None, q30.RANGE, Between(0, 4096), q30.RANGE, None, q30.RANGE))


def _place_table(rows: _Rows) -> Table[OperandPlace]:
    boolean, boolean_center, bits, center, is_subtracted = _columns(rows, (), (3,), (), (3,), ())
    row = OperandPlace(Int32(boolean), Vec3.of(boolean_center), Int32(bits), Vec3.of(center), Mask(is_subtracted != 0))
    return Table.of(row, (None, Between(-2048, 2048), _BITS, _POINT, None))
