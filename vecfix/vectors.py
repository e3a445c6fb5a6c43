"""Defines `Vec2`, `Vec3` and `Vec4`, whose `Fix` components each run across all elements."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, ClassVar, Self

import numpy as np

from vecfix.components import Components, by_component, flattened
from vecfix.numbers import Fix, Int32, div, factor, fix_operand, maximum, sub
from vecfix.primitives import Mode
from vecfix.tracing import is_saturating
from vecfix.value import At, Value, compute
from vecfix.wide import Wide, product

_SWIZZLE_LETTERS = "xyzw", "rgba", "stpq"


class Vector(Components):
    """Operators work component by component, and a number beside a vector stands for all its components.

    It indexes like an array whose last axis is the components. It always unpacks into them, as in `x, y = vector`.
    """

    NAMES: ClassVar[str]  # of the components
    __array_ufunc__ = None

    def __init__(self, *parts: Any, **named: Any) -> None:
        """Takes numbers and shorter vectors, in order, or one number for all the components."""
        names = self.NAMES
        if not named and len(parts) == len(names) and set(map(type, parts)) == {Fix}:  # most calls, and kept quick
            vars(self).update(zip(names, parts, strict=True))
            return
        components = list(flattened(parts))
        if named:
            if named.keys() != set(rest := names[len(components) :]):
                raise TypeError(f"a {type(self).__name__} has the components {', '.join(names)}")
            components += map(named.get, rest)
        if len(components) == 1:
            components = list(self.split(components[0]))
        if len(components) != len(names):
            raise TypeError(f"a {type(self).__name__} needs {len(names)} components, not {len(components)}")
        vars(self).update(zip(names, map(Fix, components), strict=True))

    @classmethod
    def of(cls, values: Any) -> Self:
        """Takes a number for each component, an array whose last axis is the components, or one number for all."""
        if isinstance(values, cls):
            return values
        parts = cls.split(values)
        is_single = isinstance(values, Value) or (not isinstance(values, tuple | list) and np.ndim(values) == 0)
        return cls(fix_operand(values)) if is_single else cls(*parts)

    @classmethod
    def split(cls, thing: Any) -> Sequence[Any]:
        if isinstance(thing, cls):
            return tuple(thing)
        count = len(cls.NAMES)
        if isinstance(thing, Value):
            return [thing] * count
        if isinstance(thing, Vector):
            raise TypeError(f"a {cls.__name__} and a {type(thing).__name__} do not mix; write a swizzle, such as v.xy")
        if hasattr(thing, "__rmatmul__") and getattr(thing, "__array_ufunc__", 0) is None:
            raise TypeError("for the product of a vector and a matrix, write v @ m or m @ v")
        if isinstance(thing, tuple | list) and any(isinstance(each, Value) for each in thing):
            if len(thing) != count:
                raise ValueError(f"a {cls.__name__} needs {count} components, not {len(thing)}")
            return thing
        if np.ndim(thing) == 0:
            return [thing] * count
        if np.shape(thing)[-1] != count:
            raise ValueError(f"a {cls.__name__} needs a last axis of {count}, not shape {np.shape(thing)}")
        return list(np.moveaxis(np.asarray(thing), -1, 0))

    def __iter__(self) -> Iterator[Fix]:
        return map(vars(self).__getitem__, self.NAMES)

    def __getattr__(self, swizzle: str) -> Any:
        """Returns one to four components in any order, as in `v.zyx`, `v.rg` and `v.a`."""
        picked = [vars(self)[name] for name in self._swizzled(swizzle)]
        return picked[0] if len(picked) == 1 else VECTORS[len(picked)](*picked)

    def replace(self, **swizzles: Any) -> Self:
        """Returns a copy with other values for some components, as in `p.replace(xz=turn @ p.xz)`."""
        components = dict(vars(self))
        for swizzle, value in swizzles.items():
            names = self._swizzled(swizzle)
            if len(set(names)) < len(names):
                raise ValueError(f"{swizzle} names a component twice")
            components.update(zip(names, VECTORS[len(names)].of(value) if names[1:] else [value], strict=True))
        return type(self)(**components)

    @classmethod
    def _swizzled(cls, swizzle: str) -> list[str]:
        for letters in _SWIZZLE_LETTERS:
            names = dict(zip(letters, cls.NAMES, strict=False))
            if 1 <= len(swizzle) <= 4 and names.keys() >= set(swizzle):
                return [names[letter] for letter in swizzle]
        raise AttributeError(f"{cls.__name__!r} object has no attribute {swizzle!r}")

    def map(self, function: Callable[..., Any], *others: Any) -> Self:
        """Apply a function to each component, with the matching components of any other vectors."""
        return type(self)(*map(function, self, *map(self._rounded, others)))

    def _rounded(self, other: Any) -> Sequence[Any]:
        """Returns the components of what stands beside a vector, each a `Fix` unless that would cost it over 0.1%."""
        return self.split(other) if isinstance(other, Value) else [factor(part) for part in self.split(other)]

    @property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(*(component.shape for component in self))

    @property
    def raw(self) -> np.ndarray:
        """Returns the bits as int32, with the components on the last axis."""
        return np.stack(np.broadcast_arrays(*(component.raw for component in self)), axis=-1)

    def to_float(self) -> np.ndarray:
        return Fix.adopt(self.raw).to_float()

    def __getitem__(self, index: Any) -> Any:
        if any(component._is_array for component in self):
            return self.map(lambda component: component[index] if component._is_array else component)
        if isinstance(index, Int32):
            return self.map(lambda component: component[index])
        if any(component._symbol for component in self) or not self.shape:
            return tuple(self)[index]
        return self.map(lambda component: Fix.adopt(np.broadcast_to(component.raw, self.shape))[index])

    @property
    def at(self) -> At[Self]:
        return At(self)

    def _with_element(self, indices: tuple[Any, ...], value: Any) -> Self:
        return self.map(lambda component, part: component._with_element(indices, part), value)

    def __add__(self, other: Any) -> Self:
        return by_component(operator.add, self, other)

    def __sub__(self, other: Any) -> Self:
        return by_component(operator.sub, self, other)

    def __rsub__(self, other: Any) -> Self:
        return by_component(sub, other, self)

    def __mul__(self, other: Any) -> Self:
        return by_component(operator.mul, self, other)

    def __truediv__(self, other: Any) -> Self:
        return by_component(operator.truediv, self, other)

    def __rtruediv__(self, other: Any) -> Self:
        return by_component(div, other, self)

    def __floordiv__(self, other: Any) -> Self:
        return by_component(operator.floordiv, self, other)

    def __pow__(self, exponent: float) -> Self:
        return self.map(lambda component: component**exponent)

    def __mod__(self, other: Any) -> Self:
        return by_component(operator.mod, self, other)

    def __rfloordiv__(self, other: Any) -> Self:
        return by_component(operator.floordiv, other, self)

    def __rmod__(self, other: Any) -> Self:
        return by_component(operator.mod, other, self)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Self:
        return self.map(operator.neg)

    def __pos__(self) -> Self:
        return self

    def __abs__(self) -> Self:
        return self.map(abs)

    def __round__(self) -> Self:
        return self.map(round)

    def __eq__(self, other: Any) -> Any:
        return NotImplemented if other is None else reduce(operator.and_, [*map(operator.eq, self, self.split(other))])

    def __ne__(self, other: Any) -> Any:
        return NotImplemented if other is None else ~(self == other)

    def __bool__(self) -> bool:
        name = type(self).__name__
        raise TypeError(f"a {name} has several values, so Python cannot test it; write where(v.length() > 0, a, b)")

    def wide_dot(self, other: Any) -> Wide:
        return reduce(operator.add, map(product, self, map(factor, self.split(other))))

    def dot(self, other: Any) -> Fix:
        """Returns the dot product, rounded once."""
        return self.wide_dot(other).narrow()

    def length(self) -> Fix:
        """Returns the length, exact to the last step wherever it fits."""
        return self.wide_dot(self).sqrt()

    def unit(self) -> Self:
        """Returns the unit vector, to the nearest step or its neighbour, however short or long this one is."""
        spare = 31 - reduce(operator.or_, [part.steps ^ (part.steps >> 31) for part in self]).bit_length()
        # With 24 bits in the largest component, the length is precise, and its root and quotients stay cheap.
        scaled = self.map(lambda part: compute(Fix, "shift_left", part, spare, mode=Mode(overflow="wrap")) >> 7)
        length = maximum(scaled.length(), 64) if is_saturating() else scaled.length()
        length = length.within(64, 512, "a vector of length zero has no direction")
        halves = (product(component, 2).over(length).steps for component in scaled)
        return type(self)(*(Fix.from_raw((half + 1 + (half >> 31)) >> 1) for half in halves))


@dataclass(frozen=True, init=False, eq=False)
class Vec2(Vector):
    NAMES = "xy"

    x: Fix
    y: Fix


@dataclass(frozen=True, init=False, eq=False)
class Vec3(Vector):
    NAMES = "xyz"

    x: Fix
    y: Fix
    z: Fix

    def wide_cross(self, other: Any) -> tuple[Wide, Wide, Wide]:
        x, y, z = map(factor, self.split(other))
        return (
            product(self.y, z) - product(self.z, y),
            product(self.z, x) - product(self.x, z),
            product(self.x, y) - product(self.y, x),
        )

    def cross(self, other: Any) -> "Vec3":
        return Vec3(*(component.narrow() for component in self.wide_cross(other)))


@dataclass(frozen=True, init=False, eq=False)
class Vec4(Vector):
    NAMES = "xyzw"

    x: Fix
    y: Fix
    z: Fix
    w: Fix


VECTORS: dict[int, type[Vector]] = {2: Vec2, 3: Vec3, 4: Vec4}
