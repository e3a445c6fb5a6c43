"""What ink, toon and hatch promise, on small scenes whose pictures can be reasoned out."""

import numpy as np
import pytest

from pipelines import SceneError, load_scene, make_scene, render
from pipelines.examples import ROOT

PENGUIN = ROOT / "meshes/penguin.glb"
SUN = {"type": "directional", "direction": [0, 0, -1], "intensity": 3}


def box(center=(0, 0, 0), size=(2, 2, 1), **keys):
    return {"type": "box", "center": center, "size": size, **keys}


def flat(*objects, **keys):
    """Returns a view from the front, with 8 pixels to the unit, so that `box()` covers pixels 8 to 23."""
    camera = {"position": [0, 0, 9], "projection": "orthographic", "span": 4}
    scene = {"size": [32, 32], "look": "ink", "background": 1, "camera": camera, "light": [SUN], "object": objects}
    return make_scene(scene | keys)


def ring(start, stop):
    """Returns the pixels that touch a side of a square."""
    mask = np.zeros((32, 32), bool)
    mask[start:stop, [start - 1, stop]] = mask[[start - 1, stop], start:stop] = True
    return mask


@pytest.mark.parametrize("color", [0.01, 0.3, 1])
def test_a_subject_of_one_colour_is_white_in_a_thin_line(color):
    np.testing.assert_array_equal(render(flat(box(color=color))).bits, ~ring(8, 24))


def test_an_eye_of_one_pixel_survives():
    eye = box((1 / 16, 1 / 16, 0.5), (1 / 8, 1 / 8, 0.01), color=0.02)
    assert np.argwhere(~render(flat(box(), eye)).bits[8:24, 8:24]).tolist() == [[7, 8]]


def test_lines_turn_white_within_black():
    bits = render(flat(box(size=(3, 3, 1), tone=0), box((0, 0, 2), (1, 1, 1), tone=0))).bits
    np.testing.assert_array_equal(bits[4:28, 4:28], ring(12, 20)[4:28, 4:28])


def test_a_cast_shadow_is_a_regular_pattern_on_a_dim_floor():
    floor = box((0, -0.5, 0), (8, 1, 8), color=0.2)
    sun = SUN | {"direction": [-1, -1, 0]}
    camera = {"position": [0, 9, 0], "look_at": [0, 0, 0], "projection": "orthographic", "span": 4}
    bits = render(flat(floor, box((1, 0.75, 0), (1, 1.5, 2), color=1), light=[sun], camera=camera)).bits
    y, x = np.indices((8, 6))
    np.testing.assert_array_equal(bits[12:20, 10:16], (x + y) % 2 == 0)
    assert bits[:6].mean() == 0.75


def test_a_fill_has_its_highest_bit_on_the_left():
    rows = [0x80, 1, 2, 3, 4, 5, 6, 0xF0]
    expected = np.unpackbits(np.uint8(rows)[:, None], axis=1)
    np.testing.assert_array_equal(render(flat(box(fill=rows))).bits[8:24, 8:24], np.tile(expected, (2, 2)))


def test_the_line_is_opaque_and_the_undithered_forms_stay():
    inked, photo = (render(flat(box(), look=look, transparent=True)) for look in ("ink", "photo"))
    np.testing.assert_array_equal(inked.mask, photo.mask | ring(8, 24))
    np.testing.assert_array_equal(inked.with_alpha(inked.rgb), photo.with_alpha(photo.rgb))


def test_a_turned_frame_keeps_its_drawing():
    frame = render(flat(box((0.5, 0, 0), fill="bricks"), transparent=True))
    np.testing.assert_array_equal(frame.rotated(90).bits, np.rot90(frame.bits, -1))
    np.testing.assert_array_equal(frame.rotated(90).mask, np.rot90(frame.mask, -1))


def test_toon_shades_red_with_reds_though_a_grey_is_as_dark():
    palette = ["#000000", "#ffffff", "#ff3030", "#a01818", "#601010", "#505050", "#3030ff"]
    turned = box(color=[1, 0.03, 0.03], rotate=[0, 20, 0], size=2)
    used = set(render(flat(turned, look="toon", palette=palette)).indices.ravel().tolist())
    assert {0, 1, 2, 3} <= used <= {0, 1, 2, 3, 4}


def test_hatch_darkens_as_the_light_falls():
    def white(stops):
        return render(flat(box(size=(3, 3, 1)), look="hatch", exposure=stops)).bits[8:24, 8:24].mean()

    shares = [white(stops) for stops in (0, -0.4, -0.8, -1.2, -2.2)]
    assert shares[0] == 1
    assert (np.diff(shares) < 0).all()


def test_tones_hold_while_a_lighter_thing_comes_into_view():
    moving = box(color=1) | {"center": {0: [9, 0, 0], 3: [1, 0, 0]}, "size": [1, 3, 1]}
    objects = box((-1, 0, 0), (1, 3, 1), color=0.05), moving
    scene = flat(*objects)
    first, last = (render(scene, frame=frame).bits for frame in (0, 3))
    np.testing.assert_array_equal(first[:, :16], last[:, :16])
    assert not first[6:26, 5:11].any()
    np.testing.assert_array_equal(render(flat(*objects).at(0)).bits, first)


def test_the_share_of_white_moves_smoothly_in_a_turntable():
    scene = load_scene(PENGUIN, {"size": [64, 64], "transparent": True}, turntable=64)
    frames = (render(scene, frame=number, workers=1) for number in range(64))
    shares = np.array([frame.bits[frame.mask].mean() for frame in frames])
    assert abs(shares - np.roll(shares, 1)).max() < 0.05


@pytest.mark.parametrize("look", ["ink", "toon", "hatch"])
def test_every_engine_and_tile_gives_the_same_picture(look):
    boxes = box(rotate=[20, 30, 0], color=[0.8, 0.3, 0.1]), box((1, 1, 1), (1, 1, 1), color=0.02)
    scene = flat(*boxes, look=look, palette="acep7")
    np.testing.assert_array_equal(render(scene, engine="limbs", tile=20).indices, render(scene).indices)


@pytest.mark.parametrize(
    ("keys", "look"), [({}, "ink"), ({"dither": "bayer"}, "photo"), ({"palette": "gray4"}, "photo")]
)
def test_a_model_alone_is_inked_only_in_black_and_white_with_no_dither_named(keys, look):
    assert load_scene(PENGUIN, keys).look == look


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"look": "mine.py"}, "look: .*--look"),
        ({"look": "ink", "renderer": "classic"}, "only the look photo"),
        ({"object": [box(fill=[1, 2])]}, r"object\[0\].fill: .*eight rows"),
    ],
)
def test_a_bad_key_is_named(keys, cause):
    with pytest.raises(SceneError, match=cause):
        make_scene(keys)
