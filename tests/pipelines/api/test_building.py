"""`make_scene` and `save`."""

import copy
import weakref

import numpy as np
import pytest
from PIL import Image

from pipelines import Frame, PipelineError, SceneError, Texture, load_scene, make_scene, render, save, shade
from pipelines.cli import main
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


SQUARE = {"type": "mesh", "vertices": [[-1, -1, -1], [1, -1, -1], [1, 1, -1], [-1, 1, -1]], "faces": [[0, 1, 2, 3]]}
UV = [[0, 1], [1, 1], [1, 0], [0, 0]]


def test_arrays_draw_what_their_files_would(tmp_path):
    levels = np.random.default_rng(0).integers(0, 256, (3, 4, 4), np.uint8)
    Image.fromarray(levels).save(tmp_path / "t.png")
    lines = [f"v {x} {y} {z}\nvt {u} {1 - v}" for (x, y, z), (u, v) in zip(SQUARE["vertices"], UV, strict=True)]
    (tmp_path / "m.obj").write_text("\n".join([*lines, "f 1/1 2/2 3/3 4/4"]))
    meshes = {"type": "mesh", "file": "m.obj", "texture": "t.png"}, SQUARE | {"uv": UV, "texture": levels}
    scenes = (make_scene({"size": (8, 8), "ambient": 1, "object": [each]}, tmp_path) for each in meshes)
    files, arrays = (render(each, "limbs").linear.raw for each in scenes)
    assert np.array_equal(files, arrays) and np.ptp(arrays) > 20_000


def test_a_fingerprint_follows_the_data_and_a_scene_keeps_its_own():
    arrays = {"vertices": np.array(SQUARE["vertices"], float), "uv": np.array(UV, float), "texture": np.zeros((2, 2))}
    first = make_scene({"object": [SQUARE | arrays]})
    found = [first.fingerprint]
    assert make_scene({"object": [SQUARE | copy.deepcopy(arrays)]}).fingerprint == found[0]
    for each in arrays.values():
        each[0, 0] = 0.5
        found.append(make_scene({"object": [SQUARE | arrays]}).fingerprint)
    mesh = first.objects[0]
    assert len(set(found)) == 4 and not mesh.texture.pixels.any() and abs(mesh.placement.vertices()).min() == 1


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"faces": None}, "faces is missing"),
        ({"file": "a.obj"}, "give file or vertices, not both"),
        ({"faces": [[0, 1, 4]]}, "uses vertex 4, but there are 4"),
        ({"faces": np.array([[0, 1, 2.0]])}, r"whole numbers .* not float64"),
        ({"faces": [[0, 1, 2], [0, 1]]}, "rows differ in length"),
        ({"vertices": np.zeros((3, 4))}, r"of shape \(n, 3\), not float64 of shape \(3, 4\)"),
        ({"vertices": np.full((4, 3), np.nan)}, "should be finite"),
        ({"uv": UV[:3]}, "each of the 4 vertices"),
        ({"texture": np.zeros((2, 2))}, "give arrays a uv"),
        ({"uv": UV, "texture": np.zeros((2, 2), int)}, "texture.*not int"),
        ({"uv": UV, "texture": np.zeros((3, 8, 8))}, r"not \(3, 8, 8\)"),
        ({"uv": UV, "texture": np.full((2, 2), 255.0)}, "from 0 to 1"),
    ],
)
def test_bad_arrays_are_explained(keys, cause):
    with pytest.raises(SceneError, match=rf"^scene: object\[0\].*{cause}"):
        make_scene({"object": [SQUARE | keys]})


def test_a_shader_samples_an_array():
    light = np.arange(24).reshape(2, 4, 3) / 32
    texture = Texture(light)
    frame = shade(lambda pixel: texture.nearest(pixel.u, pixel.v), (4, 2), engine="limbs")
    assert np.array_equal(frame.linear.to_float(), light)


def test_movies_are_those_of_the_command_line(tmp_path):
    source = write_scene(tmp_path / "a.toml", {"size": [16, 8], "fps": 10, "background": {"0": 0, "2": 1}})
    words = "-f gif,apng,mp4,hack,asm,h,bin,jack,sheet --layout gfx --engine limbs -o"
    assert not main(["render", str(source), *words.split(), str(tmp_path / "cli")], standalone_mode=False)
    frames = [render(load_scene(source), "limbs", frame=number) for number in range(3)]
    expected = [each for each in (tmp_path / "cli").glob("[aA]*") if each.is_file()]
    assert len(expected) == 9
    for each in expected:
        save(iter(frames), tmp_path / each.name, fps=10, layout="gfx")
        assert (tmp_path / each.name).read_bytes() == each.read_bytes(), each.name


def test_a_movie_s_frames_are_not_kept(tmp_path):
    references = []

    def frames():
        for number in range(20):
            assert sum(each() is not None for each in references) <= 2
            references.append(weakref.ref(frame := Frame(Fix(np.full((4, 4), number % 2)))))
            yield frame

    save(frames(), tmp_path / "a.gif", fps=20)
    with Image.open(tmp_path / "a.gif") as image:
        assert (image.n_frames, image.info["duration"]) == (20, 50)


@pytest.mark.parametrize(
    ("frames", "name", "cause"),
    [
        ([], "a.gif", "no frames"),
        ([FRAME, Frame(Fix(np.zeros((2, 2))))], "a.gif", "frame 1 differs from frame 0 in its size"),
        ([FRAME], "a.rgb.png", r"holds one frame; use .*\.gif"),
        ([FRAME], "a.h", "needs a layout"),
    ],
)
def test_a_bad_movie_leaves_the_old_file(tmp_path, frames, name, cause):
    (tmp_path / name).write_text("mine")
    with pytest.raises(PipelineError, match=cause):
        save(frames, tmp_path / name)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]
