"""Only the finished pixel may saturate. Expected values are analytic, or the float64 tracer's."""

import numpy as np
import pytest

from pipelines import load_scene, render
from tests.pipelines.renderers.float_tracer import trace
from tests.pipelines.renderers.scene_files import camera, floor, lamp, plane, sun, write_scene

RENDERERS = pytest.mark.parametrize("renderer", ["raytrace", "pathtrace"])
FROM_ABOVE = {"size": [1, 1], "samples": 1, "bounces": 0, "camera": camera([0, 1, 0], [0, 0, 0], 0.01)}
DARK = 1 / 128  # which Q16.16 holds exactly


@pytest.fixture
def picture(tmp_path):
    def draw(engine="fused", **keys):
        scene = load_scene(write_scene(tmp_path / "s.toml", FROM_ABOVE | keys))
        return render(scene, engine=engine).linear.to_float()

    return draw


@RENDERERS
@pytest.mark.parametrize("samples", [1, 7])
@pytest.mark.parametrize(
    ("color", "height", "intensity"), [(0.01, 0.1, 10_000), (2**-16, 0.04, 32767), (0.25, 0.3, 32767), (1, 0.1, 32767)]
)
def test_a_dark_surface_near_a_bright_light(picture, renderer, samples, color, height, intensity):
    light = [lamp([0, height, 0], intensity)]
    seen = picture(renderer=renderer, samples=samples, object=[floor(color=color)], light=light)
    assert seen.item() == pytest.approx(min(color * intensity / np.pi / height**2, 32768), rel=3e-3)


@RENDERERS
def test_each_channel_keeps_its_own_light(picture, renderer):
    color, intensity = np.array([DARK, 1, 0.5]), np.array([30_000, 0.1, 2])
    keys = {"renderer": renderer, "object": [floor(color=color)], "light": [lamp([0, 0.25, 0], intensity)]}
    seen = picture(**keys)
    np.testing.assert_allclose(seen[0, 0], color * intensity / np.pi * 16, rtol=2e-3)
    assert np.array_equal(seen, picture("limbs", **keys))


@RENDERERS
def test_many_suns_and_ambient_add_up_past_the_limit(picture, renderer):
    suns = [sun([0, -1, 0], 32767)] * 20
    seen = picture(renderer=renderer, ambient=30_000, object=[floor(color=DARK)], light=suns)
    assert seen.item() == pytest.approx(DARK * (30_000 + 20 * 32767 / np.pi), rel=1e-4)


@pytest.mark.parametrize("samples", [1, 5])
def test_a_dim_mirror_shows_a_surface_that_is_too_bright_to_hold(picture, samples):
    objects = [floor(color=0, reflect=DARK), floor(2, color=1, emit=30_000)]
    seen = picture(object=objects, light=[lamp([0, 1.75, 0], 20_000)], bounces=1, samples=samples)
    assert seen.item() == pytest.approx(DARK * (30_000 + 20_000 / np.pi * 16), rel=1e-3)


def test_glow_and_reflected_light_add_up_past_the_limit_in_a_dim_mirror(picture):
    seen = picture(object=[floor(color=0, reflect=DARK), floor(2, color=1, emit=30_000)], ambient=30_000, bounces=1)
    assert seen.item() == pytest.approx(DARK * 60_000, rel=1e-4)


def test_a_pixel_is_the_mean_of_samples_that_are_too_bright_to_hold(picture, tmp_path):
    view = camera([0, 1, 0], [0, 0, 0], 120)
    seen = picture(object=[floor(color=1)], light=[lamp([0, 0.2, 0], 32767)], samples=256, camera=view)
    expected = trace(tmp_path / "s.toml")[0, 0, 0]
    assert 1000 < expected < 10_000 and seen.item() == pytest.approx(expected, rel=1e-3)


def test_a_highlight_on_dark_metal(picture):
    metal = plane([0, 0, 0], [0, 1, 0], color=2**-12, metal=1, roughness=0.125)
    seen = picture(renderer="pathtrace", samples=4, object=[metal], light=[sun([0, -1, 0], 1000)])
    assert seen.item() == pytest.approx(2**-12 * 1000 / (4 * np.pi * 0.125**4), rel=2e-3)  # GGX's D / 4 at its peak


@pytest.mark.parametrize("roughness", [0, 0.25, 1])
def test_raytrace_draws_metal_as_a_tinted_mirror_that_turns_matte(picture, roughness):
    color = np.array([1, 0.5, 0.25])
    seen = picture(object=[floor(color=color, metal=1, roughness=roughness)], background=0.75, ambient=0.125, bounces=1)
    np.testing.assert_allclose(seen[0, 0], color * ((1 - roughness) * 0.75 + roughness * 0.125), atol=1e-4)
