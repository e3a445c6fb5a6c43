"""Emits the primitives as SIMD instructions, using what is known of their operands' ranges.

No instruction traps, whatever a dead lane holds. A fault is only flagged, as nonzero bits in its lane.
"""

import operator
from collections.abc import Hashable, MutableMapping

from vecfix.fused import jit
from vecfix.fused.assembly import F64, I1, I32, I64, Register
from vecfix.graph import Node
from vecfix.graph.ranges import Range, Ranges, exact_range, sum_range
from vecfix.primitives import MAX, MIN, WIDE

# Multiplying by a reciprocal errs by three roundings at most. This bias makes the error upward, and under 2^-50.
_BIAS = 1 + 2**-51
_WHOLE_BITS, _WHOLE_BITS_HIGH = 1.5 * 2**52, 0x43380000

Shared = MutableMapping[Hashable, Register]


def blend(mask: Register, a: Register, b: Register) -> Register:
    if mask.lanes == 1:
        return mask.compare("ne", 0).select(a, b)
    mask = mask.fenced()  # or LLVM makes three instructions of it
    return (a & mask) | (b & ~mask)


def _as_float(wide: Register) -> Register:
    """Converts int64 to the nearest float64. Before AVX-512, x86-64 would do that lane by lane."""
    if wide.lanes == 1 or jit.processor().is_arm or jit.processor().register_lanes == 16:
        return wide.to(F64)
    # Each half becomes the low bits of a float, of 2^52 and of 2^84. Only the last addition rounds.
    low = ((wide & 2**32 - 1) | 0x4330 << 48).cast("bitcast", F64)
    high = (wide.unsigned_shift(32) ^ (0x4530 << 48 | 2**31)).cast("bitcast", F64)
    return high - float(2**84 + 2**63 + 2**52) + low


class NodeEmitter:
    """Emits one node. `shared` has the reciprocals and the wide sums that earlier nodes have made."""

    def __init__(self, node: Node, operands: list[Register], ranges: Ranges, shared: Shared) -> None:
        self.faults: list[Register] = []
        self._node, self._mode, self._ranges, self._shared = node, node.mode, ranges, shared
        self._operands, self._lanes = operands, max(operand.lanes for operand in operands)
        self._exact = exact_range(node, ranges)
        self._overflow = "wrap" if self._exact.inside(MIN, MAX) else node.mode.overflow
        self.result = self._wide().fenced() if node.op in WIDE else self._narrow()

    def _range(self, operand: int) -> Range:
        return self._ranges[self._node.args[operand]]

    def _narrow(self) -> Register:
        op = self._node.op
        if op == "select":  # a mask that is the same in all lanes stays a single number
            return blend(self._operands[0], *(operand.splat(self._lanes) for operand in self._operands[1:]))
        match op, [operand.splat(self._lanes) for operand in self._operands]:
            case (("add" | "sub"), [a, b]):
                return self._sum(op, a, b)
            case "abs", [a]:
                magnitude = a.intrinsic("abs", a.function.constant(0, I1))
                return magnitude if self._overflow == "wrap" else self._checked(magnitude, magnitude >> 31, a.like(0))
            case (("min" | "max"), [a, b]):
                return a.intrinsic(f"s{op}", b)
            case (("and" | "or" | "xor"), [a, b]):
                return a.binary(op, b)
            case "shift_left", [a, count]:
                return self._shift_left(a, count & 31)
            case "shift_right", [a, count]:
                return a >> (count & 31)
            case "bit_length", [a]:
                return a.like(32) - a.intrinsic("ctlz", a.function.constant(0, I1))
            case "less", [a, b]:
                return (a < b).to(I32)
            case "equal", [a, b]:
                return a.compare("eq", b).to(I32)
            case "index", [index, rows]:
                inside = index.compare("ult", rows).to(I32)
                self.faults.append(~inside)
                return index & inside
            case "within", [a]:
                low, high = self._mode.bounds
                self.faults.append((a - low).intrinsic("usub.sat", high - low))
                return a
        raise NotImplementedError(op)

    def _sum(self, op: str, a: Register, b: Register) -> Register:
        if self._overflow == "saturate":
            return a.intrinsic(f"s{op}.sat", b)
        wrapped = a.binary(op, b)
        if self._overflow == "raise" and self._exact.inside(0, 2**32 - 1):
            self.faults.append(wrapped >> 31)
        elif self._overflow == "raise":
            self.faults.append(wrapped ^ a.intrinsic(f"s{op}.sat", b))
        return wrapped

    def _shift_left(self, a: Register, count: Register) -> Register:
        shifted = a << count
        if self._overflow == "wrap":
            return shifted
        return self._checked(shifted, (shifted >> count) ^ a, a)

    def _checked(self, wrapped: Register, lost: Register, signed_like: Register) -> Register:
        """Saturate toward the sign of `signed_like`, or flag a fault, where `lost` is nonzero."""
        if self._overflow == "saturate":
            return lost.compare("ne", 0).select((signed_like >> 31) ^ MAX, wrapped)
        self.faults.append(lost)
        return wrapped

    def _fit(self, wide: Register, shift: int = 0) -> Register:
        """Returns `wide >> shift` in 32 bits."""
        if self._overflow == "saturate":
            return (wide >> shift).intrinsic("smax", MIN).intrinsic("smin", MAX).to(I32)
        wrapped = (wide >> shift).to(I32)
        if self._overflow == "wrap":
            return wrapped
        high = (wide >> 32).to(I32)
        lost = (high + (1 << shift - 1)).unsigned_shift(shift) if shift else high ^ (wrapped >> 31)
        return self._checked(wrapped, lost, high)

    def _wide(self) -> Register:
        total = sum_range(self._node, self._ranges)
        if self._node.op == "scale":
            return self._scale(total)
        return self._root(total) if self._node.op == "root" else self._divide(total)

    def _products(self, kind: str) -> list[Register]:
        factors = self._operands[: 2 * len(self._mode.signs)]
        pairs = zip(factors[0::2], factors[1::2], strict=True)
        return [a.splat(max(a.lanes, b.lanes)).to(kind) * b.splat(max(a.lanes, b.lanes)).to(kind) for a, b in pairs]

    def _signed_sum(self, terms: list[Register]) -> Register:
        """Adds the terms. Those that all lanes share come first, so that they add up as single numbers."""
        (sign, first), *rest = sorted(zip(self._mode.signs, terms, strict=True), key=lambda t: (t[1].lanes, -t[0]))
        total = first if sign > 0 else -first
        for sign, term in rest:
            total = total.splat(term.lanes) + term if sign > 0 else total.splat(term.lanes) - term
        return total.splat(self._lanes)

    def _total(self, bounds: Range) -> tuple[Register, Register]:
        """Returns the sum of products modulo 2^64, and saturated at ±(2^63 - 2^31), where all results overflow."""
        products = self._products(I64)
        key = self._lanes, self._mode.signs, self._node.args[: 2 * len(products)]
        wrapped, limit = self._shared.setdefault(key, self._signed_sum(products)), 2**63 - 2**31
        if bounds.inside(-limit, limit):
            return wrapped, wrapped
        # The products' top halves tell, to within their number, what the top half of the true sum is.
        rough = self._signed_sum([product >> 32 for product in products])
        overflowed = (rough - (wrapped >> 32) + 128).compare("ugt", 256)
        saturated = overflowed.select((rough >> 63) ^ (2**63 - 1), wrapped)
        return wrapped, saturated.intrinsic("smax", -limit).intrinsic("smin", limit)

    def _total_as_float(self, bounds: Range) -> Register:
        """Returns the sum, rounded at most once. One product is made in floats, as CPUs convert int64 slowly."""
        if len(self._mode.signs) == 1:
            return self._signed_sum(self._products(F64))
        return _as_float(self._total(bounds)[1])

    def _scale(self, bounds: Range) -> Register:
        shift, rounding = self._mode.shift, self._mode.rounding
        if not shift and self._overflow == "wrap":  # the low half needs no wide product
            return self._signed_sum(self._products(I32))
        if (rounding == "floor" or (rounding == "zero" and bounds.low >= 0)) and (high := self._high_product()):
            return high
        wrapped, saturated = self._total(bounds)
        total = wrapped if self._overflow == "wrap" else saturated
        if shift and rounding == "nearest":
            total += (wrapped.unsigned_shift(shift) & 1) + ((1 << shift - 1) - 1)
        elif shift and rounding == "zero" and bounds.low < 0:
            # The bias is `shift` copies of the sign, and the top bits of any sum whose result matters are just that.
            is_extended = bounds.magnitude < 2 ** (64 - shift) or (shift <= 16 and self._overflow != "wrap")
            total = total.fenced()
            total += (total if is_extended else saturated >> 63).unsigned_shift(64 - shift)
        return self._fit(total.fenced(), shift)

    def _high_product(self) -> Register | None:
        """Returns one product, rounded down by NEON's `sqdmulh`, if its factors have room to make the shift 31."""
        if not jit.processor().is_arm or self._lanes == 1 or self._mode.signs != (1,):
            return None
        factors, missing = [], 31 - self._mode.shift
        for place in sorted(range(2), key=lambda place: self._operands[place].lanes):
            low, high = self._range(place)
            bits = min(missing, 31 - max(~low, high).bit_length())
            factors.append((self._operands[place] << bits).splat(self._lanes).fenced().to(I64))
            missing -= bits
        if missing or not (self._exact.inside(MIN, MAX) or self._overflow == "saturate"):
            return None
        return (factors[0] * factors[1] >> 31).intrinsic("smin", MAX).to(I32)

    def _divide(self, bounds: Range) -> Register:
        divisor = self._operands[-1]
        if self._range(-1).holds(0):
            self.faults.append(divisor.compare("eq", 0).to(I32))
        fits_floats = bounds.magnitude <= 2**50 and (self._mode.overflow != "wrap" or self._exact.inside(MIN, MAX))
        if self._mode.rounding == "nearest" or not fits_floats:
            return self._divide_magnitudes(bounds, divisor.splat(self._lanes))
        # The quotient is at least 1/divisor from the next whole number, which is more than the floats can err.
        if self._mode.rounding == "floor":
            ratio = (self._total_as_float(bounds) / divisor.to(F64).splat(self._lanes)).intrinsic("floor")
        else:
            ratio = operator.mul(*self._float_factors(bounds))
        if self._overflow == "wrap":
            return ratio.to(I32)
        # Adding this leaves a whole number in the float's low bits, as a 64-bit integer would hold it.
        bits = (ratio.intrinsic("trunc") + _WHOLE_BITS).cast("bitcast", I64)
        wrapped, high = bits.to(I32), (bits >> 32).to(I32) - _WHOLE_BITS_HIGH
        return self._checked(wrapped, high ^ (wrapped >> 31), high)

    def _float_factors(self, bounds: Range) -> tuple[Register, Register]:
        """Returns the dividend and the divisor's reciprocal, as floats."""
        factor = self._range(1).constant
        if self._mode.signs == (1,) and factor and factor > 0 and factor.bit_count() == 1:  # scaling by it is exact
            return self._operands[0].to(F64).splat(self._lanes), self._reciprocal(factor).splat(self._lanes)
        return self._total_as_float(bounds), self._reciprocal().splat(self._lanes)

    def _reciprocal(self, factor: int = 1) -> Register:
        key = self._node.args[-1], factor
        if key not in self._shared:
            divisor = self._operands[-1].to(F64)
            self._shared[key] = divisor.like(_BIAS * factor) / divisor
        return self._shared[key]

    def _divide_magnitudes(self, bounds: Range, divisor: Register) -> Register:
        """Divides by correcting a guess. The remainder fits in 32 bits, so the dividend's low half is enough."""
        is_wrapping, flip = self._overflow == "wrap", divisor >> 31 if self._range(-1).low < 0 else divisor.like(0)
        bottom = (divisor ^ flip) - flip
        low = self._signed_sum(self._products(I32)) if len(self._mode.signs) == 1 else self._total(bounds)[0].to(I32)
        sign = self._dividend_sign(bounds)
        negative = sign ^ flip
        if self._mode.overflow == "wrap" and self._exact.magnitude >= 2**32 - 1:
            total = self._total(bounds)[1]
            wide_bottom = bottom.intrinsic("umax", 1).cast("zext", I64)
            quotient = total.intrinsic("smax", -total).binary("udiv", wide_bottom).to(I32)
        else:  # a guess that is right or one too large, unless it is far past fitting
            dividend, reciprocal = self._float_factors(bounds)
            dividend = dividend.intrinsic("fabs") if bounds.low < 0 else dividend
            reciprocal = reciprocal.intrinsic("fabs") if self._range(-1).low < 0 else reciprocal
            guess, most = dividend * reciprocal, 2**32 - 1 if is_wrapping else 2**31 + 8
            quotient = (guess < most).select(guess, guess.like(most)).cast("fptoui", I32).fenced()
        remainder = (low ^ sign) - sign - quotient * bottom
        quotient, remainder = quotient + (remainder >> 31), remainder + (bottom & remainder >> 31)
        if self._mode.rounding == "floor":
            quotient -= (remainder > 0).to(I32) & negative
        elif self._mode.rounding == "nearest":
            quotient -= (remainder > (bottom - (quotient & 1)).unsigned_shift(1)).to(I32)
        if self._overflow == "saturate":
            quotient = quotient.intrinsic("umin", negative ^ MAX)
        elif not is_wrapping:
            self.faults.append(quotient.intrinsic("usub.sat", negative ^ MAX))
        return (quotient ^ negative) - negative

    def _dividend_sign(self, bounds: Range) -> Register:
        """Returns -1 where it is negative, and 0 where it is positive."""
        if bounds.low >= 0:
            return self._operands[0].like(0).splat(self._lanes)
        if self._mode.signs == (1,):
            return (self._operands[0].splat(self._lanes) ^ self._operands[1].splat(self._lanes)) >> 31
        return (self._total(bounds)[1] >> 63).to(I32)

    def _root(self, bounds: Range) -> Register:
        if bounds.magnitude < 2**52:  # here float64 cannot round a root up to the next whole number
            square = self._total_as_float(bounds)
            if bounds.low < 0:
                self.faults.append((square < 0).to(I32))
            return square.intrinsic("sqrt").to(I32)
        total = self._total(bounds)[1]
        high = (total >> 32).to(I32).fenced()
        if bounds.low < 0 or self._overflow == "raise":
            self.faults.append(high >> (30 if self._overflow == "raise" else 31))
        guess = _as_float(total).intrinsic("sqrt")
        root = (guess if bounds.high < 2**61 else (guess < MAX).select(guess, guess.like(MAX))).to(I32).fenced()
        return root + ((total - root.to(I64) * root.to(I64)) >> 63).to(I32)
