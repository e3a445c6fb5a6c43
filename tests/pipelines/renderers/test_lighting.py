"""Spot lights, highlights, `shadow`, the sky, fog and patterns, against float64 and closed forms."""

import numpy as np
import pytest

from pipelines import SceneError, make_scene, render
from pipelines.renderers import program_for
from tests.pipelines.renderers.scene_files import box, camera, checker, combined, floor, lamp, plane, sphere, spot, sun
from tests.pipelines.renderers.staging import agreement, cube, drawn, in_float64

RENDERERS = pytest.mark.parametrize("renderer", ["raytrace", "pathtrace"])
FAR, NO_FOG = [0, -40, 60], {"color": 0, "distance": 2000, "top": -2000}
# Out of sight, they give every scene the same features, and so the same kernel.
EXTRAS = [
    sphere(FAR, 0.1, highlight=1, reflect=0.5, emit=0.001, color=[1, 0, 0]),
    cube(FAR, 1, shadow=False),
    plane([0, -99, 0], [0, 1, 0], color=0),
    *(box(FAR, 1, **{key: checker()}) for key in ("stripes", "noise", "marble", "checker")),
    box(FAR, 1, checker=checker() | {"fade": True}),
]
SKY = {"zenith": [0.1, 0.3, 0.9], "horizon": [0.9, 0.8, 0.7], "nadir": 0.2}
AT_THE_ORIGIN = camera([0, 0.3, 1], [0, 0, 0], 0.01)


def staged(*objects, light=(), **keys):
    scene = {"size": [96, 64], "samples": 1, "camera": camera([1, 2.2, 6], [0, 1, 0], 45), "fog": NO_FOG}
    lights = [*light, sun(intensity=0), spot(FAR, [0, 0, 0], 1, 0)]
    return scene | {"sky": {"zenith": 0, "horizon": 0}, "object": [*objects, *EXTRAS], "light": lights} | keys


@pytest.fixture
def draw(tmp_path):
    return lambda *objects, engine="fused", **keys: drawn(tmp_path, staged(*objects, **keys), engine)


STAGE = floor(stripes=checker(0.7)), sphere([-1, 1, 0], 1, reflect=0.6), box([1.3, 1, 0], 1.2, stripes=checker(0.3))
BULB = sphere([0, 2.6, 1], 0.3, emit=1, shadow=False)
CASES = {
    "spots": staged(
        *STAGE, light=[spot([2, 5, 2], [1, 0, 0], 20, 60), spot([-3, 4, 3], [-1, 0, 1], 35, [9, 30, 50], softness=0.6)]
    ),
    "a narrow spot": staged(*STAGE, light=[spot([0, 90, 40], [0, 0, 2], 0.5, 25000, softness=1)]),
    "highlights": staged(*(each | {"highlight": 0.7} for each in STAGE), light=[sun(), lamp([0, 3, 3], 20)]),
    "a lamp in its bulb": staged(*STAGE, BULB, cube([0, 0.5, 2], 0.7, shadow=False), light=[lamp([0, 2.6, 1], 12)]),
    "a ceiling with no shadow": staged(*STAGE, floor(4, shadow=False), light=[sun()]),
    "sky": staged(*STAGE, sky=SKY, light=[sun()]),
    "fog": staged(*STAGE, sky=SKY, light=[sun()], fog={"color": [0.5, 0.6, 0.7], "distance": 9, "top": 3}),
    "fog from above": staged(*STAGE, sky=SKY, light=[sun()], fog={"color": 0.5, "distance": 0.8, "top": 0.6}),
}


@pytest.mark.parametrize("name", CASES)
def test_the_picture_matches_float64(name, tmp_path):
    assert agreement(drawn(tmp_path, CASES[name]), in_float64(CASES[name])) >= 0.995


@pytest.mark.parametrize("name", ["spots", "highlights", "a lamp in its bulb", "fog from above"])
def test_the_path_tracers_direct_light_matches_too(name, tmp_path):
    scene = CASES[name] | {"size": [12, 8], "samples": 1024, "bounces": 0, "sky": {"zenith": 0, "horizon": 0}}
    scene["object"] = [each | {"reflect": 0, "emit": 0} for each in scene["object"][: -len(EXTRAS)]]
    expected = in_float64(scene)
    seen = drawn(tmp_path, scene | {"renderer": "pathtrace", "object": scene["object"] + EXTRAS})
    assert seen == pytest.approx(expected, abs=0.04)
    assert seen.mean() == pytest.approx(expected.mean(), rel=0.005)


def test_a_group_and_a_boolean_can_cast_no_shadow(tmp_path):
    hollow = combined("difference", sphere([0, 3, 0], 1), sphere([0, 3, 0], 0.9), shadow=False)
    shade = combined("group", box([0, 1.5, 0], [2, 0.1, 2]), shadow=False)
    scene = {"size": [1, 1], "camera": AT_THE_ORIGIN, "light": [lamp([0, 3, 0], 9 * np.pi)]}
    assert drawn(tmp_path, scene | {"object": [floor(color=0.5), hollow, shade]}) == pytest.approx(0.5, rel=0.001)


def test_the_sky_and_a_glow_light_a_floor_past_what_casts_no_shadow(draw):
    keys = {"renderer": "pathtrace", "size": [8, 4], "samples": 512, "camera": AT_THE_ORIGIN}
    ground, roof = floor(color=0.5), cube([0, 1, 0], [4, 0.1, 4], color=0, shadow=False)
    expected = 0.5 * np.average([SKY["zenith"], SKY["horizon"]], axis=0, weights=[2, 1])
    assert draw(ground, roof, sky=SKY, **keys).mean((0, 1)) == pytest.approx(expected, rel=0.005)
    for shadow in True, False:
        glow = sphere([0, 4, 0], 2, emit=4, color=0, shadow=shadow)
        assert draw(ground, roof, glow, **keys).mean() == pytest.approx(0.5, rel=0.005)


@RENDERERS
@pytest.mark.parametrize("scale", [0.01, 1, 400])
def test_fog_leaves_one_part_in_e_at_its_distance(draw, renderer, scale):
    wall, fog = (
        plane([0, 0, -2 * scale], [0, 0, 1], emit=2, color=0),
        {"color": 0.5, "distance": 2 * scale, "top": 2000},
    )
    seen = draw(wall, fog=fog, renderer=renderer, size=[1, 1], camera={"fov": 0.01})
    assert seen == pytest.approx(0.5 + 1.5 / np.e, rel=0.002)


@RENDERERS
def test_a_blinding_spot_saturates_only_in_the_pixel(draw, renderer):
    beam, view = spot([0, 0.1, 0], [0, 0, 0], 30, 30000), camera([0, 1, 0], [0, 0, 0], 0.01)
    seen = draw(floor(color=2**-12, highlight=2**-10), light=[beam], camera=view, size=[1, 1], renderer=renderer)
    assert seen == pytest.approx(3e6 / np.pi * (2**-12 + 2**-10), rel=0.02)


@RENDERERS
def test_a_transparent_frame_shows_sky_and_fog_only_on_its_objects(renderer):
    keys = {"sky": {"zenith": 1, "horizon": 1}, "fog": {"color": 1, "distance": 9}, "transparent": True}
    scene = make_scene(keys | {"renderer": renderer, "size": [9, 9], "object": [sphere([0, 0, -3], 1, reflect=1)]})
    light = render(scene).linear.to_float()
    assert (light[0, 0], light[4, 4]) == (0, pytest.approx(1, abs=0.1))


def test_a_far_checker_fades_to_its_mean_and_a_near_one_stays(draw):
    keys = {"ambient": 1, "camera": camera([0.2, 1.5, 0], [1.3, 1.5, -5], 50), "size": [192, 128]}
    sharp, faded = (draw(floor(checker=checker() | {"fade": fade}), **keys)[..., 0] for fade in (False, True))
    assert faded[64:70] == pytest.approx(0.5, abs=0.01) and sharp[64:70].std() > 0.3
    assert (abs(faded - sharp)[110:] < 0.01).mean() > 0.75
    truth = in_float64({"object": [floor(checker=checker())], "samples": 64} | keys)[64:, :, 0]
    assert abs(faded[64:] - truth).mean() < abs(sharp[64:] - truth).mean() / 2


@pytest.mark.parametrize("key", ["noise", "marble"])
def test_a_pattern_is_smooth_spans_its_colours_and_follows_its_object(draw, key):
    def seen(x, size):
        ground = plane([x, 0, 0], [0, 1, 0], **{key: checker(size, (0.2, 0.8))})
        return draw(ground, ambient=1, size=[128, 128], camera=camera([x, 2 * size, 0], [x, 0, 0], 90))[..., 0]

    picture = seen(0, 1)
    assert 0.2 - 1e-4 <= picture.min() < 0.25 and 0.75 < picture.max() <= 0.8 + 1e-4
    assert abs(np.diff(picture)).mean() < picture.std() / 2
    assert seen(700, 4) == pytest.approx(picture, abs=0.01)


@RENDERERS
def test_both_engines_agree(draw, renderer):
    things = floor(checker=checker() | {"fade": True}), sphere([0, 1, 0], 1.5, marble=checker(), highlight=1), BULB
    keys = {"size": [4, 3], "bounces": 1, "renderer": renderer, "sky": SKY, "fog": CASES["fog"]["fog"]}
    keys["light"] = CASES["spots"]["light"][:2]
    assert np.array_equal(draw(*things, **keys), draw(*things, engine="limbs", **keys))


def test_all_of_it_takes_keyframes_and_keeps_one_graph():
    def keyed(first, last):
        return {"0": first, "2": last}

    ball = sphere([0, 0, -3], 1, highlight=keyed(0, 1), glass=keyed(0, 1), marble=checker(keyed(1, 2)))
    scene = make_scene(
        {
            "sky": {"zenith": keyed(0, [0, 0, 1]), "horizon": keyed(0, 1), "nadir": keyed(0, 1)},
            "fog": {"color": keyed(0, 1), "distance": keyed(9, 1), "top": keyed(0, 1)},
            "object": [ball],
            "light": [spot([0, 2, 0], keyed([0, 0, 0], [0, 0, -4]), keyed(10, 30), 9, softness=keyed(0, 1))],
        }
    )
    middle = scene.at(1)
    assert (middle.lights[0].angle, middle.fog.distance, middle.objects[0].marble.size) == (20, 5, 1.5)
    assert len({program_for(scene, frame).graph.digest for frame in range(3)}) == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"light": [spot([0, 1, 0], [0, 1, 0], 30, 1)]}, r"look_at: should be at least 0\.001 from position"),
        ({"light": [spot([0, 1, 0], {"0": [0, 0, 0], "2": [0, 2, 0]}, 30, 1)]}, r"at least 0\.001 from position"),
        ({"object": [floor(noise=checker(), marble=checker())]}, "give marble or noise, not both"),
    ],
)
def test_mistakes_are_named(keys, message):
    with pytest.raises(SceneError, match=message):
        make_scene(keys)
