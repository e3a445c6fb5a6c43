"""Every machine agrees on the results of this set-up mathematics.

Sines come from integer series. The rest is IEEE 754's basic operations and square root, which are correctly rounded
everywhere; nothing here calls libm or BLAS.
"""

import math
from collections.abc import Sequence

Triple = tuple[float, float, float]
Axes = tuple[Triple, Triple, Triple]

X: Triple = (1.0, 0.0, 0.0)
Y: Triple = (0.0, 1.0, 0.0)
Z: Triple = (0.0, 0.0, 1.0)

_BITS = 80
_PI = 0x3243F6A8885A308D31319  # times 2^80


def cos_sin(degrees: float) -> tuple[float, float]:
    """Returns the cosine and sine, exact at every quarter turn."""
    numerator, denominator = float(degrees).as_integer_ratio()
    quarters, rest = divmod(numerator, 90 * denominator)
    angle, term, sums = rest * _PI // (180 * denominator), 1 << _BITS, [0, 0, 0, 0]
    power = 0
    while term:
        sums[(power + quarters) % 4] += term
        power += 1
        term = (term * angle >> _BITS) // power
    return (sums[0] - sums[2]) / 2**_BITS, (sums[1] - sums[3]) / 2**_BITS


def dot(a: Sequence[float], b: Sequence[float]) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Sequence[float], b: Sequence[float]) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def scaled(vector: Sequence[float], factor: float) -> Triple:
    return vector[0] * factor, vector[1] * factor, vector[2] * factor


def moved(start: Sequence[float], step: Sequence[float], times: float = 1) -> Triple:
    return start[0] + step[0] * times, start[1] + step[1] * times, start[2] + step[2] * times


def length(vector: Sequence[float]) -> float:
    return math.sqrt(dot(vector, vector))


def unit(vector: Sequence[float]) -> Triple:
    largest = max(map(abs, vector))  # dividing by it first keeps tiny squares from vanishing
    tamed = [component / largest for component in vector]
    return scaled(tamed, 1 / length(tamed))


def turned(vector: Sequence[float], axis: Sequence[float], degrees: float) -> Triple:
    """Rotates a vector about a unit axis, anticlockwise as seen from its tip."""
    cos, sin = cos_sin(degrees)
    return moved(moved(scaled(vector, cos), cross(axis, vector), sin), axis, dot(axis, vector) * (1 - cos))


def rotated_axes(degrees: Sequence[float]) -> Axes:
    """Returns where x, y and z point after turning about the world's x, then y, then z."""
    x, y, z = X, Y, Z
    if not any(degrees):
        return x, y, z
    for axis, angle in zip((X, Y, Z), degrees, strict=True):
        if angle:
            x, y, z = turned(x, axis, angle), turned(y, axis, angle), turned(z, axis, angle)
    return x, y, z


def axes_around(direction: Sequence[float]) -> Axes:
    """Returns orthonormal axes with y along the direction. A floor's x follows the world's, and a wall's is level."""
    y = unit(direction)
    x = unit(moved(X, y, -y[0]) if abs(y[1]) > 0.75 else cross(Y, y))
    return x, y, cross(x, y)
