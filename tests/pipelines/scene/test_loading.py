"""Scene files: good ones as people save them, and the one line that each bad one gets."""

import pickle

import pytest

from pipelines import SceneError, load_scene

CLASSIC = 'renderer = "classic"\n'
SPHERE = CLASSIC + '[[object]]\ntype = "sphere"\ncenter = [0, 0, -3]\n'
PLANE = CLASSIC + '[[object]]\ntype = "plane"\npoint = [0, 0, 0]\n'


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "scène.toml").write_bytes(text.encode(encoding))
        return load_scene(tmp_path / "scène.toml")

    return load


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
        ("", "'renderer' is missing"),
        ('renderer = "Classic"', "should be one of 'classic', not 'Classic'"),
        (CLASSIC + "size = [1, 2", "not valid TOML"),
        pytest.param(CLASSIC + "size = " + "[" * 5000, "not valid TOML", id="deep"),
        (CLASSIC + "size = [16385, 1]", "size[0]: should be less than or equal to 16384"),
        (CLASSIC + "size = [4, 2.5]", "size[1]: should be a valid integer"),
        (CLASSIC + "size = [1, 2, 3]", "size: should have 2 items, not 3"),
        (CLASSIC + "[camera]", "camera: unknown key"),
        (CLASSIC + "[[objects]]", "objects: unknown key"),
        (CLASSIC + '"a\\nb" = 1', "'a\\nb': unknown key"),
        (CLASSIC + "[object]", "object: should be an array"),
        (CLASSIC + "object = [1]", "object[0]: should be a table"),
        (CLASSIC + '[[object]]\ntype = "box"', "object[0]: 'type' should be one of 'sphere', 'plane', not 'box'"),
        (CLASSIC + "[[light]]\ndirection = [0, 1, 0]\nintensity = -1", "light[0].intensity: should be greater"),
        (SPHERE, "object[0].radius: missing"),
        (SPHERE + "radius = nan", "object[0].radius: should be a finite number"),
        (SPHERE + "radius = 32768", "object[0].radius: Q16.16 holds only"),
        (SPHERE + "radius = -1", "object[0].radius: should be greater than 0"),
        (SPHERE + "radius = true", "object[0].radius: should be a valid number"),
        (SPHERE + 'radius = "1"', "object[0].radius: should be a valid number"),
        (SPHERE + "radius = 1\ncolor = [1, 0, 0]", "object[0].color: should be a valid number"),
        (PLANE + "normal = [0, 0, 0]", "object[0].normal: a direction cannot have zero length"),
        (PLANE + "normal = [0, 1, 0]\ncolor = 1\nchecker = { colors = [1, 0] }", "object[0]: give color or checker"),
        (PLANE + "normal = [0, 1, 0]\nchecker = { colors = [1, 0], size = 2 }", "object[0].checker.size: unknown"),
    ],
)
def test_a_bad_scene_gets_one_line_with_file_place_and_cause(load, text, message):
    with pytest.raises(SceneError) as error:
        load(text)
    [line] = str(error.value).splitlines()
    assert "scène.toml: " in line and message in line


def test_all_errors_are_reported_at_once(load):
    with pytest.raises(SceneError, match=r"radius: missing; object\[0\].radios: unknown key"):
        load(SPHERE + "radios = 1")
