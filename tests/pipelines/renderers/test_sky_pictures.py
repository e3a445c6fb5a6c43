"""A picture of the sky: where it shows, and the light that it gives, against float64 integrals."""

import math

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from pipelines import make_scene, render
from pipelines.errors import PipelineError
from tests.pipelines.renderers.scene_files import box, camera, floor, plane, sphere

TRACERS = "raytrace", "pathtrace"
AT_THE_ORIGIN = camera([0, 3, 0.3], [0, 0, 0], 0.01)


@pytest.fixture
def light(tmp_path):
    def rendered(pixels, *objects, sky=None, **keys):
        pixels = np.broadcast_to(np.atleast_3d(pixels), (*np.shape(pixels)[:2], 3)).astype(np.float32, order="C")
        (tmp_path / "sky.hdr").write_bytes(imagecodecs.rgbe_encode(pixels))
        document = {"size": [8, 4], "samples": 256, "sky": {"file": "sky.hdr"} | (sky or {}), "object": objects} | keys
        return render(make_scene(document, tmp_path)).linear.to_float()

    return rendered


def texel(row, column, height):
    """Returns the direction of its middle, and its solid angle."""
    tilt, turn = (row + 0.5) * math.pi / height, (column + 0.5 - height) * math.pi / height
    direction = [math.sin(tilt) * math.sin(turn), math.cos(tilt), math.sin(tilt) * math.cos(turn)]
    return np.array(direction), 2 * math.sin(tilt) * math.sin(math.pi / 2 / height) * math.pi / height


@pytest.mark.parametrize("renderer", TRACERS)
@pytest.mark.parametrize(("height", "radiance"), [(32, 256), (32, 2**20), (512, 2**16), (512, 2**26), (64, 0.5)])
@pytest.mark.parametrize("normal", [(0, 1, 0), (0.6, 0.8, 0)])
def test_a_surface_under_one_bright_texel(light, renderer, height, radiance, normal):
    pixels, place = np.zeros((height, 2 * height)), (height // 4, height * 4 // 3)
    pixels[place], (direction, angle) = radiance, texel(*place, height)
    picture = light(pixels, plane([0, 0, 0], normal, color=0.5), renderer=renderer, camera=AT_THE_ORIGIN)
    assert picture.mean() == pytest.approx(0.5 * radiance * angle * (direction @ normal) / math.pi, rel=0.005, abs=2e-5)


@pytest.mark.parametrize("renderer", TRACERS)
@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (32, 64)])
def test_a_white_ball_vanishes_under_an_even_picture(light, renderer, shape):
    keys = {"renderer": renderer, "camera": camera([0, 1, 5], [0, 0, 0], 25), "sky": {"intensity": [1, 2, 3]}}
    picture = light(np.full(shape, 0.25), sphere([0, 0, 0], 1, color=1), **keys)
    assert picture / [0.25, 0.5, 0.75] == pytest.approx(1, rel=0.002)


@pytest.mark.parametrize("finish", [{}, {"metal": 1, "roughness": 0.3}], ids=str)
def test_the_sky_and_the_surface_share_their_samples_without_bias(light, finish):
    """Every direction above the floor has 1, so the sun below it and the uneven sampling must change nothing."""
    pixels = np.ones((16, 32))
    pixels[10:], pixels[12, 5] = 1 / 64, 32
    picture = light(pixels, floor(color=1, **finish), renderer="pathtrace", camera=AT_THE_ORIGIN)
    assert picture.mean() == pytest.approx(1, rel=0.005)


@pytest.mark.parametrize("renderer", TRACERS)
def test_it_is_laid_out_as_on_a_sphere_and_turns_like_an_object(light, renderer):
    pixels = np.random.default_rng(1).integers(128, 256, (8, 16, 3)) / 64
    for row, column, quarters in (0, 0, 0), (3, 15, 0), (7, 8, 1), (4, 3, -3):
        direction, keys = texel(row, column + 4 * quarters, 8)[0], {"sky": {"rotate": 90 * quarters}, "samples": 1}
        seen = light(pixels, renderer=renderer, camera=camera([0, 0, 0], [*direction], 0.01), **keys)
        assert seen / pixels[row, column] == pytest.approx(1, rel=0.002)
    direction = texel(2, 5, 8)[0]
    view = camera([*direction * [-1, 1, -1]], [0, 0, 0], 0.01)
    assert light(pixels, floor(reflect=1), renderer=renderer, camera=view) / pixels[2, 5] == pytest.approx(1, rel=0.002)


def test_its_sun_casts_a_shadow_away_from_itself(light):
    pixels = np.zeros((32, 64))
    pixels[8, 40], direction = 1024, texel(8, 40 + 16, 32)[0]
    keys = {"renderer": "pathtrace", "camera": AT_THE_ORIGIN, "sky": {"rotate": 90}}
    assert not light(pixels, floor(), box([*2 * direction], 1, color=0), **keys).any()
    assert light(pixels, floor(), box([*2 * direction * [-1, 1, 1]], 1, color=0), **keys).all()


@pytest.mark.parametrize("renderer", TRACERS)
def test_a_dark_mirror_shows_all_of_a_sun_too_bright_for_fixed_point(light, renderer):
    mirror = floor(metal=1, color=1 / 256)
    picture = light(np.full((2, 4), 2.0**20), mirror, renderer=renderer, camera=AT_THE_ORIGIN, samples=4)
    assert picture == pytest.approx(4096, rel=0.001)


def test_any_picture_serves(tmp_path):
    Image.new("RGB", (4, 2), (255, 188, 0)).save(tmp_path / "sky.png")
    scene = make_scene({"size": [2, 2], "sky": {"file": "sky.png", "intensity": {0: 2, 1: 4}}, "frames": 2}, tmp_path)
    assert render(scene, frame=1).linear.to_float()[0, 0] == pytest.approx([4, 4 * 0.5029, 0], abs=0.001)


@pytest.mark.parametrize(
    ("sky", "message"),
    [
        ({"file": "none.hdr"}, r"sky\.file: .*none\.hdr: No such file"),
        ({"file": "sky.png", "zenith": 1}, "give file or zenith, not both"),
        ({"zenith": 1, "horizon": 1, "rotate": 3}, "rotate needs a file"),
        ({"zenith": 1}, "needs a file, or both zenith and horizon"),
    ],
)
def test_mistakes_are_named(tmp_path, sky, message):
    Image.new("L", (2, 1)).save(tmp_path / "sky.png")
    with pytest.raises(PipelineError, match=message):
        make_scene({"sky": sky}, tmp_path)
