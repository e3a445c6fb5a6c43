"""Outlines and transparency of rendered frames. The scenes share a few kernels."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pipelines import SceneError, load_scene, render, shade
from tests.pipelines.renderers.scene_files import box, camera, floor, sphere, write_scene
from vecfix import Vec3

ONE = 1 << 16
BALL, CUBE = sphere([-1.3, 1, 0], 1, color=1), box([1.3, 0.7, 0], 1.4, rotate=[0, 35, 0], color=1)
STAGE = {
    "size": [96, 64],
    "ambient": 0.6,
    "camera": camera([0, 3, 7], [0, 0.8, 0], 35),
    "object": [floor(), BALL, CUBE],
}
ORTHOGRAPHIC = {"camera.projection": "orthographic"}
HIDDEN_FLOOR = {"object[0].normal": [0, 0, 1], "object[0].point": [0, 0, 100]}


@pytest.fixture
def draw(tmp_path):
    def run(*overrides, keys=STAGE | {"outline": {}, "transparent": True}, **options):
        merged = {key: value for each in overrides for key, value in each.items()}
        return render(load_scene(write_scene(tmp_path / "a.toml", keys), merged), **options)

    return run


def regions(free):
    """The sizes of its 4-connected parts."""
    labels, last = np.where(free, np.arange(1, free.size + 1).reshape(free.shape), 0), None
    while not np.array_equal(labels, last):
        last, padded = labels, np.pad(labels, 1)
        labels = free * np.max([labels, padded[2:, 1:-1], padded[:-2, 1:-1], padded[1:-1, 2:], padded[1:-1, :-2]], 0)
    return np.unique(labels[free], return_counts=True)[1]


def rim(inside):
    padded = np.pad(inside, 1, "edge")
    return inside & ~(padded[2:, 1:-1] & padded[:-2, 1:-1] & padded[1:-1, 2:] & padded[1:-1, :-2])


@pytest.mark.parametrize("projection", [{}, ORTHOGRAPHIC], ids=["perspective", "orthographic"])
def test_lines_close_every_face_and_are_thin(draw, projection):
    lines = draw(projection, {"camera.position": [0, 5, 7]}).lines.mask
    assert len(regions(~lines)) == 5  # the floor, the ball and three faces
    assert (lines[1:, 1:] & lines[:-1, 1:] & lines[1:, :-1] & lines[:-1, :-1]).sum() <= 4  # only where lines meet


def test_without_creases_a_cube_has_only_its_silhouette(draw):
    assert len(regions(~draw({"camera.position": [0, 5, 7], "outline.angle": 180}).lines.mask)) == 3


@pytest.mark.parametrize("projection", [{}, ORTHOGRAPHIC], ids=["perspective", "orthographic"])
@pytest.mark.parametrize(("height", "fov"), [(0.01, 60), (0.3, 2), (1, 150), (40, 10)])
def test_a_grazing_floor_has_no_line_but_its_horizon(draw, projection, height, fov):
    view = {"camera": camera([0, height, -9], [3, height * 0.9, -90], fov, up=[0.3, 1, 0])}
    frame = draw(view, projection)
    assert (frame.planes["object"].raw == 0).any()
    np.testing.assert_array_equal(frame.lines.mask, rim(frame.planes["object"].raw == 0))


def test_one_object_gets_a_line_where_it_hides_itself(draw, tmp_path):
    squares = [
        f"v {x * side} {y * side} {z}" for side, z in ((1, 0), (9, -1)) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))
    ]
    (tmp_path / "m.obj").write_text("\n".join([*squares, "f 1 2 3 4", "f 5 6 7 8"]))
    keys = STAGE | {"object": [{"type": "mesh", "file": "m.obj"}], "camera": camera([0, 0, 6], [0, 0, 0], 35)}
    frame = draw(keys=keys | {"outline": {}})
    np.testing.assert_array_equal(frame.lines.mask, rim(frame.planes["depth"].to_float() < 6.5))


@pytest.mark.parametrize("width", [1, 2, 3, 4, 7])
def test_a_line_has_its_width_all_round(draw, width):
    view = {"camera": camera([-1.3, 1, 7], [-1.3, 1, 0], 22), "size": [80, 80], "object[2].center": [0, 0, 50]}
    lines = draw(HIDDEN_FLOOR, view, {"outline.width": width}).lines.mask
    assert [half.sum() for line in (lines[40], lines[:, 40]) for half in np.split(line, 2)] == [width] * 4
    assert abs(lines.diagonal()[:40].sum() * 2**0.5 - width) < 1.5


@pytest.mark.parametrize("palette", ["bw", "acep7", "full"])
@pytest.mark.parametrize("dither", ["floyd-steinberg", "bayer", "threshold"])
def test_lines_are_solid_and_opaque_whatever_the_dither(draw, dither, palette):
    look = {"dither": dither, "palette": palette, "exposure": 3, "outline.color": [1, 0, 0], "outline.width": 2}
    frame = draw(HIDDEN_FLOOR, look)
    expected = {"bw": [0, 0, 0], "acep7": [222, 0, 0], "full": [255, 0, 0]}[palette]
    assert np.unique(frame.pixels[frame.lines.mask], axis=0).tolist() == [expected]
    np.testing.assert_array_equal(frame.mask, frame.lines.mask | (frame.planes["object"].raw >= 0))


def test_tiles_and_engines_give_the_same_frame(draw):
    small = {"size": [40, 24], "palette": "gray4"}
    whole = draw(small)
    for other in draw(small, tile=7), draw(small, engine="limbs"):
        np.testing.assert_array_equal(other.with_alpha(other.pixels), whole.with_alpha(whole.pixels))


@pytest.mark.parametrize("renderer", ["raytrace", "pathtrace"])
def test_samples_leave_the_lines_alone_and_nothing_outside_them(draw, renderer):
    lines = draw(HIDDEN_FLOOR).lines.mask
    for samples in 1, 9:
        frame = draw(HIDDEN_FLOOR, {"renderer": renderer, "samples": samples})
        np.testing.assert_array_equal(frame.lines.mask, lines)
        assert not (rim(frame.alpha.raw > 0) & ~lines).any()


@pytest.mark.parametrize("renderer", ["raytrace", "pathtrace"])
def test_the_background_makes_no_fringe_but_still_shows_in_a_mirror(draw, renderer):
    balls = [sphere([-1.3, 1, 0], 1, color=0, emit=[0.5, 0.25, 0]), sphere([40, 1, 0], 1, reflect=1)]
    keys = STAGE | {"object": balls, "transparent": True, "samples": 24, "renderer": renderer, "background": [0, 0, 9]}
    frame = draw(keys=keys)
    alpha = frame.alpha.raw
    assert ((alpha > 0) & (alpha < ONE // 2)).sum() > 10
    assert abs(frame.linear.to_float()[alpha > 0] - [0.5, 0.25, 0]).max() < 1e-3
    np.testing.assert_array_equal(frame.mask, alpha >= ONE // 2)
    mirror = draw({"object[1].center": [1.3, 1, 0]}, keys=keys)
    assert mirror.linear.to_float()[30, 68] == pytest.approx([0, 0, 9], abs=0.01)
    if renderer == "pathtrace":
        lit = draw({"object[0].color": 0.5, "ambient": 0}, keys=keys)
        assert lit.linear.to_float()[alpha == ONE][:, 2].mean() == pytest.approx(4.5, rel=0.02)


def test_the_raycasters_sky_is_clear(draw):
    keys = {
        "renderer": "raycast",
        "size": [40, 30],
        "map": "####\n#..#\n#..#\n#..#\n####",
        "background": 0.7,
        "fade": 0,
    }
    keys["camera"] = {"position": [1.5, 3.5], "fov": 120}
    plain, clear = draw(keys=keys), draw(keys=keys | {"transparent": True})
    is_sky = plain.linear.raw == round(0.7 * ONE)
    assert is_sky.any()
    np.testing.assert_array_equal(clear.mask, ~is_sky)
    np.testing.assert_array_equal(clear.linear.raw[~is_sky], plain.linear.raw[~is_sky])
    with pytest.raises(SceneError, match="outline: this renderer cannot draw outlines"):
        draw(keys=keys | {"outline": {}})


class Four:
    def __init__(self, *parts):
        self.parts = parts

    def __iter__(self):
        return iter(self.parts)


@pytest.mark.parametrize("pack", [lambda *all: all, lambda r, g, b, a: (Vec3(r, g, b), a), Four])
def test_a_shaders_fourth_component_is_straight_alpha(pack):
    def shader(pixel):
        return pack(1, 0.5, 0, pixel.x / 2 - 0.5)

    frame = shade(shader, (5, 1), transparent=True, palette="full")
    assert frame.with_alpha(frame.rgb)[0, 1:].tolist() == [
        [0] * 4,
        *([255, 188, 0, alpha] for alpha in (128, 255, 255)),
    ]
    assert shade(shader, (5, 1)).alpha is None


def test_the_command_line_writes_the_same_passes_and_sheet_on_any_scheduler(vecfix):
    write_scene(Path("a.toml"), STAGE | {"frames": 2, "camera": STAGE["camera"] | {"orbit": 90}, "palette": "p.hex"})
    Path("p.hex").write_text("000000\n808080\nffffff\n")
    command = "render a.toml --outline --transparent -f passes,sheet"
    for options in "-o out", "-o other --scheduler processes -j 1 --tile 50":
        assert vecfix(*f"{command} {options}".split()).exit_code == 0
    for name in "a-table-96-64.png", "a/0001.passes.npz":
        assert Path("out", name).read_bytes() == Path("other", name).read_bytes()
    frame = render(load_scene("a.toml", {"outline": {}, "transparent": True}), frame=1, planes=("albedo", "material"))
    with np.load("out/a/0001.passes.npz") as passes:
        assert sorted(passes) == ["albedo", "alpha", "depth", "material", "normal", "object"]
        for name, array in passes.items():
            np.testing.assert_array_equal(array, frame.planes[name].raw, strict=True)
    sheet = np.asarray(Image.open("out/a-table-96-64.png").convert("RGB"))
    np.testing.assert_array_equal(sheet[:, 96:], frame.pixels)
