"""`Vec3`: three `Fix` components, each across all elements."""

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from vecfix.numbers import Fix, Int32, beside_fix
from vecfix.primitives import Mode
from vecfix.value import Value, compute
from vecfix.wide import Wide, product


@dataclass(frozen=True, init=False, eq=False)
class Vec3:
    """Operators work component by component, and a number beside a vector stands for all three.

    It indexes like an array whose last axis is x, y, z. It always unpacks as `x, y, z = vector`.
    """

    x: Fix
    y: Fix
    z: Fix
    __array_ufunc__ = None

    def __init__(self, x: Any, y: Any, z: Any) -> None:
        for name, component in zip("xyz", (x, y, z), strict=True):
            object.__setattr__(self, name, Fix(component))

    @classmethod
    def of(cls, values: Any) -> "Vec3":
        """From three numbers, an array of shape (..., 3), or one number or `Fix` for all three."""
        if isinstance(values, Vec3):
            return values
        if isinstance(values, tuple | list) and any(isinstance(each, Value) for each in values):
            return cls(*values)
        if isinstance(values, Value) or np.ndim(values) == 0:
            return cls(*[beside_fix(values)] * 3)
        if np.shape(values)[-1] != 3:
            raise ValueError(f"a Vec3 needs a last axis of 3, not shape {np.shape(values)}")
        return cls(*np.moveaxis(np.asarray(values), -1, 0))

    def __iter__(self) -> Iterator[Fix]:
        return iter((self.x, self.y, self.z))

    def map(self, function: Callable[..., Any], *others: Any) -> "Vec3":
        """Apply a function to each component, with the matching components of any other vectors."""
        return Vec3(*map(function, self, *map(_components, others)))

    @property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(*(component.shape for component in self))

    @property
    def raw(self) -> np.ndarray:
        """int32, of shape (..., 3)."""
        return np.stack(np.broadcast_arrays(*(component.raw for component in self)), axis=-1)

    def to_float(self) -> np.ndarray:
        return Fix.adopt(self.raw).to_float()

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, Int32):
            return self.map(lambda component: component[index])
        if not self.shape:
            return (self.x, self.y, self.z)[index]
        return self.map(lambda component: Fix.adopt(np.broadcast_to(component.raw, self.shape))[index])

    def __add__(self, other: Any) -> "Vec3":
        return self.map(operator.add, other)

    def __sub__(self, other: Any) -> "Vec3":
        return self.map(operator.sub, other)

    def __rsub__(self, other: Any) -> "Vec3":
        return Vec3(*_components(other)).map(operator.sub, self)

    def __mul__(self, other: Any) -> "Vec3":
        return self.map(operator.mul, other)

    def __truediv__(self, other: Any) -> "Vec3":
        return self.map(operator.truediv, other)

    def __rtruediv__(self, other: Any) -> "Vec3":
        return Vec3(*_components(other)).map(operator.truediv, self)

    def __floordiv__(self, other: Any) -> "Vec3":
        return self.map(operator.floordiv, other)

    def __pow__(self, exponent: float) -> "Vec3":
        return self.map(lambda component: component**exponent)

    def __mod__(self, other: Any) -> "Vec3":
        return self.map(operator.mod, other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Vec3":
        return self.map(operator.neg)

    def __pos__(self) -> "Vec3":
        return self

    def __abs__(self) -> "Vec3":
        return self.map(abs)

    def __eq__(self, other: Any) -> Any:
        if other is None:
            return NotImplemented
        x, y, z = map(operator.eq, self, Vec3.of(other))
        return x & y & z

    def __ne__(self, other: Any) -> Any:
        return NotImplemented if other is None else ~(self == other)

    def __bool__(self) -> bool:
        raise TypeError("a Vec3 has three values, so Python cannot test it; write where(v.length() > 0, a, b)")

    def wide_dot(self, other: Any) -> Wide:
        x, y, z = map(product, self, Vec3.of(other))
        return x + y + z

    def dot(self, other: Any) -> Fix:
        """Rounded once."""
        return self.wide_dot(other).narrow()

    def wide_cross(self, other: Any) -> tuple[Wide, Wide, Wide]:
        x, y, z = Vec3.of(other)
        return (
            product(self.y, z) - product(self.z, y),
            product(self.z, x) - product(self.x, z),
            product(self.x, y) - product(self.y, x),
        )

    def cross(self, other: Any) -> "Vec3":
        return Vec3(*(component.narrow() for component in self.wide_cross(other)))

    def length(self) -> Fix:
        """Exact to the last step, for every vector whose length fits."""
        return self.wide_dot(self).sqrt()

    def unit(self) -> "Vec3":
        """To the nearest step or its neighbour, however short or long the vector is."""
        x, y, z = (component.steps ^ (component.steps >> 31) for component in self)
        spare = 31 - (x | y | z).bit_length()
        # With 24 bits in the largest component, the length is precise, and its root and quotients stay cheap.
        scaled = self.map(lambda part: compute(Fix, "shift_left", part, spare, mode=Mode(overflow="wrap")) >> 7)
        length = scaled.length().within(64, 512, "a vector of length zero has no direction")
        halves = (product(component, 2).over(length).steps for component in scaled)
        return Vec3(*(Fix.from_raw((half + 1 + (half >> 31)) >> 1) for half in halves))


def _components(other: Any) -> Iterable[Any]:
    """Of what stands beside a vector. As beside a `Fix`, a number that would become zero is an error."""
    if isinstance(other, Value):
        return [other] * 3
    vector = Vec3.of(other)
    if isinstance(other, tuple | list | np.ndarray):
        for part in [other] if isinstance(other, np.ndarray) else other:
            beside_fix(part)
    return vector
