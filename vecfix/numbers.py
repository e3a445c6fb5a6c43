"""Defines `Fix` (Q16.16) and `Int32`, and how they mix with each other and with Python's numbers."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, Self, TypeVar, cast, get_args

import numpy as np

from vecfix import constants, conversion
from vecfix.components import by_component
from vecfix.constants import is_held
from vecfix.mask import Mask
from vecfix.primitives import FRACTION_BITS, MAX, MIN, ONE, Mode, Overflow, Rounding
from vecfix.tracing import is_saturating
from vecfix.value import Value, compute, whole

Operator = TypeVar("Operator", bound=Callable[..., Any])


def _operator(method: Operator) -> Operator:
    """Let a type that is built on numbers, such as a vector, handle an operator between it and one."""

    def deferring(self: Any, other: Any) -> Any:
        defers = other is None or (getattr(other, "__array_ufunc__", 0) is None and not isinstance(other, Value))
        return NotImplemented if defers else method(self, other)

    deferring.__code__ = deferring.__code__.replace(co_name=method.__name__)  # errors name the operator
    return cast(Operator, wraps(method)(deferring))


class Canonical(int):
    """A whole number with other spellings, as a letter has two cases.

    A value is put in this number's spelling before it is compared with it, or has it subtracted.
    """

    def canonical(self, value: Any) -> Any:
        raise NotImplementedError


def _spelt_as(other: Any, value: Any) -> Any:
    return other.canonical(value) if isinstance(other, Canonical) else value


class Number(Value):
    """Does arithmetic for both types. With a `Fix` or a float on either side, the result is a `Fix`."""

    __slots__ = ()
    _POINT: int  # how many bits lie after the binary point

    @_operator
    def __add__(self, other: Any) -> Self:
        return add(self, other)

    @_operator
    def __sub__(self, other: Any) -> Self:
        return sub(_spelt_as(other, self), other)

    @_operator
    def __rsub__(self, other: Any) -> Self:
        return sub(other, self)

    @_operator
    def __mul__(self, other: Any) -> Self:
        return mul(self, other)

    __radd__, __rmul__ = __add__, __mul__

    @_operator
    def __truediv__(self, other: Any) -> "Fix":
        return div(self, other)

    @_operator
    def __rtruediv__(self, other: Any) -> "Fix":
        return div(other, self)

    @_operator
    def __floordiv__(self, other: Any) -> Self:
        if _needs_more_bits(other, self):
            return cast(Self, Fix(constants.floor_quotient(Fix(self), other)._as(Int32)))
        a, b = alike(self, other)
        return type(a)(_floor_quotient(a, b, "raise"))

    @_operator
    def __rfloordiv__(self, other: Any) -> Self:
        if _needs_more_bits(other, self):
            return cast(Self, Fix(constants.divided(other, Fix(self), wants_remainder=False)._as(Int32)))
        a, b = alike(other, self)
        return a // b

    @_operator
    def __mod__(self, other: Any) -> Self:
        if isinstance(self, Int32) and type(other) is int and 0 < other <= MAX and other.bit_count() == 1:
            return cast(Self, self & other - 1)  # Its range is then known, as an index needs.
        if _needs_more_bits(other, self):
            return cast(Self, constants.remainder(Fix(self), other)._as(Fix))
        a, b = alike(self, other)
        return sub(a, mul(b, _floor_quotient(a, b, "wrap"), overflow="wrap"), overflow="wrap")

    @_operator
    def __rmod__(self, other: Any) -> Self:
        if _needs_more_bits(other, self):
            return cast(Self, constants.divided(other, Fix(self), wants_remainder=True)._as(Fix))
        a, b = alike(other, self)
        return a % b

    def __divmod__(self, other: Any) -> tuple[Self, Self]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Self, Self]:
        return other // self, other % self

    def __pow__(self, exponent: float) -> Self:
        """Raises the number to a whole power, by squaring."""
        if not isinstance(exponent, int | float | np.integer | np.floating) or exponent < 0 or exponent % 1:
            raise TypeError("** takes a whole Python number, 0 or more; for others write x.sqrt() or vecfix.pow(x, y)")
        if not self._POINT and isinstance(exponent, float | np.floating):
            return cast(Self, Fix(self) ** exponent)
        if exponent < 2:
            return self if exponent else self * 0 + 1
        even = (self * self) ** (exponent // 2)
        return even * self if exponent % 2 else even

    def __neg__(self) -> Self:
        return sub(0, self)

    def __pos__(self) -> Self:
        return self

    def __abs__(self) -> Self:
        return compute(type(self), "abs", self)

    def __round__(self) -> Self:
        """Returns the nearest whole number, ties to even, in the same type."""
        mode = Mode(shift=self._POINT, signs=(1,), rounding="nearest")
        return cast(Any, type(self))(compute(Int32, "scale", self, Int32(1), mode=mode))

    def __lshift__(self, bits: Any) -> Self:
        return compute(type(self), "shift_left", self, _shift_count(bits))

    def __rshift__(self, bits: Any) -> Self:
        return compute(type(self), "shift_right", self, _shift_count(bits))

    def __lt__(self, other: Any) -> Mask:
        return _compare(self, "<", other)

    def __gt__(self, other: Any) -> Mask:
        return _compare(self, ">", other)

    def __le__(self, other: Any) -> Mask:
        return _compare(self, "<=", other)

    def __ge__(self, other: Any) -> Mask:
        return _compare(self, ">=", other)

    @_operator
    def __eq__(self, other: Any) -> Mask:  # type: ignore[override]
        return _compare(self, "==", other)

    @_operator
    def __ne__(self, other: Any) -> Mask:  # type: ignore[override]
        return ~(self == other)

    def _alike(self, other: Any) -> tuple[Any, Any]:
        return alike(self, other)

    def __float__(self) -> float:
        return float(self._to_numpy())

    def __format__(self, spec: str) -> str:
        return format(self._to_numpy(), spec) if spec else str(self)

    def __int__(self) -> int:
        return int(self._to_numpy())

    def within(self, low: float, high: float, reason: str = "") -> Self:
        """Returns the same value, which faults outside `low` to `high`. A kernel drops checks that this covers."""
        least, most = (MIN / ONE, MAX / ONE) if self._POINT else (MIN, MAX)
        bounds = cast(Any, type(self))([max(low, least), min(high, most)]).raw
        return compute(type(self), "within", self, mode=Mode(bounds=(int(bounds[0]), int(bounds[1])), reason=reason))


class Int32(Number):
    """Represents whole numbers, for counting, indexing and bit work."""

    __slots__ = ()
    _POINT = 0

    def __init__(self, values: Any) -> None:
        if isinstance(values, Value):
            value = whole(values)
            self._hold(value._raw, value._limbs, value._symbol)
        else:
            self._hold(conversion.whole(values))

    def __index__(self) -> int:
        if self._symbol:
            raise TypeError("an Int32 in a kernel has no value yet; write for_each for `range`, and gather to index")
        return self.raw.__index__()

    def __and__(self, other: Any) -> "Int32":
        return compute(Int32, "and", self, Int32(other))

    def __or__(self, other: Any) -> "Int32":
        return compute(Int32, "or", self, Int32(other))

    def __xor__(self, other: Any) -> "Int32":
        return compute(Int32, "xor", self, Int32(other))

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def __invert__(self) -> "Int32":
        return self ^ -1

    def __rlshift__(self, other: int) -> "Int32":
        return Int32(other) << self

    def __rrshift__(self, other: int) -> "Int32":
        return Int32(other) >> self

    def bit_length(self) -> "Int32":
        """Returns the place of the highest set bit, counting from 1: 0 for 0, and 32 for any negative number."""
        return compute(Int32, "bit_length", self)

    def isqrt(self) -> "Int32":
        return compute(Int32, "root", self, Int32(1), mode=Mode(signs=(1,)))


class Fix(Number):
    """Represents Q16.16 numbers, from -32768 to just under 32768 in steps of 1/65536."""

    __slots__ = ()
    TYPE = "Fix"
    _POINT = FRACTION_BITS

    def __init__(self, values: Any) -> None:
        """Rounds values to the nearest step, ties to even."""
        if isinstance(values, Value):
            fix = values if isinstance(values, Fix) else Fix.from_raw(Int32(values) << FRACTION_BITS)
            self._hold(fix._raw, fix._limbs, fix._symbol)
        else:
            self._hold(conversion.fixed(values))

    @classmethod
    def from_raw(cls, raw: Any) -> "Fix":
        """Makes a `Fix` from whole numbers of steps, or an `Int32` of them."""
        return Int32(raw)._as(Fix)

    @property
    def steps(self) -> Int32:
        """Returns `raw` as an `Int32`, which a kernel can use too."""
        return self._as(Int32)

    def to_float(self) -> np.ndarray:
        """Returns the exact values, as float64."""
        return np.asarray(self.raw / ONE)

    _to_numpy = to_float

    def to_int(self) -> Int32:
        """Returns the floor."""
        return self.steps >> FRACTION_BITS

    def sqrt(self) -> "Fix":
        return compute(Fix, "root", self, Int32(ONE), mode=Mode(signs=(1,)))


SMALLEST, LARGEST = Fix.from_raw(MIN), Fix.from_raw(MAX)


def add(a: Any, b: Any, *, overflow: Overflow = "raise") -> Any:
    return by_component(partial(_sum, "add", checked_mode(overflow)), a, b)


def sub(a: Any, b: Any, *, overflow: Overflow = "raise") -> Any:
    return by_component(partial(_sum, "sub", checked_mode(overflow)), a, b)


def mul(a: Any, b: Any, *, overflow: Overflow = "raise", rounding: Rounding = "zero") -> Any:
    return by_component(partial(_product, checked_mode(overflow, rounding)), a, b)


def div(a: Any, b: Any, *, overflow: Overflow = "raise", rounding: Rounding = "zero") -> Any:
    return by_component(partial(_quotient, checked_mode(overflow, rounding)), a, b)


def minimum(a: Any, b: Any) -> Any:
    return by_component(partial(_extreme, "min"), a, b)


def maximum(a: Any, b: Any) -> Any:
    return by_component(partial(_extreme, "max"), a, b)


def _sum(op: str, mode: Mode, a: Any, b: Any) -> Any:
    if is_saturating() and (_is_too_large(a, b) or _is_too_large(b, a)):
        terms = (Fix(each) if isinstance(each, Value) else each for each in (a, b))
        return constants.summed(*terms, sign=1 if op == "add" else -1, mode=mode)._as(Fix)
    a, b = alike(a, b)
    return compute(type(a), op, a, b, mode=mode)


def _is_too_large(thing: Any, beside: Any) -> bool:
    """Returns whether `thing` is a constant past the range of Q16.16, in an operation that gives a `Fix`."""
    return _needs_more_bits(thing, beside) and bool(np.any(abs(conversion.reals(thing)) >= 32768))


def _product(mode: Mode, a: Any, b: Any) -> Any:
    if _needs_more_bits(a, b) or _needs_more_bits(b, a):
        a, b = (b, a) if isinstance(b, Value) else (a, b)
        value, times = _value_and_factor(a)
        return constants.scaled(value, times * constants.floats(b) * ONE, 1 << value._POINT, mode)._as(Fix)
    a, b = numbers(a, b)
    mode = mode._replace(shift=min(a._POINT, b._POINT), signs=(1,))
    return compute(Fix if a._POINT or b._POINT else Int32, "scale", a, b, mode=mode)


def _quotient(mode: Mode, a: Any, b: Any) -> Fix:
    if not (is_held(a) and is_held(b)):
        if isinstance(b, Value):
            value, _ = _value_and_factor(b)
            return constants.over(constants.floats(a) * (ONE << value._POINT), value, mode)._as(Fix)
        value, times = _value_and_factor(a)
        return _over_constant(value, times, constants.floats(b), mode)
    is_constant = not isinstance(b, Value)
    a, b = numbers(a, b)
    # A whole number over a Fix is scaled up by 2^32, which takes two products, or else a dividend that fits in a Fix.
    if a._POINT < b._POINT and is_constant:
        return compute(Fix, "divide", a, Int32(MIN), a, Int32(MIN), b, mode=mode._replace(signs=(-1, -1)))
    if a._POINT < b._POINT:
        a = Fix(a)
    scale = Int32(1 << (FRACTION_BITS + b._POINT - a._POINT))
    return compute(Fix, "divide", a, scale, b, mode=mode._replace(signs=(1,)))


def _over_constant(value: Number, times: Any, divisor: np.ndarray, mode: Mode) -> Fix:
    # A ratio of whole numbers is exact, so a divisor that is not whole is counted in steps.
    unit = np.where(divisor % 1 == 0, 1.0, ONE)
    return constants.scaled(value, times * unit * (ONE >> value._POINT), divisor * unit, mode)._as(Fix)


def _value_and_factor(thing: Any) -> tuple[Number, Any]:
    if isinstance(thing, Value):
        return thing if isinstance(thing, Number) else Int32(thing), 1.0
    return Fix(1), constants.floats(thing)


def _needs_more_bits(thing: Any, beside: Any) -> bool:
    """Returns whether `thing` is a constant that Q16.16 does not hold, in an operation that gives a `Fix`."""
    return not is_held(thing) and not (_is_whole(thing) and _is_whole(beside))


def _is_whole(thing: Any) -> bool:
    return not isinstance(thing, Fix) if isinstance(thing, Value) else conversion.are_whole(thing)


def _is_exact(thing: Any, beside: Number) -> bool:
    """Returns whether `thing` is a value, or a common constant that the type beside it has exactly."""
    if type(thing) is float:
        return bool(beside._POINT) and abs(thing) < 32768 and thing * ONE % 1 == 0
    return isinstance(thing, Value) or (type(thing) is int and MIN <= thing << beside._POINT <= MAX)


def _compare(a: Number, relation: str, b: Any) -> Mask:
    a = _spelt_as(b, a)
    if not _is_exact(b, a):
        return constants.compared(a, a._POINT, relation, b)
    a, b = alike(a, b)
    if relation == "==":
        return compute(Mask, "equal", a, b)
    less = compute(Mask, "less", *((a, b) if relation in ("<", ">=") else (b, a)))
    return ~less if "=" in relation else less


def _extreme(op: str, a: Any, b: Any) -> Any:
    """Returns the minimum or maximum. A constant may lie past the end of the range at which it cannot win."""
    if not isinstance(a, Value) and not isinstance(b, Value):
        kind: Any = Int32 if _is_whole(a) and _is_whole(b) else Fix
        return _limit(op, (np.minimum if op == "min" else np.maximum)(conversion.reals(a), conversion.reals(b)), kind)
    a, b = (a, b) if isinstance(a, Value) else (b, a)
    a = a if isinstance(a, Number) or isinstance(b, Value) else Int32(a)
    if isinstance(b, Value) or _is_exact(b, a):
        a, b = alike(a, b)
        return compute(type(a), op, a, b)
    down, up = constants.neighbours(b, a._POINT if _is_whole(b) else FRACTION_BITS)
    never_wins = up > MAX if op == "min" else down < MIN
    kind = type(a) if _is_whole(b) else Fix
    end = kind.adopt(MAX if op == "min" else MIN)
    limit = _limit(op, np.where(never_wins, 0, conversion.reals(b)), kind)
    limit = kind.adopt(np.where(never_wins, end.raw, limit.raw))
    if type(a) is kind:
        return compute(kind, op, a, limit)
    loses = (a > b if op == "min" else a < b) & ~never_wins  # such a whole number need not fit in a Fix
    return compute(Fix, "select", loses, limit, Fix(compute(Int32, "select", loses, Int32(0), a)))


def _limit(op: str, constant: Any, kind: Any) -> Any:
    """Rounds a limit to the nearest step, but not to a zero that it excludes, as in `maximum(x, 1e-6)`."""
    limit = kind(constant)
    away = 1 if op == "max" else -1
    return kind.adopt(np.where((limit.raw == 0) & (constant > 0 if op == "max" else constant < 0), away, limit.raw))


def as_value(thing: Any) -> Value:
    """Booleans become a `Mask`, whole numbers an `Int32`, and other numbers a `Fix`."""
    if isinstance(thing, Value):
        return thing
    kind = np.asarray(thing).dtype.kind
    return Mask(thing) if kind == "b" else Int32(thing) if kind in "iu" else fix_operand(thing)


def fix_operand(thing: Any) -> Fix:
    """Returns `Fix(thing)`, but refuses a number that rounds to zero: `x + 1e-6` would silently do nothing."""
    return Fix(thing) if isinstance(thing, Value) else Fix.adopt(conversion.fixed(thing, keep_nonzero=True))


def factor(thing: Any) -> Any:
    """Returns a `Fix`, unless it is a constant that only a product or quotient can use in full."""
    return Fix(thing) if is_held(thing) else thing


def numbers(a: Any, b: Any) -> tuple[Any, Any]:
    """Returns both operands as numbers. Anything but an `Int32` that stands beside a `Fix` becomes a `Fix`."""
    if not isinstance(a, Fix) and not isinstance(b, Fix):
        a, b = (value if isinstance(value := as_value(thing), Number) else Int32(value) for thing in (a, b))
        return a, b
    return (a if isinstance(a, Number) else fix_operand(a)), (b if isinstance(b, Number) else fix_operand(b))


def alike(a: Any, b: Any) -> tuple[Any, Any]:
    """Returns both operands as numbers of one type."""
    a, b = numbers(a, b)
    return (a, b) if type(a) is type(b) else (Fix(a), Fix(b))


def checked_mode(overflow: Overflow, rounding: Rounding = "zero") -> Mode:
    for name, choice, choices in ("overflow", overflow, Overflow), ("rounding", rounding, Rounding):
        if choice not in get_args(choices):
            raise ValueError(f"{name} must be one of {', '.join(map(repr, get_args(choices)))}, not {choice!r}")
    return Mode(rounding=rounding, overflow=overflow)


def _shift_count(bits: Any) -> Int32:
    return Int32(bits) if isinstance(bits, int) and 0 <= bits <= 31 else Int32(bits).within(0, 31)


def _floor_quotient(a: Number, b: Number, overflow: Overflow) -> Int32:
    return compute(Int32, "divide", a, Int32(1), b, mode=Mode(signs=(1,), rounding="floor", overflow=overflow))
