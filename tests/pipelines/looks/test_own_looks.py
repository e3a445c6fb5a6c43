"""A user's look, from Python and on the command line."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from pipelines import ShaderError, load_look, load_scene, looks, render
from pipelines.cli import main
from pipelines.cli.watching import watch_scene
from vecfix import FixError

SCENE = """
size = [32, 32]
background = 1
camera = { position = [0, 0, 9], projection = "orthographic", span = 4 }
light = [{ type = "directional", direction = [0, -1, -1], intensity = 3 }]
object = [{ type = "box", center = [0, 0, 0], size = 2, rotate = [20, 30, 0] }]
"""
EDGES = """
from vecfix import where
def look(pixel, planes):
    return where(planes.at(1, 0).object != planes.object, 0, 1)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("box.toml").write_text(SCENE)
    Path("mine.py").write_text(EDGES)


def drawn(source=None, **keys):
    if source:
        Path("mine.py").write_text(source)
    return render(load_scene("box.toml", {"look": load_look("mine.py"), **keys}))


def vecfix(command):
    return CliRunner().invoke(main, command.split())


def test_a_look_reads_its_neighbours():
    frame = drawn()
    objects = frame.planes["object"].raw
    np.testing.assert_array_equal(frame.bits, np.pad(objects, ((0, 0), (0, 1)), "edge")[:, 1:] == objects)


def test_a_look_that_returns_the_light_is_photo():
    keys = {"gamma": 2, "transparent": True, "samples": 4}
    own, photo = drawn("def look(pixel, planes): return planes.light", **keys), render(load_scene("box.toml", keys))
    np.testing.assert_array_equal([own.bits, own.mask], [photo.bits, photo.mask])


def test_a_look_knows_its_frame():
    Path("mine.py").write_text("def look(pixel, planes): return pixel.x < pixel.frame + 25 * pixel.time")
    scene = load_scene("box.toml", {"look": load_look("mine.py"), "frames": 9, "fps": 50})
    assert render(scene, frame=5).bits[0].sum() == 8


@pytest.mark.parametrize(("name", "keys"), [("ink", {"look": "ink"}), ("outline", {"outline": {}})])
def test_a_copy_of_ours_draws_as_ours_does(name, keys):
    shutil.copy(Path(looks.__file__).with_name(f"{name}.py"), "mine.py")
    keys = keys | {"dither": "bayer"}
    np.testing.assert_array_equal(drawn(dither="bayer").bits, render(load_scene("box.toml", keys)).bits)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def shade(pixel): return 1", "no function named look"),
        ("def look(pixel): return 1", "mine.py:1: a look takes a pixel and its planes"),
        ("def look(pixel, planes):\n return planes.colour", "mine.py:2: .*no plane 'colour', only light"),
        ("def look(pixel, planes):\n return planes.at(0.5, 0).light", "mine.py:2: .*whole number"),
        ("def look(pixel, planes):\n planes.light", "mine.py:1: .*`return` missing"),
        ("def look(pixel, planes): return 1\ndef depth(pixel, planes): return 1\nPASSES = [depth]", "no other plane"),
    ],
)
def test_a_mistake_is_named(source, message):
    with pytest.raises(ShaderError, match=message):
        drawn(source)


def test_a_fault_names_the_line_and_the_pixel():
    with pytest.raises(FixError, match=r"mine.py:2: .*pixel \(3, 0\)"):
        drawn("def look(pixel, planes):\n return 1 / (pixel.x - 3)")


def test_workers_get_the_look_and_an_edit_makes_its_outputs_stale():
    assert vecfix("render box.toml --look mine.py -f png --scheduler processes -j 1").exit_code == 0
    np.testing.assert_array_equal(Image.open("out/box.png"), drawn().bits)
    Path("mine.py").write_text(EDGES.replace("0, 1)", "1, 0)"))
    assert vecfix("render box.toml --look mine.py -f png").exit_code == 0
    np.testing.assert_array_equal(Image.open("out/box.png"), drawn().bits)


def test_a_watched_scene_follows_its_look():
    scenes = watch_scene(Path("box.toml"), {"look": load_look("mine.py")})
    first = next(scenes)
    Path("mine.py").write_text("def look(pixel, planes): return 1")
    assert render(next(scene for scene in scenes if scene is not first)).bits.all()


def test_a_rom_refuses_a_look():
    result = vecfix("hack compile box.toml --set look=ink -o box.hack")
    assert result.exit_code == 1
    assert "look=photo" in result.output
