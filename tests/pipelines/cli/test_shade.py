"""`vecfix shade`: files, reruns and mistakes."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pipelines import ShaderError
from pipelines.cli.watching import watch_shader
from pipelines.shaders import mistakes, tracing

HEAD = "import math, numpy as np\nfrom vecfix import *\nSIZE = 8, 4\ndef shade(p):\n"


def write(body, name="s.py"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(f"{HEAD}    {body}\n")


def light(name="out/s.npy"):
    return np.load(name) / 65536


def test_defaults_and_options(vecfix):
    source = "SIZE = 4, 2\r\nFRAMES = 3\r\nFPS = 4\r\nprint('é')\r\ndef shade(p):\r\n    return p.time\r\n"
    Path("s.py").write_bytes(source.encode("utf-8-sig"))
    result = vecfix("shade", "s.py", "-f", "npy", "--json")
    assert [json.loads(line)["frame"] for line in result.stdout.splitlines()] == [0, 1, 2]
    assert light("out/s/0002.npy").tolist() == [[0.5] * 4] * 2
    vecfix("shade", "s.py", "-f", "npy", "--count", 2, "--fps", 8, "--size", "1x1")
    assert light("out/s/0001.npy").tolist() == [[0.125]]
    assert not Path("out/s/0002.npy").exists()


def test_reruns_follow_modules_and_data(vecfix):
    write("import near; return near.A + Fix(np.loadtxt('data.txt'))[Int32(0)]", "art/s.py")
    for a, data, status in (
        (1, "2 0", "rendered"),
        (1, "2 0", "skipped"),
        (3, "2 0", "rendered"),
        (3, "4 0", "rendered"),
    ):
        Path("art/near.py").write_text(f"A = {a}")
        Path("data.txt").write_text(data)
        assert json.loads(vecfix("shade", "art/s.py", "-f", "npy", "--json").stdout)["status"] == status
        assert light()[0, 0] == a + int(data[0])
    assert not list(Path().rglob("__pycache__"))


def test_a_texture_lies_beside_its_shader_and_is_never_overwritten(vecfix):
    write("return 0", "art/wall.py")
    write("from pipelines import Texture; return Texture('wall.png')(p.u, p.v)", "art/s.py")
    Image.new("L", (2, 2), 255).save("art/wall.png")
    before = Path("art/wall.png").read_bytes()
    result = vecfix("shade", "art/wall.py", "art/s.py", "-o", "art", "-f", "png,npy", "--overwrite")
    assert (result.exit_code, Path("art/wall.png").read_bytes()) == (1, before)
    assert (light("art/s.npy") == 1).all()


def test_a_shader_runs_only_when_named(vecfix):
    Path("art").mkdir()
    Path("art/s.py").write_text("open('ran', 'w').close()")
    for command, path, message in (
        ("render", "art", "no *.toml"),
        ("render", "art/s.py", "vecfix shade"),
        ("shade", "art", "runs only when named"),
        ("shade", "art/s.toml", "vecfix render"),
    ):
        result = vecfix(command, path)
        assert result.exit_code == 1
        assert message in result.stderr
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("return (p.u", "SyntaxError"),
        ("raise SystemExit", "SystemExit"),
        ("return sine(p.u)", "NameError"),
        ("return p.z", "pixel has x, y"),
        ("p.x = 1", "cannot assign"),
        ("if p.u < 1: return 1", "write where("),
        ("if Vec3(p.u, 0, 0): return 1", "write where("),
        ("return p.u < 1 and p.v < 1", "(a < b) & (c < d)"),
        ("return p.u < p.v & p.v < 1", "(a < b) & (c < d)"),
        ("return min(p.u, 1)", "vecfix.minimum"),
        ("while p.u < 1: pass", "state = loop("),
        ("return 0 < p.u < 1", "(a < x) & (x < b)"),
        ("return math.sin(p.u)", "write vecfix.sin"),
        ("return np.arctan2(p.u, 1)", "write vecfix.atan2"),
        ("return sum(range(p.x))", "for_each("),
        ("return int(p.x)", "x.to_int()"),
        ("v = p.uv; v.x = 1", "p.replace(xz=v)"),
        ("return vec3(1)", "import Vec3"),
        ("return p.p * Mat2(1)", "v @ m"),
        ("return p.p + Vec3(1)", "write a swizzle"),
        ("return fract(sin(dot(p.xy, Vec2(12.9898, 78.233))) * 43758.5453)", "write random(p)"),
        ("return 0.01 / abs(p.x)", 'OVERFLOW = "saturate"'),
        ("return [1, 2][p.x]", "T = Fix([...])"),
        ("return [1, 2][p.x.to_int()]", "T = Fix([...])"),
        ("return Fix([1, 2])[p.x]", "x.to_int()"),
        ("return Fix([[1, 2]])[p.y.to_int()][0]", "table[row, column]"),
        ("return p.u * Fix([1, 2])", "Vec3(r, g, b)"),
        ("return p.u ** 0.5", "x.sqrt()"),
        ("return 2 ** p.u", "vecfix.pow"),
        ("return (p.u < 1) * 0.5", "Fix(mask)"),
        ("return p.x * 30000", "pixel (2, 0): overflow"),
        ("from pipelines.geometry.shapes.solid import fraction; return fraction(p.x, None)", "TypeError"),
        ("from pipelines.shaders.pixel import _ratio; return _ratio(p.u, p.x)", "in pixel.py, pixel (0, 0)"),
        ("return loop(lambda s: s >= 0, lambda s: s, p.u, limit=99)", "limit of 99 passes"),
        ("return loop(lambda s: s >= 0, lambda s: s, p.u, limit=10**9, on_limit='stop')", "any loop in a shader"),
    ],
)
def test_a_mistake_shows_its_line_and_what_to_write(vecfix, body, advice):
    write(body)
    result = vecfix("shade", "s.py", "--engine", "limbs")
    assert result.exit_code == 1
    for part in " s.py:5: ", body, advice:
        assert part in result.stderr


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1", "s.py: no function named shade"),
        ("\ndef shade(p):\n    p.u", "s.py:2: this function returned None"),
        ("def shade(p): return [p.u] * 5", "(red, green, blue)"),
        ("def shade(x, y): return x", "s.py:1: a shader takes one argument"),
        ("def shade(p): return sin(p.u)", "from vecfix import sin"),
        ("def shade(p): return 1\nSIZE = 64", "s.py:2: size must be (width, height)"),
        ("def shade(p): return 1\nFRAMES = 32769", "s.py:2: frames must be a whole number from 1 to 32768"),
        ("\nwhile True: pass", "s.py:2: Python is still running"),
        ("def shade(p):\n    while True: p.u + 1", "s.py:2: more operations than the limit of 200"),
        ("def shade(p):\n    return shade(p)", "s.py:2: RecursionError"),
    ],
)
def test_a_file_that_is_no_shader(vecfix, monkeypatch, source, message):
    monkeypatch.setattr(mistakes, "MAX_SHADER_SECONDS", 0.5)
    monkeypatch.setattr(tracing, "MAX_SHADER_OPERATIONS", 200)
    Path("s.py").write_text(source)
    result = vecfix("shade", "s.py")
    assert result.exit_code == 1
    assert message in result.stderr


def test_preview(vecfix):
    write("return p.x < 4")
    assert {line[0] + line[-1] for line in vecfix("preview", "s.py").stdout.splitlines()} == {"⣿⠀"}


def test_watching_follows_a_module_beside_the_shader(vecfix):
    write("import near; return near.A")
    Path("near.py").write_text("A = 1")
    states = watch_shader(Path("s.py"), {})
    assert next(states) is next(states)
    Path("near.py").write_text("A = 1 +")
    assert isinstance(next(states), ShaderError)
    Path("near.py").write_text("A = 0.5")
    assert next(states).program().run(range(1), range(1), "limbs") == 32768
