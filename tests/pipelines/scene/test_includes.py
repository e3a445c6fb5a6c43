"""`include`, in one scene and in a batch."""

import os

import pytest
from PIL import Image

from pipelines import SceneError, load_scene

BALL = '[[object]]\ntype = "sphere"\ncenter = [0, 0, -3]\nradius = {}\n'
STAGE = f"""size = [8, 8]
ambient = 0.5
exposure = {{ 0 = 1, 9 = 2 }}
camera = {{ fov = 30, position = [0, 0, 1] }}
material.m = {{ metal = 1, color = 0.1 }}
{BALL.format(1)}material = "m"
"""


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def error_of(path, overrides=None):
    with pytest.raises(SceneError) as caught:
        load_scene(path, overrides)
    return str(caught.value).replace(f"{path.parent}{os.sep}", "")


def test_its_objects_come_first_and_this_files_other_keys_win(write):
    stage = write("stage.toml", STAGE)
    own = "ambient = 1\nexposure = { 0 = 3 }\ncamera.fov = 50\nmaterial.m.color = 0.9\n"
    scene = load_scene(write("a.toml", 'include = ["stage.toml"]\n' + own + BALL.format(2)), {"object[0].radius": 7})
    assert [each.radius for each in scene.objects] == [7, 2]
    assert (scene.size, scene.ambient, scene.exposure, scene.frames) == ((8, 8), (1, 1, 1), 3, 1)
    assert (scene.camera.fov, scene.camera.position) == (50, (0, 0, 1))
    assert (scene.shapes[0].color, scene.shapes[0].metal) == ((0.9,) * 3, 0)
    assert scene.assets == (stage,)


def test_a_file_is_included_once_and_names_files_beside_itself(write, tmp_path):
    write("lib/ball.toml", BALL.format(1) + 'texture = "t.png"')
    write("lib/both.toml", 'include = "ball.toml"\npalette = "p.hex"')
    write("lib/p.hex", "000000\nff0000\n")
    Image.new("L", (3, 2)).save(tmp_path / "lib/t.png")
    scene = load_scene(write("a.toml", 'include = ["lib/both.toml", "lib/../lib/ball.toml"]'))
    [ball] = scene.objects
    assert ball.texture.pixels.shape == (2, 3) and scene.palette[1] == (255, 0, 0)


def test_set_can_choose_what_is_included(write):
    write("b.toml", BALL.format(2))
    assert load_scene(write("a.toml", 'include = ["none.toml"]'), {"include[0]": "b.toml"}).objects[0].radius == 2


def test_each_mistake_names_its_own_file_and_line(write):
    write("b.toml", "samples = 0\ncamera.fov = 0\n" + BALL.format(-1) + '[part.p]\ntype = "instance"\n')
    lines = error_of(write("a.toml", 'include = ["b.toml"]\ncamera.up = 1\n' + BALL.format(-2))).splitlines()
    assert [line.split(": ")[:2] for line in lines] == [
        ["a.toml:2", "camera.up"],
        ["a.toml:6", "object[0].radius"],
        ["b.toml:1", "samples"],
        ["b.toml:2", "camera.fov"],
        ["b.toml:6", "object[0].radius"],
        ["b.toml:7", "part.p.part"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '\ninclude = ["a.toml"]',
            "b.toml:2: include[0]: a file cannot include itself, but these form a loop: a.toml ->",
        ),
        ('include = ["c.toml"]', "b.toml:1: include[0]: c.toml: No such file"),
        ('include = ["."]', "is not a file"),
        ("include = 1", "b.toml:1: include: should be an array of file names"),
        ("size = ", "b.toml: not valid TOML"),
        ("[object]", "b.toml:1: object: should be an array of tables"),
    ],
)
def test_mistakes_in_including(write, text, message):
    write("b.toml", text)
    assert message in error_of(write("a.toml", 'include = ["b.toml"]\n' + BALL.format(1)))


def test_the_limits(write):
    files = [
        write(f"{n}.toml", f'include = ["{n + 1}.toml", "{n + 1}.toml"]' * (n < 300) or "fps = 1") for n in range(301)
    ]
    assert load_scene(files[268]).fps == 1
    assert "more than 32 deep" in error_of(files[267])
    assert "at most 256 files" in error_of(write("all.toml", f"include = {[each.name for each in files[::-1]]}"))


def test_a_folder_passes_over_included_files_and_reruns_when_they_change(write, vecfix, tmp_path):
    write("in/stage.toml", STAGE.replace("exposure", "#"))
    write("in/a.toml", 'include = ["stage.toml"]')
    words = "render", tmp_path / "in", "-o", tmp_path / "out", "-f", "gray"
    assert vecfix(*words).exit_code == 0
    [picture] = (tmp_path / "out").glob("*.png")
    before = picture.read_bytes()
    write("in/stage.toml", STAGE.replace("exposure", "#").replace("metal = 1", "metal = 0.5"))
    assert vecfix(*words).exit_code == 0
    assert picture.name == "a.gray.png" and picture.read_bytes() != before


def test_a_folder_does_not_hide_a_loop(write, vecfix, tmp_path):
    write("a.toml", 'include = ["b.toml"]')
    write("b.toml", 'include = ["a.toml"]')
    result = vecfix("check", tmp_path)
    assert result.exit_code == 1 and "form a loop" in result.stderr


def test_the_files_of_an_included_scene_are_never_overwritten(write, vecfix, tmp_path):
    write("out/lib.toml", "size = [8, 8]\n" + BALL.format(1) + 'texture = "a.png"')
    Image.new("L", (3, 2)).save(tmp_path / "out/a.png")
    before = (tmp_path / "out/a.png").read_bytes()
    result = vecfix("render", write("a.toml", 'include = ["out/lib.toml"]'), "-o", tmp_path / "out", "--overwrite")
    assert result.exit_code == 1 and (tmp_path / "out/a.png").read_bytes() == before
