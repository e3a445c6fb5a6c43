"""scenes/snowman.py as a scalar float64 numba loop, with the same steps, bounds and early exits.

Every helper is inlined, so the compiler folds what is constant, such as a capsule's axis.
"""

import math

import numba
import numpy as np

Point = tuple[float, float, float]
inlined = numba.njit(error_model="numpy", forceinline=True)

FAR = 24.0
SNOW, COAL, WOOD = (1.0, 1.0, 1.0), (0.003, 0.003, 0.004), (0.025, 0.008, 0.002)
CARROT, WOOL, DRIFT = (0.8, 0.16, 0.01), (0.45, 0.015, 0.02), (0.58, 0.64, 0.8)
HORIZON, ZENITH = (0.22, 0.25, 0.42), (0.09, 0.15, 0.38)
EYE, TARGET, SPREAD = (2.6, 2.3, 7.5), (0.0, 1.75, 0.0), math.tan(math.radians(33 / 2))
LEAN_SINE, LEAN_COSINE = math.sin(-0.15), math.cos(-0.15)


@inlined
def minus(p: Point, x: float, y: float, z: float) -> Point:
    return p[0] - x, p[1] - y, p[2] - z


@inlined
def scaled(p: Point, factor: float) -> Point:
    return p[0] * factor, p[1] * factor, p[2] * factor


@inlined
def along(p: Point, direction: Point, t: float) -> Point:
    return p[0] + direction[0] * t, p[1] + direction[1] * t, p[2] + direction[2] * t


@inlined
def dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def unit(p: Point) -> Point:
    return scaled(p, 1 / math.sqrt(dot(p, p)))


@inlined
def length(a: float, b: float) -> float:
    return math.sqrt(a * a + b * b)


@inlined
def clamp(x: float, low: float, high: float) -> float:
    return min(max(x, low), high)


@inlined
def mix(a: Point, b: Point, t: float) -> Point:
    return along(a, minus(b, *a), clamp(t, 0.0, 1.0))


@inlined
def sphere(p: Point, x: float, y: float, z: float, radius: float) -> float:
    offset = minus(p, x, y, z)
    return math.sqrt(dot(offset, offset)) - radius


@inlined
def capsule(p: Point, start: Point, end: Point, radius: float) -> float:
    offset, span = minus(p, *start), minus(end, *start)
    x, y, z = scaled(unit(span), clamp(dot(offset, unit(span)), 0.0, math.sqrt(dot(span, span))))
    return sphere(offset, x, y, z, radius)


@inlined
def cylinder(p: Point, y: float, radius: float, half_height: float) -> float:
    side, cap = length(p[0], p[2]) - radius, abs(p[1] - y) - half_height
    return length(max(side, 0.0), max(cap, 0.0)) + min(max(side, cap), 0.0)


@inlined
def smooth_union(a: float, b: float, blend: float) -> float:
    overlap = max(blend - abs(a - b), 0.0)
    return min(a, b) - overlap * overlap * (0.25 / blend)


@inlined
def body(p: Point) -> float:
    belly = smooth_union(sphere(p, 0.0, 0.7, 0.0, 0.9), sphere(p, 0.0, 1.8, 0.0, 0.66), 0.1)
    return smooth_union(belly, sphere(p, 0.0, 2.75, 0.0, 0.52), 0.06)


@inlined
def on_head(p: Point) -> Point:
    x, y = p[0], p[1] - 2.75
    return x * LEAN_COSINE + y * LEAN_SINE, y * LEAN_COSINE - x * LEAN_SINE, p[2]


@inlined
def hat(h: Point) -> float:
    return min(cylinder(h, 0.42, 0.56, 0.01), cylinder(h, 0.7, 0.33, 0.27)) - 0.02


@inlined
def face(h: Point) -> float:
    h = abs(h[0]), h[1], h[2]
    eye, lip = sphere(h, 0.18, 0.13, 0.45, 0.065), sphere(h, 0.06, -0.25, 0.445, 0.038)
    return min(eye, lip, sphere(h, 0.17, -0.215, 0.435, 0.038), sphere(h, 0.26, -0.14, 0.42, 0.038))


@inlined
def nose(h: Point) -> float:
    slope, height, past_rim = length(0.085, 0.55), h[2] - 0.48, length(h[0], h[1] + 0.02) - 0.085
    sine, cosine = 0.085 / slope, 0.55 / slope
    off_slope, up_slope = past_rim * cosine + height * sine, height * cosine - past_rim * sine
    if max(past_rim, off_slope) < 0:
        return max(-height, off_slope)
    return length(off_slope, up_slope - clamp(up_slope, 0.0, slope))


@inlined
def scarf(p: Point) -> float:
    ring = length(length(p[0], p[2]) - 0.39, p[1] - 2.32) - 0.11
    return min(ring, capsule(p, (-0.28, 2.3, 0.42), (-0.44, 1.8, 0.55), 0.085))


@inlined
def buttons(p: Point) -> float:
    return min(sphere(p, 0.0, 1.98, 0.63, 0.065), sphere(p, 0.0, 1.68, 0.645, 0.065), sphere(p, 0.0, 1.1, 0.8, 0.07))


@inlined
def arms(p: Point) -> float:
    p, wrist = (abs(p[0]), p[1], p[2]), (1.25, 2.355, 0.0)
    arm = capsule(p, (0.55, 1.9, 0.0), (1.55, 2.55, 0.0), 0.04)
    return min(arm, capsule(p, wrist, (1.3, 2.7, 0.05), 0.028), capsule(p, wrist, (1.6, 2.3, 0.05), 0.028))


@inlined
def world(p: Point) -> float:
    snowman = sphere(p, 0.0, 1.8, 0.0, 2.05)
    if snowman < 0.25:
        head, chest = sphere(p, 0.0, 2.95, 0.15, 0.96), sphere(p, 0.0, 1.85, 0.25, 1.02)
        twigs = sphere((abs(p[0]), p[1], p[2]), 1.08, 2.25, 0.0, 0.68)
        if head < 0.25:
            h = on_head(p)
            head = min(hat(h), face(h), nose(h))
        if chest < 0.25:
            chest = min(scarf(p), buttons(p))
        if twigs < 0.25:
            twigs = arms(p)
        snowman = min(body(p), head, chest, twigs)
    return min(p[1], snowman)


@inlined
def paint(p: Point) -> Point:
    h, least, colour = on_head(p), body(p), SNOW
    felt = SNOW if abs(h[1] - 0.53) < 0.06 else COAL
    parts = (hat(h), felt), (min(face(h), buttons(p)), COAL), (nose(h), CARROT), (scarf(p), WOOL), (arms(p), WOOD)
    for distance, its_colour in parts:
        if distance < least:
            least, colour = distance, its_colour
    return colour


@inlined
def hashed(prefix: int, counter: int) -> int:
    bits = (prefix + 0x9E3779B9 + counter * 0x6A09E667) & 0xFFFFFFFF
    bits = (bits ^ bits >> 16) * 0x7FEB352D & 0xFFFFFFFF
    bits = (bits ^ bits >> 15) * 0x846CA68B & 0xFFFFFFFF
    return bits ^ bits >> 16


@inlined
def random(prefix: int, counter: int) -> float:
    return (hashed(prefix, counter) >> 16) / 65536


@inlined
def eased(low: float, high: float, part: float) -> float:
    return low + (high - low) * part * part * (3 - 2 * part)


@inlined
def noise(x: float, y: float, seed: int) -> float:
    column, row = math.floor(x), math.floor(y)
    left, right = hashed(hashed(0, seed), column), hashed(hashed(0, seed), column + 1)
    low = eased(random(left, row), random(left, row + 1), y - row)
    return eased(low, eased(random(right, row), random(right, row + 1), y - row), x - column)


@inlined
def ground(p: Point) -> Point:
    return scaled(DRIFT, 0.7 + (2 * noise(p[0], p[2], 0) + noise(2 * p[0], 2 * p[2], 1)) * 0.15)


@inlined
def march(direction: Point) -> float:
    travelled = 0.0
    for _ in range(128):
        room = world(along(EYE, direction, travelled))
        arrived = room <= travelled / 1024
        travelled += room
        if arrived or travelled >= FAR:
            break
    return travelled


@inlined
def soft_shadow(p: Point, sun: Point) -> float:
    travelled, light = 1 / 32, 1.0
    for _ in range(64):
        room = max(world(along(p, sun, travelled)), 0.0)
        light = min(light, room / clamp(travelled * (1 / 12), 1 / 256, 0.25))
        travelled += max(room, 1 / 32)
        if travelled >= 7 or light <= 1 / 256:
            break
    return light


@inlined
def lit(p: Point, distance: float) -> Point:
    slope, sun = (0.0, 0.0, 0.0), unit((-0.35, 0.55, 0.76))
    for corner in range(4):
        x, y = (corner & 1) * 2.0 - 1, (corner & 2) - 1.0
        slope = along(slope, (x, y, x * y), world(along(p, (x, y, x * y), 1 / 256)))
    normal, openness = unit(slope), 0.0
    for probe in range(1, 5):
        openness += clamp(world(along(p, normal, probe / 16)), 0.0, probe / 16) * (4 / probe)
    light, facing = openness * (0.45 + normal[1] * 0.05), dot(normal, sun)
    if facing > 0:
        light += facing * soft_shadow(p, sun) * 0.65
    return mix(scaled(ground(p) if p[1] < 0.03 else paint(p), light), HORIZON, (distance - 10) * (1 / (FAR - 10)))


@inlined
def sky(x: float, y: float, rise: float) -> Point:
    column, row = math.floor(x), math.floor(y)
    cell = hashed(hashed(0, column), row)
    off_centre = length(x - column - 0.1 - random(cell, 0) * 0.8, y - row - 0.1 - random(cell, 1) * 0.8)
    return SNOW if off_centre < 0.025 + random(cell, 2) * 0.05 else mix(HORIZON, ZENITH, rise * 4)


@numba.njit(error_model="numpy")
def float_snowman(side: int) -> np.ndarray:
    """Returns linear light, of shape (side, side, 3)."""
    frame, forward = np.empty((side, side, 3)), unit(minus(TARGET, *EYE))
    right = unit((-forward[2], 0.0, forward[0]))
    up = -right[2] * forward[1], right[2] * forward[0] - right[0] * forward[2], right[0] * forward[1]
    for row in range(side):
        py = 1 - (2 * row + 1) / side
        for column in range(side):
            px = (2 * column + 1) / side - 1
            direction = unit(along(along(forward, up, py * SPREAD), right, px * SPREAD))
            distance = march(direction)
            if distance < FAR:
                colour = lit(along(EYE, direction, distance), distance)
            else:
                colour = sky(px * 5, py * 5, direction[1])
            frame[row, column, 0], frame[row, column, 1], frame[row, column, 2] = colour
    return frame
