"""Does school arithmetic on magnitudes, for all lanes at once. Each routine stops working on a lane that has finished.

A product is never more than a limb times a 4- or 5-bit digit, so that nothing leaves int16.
"""

import math
from itertools import pairwise

import numpy as np

from vecfix.limbs import planes
from vecfix.limbs.planes import Limbs, Plane, carry, on_live_lanes, resized, trimmed, zeros

# For each value of a number's top twelve bits, a little more than its root, times four.
_ROOTS = np.array([math.isqrt(16 * (top + 1)) + 1 for top in range(4096)], np.int16)


def carry_add(columns: Limbs) -> Limbs:
    """Finish a limb-by-limb sum or difference in place, modulo its width, passing on only the carries there are."""
    for low, high in pairwise(columns):
        on_live_lanes(low.view(np.uint16) > 255, _pass_carry, [low, high])
    columns[-1] &= 255
    return columns


def _pass_carry(low: Plane, high: Plane) -> None:
    high += low >> 8
    low &= 255


def multiply(a: Limbs, b: Limbs) -> Limbs:
    """Returns the product of magnitudes of up to four limbs, one limb of the multiplier at a time."""
    b, a = sorted((trimmed(a), trimmed(b)), key=lambda limbs: limbs.size)
    ones, sixteens = zeros(len(a) + len(b), a, b), zeros(len(a) + len(b) - 1, a, b)
    for place, limb in enumerate(b):
        span = slice(place, place + len(a))
        on_live_lanes(limb != 0, _add_partial_products, [ones[span], sixteens[span]], a, limb)
    ones[1:] += sixteens >> 4
    sixteens &= 15
    sixteens <<= 4
    ones[:-1] += sixteens
    return carry(ones)


def _add_partial_products(ones: Limbs, sixteens: Limbs, a: Limbs, limb: Plane) -> None:
    ones += a * (limb & 15)
    sixteens += a * (limb >> 4)


def divide(dividend: Limbs, divisor: Limbs) -> tuple[Limbs, np.ndarray]:
    """Divides magnitudes in 4-bit digits, and returns the quotient and whether anything remains. No divisor is zero.

    Each digit is guessed from the top limbs and may be one short. The next digit makes that up by exceeding 15, so
    only the last needs correcting.
    """
    dividend, divisor = trimmed(dividend), trimmed(divisor)
    width = len(divisor)
    slack = 8 * width - planes.bit_length(divisor)  # with its top bit set, the divisor's top limb is a good guide
    divisor = planes.shift_left(divisor, slack, width + 1)
    remainder = trimmed(planes.shift_left(dividend, slack, len(dividend) + width))
    remainder = resized(remainder, max(len(remainder), width) + 1)
    sixteen_divisors, guide = carry(divisor << 4), divisor[width - 1] + 1
    quotient = zeros(len(remainder) - width + 1, remainder)
    for place in reversed(range(len(remainder) - width)):
        window = remainder[place : place + width + 1]
        live = (window[-1] != 0) | (window[-2] >= guide)
        on_live_lanes(live, _take_two_digits, [window, quotient[place]], divisor, sixteen_divisors, guide)
    remainder = remainder[:width]
    excess = carry(remainder - divisor[:width])
    short = ~(excess[-1] >> 15)
    quotient[0] -= short
    return carry(quotient), planes.nonzero(planes.select(short, excess, remainder))


def _take_two_digits(window: Limbs, limb: Plane, divisor: Limbs, sixteen_divisors: Limbs, guide: Plane) -> None:
    high = ((window[-1] << 4) + (window[-2] >> 4)) // guide
    window -= sixteen_divisors * high
    carry(window)
    window[-2] += window[-1] << 8  # the top limb is small by now, and joins the next
    window[-1] = 0
    low = window[-2] // guide
    window[:-1] -= divisor[:-1] * low
    carry(window[:-1])
    limb += (high << 4) + low


def root(square: Limbs) -> Limbs:
    """Returns the floor of the square root, by Babylonian steps down from a guess that is slightly too large."""
    square = trimmed(square)
    width = len(square) // 2 + 2
    result = zeros(width, square)
    lanes = np.flatnonzero(planes.nonzero(square))
    square = square.take(lanes, axis=1)
    guess = _first_guess(square, width)
    while lanes.size:
        total = carry(guess + resized(divide(square, guess)[0], width))
        better = total >> 1
        better[:-1] |= (total[1:] & 1) << 7
        result[:, lanes] = guess
        falling = np.flatnonzero(carry(better - guess)[-1] < 0)
        lanes, square, guess = lanes[falling], square.take(falling, axis=1), better.take(falling, axis=1)
    return result


def _first_guess(square: Limbs, width: int) -> Limbs:
    half_length = (planes.bit_length(square) + 1) >> 1
    top = planes.shift_left(square, 8 * (len(square) + 1) - 2 * half_length, len(square) + 1)
    guess = zeros(2, square)
    guess[0] = _ROOTS.take((top[-1] << 4) + (top[-2] >> 4))
    return planes.shift_left(carry(guess), half_length, width + 1)[1:]
