"""Shapes, combinations and transforms against float64 geometry."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose

from pipelines import sdf
from vecfix import Fix, Vec3, kernel

POINTS = Vec3.of(np.random.default_rng(1).normal(0, 1, (2000, 3)))
P = POINTS.to_float()
X, Y, Z = P.T
AROUND = np.stack([np.hypot(X, Z), Y], axis=-1)


def from_segment(points, start, end):
    span = np.subtract(end, start)
    share = np.clip((points - start) @ span / (span @ span), 0, 1)
    return norm(points - start - share[:, None] * span, axis=-1)


def from_outline(inside, *corners):
    """A shape turned about y, from the corners of its outline."""
    edges = [from_segment(AROUND, *edge) for edge in pairwise(corners)]
    return np.where(inside, -1, 1) * np.min(edges, axis=0)


def from_box(half):
    outside = norm(P - np.clip(P, -half, half), axis=-1)
    return np.where(outside > 0, outside, -(half - abs(P)).min(axis=-1))


BALL, SLAB = norm(P, axis=-1) - 1, Y - 0.25
CASES = {
    "sphere": (lambda p: sdf.sphere(p, 1), BALL),
    "box": (lambda p: sdf.box(p, (1, 0.5, 0.75)), from_box(np.array([1, 0.5, 0.75]))),
    "cube": (lambda p: sdf.box(p, 1), from_box(np.ones(3))),
    "floor": (lambda p: sdf.plane(p, offset=0.25), SLAB),
    "plane": (lambda p: sdf.plane(p, (3, 0, 4), 1), 0.6 * X + 0.8 * Z - 1),
    "capsule": (lambda p: sdf.capsule(p, (0, 1, 0), (1, -1, 2), 0.5), from_segment(P, (0, 1, 0), (1, -1, 2)) - 0.5),
    "capsule of no length": (lambda p: sdf.capsule(p, (0, 0, 0), (0, 0, 0), 1), BALL),
    "cylinder": (
        lambda p: sdf.cylinder(p, 1, 0.5),
        from_outline((AROUND[:, 0] < 1) & (abs(Y) < 0.5), (0, -0.5), (1, -0.5), (1, 0.5), (0, 0.5)),
    ),
    "cone": (lambda p: sdf.cone(p, 1, 2), from_outline((Y > 0) & (AROUND[:, 0] < 1 - Y / 2), (0, 0), (1, 0), (0, 2))),
    "cone of no size": (lambda p: sdf.cone(p, 0, 0), BALL + 1),
    "torus": (lambda p: sdf.torus(p, 1, 0.25), norm(AROUND - (1, 0), axis=-1) - 0.25),
    "union": (lambda p: sdf.union(sdf.sphere(p, 1), p.y - 0.25, p.x), np.min([BALL, SLAB, X], axis=0)),
    "intersection": (lambda p: sdf.intersection(sdf.sphere(p, 1), p.y - 0.25), np.maximum(BALL, SLAB)),
    "difference": (lambda p: sdf.difference(sdf.sphere(p, 1), p.y - 0.25, p.x), np.max([BALL, -SLAB, -X], axis=0)),
    "smooth union": (
        lambda p: sdf.smooth_union(p.x, p.y, 0.5),
        (share := np.clip(0.5 + Y - X, 0, 1)) * X + (1 - share) * Y - 0.5 * share * (1 - share),
    ),
    "smooth union of no blend": (lambda p: sdf.smooth_union(p.x, p.y, 0), np.minimum(X, Y)),
    "nearest": (lambda p: sdf.nearest((p.x, 0.5), (p.y, 1.5), (p.z, 2.5)), P.argmin(axis=-1) + 0.5),
    "bounded": (lambda p: sdf.bounded(p.x, lambda: p.y), np.where(X < 0.25, Y, X)),
    "scale": (lambda p: sdf.scale(p, 2, lambda q: sdf.box(q, 0.5)), from_box(np.ones(3))),
    "translate": (lambda p: sdf.translate(p, (1, 2, 3)), P - (1, 2, 3)),
    "mirror": (sdf.mirror_x, np.stack([abs(X), Y, Z], axis=-1)),
    "repeat": (
        lambda p: sdf.repeat(p, (1, 0, 2)),
        np.stack([X - np.floor(X + 0.5), Y, Z - 2 * np.floor(Z / 2 + 0.5)], axis=-1),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_matches_float64_in_a_kernel_and_outside(name):
    function, expected = CASES[name]
    result = function(POINTS)
    assert_allclose(result.to_float(), expected, atol=2e-4)
    assert np.array_equal(kernel(function)(POINTS).raw, result.raw)


@pytest.mark.parametrize(
    ("rotate", "start", "toward"), [(sdf.rotate_x, 1, 2), (sdf.rotate_y, 2, 0), (sdf.rotate_z, 0, 1)]
)
def test_a_rotation_carries_the_shape_from_one_axis_toward_the_next(rotate, start, toward):
    axes = np.eye(3)
    moved = axes[start] * np.cos(0.5) + axes[toward] * np.sin(0.5)
    distance = sdf.sphere(rotate(POINTS, 0.5) - axes[start], 1)
    assert_allclose(distance.to_float(), norm(P - moved, axis=-1) - 1, atol=2e-4)


def test_a_distance_may_be_far_too_long_to_square():
    assert float(sdf.sphere(Vec3(12000, 0, 16000), Fix(5))) == 19995
