"""Implements the primitives on signed limbs. Each returns its result, and a mask of the lanes that fault, or None."""

import numpy as np

from vecfix.limbs import arithmetic, planes
from vecfix.limbs.planes import Limbs, Plane, mask_of, negated_where, resized, select, sign_of, zeros
from vecfix.primitives import MAX, WIDE, Mode, Overflow, Rounding

Outcome = tuple[Limbs, np.ndarray | None]

_BITWISE = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
_LARGEST = planes.split(np.array([MAX]))


def apply(op: str, mode: Mode, operands: list[Limbs]) -> Outcome:
    """Applies a primitive to operands of shape (4, ...), which broadcast. Faults come in the result's shape."""
    shape = np.broadcast_shapes(*(operand.shape[1:] for operand in operands))
    flat = [flatten(operand, shape) for operand in operands]
    result, faults = _wide(op, mode, flat) if op in WIDE else _narrow(op, mode, flat)
    if faults is None or not np.count_nonzero(faults):
        return result.reshape(4, *shape), None
    return result.reshape(4, *shape), np.broadcast_to(faults, result.shape[1:]).reshape(shape)


def flatten(limbs: Limbs, shape: tuple[int, ...]) -> Limbs:
    """Returns one lane for each element of `shape`, or a single lane for a single value."""
    if limbs.size != 4 and limbs.shape[1:] != shape:
        aligned = limbs.reshape(4, *(1,) * (len(shape) + 1 - limbs.ndim), *limbs.shape[1:])
        limbs = np.broadcast_to(aligned, (4, *shape), subok=True)
    return limbs.reshape(4, -1)


def _narrow(op: str, mode: Mode, operands: list[Limbs]) -> Outcome:
    match op, operands:
        case "add", [a, b]:
            total = arithmetic.carry_add(a + b)
            return _overflowed(total, (a[3] ^ total[3]) & (b[3] ^ total[3]) > 127, a, mode.overflow)
        case "sub", [a, b]:
            total = arithmetic.carry_add(a - b)
            return _overflowed(total, (a[3] ^ total[3]) & (a[3] ^ b[3]) > 127, a, mode.overflow)
        case "abs", [a]:
            return _signed(zeros(1, a)[0], _magnitude(a), mode.overflow)
        case "min", [a, b]:
            return select(_less(a, b), a, b), None
        case "max", [a, b]:
            return select(_less(a, b), b, a), None
        case "shift_left", [a, count]:
            return _signed(sign_of(a), planes.shift_left(_magnitude(a), count[0] & 31, 8), mode.overflow)
        case "shift_right", [a, count]:
            sign = sign_of(a) & 255
            return planes.shift_left(a ^ sign, 32 - (count[0] & 31), 8)[4:] ^ sign, None
        case "bit_length", [a]:
            return resized(planes.bit_length(a)[None], 4), None
        case "less", [a, b]:
            return _mask_as_limbs(_less(a, b)), None
        case "equal", [a, b]:
            return _mask_as_limbs(mask_of(~planes.nonzero(a ^ b))), None
        case "select", [mask, a, b]:
            return select(mask[0], a, b), None
        case "index", [index, rows]:
            inside = _less(index, rows) & ~sign_of(index)
            return index & inside, inside == 0
        case "within", [a]:
            low, high = (planes.split(np.array([bound])) for bound in mode.bounds)
            return a, (_less(a, low) | _less(high, a)) != 0
    return _BITWISE[op](*operands), None


def _less(a: Limbs, b: Limbs) -> Plane:
    difference = a - b
    borrow = (difference[2] + ((difference[1] + (difference[0] >> 8)) >> 8)) >> 8
    return ((a[3] ^ 128) - (b[3] ^ 128) + borrow) >> 15


def _mask_as_limbs(mask: Plane) -> Limbs:
    return (mask & 255)[None].repeat(4, axis=0)


def _magnitude(a: Limbs) -> Limbs:
    return negated_where(sign_of(a), a)


def _overflowed(wrapped: Limbs, overflows: np.ndarray, signed_like: Limbs, overflow: Overflow) -> Outcome:
    if overflow == "saturate":
        return select(mask_of(overflows), _LARGEST ^ (sign_of(signed_like) & 255), wrapped), None
    return wrapped, overflows if overflow == "raise" else None


def _signed(negative: Plane, magnitude: Limbs, overflow: Overflow) -> Outcome:
    """Returns a sign and a magnitude of any length, as four limbs."""
    low = magnitude[:4] if len(magnitude) >= 4 else resized(magnitude, 4)
    wrapped = negated_where(negative, low)
    # A magnitude with its top bit set fits only if it is the most negative number, which negates to itself.
    overflows = planes.nonzero(magnitude[4:]) | ((low[3] > 127) & (wrapped[3] & negative < 128))
    return _overflowed(wrapped, overflows, negative[None] & 255, overflow)


def _wide(op: str, mode: Mode, operands: list[Limbs]) -> Outcome:
    negative, total = _sum_of_products(mode.signs, operands)
    if op == "root":
        result, faults = _signed(zeros(1, total)[0], arithmetic.root(total), mode.overflow)
        return result, _either(faults, (negative != 0) & planes.nonzero(total))
    # To round to nearest, work out one more bit.
    extra = int(mode.rounding == "nearest")
    by_zero = None
    if op == "scale":
        dropped, bits = -(-mode.shift // 8), -mode.shift % 8 + extra
        if bits or len(total) <= dropped:
            total = planes.shift_left(total, np.array([bits], np.int16), max(len(total), dropped) + 1)
        quotient, inexact = total[dropped:], planes.nonzero(total[: dropped * (mode.rounding != "zero")])
    else:
        divisor = operands[-1]
        by_zero = ~planes.nonzero(divisor)
        magnitude = resized(_magnitude(divisor), 4)
        magnitude[0] |= by_zero
        total = planes.carry(resized(total, len(total) + 1) << 1) if extra else total
        negative, (quotient, inexact) = negative ^ sign_of(divisor), arithmetic.divide(total, magnitude)
    result, faults = _signed(negative, _rounded(quotient, inexact, negative, mode.rounding), mode.overflow)
    return result, _either(faults, by_zero)


def _sum_of_products(signs: tuple[int, ...], operands: list[Limbs]) -> tuple[Plane, Limbs]:
    """Returns the sum of products as a sign mask and a magnitude."""
    terms = []
    for sign, a, b in zip(signs, operands[0::2], operands[1::2], strict=False):
        negative = sign_of(a) ^ sign_of(b)
        terms.append((negative if sign > 0 else ~negative, arithmetic.multiply(_magnitude(a), _magnitude(b))))
    if len(terms) == 1:
        return terms[0]
    total = zeros(max(len(product) for _, product in terms) + 1, *(product for _, product in terms))
    for negative, product in terms:
        total[: len(product)] += product * (negative | 1)
    negative = planes.carry(total)[-1] >> 15
    return negative, negated_where(negative, total)


def _rounded(quotient: Limbs, inexact: np.ndarray, negative: Plane, rounding: Rounding) -> Limbs:
    if rounding == "zero":
        return quotient
    rounded = resized(quotient, len(quotient) + 1)
    if rounding == "floor":
        rounded[0] += inexact & negative
        return planes.carry(rounded)
    rounded[0] += inexact | (rounded[0] >> 1 & 1)  # the extra bit carries unless this is a tie below an odd number
    return planes.carry(planes.carry(rounded) << 7)[1:]


def _either(these: np.ndarray | None, those: np.ndarray | None) -> np.ndarray | None:
    return those if these is None else these if those is None else these | those
