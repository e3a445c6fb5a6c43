"""`denoise` against converged pictures and analytic answers, and its filter on made-up planes."""

import numpy as np
import pytest

from pipelines import load_scene, make_scene, render
from pipelines.examples import ROOT
from pipelines.image import denoising, filters
from pipelines.image.denoising import GUIDES, denoiser
from pipelines.runtime.program import Plane
from tests.pipelines.renderers.scene_files import box, camera, checker, floor, sphere, sun
from vecfix import Fix
from vecfix.primitives import MAX, ONE

PLANES = Plane("alpha", Fix, 1), Plane("depth", Fix, 1), *(Plane(name, Fix, 3) for name in GUIDES)
WALL = {"light": 0.25, "alpha": 1, "depth": 4, "mean_albedo": 0.5, "mean_normal": (0, 0, 1)}


def rms(errors):
    return np.sqrt(np.mean(errors**2))


def frame(objects, **keys):
    view = camera([0, 2, 4], [0, 0.5, 0], 40)
    return render(make_scene({"renderer": "pathtrace", "size": [48, 32], "camera": view, "object": objects} | keys))


def cornell(**keys):
    return load_scene(ROOT / "cornell.toml", {"size": [40, 40], "samples": 16} | keys)


def filtered(side=48, **planes):
    """Takes floats that broadcast to (side, side, channels). A plane that is not named is the wall's, or 0."""
    widths = {"light": 3} | {each.name: each.channels for each in PLANES}
    traced = np.dstack([np.broadcast_to((WALL | planes).get(name, 0), (side, side, n)) for name, n in widths.items()])
    return denoiser()((traced * ONE).astype(np.int32), PLANES, "fused", 1) / ONE


def test_the_error_falls_and_the_mean_light_stays():
    converged, plain, denoised = (render(cornell(**keys)) for keys in ({"samples": 512}, {}, {"denoise": True}))
    before, after = (rms(each.rgb.astype(float) - converged.rgb) for each in (plain, denoised))
    assert after < 0.7 * before
    assert denoised.linear.to_float().mean() == pytest.approx(plain.linear.to_float().mean(), rel=0.005)
    assert not denoised.planes.keys() & GUIDES.keys()


def test_a_wall_holds_still_as_the_camera_moves():
    def flicker(**keys):
        frames = [render(cornell(**keys, **{"camera.position": [x, 2.73, 8]})) for x in (0, 0.02, 0.04)]
        return rms(np.diff([each.linear.to_float() for each in frames], 2, axis=0)[:, 10:16, 12:28])

    assert flicker(denoise=True) < flicker() / 2


@pytest.mark.parametrize("brightness", [0.05, 2.5, 20_000])
def test_textures_shadows_and_reflections_stay_sharp(brightness):
    objects = [floor(checker=checker(0.7)), box([-1, 0.5, 0], 0.8), sphere([0.8, 0.7, 0], 0.7, metal=1, color=0.9)]
    keys = {"light": [sun(intensity=brightness)], "bounces": 1}
    choices = {"samples": 512}, {"samples": 16}, {"samples": 16, "denoise": True}
    converged, plain, denoised = (frame(objects, **keys, **each).linear.to_float() for each in choices)
    assert rms(denoised - converged) < 1.1 * rms(plain - converged)


def test_a_transparent_ball_in_a_furnace_has_its_albedo_out_to_its_rim():
    keys = {"background": 1, "samples": 8, "transparent": True}
    plain, denoised = (frame([sphere([0, 0.5, 0], 1, color=0.5)], denoise=each, **keys) for each in (False, True))
    np.testing.assert_array_equal(denoised.alpha.raw, plain.alpha.raw)
    assert denoised.linear.to_float() == pytest.approx(0.5 * (plain.alpha.raw > 0), abs=0.01)


def test_a_look_sees_denoised_light_but_leaves_the_frame_its_own():
    plain, inked, both = (render(cornell(**keys)) for keys in ({}, {"look": "ink"}, {"look": "ink", "denoise": True}))
    np.testing.assert_array_equal(inked.linear.raw, plain.linear.raw)
    np.testing.assert_array_equal(inked.bits, both.bits)


def test_a_firefly_is_spread_and_not_lost():
    firefly = np.zeros((48, 48, 1))
    firefly[24, 24] = 50
    added = filtered(light=0.25 + firefly, noise=firefly * [0, 1, 0]) - 0.25
    assert added.max() < 0.2
    assert added[..., 0].sum() == pytest.approx(50, rel=0.02)


def test_a_bright_pixel_without_noise_stays():
    light = np.full((48, 48, 1), 0.25)
    light[24, 24] = 50
    assert filtered(light=light) == pytest.approx(light * np.ones(3), abs=1e-4)


@pytest.mark.parametrize(("plane", "beyond"), [("depth", 9), ("mean_normal", (1, 0, 0))])
def test_no_light_crosses_an_edge_however_noisy(plane, beyond):
    is_left = np.arange(48)[:, None] < 24
    light = filtered(light=is_left * 1.0, noise=(9, 9, 0), **{plane: np.where(is_left, WALL[plane], beyond)})
    assert light[:, 24:].max() < 0.01


def test_any_planes_give_the_same_bits_on_both_engines_and_in_any_bands(monkeypatch):
    dice = np.random.default_rng(0)
    traced = dice.integers(-MAX - 1, MAX, (9, 7, 20), np.int32) >> dice.integers(0, 24, (9, 7, 20), np.int32)
    traced[:3], traced[3] = dice.choice([-MAX - 1, 0, 1, ONE, MAX], (3, 7, 20)), MAX
    expected = denoiser()(traced, PLANES, "limbs", 1)
    monkeypatch.setattr(filters, "_SHARED_PIXELS", 14)
    np.testing.assert_array_equal(denoiser()(traced, PLANES, "fused", 3), expected)


def test_a_tall_frame_has_no_seams(monkeypatch):
    light = np.random.default_rng(0).random((80, 80, 3)) ** 9
    whole = filtered(80, light=light, noise=0.3)
    monkeypatch.setattr(denoising, "_BAND_PIXELS", 1)
    np.testing.assert_array_equal(filtered(80, light=light, noise=0.3), whole)
