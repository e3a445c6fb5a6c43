"""Captions, in scenes and converted pictures."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pipelines import load_scene, make_scene, render
from pipelines.cli.window.players import Picture
from pipelines.errors import SceneError

L = np.array([[1, 0], [1, 0], [1, 1]], bool)
BDF = "STARTFONT 2.1\nFONTBOUNDINGBOX 3 3 0 0\nSTARTCHAR L\nENCODING 76\nDWIDTH 3 0\nBBX 2 3 0 0\n"
BDF += "BITMAP\n80\n80\nC0\nENDCHAR\nENDFONT\n"
SCENE = 'renderer = "classic"\nsize = [24, 16]\n[[caption]]\ntext = "L"\nfont = "l.bdf"\nposition = [3, 2]\n'
RENDERERS = {
    "classic": {},
    "raytrace": {"background": 0.3},
    "pathtrace": {"background": 0.3, "samples": 1},
    "raycast": {"map": "###\n#.#\n###", "camera": {"position": [1.5, 1.5]}},
}


@pytest.fixture(autouse=True)
def font(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("l.bdf").write_text(BDF)
    Path("a.toml").write_text(SCENE)


def scene(*captions, renderer="classic", **keys):
    tables = [{"text": "L", "font": "l.bdf", **each} for each in captions]
    return make_scene({"renderer": renderer, "size": [24, 16], "caption": tables, **RENDERERS[renderer], **keys})


def letters(*corners, scale=1):
    picture = np.zeros((48, 56), bool)
    for x, y in corners:
        picture[y + 16 :, x + 16 :][: 3 * scale, : 2 * scale] = L.repeat(scale, 0).repeat(scale, 1)
    return picture[16:32, 16:40]


def opened(path):
    return np.array(Image.open(path))


@pytest.mark.parametrize("renderer", RENDERERS)
def test_a_caption_changes_its_own_pixels_and_no_light(renderer):
    keys = {"position": {0: [3, 2], 1: [9, 9]}, "scale": 2, "color": {0: 1, 1: [1, 0, 0]}}
    plain, frame = render(scene(renderer=renderer)), render(scene(keys, renderer=renderer))
    ink = letters((3, 2), scale=2)
    assert np.array_equal(frame.linear.raw, plain.linear.raw)
    assert np.array_equal(frame.bits, plain.bits | ink)
    assert np.array_equal(frame.gray, np.where(ink, 255, plain.gray))


@pytest.mark.parametrize(
    ("keys", "corners"),
    [
        ({}, [(2, 2)]),
        ({"anchor": "bottom-right"}, [(19, 11)]),
        ({"anchor": "center", "position": [10, 10], "text": "LL"}, [(7, 9), (10, 9)]),
        ({"anchor": "top-right", "position": [9, 0], "text": "\ufeffLL\r\nL\r\n"}, [(3, 0), (6, 0), (6, 3)]),
        ({"position": [-1, 14]}, [(-1, 14)]),
        ({"position": [0, 0], "padding": 3}, [(3, 3)]),
        ({"position": [1e6, -1e6], "scale": 1024, "text": "L" * 10_000}, []),
        ({"text": ""}, []),
    ],
)
def test_placing(keys, corners):
    assert np.array_equal(render(scene(keys)).bits, letters(*corners))


def test_keyframes_move_and_hide_a_caption():
    moving = scene({"position": {0: [0, 0], 4: [10, 4]}, "visible": {0: True, 3: False, 4: True}})
    moving = pickle.loads(pickle.dumps(moving))
    for frame, corners in enumerate([[(0, 0)], [(3, 1)], [(5, 2)], [], [(10, 4)]]):
        assert np.array_equal(render(moving.at(frame)).bits, letters(*corners))


@pytest.mark.parametrize("palette", [["#000000", "#ff0000", "#ffffff"], "full"])
def test_colours_are_solid_and_opaque_whatever_the_tone(palette):
    keys = {"position": [1, 1], "color": [1, 0, 0], "background": 1}
    frame, box = render(scene(keys, palette=palette, transparent=True, exposure=-3)), np.zeros((16, 24), bool)
    box[1:4, 1:4] = True
    for picture in frame.pixels, frame.rgb:
        assert np.array_equal(picture[box], np.where(letters((1, 1))[box, None], [255, 0, 0], 255))
    assert np.array_equal(frame.mask, box)
    assert np.array_equal(frame.with_alpha(frame.gray)[..., 1], box * 255)
    assert not frame.is_grey and not frame.alpha.raw.any()


def test_text_stands_out_from_a_light_background_and_covers_earlier_captions():
    frame = render(scene({"position": [1, 0]}, {"position": [0, 0], "background": 1}))
    assert np.array_equal(frame.bits[:3, :3], ~letters((0, 0))[:3, :3])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"text": "Lx"}, r"font: l.bdf: has no glyph for 'x' \(U\+0078"),
        ({"text": "a\tb", "font": None}, r"font: the built-in font has no glyph for '\\t'"),
        ({"text": "\u05d0"}, "text: .* right to left"),
        ({"text": "L" * 10_001}, "text: .* the limit is 10,000"),
        ({"font": "none.ttf"}, "font: none.ttf: No such file"),
        ({"size": 20}, "font: .* use scale"),
        ({"scale": 10**9}, "scale: "),
        ({"visible": {0: 1}}, "visible"),
    ],
)
def test_mistakes_are_named(keys, message):
    with pytest.raises(SceneError, match=rf"caption\[0\].{message}"):
        scene(keys)


def test_included_captions_add_up_and_find_their_own_fonts():
    Path("sub").mkdir()
    Path("sub/b.toml").write_text('include = ["../a.toml"]\n[[caption]]\ntext = "x"')
    loaded = load_scene("sub/b.toml")
    assert [each.text for each in loaded.captions] == ["L", "x"]
    assert Path("sub/../l.bdf") in loaded.assets


def test_a_panel_s_caption_turns_and_inverts_and_a_changed_font_is_redrawn(vecfix):
    arguments = "render", "a.toml", "-f", "png", "--rotate", "90", "--invert"
    vecfix(*arguments)
    assert np.array_equal(before := opened("out/a.png"), ~np.rot90(letters((3, 2)), -1))
    Path("l.bdf").write_text(BDF.replace("C0", "80"))
    vecfix(*arguments)
    assert (opened("out/a.png") != before).sum() == 1


def test_convert_draws_captions_on_each_frame(vecfix):
    Image.new("L", (48, 16)).save("p.png")
    arguments = "convert", "p.png", "--cell", "24x16", "-f", "png", "--caption", "L", "--caption", "L"
    arguments += "--set", "caption.font=l.bdf", "--set"
    assert "caption[1]: does not fit in the 24x16" in vecfix(*arguments, "caption[1].position=[23, 0]").output
    assert np.array_equal(opened("out/p/0001.png"), letters((2, 2), (23, 0)))
    vecfix(*arguments, "caption[1].position={ 0 = [8, 0], 1 = [9, 5] }")
    assert np.array_equal(opened("out/p/0001.png"), letters((2, 2), (9, 5)))
    assert "only the keys of a --caption" in vecfix(*arguments, "samples=2").output


def test_a_preview_that_is_reduced_keeps_a_caption_in_view(vecfix):
    shown = vecfix("preview", "a.toml", "--set", "size=[4000, 2000]", "--set", "caption[0].position=[3000, 1000]")
    assert any("\u2801" <= each <= "\u28ff" for each in shown.stdout)


def test_hack_compile_refuses_captions_and_says_how_to_go_on(vecfix):
    refused = vecfix("hack", "compile", "a.toml", "-o", "a.hack", "--set", "caption[0].visible=false")
    assert "--set 'caption=[]'" in refused.output
    assert load_scene("a.toml", {"caption": []}).captions == ()


def test_the_window_shows_a_coloured_caption_over_a_grey_scene():
    picture = Picture.of(render(scene({"color": [1, 0, 0]})), is_dithered=False)
    assert np.array_equal(picture.pixels, letters((2, 2))[..., None] * [255, 0, 0])
