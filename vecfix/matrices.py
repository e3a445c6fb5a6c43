"""Defines square matrices, which are stored and written column by column as in GLSL."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, ClassVar, Self

from vecfix.components import flattened
from vecfix.numbers import Fix
from vecfix.vectors import Vec2, Vec3, Vector
from vecfix.wide import Wide


@dataclass(frozen=True, init=False, eq=False)
class Matrix:
    """`@` is the matrix product, each of whose numbers is rounded once. `m[i]` is a column."""

    COLUMN: ClassVar[type[Vector]]
    __array_ufunc__ = None

    columns: tuple[Any, ...]

    def __init__(self, *parts: Any, columns: Sequence[Any] = ()) -> None:
        """Takes columns, their numbers in order, or one number for the diagonal."""
        side, name = len(self.COLUMN.NAMES), type(self).__name__
        given = (self.COLUMN.of(part) if isinstance(part, tuple | list) else part for part in (*parts, *columns))
        cells = list(flattened(given))
        if len(cells) == 1:
            cells = [0 if index % (side + 1) else cells[0] for index in range(side * side)]
        if len(cells) != side * side:
            raise TypeError(f"a {name} needs {side} columns, {side * side} numbers or 1, not {len(cells)} numbers")
        starts = range(0, len(cells), side)
        vars(self)["columns"] = tuple(self.COLUMN(*cells[start : start + side]) for start in starts)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.columns)

    def __getitem__(self, column: int) -> Any:
        return self.columns[column]

    def transpose(self) -> Self:
        return type(self)(*zip(*self.columns, strict=True))

    def determinant(self) -> Fix:
        return self._wide_determinant(self._adjugate()).narrow(rounding="nearest")

    def inverse(self) -> Self:
        """Returns the adjugate over the determinant, so a determinant near zero leaves few good bits."""
        adjugate = self._adjugate()
        return adjugate / self._wide_determinant(adjugate).narrow(rounding="nearest")

    def _adjugate(self) -> Self:
        raise NotImplementedError

    def _wide_determinant(self, adjugate: Self) -> Wide:
        return self[0].wide_dot([column.x for column in adjugate])

    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, Matrix):
            return type(self)(*(self @ column for column in other))
        return self.transpose().__rmatmul__(other)

    def __rmatmul__(self, row: Any) -> Any:
        if not isinstance(row, Vector | tuple | list):
            raise TypeError(f"@ takes a {self.COLUMN.__name__} or a {type(self).__name__}; to scale a matrix, write *")
        return self.COLUMN(*(column.dot(row) for column in self))

    def __add__(self, other: Any) -> Self:
        return self._by_cell(operator.add, other)

    def __sub__(self, other: Any) -> Self:
        return self._by_cell(operator.sub, other)

    def __rsub__(self, other: Any) -> Self:
        return -self + other

    def __mul__(self, other: Any) -> Self:
        if isinstance(other, Matrix | Vector | tuple | list):
            raise TypeError("* scales a matrix by a number; for the matrix product, write m @ v or m @ n")
        return self._by_cell(operator.mul, other)

    def __truediv__(self, other: Any) -> Self:
        return self._by_cell(operator.truediv, other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Self:
        return type(self)(*map(operator.neg, self))

    def __eq__(self, other: Any) -> Any:
        if not isinstance(other, Matrix):
            return NotImplemented
        return reduce(operator.and_, map(operator.eq, self, other))

    def __ne__(self, other: Any) -> Any:
        return ~(self == other) if isinstance(other, Matrix) else NotImplemented

    def _by_cell(self, function: Callable[[Any, Any], Any], other: Any) -> Self:
        if isinstance(other, Vector):
            raise TypeError("a matrix and a vector mix only in a product, m @ v or v @ m")
        return type(self)(*map(function, self, other if isinstance(other, Matrix) else [other] * len(self.columns)))


class Mat2(Matrix):
    COLUMN = Vec2

    def _adjugate(self) -> Self:
        (a, b), (c, d) = self
        return type(self)(d, -b, -c, a)


class Mat3(Matrix):
    COLUMN = Vec3

    def _adjugate(self) -> Self:
        a, b, c = self
        return type(self)(b.cross(c), c.cross(a), a.cross(b)).transpose()
