"""Lamps with a size against the geometry of discs, and many lamps against the sum of them all."""

import math

import numpy as np
import pytest

from pipelines import make_scene, render
from tests.pipelines.renderers.scene_files import box, camera, floor, lamp, sphere, spot, sun

TRACERS = [("raytrace", 1), ("raytrace", 5), ("pathtrace", 256)]


def light(lights, *objects, **keys):
    return render(make_scene({"light": lights, "object": [floor(color=1), *objects]} | keys)).linear.to_float()


@pytest.mark.parametrize(("renderer", "samples"), TRACERS)
@pytest.mark.parametrize("is_distant", [True, False])
def test_a_penumbra_is_the_uncovered_share_of_the_disc(renderer, samples, is_distant):
    """A roof's edge is 2 above the floor. The bulb is as far again above that, so both penumbras are 0.4 wide."""
    source = sun([0, -1, 0], math.pi) | {"angle": math.degrees(math.atan(0.1))}
    source = source if is_distant else lamp([0, 4, 0], 16 * math.pi) | {"radius": 0.2}
    view = {"position": [0, 1, 0.001], "look_at": [0, 0, 0], "projection": "orthographic", "span": 0.01}
    keys = {"renderer": renderer, "samples": samples, "size": [60, 1], "camera": view}
    [row] = light([source], box([-5, 2, 0], [10, 0.001, 10], color=0), **keys)
    reach = np.clip((np.arange(60) - 29.5) / 20, -1, 1)
    assert row == pytest.approx((np.arccos(-reach) + reach * np.sqrt(1 - reach**2)) / np.pi, abs=0.04)
    assert not row[:9].any()


@pytest.mark.parametrize(("renderer", "samples"), TRACERS)
@pytest.mark.parametrize(
    "source", [sun([0, -1, 0], 0.04) | {"angle": 60}, lamp([0, 2, 0], 0.16) | {"radius": 1.5}], ids=["sun", "bulb"]
)
def test_a_size_changes_no_brightness(renderer, samples, source):
    picture = light(
        [source], renderer=renderer, samples=samples, size=[2, 2], camera=camera([0, 1, 1], [0, 0, 0], 0.01)
    )
    assert picture == pytest.approx(0.04 / math.pi, rel=0.004)


@pytest.mark.parametrize(("renderer", "samples"), TRACERS)
def test_half_of_a_setting_sun_still_shines(renderer, samples):
    keys = {"renderer": renderer, "samples": samples, "size": [2, 2], "camera": camera([0, 1, 1], [0, 0, 0], 0.01)}
    picture = light([sun([1, 0, 0], math.pi) | {"angle": 5}], **keys)
    assert picture == pytest.approx(2 * math.radians(5) / 3 / math.pi, rel=0.03)


@pytest.mark.parametrize("kind", ["bulbs", "spots", "suns"])
def test_many_lamps_add_up_with_little_noise(kind):
    dice = np.random.default_rng(2)
    places = dice.uniform([-20, 0.5, -20], [20, 3, 20], (200, 3))
    make = {
        "bulbs": lambda at, power: lamp(at, power) | ({"range": 6} if power > 50 else {}),
        "spots": lambda at, power: spot(at, [at[0] + power / 100, 0, at[2]], 60, power, softness=0.3),
        "suns": lambda at, power: sun([at[0], 4 - 8 * at[1], at[2]], power / 20),
    }[kind]
    lights = list(map(make, places.tolist(), dice.uniform(0, 100, 200).tolist()))
    keys = {"size": [16, 8], "camera": camera([0, 9, 9], [0, 0, 0], 5), "samples": 256, "bounces": 0}
    ours, exact = (light(lights, sphere([0, 0, 0], 0.3), renderer=each, **keys) for each in ("pathtrace", "raytrace"))
    assert ours.mean() == pytest.approx(exact.mean(), rel=0.01)
    assert (ours - exact).std() < 0.04 * exact.mean()
