"""`Vec3`: three `Fix` components, each across all elements."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vecfix.components import Vector, by_component
from vecfix.numbers import Fix, Int32, beside_fix, div, factor, sub
from vecfix.primitives import Mode
from vecfix.value import Value, compute
from vecfix.wide import Wide, product


@dataclass(frozen=True, init=False, eq=False)
class Vec3(Vector):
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
        parts = cls.split(values)
        is_single = isinstance(values, Value) or (not isinstance(values, tuple | list) and np.ndim(values) == 0)
        return cls(*[beside_fix(values)] * 3) if is_single else cls(*parts)

    @classmethod
    def split(cls, thing: Any) -> Sequence[Any]:
        if isinstance(thing, Vec3):
            return thing.x, thing.y, thing.z
        if isinstance(thing, tuple | list) and any(isinstance(each, Value) for each in thing):
            if len(thing) != 3:
                raise ValueError(f"a Vec3 needs 3 components, not {len(thing)}")
            return thing
        if isinstance(thing, Value) or np.ndim(thing) == 0:
            return [thing] * 3
        if np.shape(thing)[-1] != 3:
            raise ValueError(f"a Vec3 needs a last axis of 3, not shape {np.shape(thing)}")
        return list(np.moveaxis(np.asarray(thing), -1, 0))

    def __iter__(self) -> Iterator[Fix]:
        return iter((self.x, self.y, self.z))

    def map(self, function: Callable[..., Any], *others: Any) -> "Vec3":
        """Apply a function to each component, with the matching components of any other vectors."""
        return Vec3(*map(function, self, *map(_rounded, others)))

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
        return by_component(operator.add, self, other)

    def __sub__(self, other: Any) -> "Vec3":
        return by_component(operator.sub, self, other)

    def __rsub__(self, other: Any) -> "Vec3":
        return by_component(sub, other, self)

    def __mul__(self, other: Any) -> "Vec3":
        return by_component(operator.mul, self, other)

    def __truediv__(self, other: Any) -> "Vec3":
        return by_component(operator.truediv, self, other)

    def __rtruediv__(self, other: Any) -> "Vec3":
        return by_component(div, other, self)

    def __floordiv__(self, other: Any) -> "Vec3":
        return by_component(operator.floordiv, self, other)

    def __pow__(self, exponent: float) -> "Vec3":
        return self.map(lambda component: component**exponent)

    def __mod__(self, other: Any) -> "Vec3":
        return by_component(operator.mod, self, other)

    def __rfloordiv__(self, other: Any) -> "Vec3":
        return by_component(operator.floordiv, other, self)

    def __rmod__(self, other: Any) -> "Vec3":
        return by_component(operator.mod, other, self)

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
        x, y, z = map(operator.eq, self, self.split(other))
        return x & y & z

    def __ne__(self, other: Any) -> Any:
        return NotImplemented if other is None else ~(self == other)

    def __bool__(self) -> bool:
        raise TypeError("a Vec3 has three values, so Python cannot test it; write where(v.length() > 0, a, b)")

    def wide_dot(self, other: Any) -> Wide:
        x, y, z = map(product, self, map(factor, self.split(other)))
        return x + y + z

    def dot(self, other: Any) -> Fix:
        """Rounded once."""
        return self.wide_dot(other).narrow()

    def wide_cross(self, other: Any) -> tuple[Wide, Wide, Wide]:
        x, y, z = map(factor, self.split(other))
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


def _rounded(other: Any) -> list[Any]:
    """The components of what stands beside a vector, each a `Fix` unless that would cost it over 0.1%."""
    return [other] * 3 if isinstance(other, Value) else [factor(part) for part in Vec3.split(other)]
