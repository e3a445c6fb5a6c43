"""Three shaders as a GLSL author writes them, each beside its twin in float64. Run this file to see the pairs."""

import numpy as np
import pytest

from pipelines import Frame, shade
from vecfix import (
    Fix,
    Mat2,
    Vec2,
    Vec3,
    Vec4,
    acos,
    atan,
    cos,
    dot,
    exp,
    for_each,
    fract,
    length,
    log,
    maximum,
    minimum,
    mod,
    normalize,
    pow,
    reflect,
    sin,
    tanh,
    where,
)


def glow(pixel):
    uv = start = pixel.p
    colour = Vec3(0)
    for i in range(3):
        uv = fract(uv * 1.5) - 0.5
        d = sin(length(uv) * exp(-length(start)) * 8 + pixel.time) / 8
        colour += (0.5 + 0.5 * cos(length(start) * 3 + i + Vec3(0, 2, 4))) * pow(0.01 / abs(d), 1.2)
    return Vec4(tanh(colour), 1)


def float_glow(p, time):
    uv, colour = p, 0
    for i in range(3):
        uv = uv * 1.5 % 1 - 0.5
        d = np.sin(norm(uv) * np.exp(-norm(p)) * 8 + time) / 8
        colour += (0.5 + 0.5 * np.cos(norm(p) * 3 + i + [0, 2, 4])) * (0.01 / abs(d)) ** 1.2
    return np.tanh(colour)


def boxes(p):
    q = p.replace(xz=mod(p.xz, 4) - 2)
    q = abs(q.replace(xz=Mat2(cos(0.6), sin(0.6), -sin(0.6), cos(0.6)) @ q.xz)) - 0.6
    return minimum(length(maximum(q, 0)) - 0.2, p.y + 1)


def float_boxes(p):
    x, y, z = p[..., :1] % 4 - 2, p[..., 1:2], p[..., 2:] % 4 - 2
    q = abs(np.dstack([np.cos(0.6) * x - np.sin(0.6) * z, y, np.sin(0.6) * x + np.cos(0.6) * z])) - 0.6
    return np.minimum(norm(np.maximum(q, 0)) - 0.2, y + 1)


def bulb(p):
    """The derivative passes 32768, so it is kept 256 times smaller."""

    def iterate(_, state):
        z, dr, r = state
        theta, phi = acos(z.z / r) * 8, atan(z.y, z.x) * 8
        z = pow(r, 8) * Vec3(sin(theta) * cos(phi), sin(theta) * sin(phi), cos(theta)) + p
        return z, pow(r, 7) * 8 * dr + 1 / 256, length(z)

    _, dr, r = for_each(4, iterate, (p, Fix(1 / 256), length(p)), until=lambda state: state[2] > 2)
    return 0.5 * log(r) * r / dr / 256


def float_bulb(p):
    z, dr = p, 1
    for _ in range(4):
        r = norm(z)
        theta, phi = np.arccos(z[..., 2:] / r) * 8, np.arctan2(z[..., 1:2], z[..., :1]) * 8
        turned = np.dstack([np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)])
        z, dr = np.where(r > 2, z, r**8 * turned + p), np.where(r > 2, dr, r**7 * 8 * dr + 1)
    return 0.5 * np.log(norm(z)) * norm(z) / dr


def marched(shape, eye, far):
    def function(pixel):
        ray = normalize(Vec3(pixel.p, -2))

        def advance(_, state):
            d = shape(eye + ray * state[0])
            return state[0] + d, d

        t, _ = for_each(80, advance, (Fix(0), Fix(1)), until=lambda state: (state[1] < 0.002) | (state[0] > far))
        p, e = eye + ray * t, Vec2(0.01, 0)
        n = normalize(Vec3(*(shape(p + step) - shape(p - step) for step in (e.xyy, e.yxy, e.yyx))))
        sun = normalize(Vec3(1, 2, 2))
        light = 0.05 + 0.7 * maximum(dot(n, sun), 0) + pow(maximum(dot(reflect(ray, n), sun), 0), 16)
        return where(t > far, 0, light * exp(-0.08 * t))

    return function


def float_marched(shape, eye, far):
    def function(p, _):
        ray, sun = unit(np.dstack([p, np.full(p.shape[:2], -2)])), np.array([1, 2, 2]) / 3
        t, d = 0 * p[..., :1], 1
        for _ in range(80):
            goes_on = (d >= 0.002) & (t <= far)
            d = np.where(goes_on, shape(eye + ray * t), d)
            t = t + d * goes_on
        p = eye + ray * t
        n = unit(np.dstack([shape(p + step) - shape(p - step) for step in np.eye(3) * 0.01]))
        mirrored = ray - 2 * (ray * n).sum(2, keepdims=True) * n
        light = 0.05 + 0.7 * np.maximum(n @ sun, 0) + np.maximum(mirrored @ sun, 0) ** 16
        return np.where(t[..., 0] > far, 0, light * np.exp(-0.08 * t[..., 0]))

    return function


def norm(v):
    return np.linalg.norm(v, axis=-1, keepdims=True)


def unit(v):
    return v / norm(v)


PAIRS = {
    "glow": (glow, float_glow),
    "march": (marched(boxes, (0.5, 1.5, 0), 40), float_marched(float_boxes, (0.5, 1.5, 0), 40)),
    "mandelbulb": (marched(bulb, (0.1, 0.1, 2.8), 5), float_marched(float_bulb, (0.1, 0.1, 2.8), 5)),
}


def pictures(name, side):
    function, twin = PAIRS[name]
    y, x = (np.indices((side, side)) * 2 + 1 - side) / side
    with np.errstate(all="ignore"):
        expected = Frame(Fix(twin(np.dstack([x, -y]), 0.4)))
    return shade(function, (side, side), frame=10, overflow="saturate").rgb, expected.rgb


@pytest.mark.parametrize("name", PAIRS)
def test_it_looks_like_its_twin(name):
    ours, expected = pictures(name, 48)
    assert expected.std() > 30
    assert (abs(ours.astype(int) - expected) > 8).mean() < 0.05


if __name__ == "__main__":
    from PIL import Image

    Image.fromarray(np.hstack([np.vstack(pictures(name, 400)) for name in PAIRS])).save("twins.png")
