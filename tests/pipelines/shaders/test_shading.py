"""`pipelines.shade`: the pixel, results, tables and textures."""

from fractions import Fraction
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from pipelines import ShaderError, Texture, shade
from pipelines.shaders import Shader
from pipelines.shaders.settings import Settings
from vecfix import ENGINES, Fix, FixError, Int32, Vec2, Vec3, loop, reference


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("size", [(7, 3), (1, 1), (1001, 2), (2, 301)])
def test_the_pixel_is_exact_to_the_nearest_step(engine, size):
    w, h = size
    half = Fraction(1, 2)
    cases = [
        (lambda p: (p.x, p.u, p.px), lambda x, y: (x, (x + half) / w, (x + half - half * w) / (half * h))),
        (lambda p: (p.y, p.v, p.py), lambda x, y: (y, (y + half) / h, 1 - 2 * (y + half) / h)),
        (lambda p: (p.width - p.height, p.frame, p.time), lambda x, y: (w - h, 7, 7 / Fraction("29.97"))),
    ]
    for function, exact in cases:
        expected = [[[round(value * 65536) for value in exact(x, y)] for x in range(w)] for y in range(h)]
        assert shade(function, size, frame=7, fps=29.97, engine=engine, tile=64).linear.raw.tolist() == expected


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("function", "row"),
    [
        (lambda p: 0.25, [0.25, 0.25]),
        (lambda p: True, [1, 1]),
        (lambda p: p.x > 0, [0, 1]),
        (lambda p: p.x.to_int() + 2, [2, 3]),
        (lambda p: Vec3(1, 0, 0.5), [[1, 0, 0.5]] * 2),
        (lambda p: (p.u, p.x > 0, Int32(1)), [[0.25, 0, 1], [0.75, 1, 1]]),
    ],
)
def test_every_kind_of_result(engine, function, row):
    assert shade(function, (2, 3), engine=engine).linear.tolist() == [row] * 3


def test_a_changed_variable_is_seen():
    def function(pixel):
        return level

    for level in 0.25, 0.5:
        assert shade(function, (1, 1)).linear.tolist() == [[level]]


def test_one_trace_serves_every_frame_and_size():
    calls = []
    shader = Shader(lambda p: calls.append(p) or p.time + p.u, Settings(frames=9))
    assert shader.program(0).graph is shader.program(8, (3, 3)).graph
    assert len(calls) == 1


@pytest.mark.parametrize(("last", "fps"), [(32767, 25), (16383, 0.5)])
def test_the_last_frame_that_fits(last, fps):
    assert shade(lambda p: p.time, (1, 1), frame=last, fps=fps).linear.raw == round(last / fps * 65536)
    with pytest.raises(ValueError, match="must stay under 32768"):
        shade(lambda p: 0, frame=last + 1, fps=fps)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_grid_checks_each_index(engine):
    cells = np.arange(12).reshape(3, 4)
    grid = Fix(cells)

    def function(p):
        return grid[p.y.to_int(), p.x.to_int()] + grid[1, p.x.to_int()]

    assert shade(function, (4, 3), engine=engine).linear.tolist() == (cells + cells[1]).tolist()
    assert [value.size for value in Shader(function, Settings()).program().values if value.ndim] == [12]
    with pytest.raises(FixError, match=r"pixel \(4, 0\): index 4 is outside"):
        shade(function, (5, 2), engine=engine)


def test_an_array_is_not_broadcast_against_a_tile():
    with pytest.raises(ShaderError, match=r"write Vec3"):
        shade(lambda p: p.u * Fix([1, 0.5, 0]), (3, 3))


@pytest.mark.parametrize("repeat", [True, False])
def test_textures_match_numpy(tmp_path, repeat):
    texels = np.random.default_rng(1).integers(0, 2, (3, 5, 3))
    Image.fromarray((255 * texels).astype(np.uint8)).save(tmp_path / "t.png")
    texture = Texture(tmp_path / "t.png", repeat=repeat)
    y, x = np.meshgrid(*(((np.arange(32) + 0.5) / 8 - 2) * side for side in (3, 5)), indexing="ij")

    def at(x, y):
        x, y = np.floor(x).astype(int), np.floor(y).astype(int)
        return texels[y % 3, x % 5] if repeat else texels[y.clip(0, 2), x.clip(0, 4)]

    def sampled(method):
        return shade(lambda p: method(p.u * 4 - 2, p.v * 4 - 2), (32, 32)).linear.to_float()

    assert (sampled(texture.nearest) == at(x, y)).all()
    assert (sampled(lambda u, v: texture.nearest(Vec2(u, v))) == at(x, y)).all()
    x, y = x - 0.5, y - 0.5
    blend = sum(at(x + i, y + j) * (abs(1 - i - x % 1) * abs(1 - j - y % 1))[..., None] for i in (0, 1) for j in (0, 1))
    assert abs(sampled(texture.bilinear) - blend).max() < 2 / 65536


def test_a_frame_shows_in_jupyter():
    grey, colour = shade(lambda p: p.u, (4, 2)), shade(lambda p: (p.u, 0, 1), (4, 2))
    for frame, expected in (grey, grey.gray), (colour, colour.rgb):
        assert np.array_equal(Image.open(BytesIO(frame._repr_png_())), expected)


def test_an_endless_loop_is_not_sought_again_in_every_tile(monkeypatch):
    replays, replay = [], reference.replay
    monkeypatch.setattr(reference, "replay", lambda *arguments: replays.append(1) or replay(*arguments))
    with pytest.raises(FixError, match=r"pixel \(0, 0\): still running"):
        shade(lambda p: loop(lambda s: s >= 0, lambda s: s, p.u, limit=99), (32, 32), tile=1, workers=1)
    assert len(replays) < 32
