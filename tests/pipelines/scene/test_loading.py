"""Scene files: good ones as people save them, and the line that each mistake gets."""

import pickle
import re

import numpy as np
import pytest
from PIL import Image

from pipelines import SceneError, limits, load_scene
from pipelines.scene import warnings_for
from pipelines.scene.lowering import lower

CLASSIC = 'renderer = "classic"\n'
SPHERE = CLASSIC + '[[object]]\ntype = "sphere"\ncenter = [0, 0, -3]\n'
PLANE = CLASSIC + '[[object]]\ntype = "plane"\npoint = [0, 0, 0]\n'
BALL = '[[object]]\ntype = "sphere"\ncenter = [0, 0, -3]\nradius = 1\n'
ROD = '[[object]]\ntype = "cylinder"\nradius = 1\nbase = [0, 1, 0]\n'
SUN = '[[light]]\ntype = "directional"\ndirection = [0, -1, 0]\n'


def is_color(scene):
    return lower(scene).animation.is_color


def test_defaults(load):
    scene = load(SPHERE + "radius = 1")
    assert (scene.size, scene.lights, scene.objects[0].color) == ((512, 256), (), 0.8)
    assert repr(scene.objects[0].center) == "(0.0, 0.0, -3.0)"
    assert pickle.loads(pickle.dumps(scene)) == scene


def test_a_byte_order_mark_and_crlf_change_nothing(load, data):
    clean = data / "tilted.toml"
    assert load(clean.read_text().replace("\n", "\r\n"), "utf-8-sig") == load_scene(clean)


def test_other_encodings_are_named(load):
    with pytest.raises(SceneError, match="save it as UTF-8"):
        load(CLASSIC, "utf-16")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'renderer = "Classic"',
            ":1: renderer: should be 'raytrace' or 'classic' or 'raycast' or 'pathtrace', not 'Classic'; did",
        ),
        ("renderer = [1]", "renderer: should be"),
        ("\n", "the file is empty"),
        ("size = [1, 1]\r\nsamples =\u00a01", "the character there is NO-BREAK SPACE"),
        ("size = [1, 2", "not valid TOML"),
        pytest.param("size = " + "[" * 5000, "not valid TOML", id="deep"),
        pytest.param("#" * (limits.MAX_SCENE_BYTES + 1), "4 MiB limit", id="long"),
        pytest.param(BALL * 10_001, "object: should have at most 10000 items", id="objects"),
        pytest.param((SUN + "intensity = 1\n") * 257, "light: should have at most 256 items", id="lights"),
        ("size = [16385, 1]", "size[0]: should be at most 16384"),
        ("size = [4, 2.5]", "size[1]: should be a whole number"),
        ("size = [1, 2, 3]", "size: should have at most 2 items, not 3"),
        ("samples = 1025", "samples: should be at most 1024"),
        ("bounces = 31", "bounces: should be at most 30"),
        ("frames = 1_000_000_000", "frames: should be at most"),
        ("ambient = 32768", "ambient: should be at most 32767"),
        ("ambient = 1" + "0" * 400, "ambient: should be a number"),
        ("[[objects]]", "objects: unknown key; did you mean 'object'?"),
        ("[camera]\nFOV = 3", ":2: camera.FOV: unknown key; did you mean 'fov'?"),
        ("[camera]\nsamples = 3", "must come before the first [table]"),
        ("camera.look_at = [0, 0, 1e-9]", "camera.look_at: is the camera's own position"),
        ('"a\\nb" = 1', "'a\\nb': unknown key"),
        ("[object]", "write [[object]]"),
        ("object = [1]", "object[0]: should be a table"),
        ("[[object]]", "object[0].type: missing"),
        ('[[object]]\ntype = "cilinder"', "did you mean 'cylinder'?"),
        ("[[object]]\ntype = [1]", "object[0].type: should be 'sphere' or"),
        (BALL + "color = [1, 128, 0]", ":5: object[0].color[1]: colours run from 0 to 1, not to 255"),
        (BALL + "color = -1", "object[0].color: should be at least 0"),
        (BALL + 'color = "red"', "should be a number, an array of three numbers or"),
        (BALL + "color = [1, 0]", "color[2]: missing; the array has only 2"),
        (BALL + "color = 1\nchecker.colors = [0, 1]", "give color or checker, not both"),
        (BALL + "checker = { colors = [0, 1], sise = 1 }", "checker.sise: unknown key; did you mean 'size'?"),
        (BALL + 'texture = "absent.png"', "absent.png: No such file"),
        (BALL + 'texture = "maps\\table.png"', "with / between folders"),
        (BALL.replace("-3", "-2001"), ":3: object[0].center[2]: should be at least -2000"),
        (ROD + "top = [0, 1.0009, 0]", "top: should be at least 0.001 from base"),
        (CLASSIC + "[camera]", "camera: the classic renderer cannot honour this key"),
        (CLASSIC + '[[object]]\ntype = "box"', "object[0].type: the classic renderer cannot honour 'box'"),
        (CLASSIC + SUN + "intensity = -1", "light[0].intensity: should be at least 0"),
        (SPHERE, ":2: object[0].radius: missing"),
        (SPHERE + "radius = nan", "object[0].radius: should be a finite number"),
        (SPHERE + "radius = 32768", "object[0].radius: Q16.16 holds only"),
        (SPHERE + "radius = -1", "object[0].radius: should be more than 0"),
        (SPHERE + "radius = 0.00001", "would be cut to 0"),
        (SPHERE + "radius = true", "object[0].radius: should be a number, not true"),
        (SPHERE + 'radius = "1"', "object[0].radius: should be a number"),
        (SPHERE + "radius = 1\ncolor = [1, 0, 0]", "the classic renderer is grey"),
        (PLANE + "normal = [0, 0, 0]", "object[0].normal: a direction cannot have zero length"),
        (PLANE + "normal = [0.0039, 0.0039, 0.0039]", "object[0].normal: too short"),
        (PLANE + "normal = [32, 32, 0]", "object[0].normal: too long"),
        (PLANE + "normal = [0, 1, 0]\ncolor = 1\nchecker = { colors = [1, 0] }", "give color or checker"),
        (PLANE + "normal = [0, 1, 0]\nchecker = { colors = [1, 0], size = 2 }", "checker.size: the classic renderer"),
    ],
)
def test_a_mistake_gets_one_line_with_file_place_and_cause(load, text, message):
    with pytest.raises(SceneError) as error:
        load(text)
    [line] = str(error.value).splitlines()
    assert "scène.toml:" in line and message in line


@pytest.mark.parametrize(
    "text",
    [PLANE + "normal = [0, 0.00390625, 0]", PLANE + "normal = [32, 31.99998, 0]", ROD + "top = [0, 1.001, 0]"],
)
def test_the_edges_of_the_limits_are_accepted(load, text):
    assert len(load(text).objects) == 1


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_all_mistakes_are_reported_at_once_on_their_lines(load, line_end):
    text = f"""\
title = '''
[[object]] # "
'''
size = [  # ]
  1, 1,
]
{BALL}
  [[ "object" ]]
type = "sphere"
radius = -1
[object.checker]
colors = [0, 2]
[camera]
fov = 0"""
    with pytest.raises(SceneError) as error:
        load(text.replace("\n", line_end))
    assert re.findall(r"toml:(\d+): (\S+):", str(error.value)) == [
        ("1", "title"),
        ("12", "object[1].center"),
        ("14", "object[1].radius"),
        ("16", "object[1].checker.colors[1]"),
        ("18", "camera.fov"),
    ]


def test_no_line_is_given_where_it_could_be_wrong(load):
    with pytest.raises(SceneError, match=r"toml: object\[0\].type"):
        load("object = [\n{},\n]")


def test_raytrace_is_the_default_and_colours_are_triples(load):
    scene = load(BALL + BALL + "glass = 0.5\n" + BALL + "glass = 1\ncolor = 0.5")
    assert (scene.renderer, scene.bounces, scene.camera.fov, is_color(scene)) == ("raytrace", 4, 90, False)
    assert [thing.color for thing in scene.objects] == [(0.8,) * 3, (1,) * 3, (0.5,) * 3]


@pytest.mark.parametrize(
    "text",
    ["ambient = {}", "background = {}", SUN + "intensity = {}", BALL + "emit = {}", BALL + "checker.colors = [0, {}]"],
)
def test_any_hue_makes_a_colour_scene(load, text):
    assert is_color(load(text.format([1, 1, 0]))) and not is_color(load(text.format([1, 1, 1])))


def test_a_scene_carries_its_textures_and_is_compared_by_their_content(load, tmp_path):
    for name, colour in ("a.png", "red"), ("b.bmp", "red"), ("c.png", "white"):
        Image.new("RGB", (3, 2), colour).save(tmp_path / name)
    a, b, c = (load((BALL + f'texture = "{name}"\n') * 2) for name in ("a.png", "b.bmp", "c.png"))
    (tmp_path / "a.png").unlink()
    copy = pickle.loads(pickle.dumps(a))
    assert len({a, b, copy}) == 1 and a != c and is_color(a) and not is_color(c)
    assert copy.objects[0].texture.pixels is copy.objects[1].texture.pixels
    assert np.array_equal(copy.objects[0].texture.pixels, np.full((2, 3, 3), [65536, 0, 0]))
    with pytest.raises(SceneError, match="only for a plane"):
        load(BALL + 'texture = { file = "c.png", size = 2 }')


def test_textures_share_one_limit(load, tmp_path, monkeypatch):
    monkeypatch.setattr("pipelines.scene.values.assets.MAX_PICTURE_PIXELS", 10)
    for name in "ab":
        Image.new("L", (3, 2)).save(tmp_path / f"{name}.png")
    scene = load(f'{BALL}texture = "a.png"\n{BALL}texture = "b.png"')
    assert [each.texture.pixels.shape for each in scene.objects] == [(1, 1), (1, 1)]


def test_overrides_give_the_scene_that_the_file_would(load):
    overrides = {"object[0].radius": 2, "object.0.center.2": -5, "camera.fov": 40, "size": (8, 4)}
    written = "size = [8, 4]\ncamera.fov = 40\n" + BALL.replace("-3", "-5").replace("= 1", "= 2")
    assert load(BALL, overrides=overrides) == load(written)


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("object.0.radius", "toml: object[0].radius (overridden): should be at least"),
        ("object.1.radius", "there is no object[1]"),
        ("object.radius", "say which item"),
        ("object.0.radius.x", "not a table"),
        ("camera.0", "not an array"),
        ("camera.fow", "did you mean 'fov'"),
        ("a..b", "not a key path"),
    ],
)
def test_overrides_are_validated(load, key, message):
    with pytest.raises(SceneError, match=re.escape(message)):
        load(BALL, overrides={key: -1})


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (BALL, "no light"),
        (CLASSIC, "no light"),
        (SUN + "intensity = 0", "no light"),
        (SUN + "intensity = 200", None),
        (BALL + "emit = [0, 0, 1]", None),
        ("ambient = 0.1", None),
        ("background = 2", None),
        ("background = [135, 206, 235]", "not 255"),
        (SPHERE + "radius = 1\ncolor = 200\n" + SUN + "intensity = 1", "not 255"),
    ],
)
def test_likely_slips_get_a_warning(load, text, warning):
    assert [warning in found for found in warnings_for(load(text))] == [True] * bool(warning)


def test_the_examples_in_the_manual_load(load, request):
    manual = (request.config.rootpath / "docs" / "scenes.md").read_text(encoding="utf-8")
    scenes = [load(example) for example in re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)]
    assert {scene.renderer for scene in scenes} == {"raytrace", "classic"}
    assert not any("no light" in each for scene in scenes for each in warnings_for(scene))


@pytest.mark.parametrize("path", [r"C:\Users\me", r"models\a.obj", r"textures\new.png", r"C:\temp", "kit\\"])
@pytest.mark.parametrize(
    "line",
    [
        'include = "{}"',
        'palette = "{}"',
        'object = [{{ type = "mesh", file = "{}" }}]',
        'object = [{{ type = "mesh", file = "a.obj", root = "{}" }}]',
        'object = [{{ type = "sphere", center = [0, 0, 0], radius = 1, texture = {{ file = "{}" }} }}]',
    ],
)
def test_a_windows_path_names_its_cause_and_fix(load, line, path):
    with pytest.raises(SceneError, match="a backslash starts an escape, so write a path with /"):
        load(line.format(path))
