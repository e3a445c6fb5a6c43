"""The camera, the sphere tracer and light, against analytic answers."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose

from pipelines import sdf
from vecfix import Fix, FixError, Vec3, kernel

UP = Vec3(0, 1, 0)
DIRECTIONS = Vec3.of(np.random.default_rng(2).normal(0, 1, (3000, 3))).unit()


def ball(p):
    return sdf.sphere(p, 1)


@pytest.mark.parametrize(
    ("eye", "forward", "right", "up"),
    [
        ((0, 0, 5), (0, 0, -1), (1, 0, 0), (0, 1, 0)),
        ((4, 3, 0), (-0.8, -0.6, 0), (0, 0, -1), (-0.6, 0.8, 0)),
        ((0, 5, 0), (0, -1, 0), (1, 0, 0), (0, 0, -1)),
    ],
)
def test_camera(eye, forward, right, up):
    ray = sdf.camera_ray(SimpleNamespace(px=Fix(1.5), py=Fix(-1)), eye, fov=60)
    expected = forward + np.tan(np.pi / 6) * (1.5 * np.array(right) - up)
    assert_allclose(ray.direction.to_float(), expected / norm(expected), atol=1e-4)


def test_rays_meet_a_ball_where_the_quadratic_says():
    hit = kernel(lambda direction: sdf.march(ball, sdf.Ray(Vec3(0, 0, -2), direction)))(DIRECTIONS)
    closest = 2 * DIRECTIONS.z.to_float()
    spare = closest**2 - 3
    inside, outside = (spare > 0.05) & (closest > 0), (spare < -0.01) | (closest < 0)
    assert inside.sum() > 100
    assert hit.found.to_bool()[inside].all() and not hit.found.to_bool()[outside].any()
    assert_allclose(hit.distance.to_float()[inside], closest[inside] - np.sqrt(spare[inside]), atol=0.01)
    assert_allclose(norm(hit.point.to_float()[inside], axis=-1), 1, atol=0.002)
    assert (hit.distance.to_float()[outside] == 50).all()


@pytest.mark.parametrize("shape", [ball, lambda p: Fix(32767)])
def test_a_ray_that_flies_off_does_not_overflow(shape):
    ray = sdf.Ray(Vec3(0, 2, 0), UP)
    hit = sdf.march(shape, ray, far=30000)
    assert not hit.found and float(hit.distance) == 30000
    assert float(sdf.soft_shadow(shape, *ray, far=30000)) == 1


def test_a_ray_from_inside_hits_at_once():
    hit = sdf.march(ball, sdf.Ray(Vec3(0, 0, 0), UP))
    assert hit.found and float(hit.distance) == 0


def test_a_long_direction_is_refused():
    with pytest.raises(FixError, match=r"write direction.unit\(\)"):
        sdf.march(ball, sdf.Ray(Vec3(0, 2, 0), Vec3(0, 3, 0)))


def test_normals_of_a_ball_point_away_from_its_centre():
    assert_allclose(kernel(lambda p: sdf.normal(ball, p))(DIRECTIONS).to_float(), DIRECTIONS.to_float(), atol=0.006)
    assert sdf.normal(ball, Vec3(0, 0, 0)) == UP


def test_a_shadow_fades_across_a_fringe_as_wide_as_its_distance_over_the_sharpness():
    x = np.linspace(0, 2, 201)
    light = kernel(lambda x: sdf.soft_shadow(ball, Vec3(x, -2, 0), UP, sharpness=10))(Fix(x)).to_float()
    travelled = np.linspace(0.1, 5, 2000)[:, None]
    expected = ((np.hypot(x, travelled - 2) - 1) / np.minimum(travelled / 10, 0.25)).min(axis=0).clip(0, 1)
    assert_allclose(light, expected, atol=0.03)


def test_a_bound_casts_no_shadow():
    def pebble(p):
        return sdf.bounded(ball(p), lambda: sdf.sphere(p, 0.1))

    light = kernel(lambda x: sdf.soft_shadow(pebble, Vec3(x, -10, 0), UP))(Fix(np.linspace(0.4, 3, 100)))
    assert (light == 1).all()


def test_occlusion_grows_toward_a_wall():
    x, heights = np.linspace(0, 0.5, 33), np.array([[1], [2], [3], [4]]) / 16
    openness = sdf.ambient_occlusion(lambda p: sdf.union(p.x, p.y), Vec3(x, 0, 0), UP)
    assert_allclose(openness.to_float(), np.minimum(x / heights, 1).mean(axis=0), atol=1e-4)


@pytest.mark.parametrize("far", [10.2, 10.3, 1e10, float("inf")])
def test_a_ray_misses_whatever_its_limit_rounds_to(far):
    hit = sdf.march(lambda p: Fix(4000), sdf.Ray(Vec3(0, 0, 0), Vec3(0, 0, 1)), far=far)
    assert not hit.found and float(hit.distance) == pytest.approx(min(far, 32768), abs=1e-4)


def test_small_and_large_parameters_are_used_in_full():
    p = Vec3(3, 4, 0)
    for normal in (0.00003, 0.00004, 0), (3e6, 4e6, 0):
        assert float(sdf.plane(p, normal)) == pytest.approx(5, abs=1e-3)
    assert float(sdf.scale(p, 0.001, lambda q: sdf.sphere(q, 1000))) == pytest.approx(4, abs=1e-4)
    assert sdf.repeat(p + 0.0002, (0.001, 0, 2)).to_float() == pytest.approx([0.0002, 4.0002, 0.0002], abs=3e-5)
    assert float(sdf.normal(lambda q: q.x, p, reach=1e-6).x) == 1
