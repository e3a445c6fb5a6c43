"""A model file in a scene's place: framed and lit with no options, and on a turntable."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pipelines import load_scene, render
from pipelines.batch.scenes import find_scenes
from pipelines.errors import SceneError
from tests.pipelines.assets.meshes.test_mesh_files import gltf
from tests.pipelines.renderers.scene_files import camera, sphere, sun, write_scene

CUBE = np.array(list(itertools.product((-1, 1), repeat=3)), float)
QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
PHOTO = {"look": "photo"}
SMALL = {"size": [96, 64]}


def write_obj(name, points=CUBE, quads=QUADS):
    lines = [f"v {x} {y} {z}" for x, y, z in points] + ["f {} {} {} {}".format(*np.add(quad, 1)) for quad in quads]
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def write_stl(name, points):
    triangles = [points[[a, *others]] for a, b, c, d in QUADS for others in ((b, c), (c, d))]
    loops = ("".join(f"vertex {x} {y} {z}\n" for x, y, z in each) for each in triangles)
    facets = "".join(f"facet normal 0 0 0\nouter loop\n{each}endloop\nendfacet\n" for each in loops)
    Path(name).write_text(f"solid part\n{facets}endsolid part\n")
    return name


def seen(scene, frame=0):
    """The dots, and where the model is."""
    picture = render(scene, frame=frame, planes=["object"])
    return picture.bits, picture.planes["object"].raw == 0


def extents(covered):
    """Half the width and height that it covers about the centre, as shares of the frame's."""
    return [abs((np.flatnonzero(line) + 0.5) * 2 / len(line) - 1).max() for line in (covered.any(0), covered.any(1))]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(vecfix):
    pass


@pytest.mark.parametrize(("scale", "offset"), [(2**-20, 0), (4096, 0), (1, 2**23)])
def test_units_and_offset_make_no_difference(scale, offset):
    expected, covered = seen(load_scene(write_obj("plain.obj"), SMALL))
    found, found_covered = seen(load_scene(write_obj("OTHER.OBJ", CUBE * scale + offset), SMALL))
    assert max(extents(covered)) == pytest.approx(0.9, abs=0.04)
    assert np.mean(covered != found_covered) < 0.002
    assert found.mean() == pytest.approx(expected.mean(), abs=0.005)


@pytest.mark.parametrize("color", [1, 0.8, 0.03])
def test_a_light_or_dark_box_shows_three_tones_on_a_plain_background(color):
    scene = load_scene(write_obj("box.obj"), {"size": [192, 128], "object[0].color": color, "look": "photo"})
    picture = render(scene, planes=["normal"])
    normals = picture.planes["normal"].to_float()
    right, top, front = (picture.bits[normals[..., axis] > 0.9].mean() for axis in range(3))
    assert picture.bits[~normals.any(2)].mean() > 0.999
    assert 0.05 < right < front - 0.12 < top - 0.3 < 0.6


@pytest.mark.parametrize("normal", [(1, 0, 0), (0, 1, 0), (0, 0, 1), (0.866, 0, -0.5)])
def test_a_card_is_not_seen_edge_on(normal):
    across = np.cross(normal, (0, 0, 1) if normal[1] else (0, 1, 0))
    corners = [a * across + b * np.cross(normal, across) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    dots, covered = seen(load_scene(write_obj("card.obj", corners, [(0, 1, 2, 3)]), SMALL | PHOTO))
    assert covered.mean() > 0.15
    assert 0.15 < dots[covered].mean() < 0.8


def test_an_stl_part_stands_on_its_z_axis():
    width, height = extents(seen(load_scene(write_stl("post.STL", CUBE * (1, 1, 10)), SMALL))[1])
    assert height > 4 * width


def test_a_turntable_is_framed_and_lit_from_every_side_and_loops():
    scene = load_scene(write_obj("plank.obj", CUBE * (4, 1, 1)), SMALL | PHOTO, turntable=8)
    views = [seen(scene, frame) for frame in range(8)]
    assert (scene.frames, scene.dither) == (8, "blue-noise")
    assert max(max(extents(covered)) for _, covered in views) == pytest.approx(0.9, abs=0.04)
    assert min(dots[covered].mean() for dots, covered in views) > 0.2
    assert np.mean(views[0][0] != views[4][0]) < 0.002 < np.mean(views[0][0] != views[7][0])


def test_a_scene_on_a_turntable_keeps_its_distance_and_its_dither():
    document = {"camera": camera([0, 1, 5], [0, 1, 0], 40), "object": [sphere([0, 0, 0], 1)], "light": [sun()]}
    scene = load_scene(write_scene(Path("ball.toml"), document | {"dither": "bayer"}), turntable=4)
    assert (scene.at(1).fitted_camera.position, scene.dither) == ((5, 1, 0), "bayer")
    Path("ball.toml").write_text('renderer = "classic"')
    with pytest.raises(SceneError, match=r"ball\.toml: a turntable needs a camera that can orbit"):
        load_scene("ball.toml", turntable=4)


def test_the_lights_follow_a_camera_that_is_set():
    front, behind = (
        seen(load_scene(write_obj("box.obj"), SMALL | {"camera.position": [x, 1, x]}))[0].mean() for x in (3, -3)
    )
    assert front == pytest.approx(behind, abs=0.005)


def test_a_folder_gives_its_models_unless_it_has_scenes(vecfix):
    Path("kit/parts").mkdir(parents=True)
    assert "no *.toml scenes or models" in vecfix("render", "kit").stderr
    Path("kit/box.fbx").touch()
    assert "FBX" in vecfix("render", "kit").stderr
    write_obj("kit/box.OBJ"), write_stl("kit/parts/post.stl", CUBE), write_obj("kit/.old.obj")
    Path("kit/pyproject.toml").touch()
    assert vecfix("render", "kit", "--size", "32x32", "-f", "png").exit_code == 0
    assert sorted(Path("out").rglob("*.png")) == [Path("out/box.png"), Path("out/parts/post.png")]
    write_scene(Path("kit/ball.toml"), {"object": [sphere([0, 0, -3], 1)]})
    assert find_scenes(Path("kit")) == [Path("kit/ball.toml")]


def test_a_kit_s_formats_of_one_model_get_their_own_names(vecfix):
    Path("kit").mkdir()
    write_obj("kit/box.obj"), write_stl("kit/Box.stl", CUBE), write_obj("kit/post.obj")
    assert vecfix("render", "kit", "--size", "32x32", "-f", "png").exit_code == 0
    assert {each.name for each in Path("out").glob("*.png")} == {"box-obj.png", "Box-stl.png", "post.png"}


def test_the_pieces_of_a_kit_share_a_view():
    sides = (1, 1, 1), (1, 0, 1), (1, 0.02, 1), (0, 1, 1), (1, 1, 0), (0.05, 0.05, 1), (0.05, 1, 0.05)
    views = [load_scene(write_obj("piece.obj", CUBE * each)).camera.forward for each in sides]
    np.testing.assert_allclose(views, [views[0]] * len(sides))


def test_without_fit_a_model_keeps_its_units_and_origin():
    scene = load_scene(write_obj("box.obj", CUBE * 7 + 30), SMALL | {"object[0].fit": False})
    vertices = scene.objects[0].placement.vertices()
    assert (vertices.min(), vertices.max()) == (23, 37)
    assert max(extents(seen(scene)[1])) == pytest.approx(0.9, abs=0.04)
    for fit in True, {"0": False, "1": 2}:
        with pytest.raises(SceneError, match=r"object\[0\]\.fit"):
            load_scene("box.obj", {"object[0].fit": fit})


def test_render_takes_a_model(vecfix):
    write_obj("box.obj")
    assert vecfix("render", "box.obj", "--turntable", 3, "--size", "32x32", "-f", "gif").exit_code == 0
    with Image.open("out/box.gif") as movie:
        assert movie.n_frames == 3


def test_models_with_one_stem_do_not_share_outputs(vecfix):
    names = write_obj("box.obj"), write_stl("box.stl", CUBE * (1, 2, 3))
    assert "would both write" in vecfix("render", *names).stderr
    assert vecfix("render", names[0], "--size", "32x32", "-f", "png").exit_code == 0
    first = Path("out/box.png").read_bytes()
    assert vecfix("render", names[1], "--size", "32x32", "-f", "png").exit_code == 1
    assert Path("out/box.png").read_bytes() == first


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"camera.fov": 0}, r"box\.obj: camera\.fov \(overridden\): should be at least"),
        ({"object[1].color": 0}, r"there is no object\[1\]"),
        ({"renderer": "raycast"}, "raycast cannot draw a model"),
    ],
)
def test_a_bad_setting_is_reported_alone(overrides, message):
    with pytest.raises(SceneError, match=message) as raised:
        load_scene(write_obj("box.obj"), overrides | {"light[0].intensity": 1})
    assert len(str(raised.value).splitlines()) == 1


@pytest.mark.parametrize(
    "command",
    [
        ("check",),
        ("render", "--size", "8x8"),
        ("preview", "--set", "size=[8, 8]"),
        ("profile", "--size", "8x8", "--pixel", "0,0"),
        ("hack", "compile", "--size", "16x8", "-o", "a.hack"),
    ],
    ids=lambda command: command[0],
)
def test_root_opens_a_folder_to_a_model(vecfix, command):
    Path("kit").mkdir()
    np.eye(3, dtype="<f4").tofile("a.bin")
    Path("kit/a.gltf").write_text(gltf("../a.bin"))
    assert "set the key root" in vecfix(*command, "kit/a.gltf").stderr
    assert vecfix(*command, "kit/a.gltf", "--root", ".").exit_code == 0
