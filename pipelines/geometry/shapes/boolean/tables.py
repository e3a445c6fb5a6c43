"""Fills the tables of a scene's booleans."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pipelines import exact
from pipelines.geometry import q30
from pipelines.geometry.boolean_tables import UNLIMITED, BooleanRow, Booleans, Jump, OperandPlace, OperandRow, Step
from pipelines.geometry.shapes.boolean.program import Test, program_of
from pipelines.geometry.shapes.shape import Kinds
from pipelines.world.booleans import ENDLESS_RADIUS, Boolean, Operand
from pipelines.world.shapes import Shape
from pipelines.world.transform import IDENTITY, Transform
from vecfix import Fix, Int32, Mask, Table, Vec3
from vecfix.tables import Between

_FURTHEST = 8192
_POINT, _BITS = Between(-_FURTHEST, _FURTHEST), Between(0, 24)
_MARGIN = 2**-5  # for the rounding in tests against a bounding sphere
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
    rows: list[tuple[Any, ...]] = []
    steps: list[tuple[Any, ...]] = []
    operands: list[tuple[Any, ...]] = []
    places: list[tuple[Any, ...]] = []
    for number, shape in enumerate(shapes, first_boolean):
        space, program = Space.of(shape), program_of(shape, len(steps), len(operands))
        ranges = len(steps), len(steps) + len(program), len(operands), len(operands) + len(shape.operands)
        rows.append((*ranges, *space[1:]))
        steps += [(*_sphere(test, space), *test[1:3], *test.if_inside, *test.if_outside) for test in program]
        tests, magnify = [test for test in program if test.operand >= 0], Transform.scaling(1 << space.bits)
        for operand, test in zip(shape.operands, tests, strict=True):
            _, axes, _, half, parameters = operand.unstretched.transformed(magnify).layout()
            operands.append((kind_of(operand.shape), axes, half, parameters, *_stretch(operand)))
            places.append((number, space.center, space.bits, _sphere(test, space)[0], test.is_subtracted))
    return Booleans(
        _boolean_table(*_columns(rows)),
        _step_table(*_columns(steps)),
        _operand_table(*_columns(operands)),
        _place_table(*_columns(places)),
        Int32(first_boolean),
        Int32(first_boolean + len(shapes)),
        kinds,
        has_stretch=any(each.is_stretched for shape in shapes for each in shape.operands),
    )


def _sphere(test: Test, space: Space) -> tuple[exact.Triple, float]:
    """For a plane, the centre is its point nearest to the boolean's. One that is far outside is drawn in."""
    if not test.bounds.is_endless:
        center, radius = space.point(test.bounds.center), test.bounds.radius * (1 << space.bits) + _MARGIN
        return (center, radius) if max(radius, *map(abs, center)) < _FURTHEST else ((0, 0, 0), UNLIMITED)
    [(normal, offset)] = test.bounds.half_spaces
    height = (offset - exact.dot(normal, space.center)) * (1 << space.bits)
    return exact.scaled(normal, max(-_FURTHEST, min(height, _FURTHEST))), UNLIMITED


def _stretch(operand: Operand) -> tuple[bool, exact.Axes]:
    return operand.is_stretched, operand.transform.turned(IDENTITY.axes) if operand.is_stretched else IDENTITY.axes


def _columns(rows: Sequence[tuple[Any, ...]]) -> list[np.ndarray]:
    return [np.array(column) for column in zip(*rows, strict=True)]


def _boolean_table(*columns: np.ndarray) -> Table[BooleanRow]:
    row = BooleanRow._make([*map(Int32, columns[:5]), *map(Fix, columns[5:])])
    return Table.of(row, (None, None, None, None, _BITS, Between(0, UNLIMITED), Between(0, 1), None))


def _step_table(center: np.ndarray, radius: np.ndarray, operand: np.ndarray, *rest: np.ndarray) -> Table[Step]:
    is_subtracted, *jumps = rest
    if_inside, if_outside = Jump(*map(Int32, jumps[:2])), Jump(*map(Int32, jumps[2:]))
    row = Step(Vec3.of(center), Fix(radius), Int32(operand), Mask(is_subtracted), if_inside, if_outside)
    return Table.of(row, (_POINT, Between(0, UNLIMITED), None, None, None, None))


def _operand_table(*columns: np.ndarray) -> Table[OperandRow]:
    kind, axes, half, parameters, is_stretched, stretch = columns
    basis, unstretch = (q30.Basis(*map(q30.vectors, each.swapaxes(0, 1))) for each in (axes, stretch))
    a, b, c, d = q30.of(parameters.T)
    row = OperandRow(Int32(kind), basis, Vec3.of(half), (a, b, c, d), Mask(is_stretched), unstretch)
    return Table.of(row, (None, q30.RANGE, Between(0, 4096), q30.RANGE, None, q30.RANGE))


def _place_table(*columns: np.ndarray) -> Table[OperandPlace]:
    boolean, boolean_center, bits, center, is_subtracted = columns
    row = OperandPlace(Int32(boolean), Vec3.of(boolean_center), Int32(bits), Vec3.of(center), Mask(is_subtracted))
    return Table.of(row, (None, Between(-2048, 2048), _BITS, _POINT, None))
