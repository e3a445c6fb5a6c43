"""Vectors, matrices, their geometry and their noise, against numpy."""

import pickle

import numpy as np
import pytest

import vecfix
from vecfix import Fix, FixError, Int32, Mat2, Mat3, Vec2, Vec3, Vec4, kernel, where

STEP = 2.0**-16
each_length = pytest.mark.parametrize("kind", [Vec2, Vec3, Vec4])


def vectors(kind, seed, scale=4):
    vector = kind.of(np.random.default_rng(seed).uniform(-scale, scale, (200, len(kind.NAMES))))
    return vector, vector.to_float()


def near(value, expected, steps):
    return abs(value.to_float() - expected).max() <= steps * STEP


def test_constructors_and_swizzles():
    v = Vec4(Vec2(1, 2), 3, w=4)
    assert v.wzyx.to_float().tolist() == [4, 3, 2, 1]
    assert Vec3(v.a, v.rr).to_float().tolist() == [4, 1, 1]
    assert Vec2(0.5) == (0.5, 0.5)
    assert v.xy.yxy == Vec3(2, 1, 2)
    assert v.replace(zx=Vec2(7, 8), w=9) == (8, 2, 7, 9)
    assert pickle.loads(pickle.dumps(v)) == v
    assert kernel(lambda v: v[1] + v.z)(v, engine="limbs") == 5
    assert not any(hasattr(v.xy, name) for name in ("z", "xz", "xg", "xxxxx"))
    for mistake in lambda: Vec3(1, 2), lambda: Vec2(v), lambda: v + v.xyz, lambda: vecfix.mix(v.xy, v, 0):
        with pytest.raises(TypeError):
            mistake()


@each_length
def test_geometry(kind):
    (a, x), (b, y) = vectors(kind, 1), vectors(kind, 2)
    assert near(a * b - 1 / (abs(a) + 1), x * y - 1 / (abs(x) + 1), 2)
    assert near(vecfix.dot(a, b), (x * y).sum(1), 1)
    assert near(vecfix.distance(a, b), np.linalg.norm(x - y, axis=1), 1)
    assert near(vecfix.normalize(a), x / np.linalg.norm(x, axis=1, keepdims=True), 0.55)
    assert near(vecfix.step(a, b) + round(a), (y >= x) + np.rint(x), 0)
    assert near(where(a.x < 0, a, b), np.where(x[:, :1] < 0, x, y), 0)


@each_length
def test_reflection_and_refraction(kind):
    incident, normal = vectors(kind, 1)[0].unit(), vectors(kind, 2)[0].unit()
    i, n = incident.to_float(), normal.to_float()
    cosine = (i * n).sum(1, keepdims=True)
    assert near(vecfix.reflect(incident, normal), i - 2 * cosine * n, 1)
    assert near(vecfix.faceforward(normal, incident, normal), np.where(cosine < 0, n, -n), 0)
    for eta in 0.75, 1.5:
        k = 1 - eta**2 * (1 - cosine**2)
        expected = np.where(k < 0, 0, eta * i - (eta * cosine + np.sqrt(abs(k))) * n)
        assert near(vecfix.refract(incident, normal, eta), expected, 1)


@pytest.mark.parametrize("kind", [Mat2, Mat3])
def test_matrices_are_written_column_by_column(kind):
    side = len(kind.COLUMN.NAMES)
    cells = np.random.default_rng(3).integers(-64, 64, (2, side, side)) / 64 + 2 * np.eye(side)
    (m, n), (a, b) = (kind(*each.T.flat) for each in cells), cells
    v, x = vectors(kind.COLUMN, 4)

    def numbers(matrix):
        return np.transpose([column.to_float() for column in matrix])

    assert near(kernel(lambda m, v: m @ v)(m, v, engine="limbs"), x @ a.T, 1)
    assert near(v @ m, x @ a, 1)
    assert numbers(m @ n) == pytest.approx(a @ b, abs=STEP)
    assert numbers(1 - m.transpose() * 2 + n / 2) == pytest.approx(1 - a.T * 2 + b / 2)
    assert numbers(m.inverse()) == pytest.approx(np.linalg.inv(a), abs=2 * STEP)
    assert float(m.determinant()) == pytest.approx(np.linalg.det(a), abs=STEP)
    assert kind(1) @ m == kind(*m)


def test_an_angle_needs_a_sine_from_minus_1_to_1():
    assert vecfix.acos(1 + 2 * STEP) == 0
    with pytest.raises(FixError, match=r"asin.*outside -1 to 1"):
        vecfix.asin(1.001)


def test_hashes_take_and_give_vectors():
    p = vectors(Vec2, 5)[0]
    assert (vecfix.random(p, 3) == vecfix.random(p.x, p.y, 3)).all()
    samples = vecfix.random4(Int32(np.arange(4000))).to_float()
    assert abs(samples.mean(0) - 0.5).max() < 0.02
    assert abs(np.corrcoef(samples.T) - np.eye(4)).max() < 0.06


@pytest.mark.parametrize("axes", [1, 2, 3, 4])
def test_gradient_noise_is_smooth_and_zero_on_the_lattice(axes):
    points = np.random.default_rng(6).uniform(-32000, 32000, (axes, 2000))

    def noise(points, seed=0):
        return kernel(vecfix.gradient_noise)(*Fix(points), seed=seed, engine="limbs").to_float()

    here, edge = noise(points), points.copy()
    assert abs(here.mean()) < 0.03 and 0.15 < here.std() < 0.4 and abs(here).max() <= 1
    assert not noise(np.floor(points)).any()
    edge[0] = np.floor(edge[0])
    assert abs(noise(edge + 1 / 512) - noise(edge - 1 / 512)).max() < 0.02
    assert abs(np.corrcoef(here, noise(points, seed=1))[0, 1]) < 0.1
