"""`make_scene` and `save`."""

import copy

import numpy as np
import pytest
from PIL import Image

from pipelines import Frame, PipelineError, SceneError, load_scene, make_scene, render, save
from pipelines.export.formats import FORMATS
from tests.pipelines.renderers.scene_files import sphere, write_scene
from vecfix import Fix

FRAME = Frame(Fix(np.linspace(0, 1, 16 * 8 * 3).reshape(8, 16, 3)))


def test_a_dict_gives_the_scene_that_its_file_would(tmp_path):
    Image.new("L", (3, 2)).save(tmp_path / "t.png")
    plain = {"size": [8, 4], "object": [sphere([0, 1, 2], {"0": 1, "4": 2.5}, texture="t.png")]}
    ball = sphere(np.arange(3), {0: np.int8(1), 4: np.float32(2.5)}, texture=tmp_path / "t.png", checker=None)
    expected, before = load_scene(write_scene(tmp_path / "s.toml", plain)), copy.deepcopy(plain)
    assert make_scene(plain, tmp_path).fingerprint == expected.fingerprint and plain == before
    assert make_scene({"size": (8, np.int64(4)), "object": (ball,)}).fingerprint == expected.fingerprint


def test_mistakes_name_their_keys():
    with pytest.raises(SceneError, match=r"^scene: object\[0\]\.radius: should be at least"):
        make_scene({"object": [sphere([0, 0, 0], -1)]})
    group = {"type": "group"}
    group["object"] = [group]
    with pytest.raises(SceneError, match="holds itself"):
        make_scene({"object": [group]})


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("a.png", FRAME.bits * 255),
        ("a.GIF", FRAME.bits * 255),
        ("a.gray.png", FRAME.gray),
        ("new/a.rgb.png", FRAME.rgb),
    ],
)
def test_the_suffix_picks_the_format(tmp_path, name, expected):
    save(FRAME, str(tmp_path / name))
    with Image.open(tmp_path / name) as image:
        assert np.array_equal(image.convert("RGB" if expected.ndim == 3 else "L"), expected)


@pytest.mark.parametrize("suffix", sorted({each.suffix for each in FORMATS.values()}))
def test_every_suffix_is_written_or_refused_clearly(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    try:
        save(FRAME, path)
    except PipelineError as error:
        assert "cannot write" in str(error) and not any(tmp_path.iterdir())
    else:
        assert path.stat().st_size and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "cause"), [("a.jpg", r"names no format; use \.png"), ("a.screen.bin", "does not fit")]
)
def test_a_failure_leaves_the_old_file(tmp_path, name, cause):
    (tmp_path / name).write_text("mine")
    with pytest.raises(PipelineError, match=cause):
        save(Frame(Fix(np.zeros((4, 600)))), tmp_path / name)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]


def test_a_palette_is_kept_or_else_refused(tmp_path):
    frame = render(make_scene({"size": [4, 4], "background": [1, 0, 0], "palette": ["#000000", "#ff0000"]}))
    for name in "a.png", "a.gif":
        save(frame, tmp_path / name)
        with Image.open(tmp_path / name) as image:
            assert image.convert("RGB").getcolors() == [(16, (255, 0, 0))]
    with pytest.raises(PipelineError, match="1-bit"):
        save(frame, tmp_path / "a.pbm")
