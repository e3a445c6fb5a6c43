"""`vecfix view`, through pygame's dummy driver: events go in, and the window's pixels are read back."""

import sys
import threading
import time
import tomllib
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pygame
import pytest
from PIL import Image

from pipelines import load_scene, render
from pipelines.cli.window import viewer as viewer_module
from pipelines.cli.window.display import Display
from pipelines.cli.window.following import Follower
from pipelines.cli.window.keyboard import Keyboard
from pipelines.cli.window.viewer import Viewer
from pipelines.examples import ROOT

SMALL = {"size": [96, 48]}
ECHO = "(LOOP)\n@KBD\nD=M\n@SCREEN\nM=D\n@LOOP\n0;JMP\n"


class Window:
    def __init__(self, display, viewer):
        self.display, self.viewer = display, viewer

    def until(self, condition):
        deadline = time.monotonic() + 60
        self.display.refresh(self.viewer)
        while not condition():
            assert time.monotonic() < deadline
            self.viewer.wait()
            self.display.refresh(self.viewer)

    def pixels(self):
        self.until(lambda: self.viewer.is_settled)
        return pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)

    def down(self, name, mod=0):
        typed = name if len(name) == 1 and not mod else ""
        pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.key.key_code(name), unicode=typed, mod=mod))

    def up(self, name):
        pygame.event.post(pygame.Event(pygame.KEYUP, key=pygame.key.key_code(name)))

    def command(self, *names):
        for name in names:
            self.down(name, pygame.KMOD_CTRL)
        return self.pixels()


@pytest.fixture(autouse=True)
def no_screen(monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def view():
    def opened(path, overrides=SMALL, zoom=1, clock=600):
        display = stack.enter_context(closing(Display(zoom)))
        viewer = stack.enter_context(closing(Viewer(Path(path), Follower(Path(path), overrides, clock))))
        viewer.is_playing = False
        window = Window(display, viewer)
        window.pixels()
        return window

    with ExitStack() as stack:
        yield opened


def written(path):
    return np.asarray(Image.open(path).convert("RGB"))


def test_it_shows_what_render_writes_at_a_whole_zoom(view, vecfix):
    vecfix("render", ROOT / "maze.toml", "--size", "96x48", "--frames", "0-2,95", "-f", "png,rgb")
    window = view(ROOT / "maze.toml", zoom=3)
    for keys, name in ("", "0000"), ("..", "0002"), (",", "0001"), ("d", "0001.rgb"), ("dr", "0000"):
        assert np.array_equal(window.command(*keys), written(f"out/maze/{name}.png").repeat(3, 0).repeat(3, 1))
    assert window.command("-").shape == (96, 192, 3)


@pytest.mark.parametrize("palette", ["bwr", "full"])
def test_palettes_outlines_and_clear_pixels_are_as_render_writes_them(vecfix, monkeypatch, palette):
    shown = []
    monkeypatch.setattr(Display, "run", lambda *both: shown.append(Window(*both).pixels()))
    words = ROOT / "mirror.toml", "--size", "96x48", "--palette", palette, "--transparent", "--outline"
    assert vecfix("view", *words, "--zoom", 1).exit_code == vecfix("render", *words, "-f", "png").exit_code == 0
    expected = np.asarray(Image.open("out/mirror.png").convert("RGBA"))
    is_opaque = expected[..., 3] > 0
    assert np.array_equal(shown[0][is_opaque], expected[is_opaque][:, :3])
    assert set(shown[0][~is_opaque].flat) == {102, 153}


def test_a_shader_that_reads_the_time_plays_with_no_frames(view):
    Path("s.py").write_text("def shade(p): return p.time > 0.05")
    window = view("s.py")
    assert [window.command(".").max() for _ in range(3)] == [0, 255, 255]


def test_any_name_is_shown_escaped(view):
    window = view("a\x1b\udcff\u202e.toml")
    assert "No such file" in window.viewer.message
    assert pygame.display.get_caption()[0].isprintable()


def test_an_animation_plays_loops_and_pauses(view):
    Path("s.py").write_text("FRAMES, FPS = 3, 200\ndef shade(p): return p.frame / 2")
    window, seen = view("s.py"), []
    window.down("space")
    while len(seen) < 5:
        window.until(lambda shown=window.viewer.drawing: window.viewer.drawing is not shown)
        seen.append(window.viewer.drawing.caption)
    assert seen == [f"frame {number}" for number in (1, 2, 0, 1, 2)]
    window.command("space")
    assert "paused" in pygame.display.get_caption()[0]


def test_a_save_is_shown_and_so_is_a_mistake(view):
    scene = 'renderer = "raycast"\nmap = "#"\nfade = 0\nbackground = {0}\nfloor.color = {0}'.format
    Path("s.toml").write_text(scene(0))
    window = view("s.toml", {"size": [400, 200]})
    assert not window.pixels().any()
    Path("s.toml").write_text(scene("'white'"))
    window.until(lambda: "s.toml:4: background" in window.viewer.message)
    assert window.pixels()[:20].any() and not window.pixels()[-1].any()
    Path("s.toml").write_text(scene(1))
    window.until(lambda: not window.viewer.message)
    assert window.pixels().all()


def test_a_fault_is_shown_and_stops_the_animation(view):
    Path("s.py").write_text("FRAMES = 9\ndef shade(p): return 1 / (2 - p.frame)")
    window = view("s.py")
    window.down("space")
    window.until(lambda: "s.py:2: div, pixel (0, 0): division by zero" in window.viewer.message)
    window.command(".")
    assert (window.viewer.message, window.viewer.drawing.caption) == ("", "frame 3")


def test_it_answers_while_a_kernel_compiles(view, monkeypatch):
    window, release, draw = view(ROOT / "maze.toml"), threading.Event(), viewer_module.render_program
    monkeypatch.setattr(viewer_module, "render_program", lambda *a, **k: release.wait(60) and draw(*a, **k))
    window.down(".")
    window.down("h")
    window.until(lambda: "play or pause" in window.viewer.message)
    assert window.viewer.drawing.caption == "frame 0"
    release.set()
    window.until(lambda: window.viewer.drawing.caption == "frame 1")


@pytest.mark.parametrize("name", ["spheres.toml", "meshes/knot.obj"])
def test_the_printed_camera_gives_the_picture_after_a_drag(view, capsys, name):
    window = view(ROOT / name)
    before = window.pixels()
    pygame.event.post(pygame.Event(pygame.MOUSEMOTION, rel=(60, 25), buttons=(1, 0, 0)))
    pygame.event.post(pygame.Event(pygame.MOUSEWHEEL, y=-1))
    after = window.pixels()
    window.command("c")
    camera = tomllib.loads(capsys.readouterr().out)
    assert (after != before).mean() > 0.02
    keys = {f"camera.{key}": value for key, value in camera["camera"].items()}
    assert np.array_equal(
        window.viewer.drawing.frame.linear.raw, render(load_scene(ROOT / name, SMALL | keys)).linear.raw
    )
    assert np.array_equal(window.command("r"), before)


def test_a_path_traced_view_refines_to_the_render(view, monkeypatch):
    overrides, drawings, finish = {"size": [16, 16], "samples": 40}, [], Viewer._finish
    monkeypatch.setattr(Viewer, "_finish", lambda self, job: finish(self, job) or drawings.append(self.drawing))
    window = view(ROOT / "cornell.toml", overrides)
    assert [each.caption for each in drawings] == [f"{count} of 40 samples" for count in (1, 4, 16, 40)]
    early = load_scene(ROOT / "cornell.toml", overrides | {"samples": 4, "denoise": True})
    assert np.array_equal(drawings[1].frame.rgb, render(early).rgb)
    assert np.array_equal(window.command("d"), render(load_scene(ROOT / "cornell.toml", overrides)).rgb)


def test_a_rom_runs_at_its_clock_and_reads_the_keyboard(view):
    Path("echo.asm").write_text(ECHO)
    window = view("echo.asm", {}, clock=600)
    window.down("q")
    assert np.flatnonzero(window.command(".")[..., 0] == 0).tolist() == [0, 4, 5, 6]  # the bits of 113
    assert window.viewer.drawing.caption == "10 cycles"
    window.up("q")
    assert window.command(".", ".").all()


def test_a_game_goes_on_after_a_save_as_if_the_keys_were_played_again(view):
    game = "STATE = 0\nupdate = lambda s, key: s + key * {}\nshade = lambda p, s: s".format
    Path("s.py").write_text(game(1))
    window = view("s.py")
    window.down("a")
    window.command(".", ".", ".", ",")
    Path("s.py").write_text(game(10))
    window.until(lambda: window.viewer.drawing.frame.linear[0, 0] != 2 * 97)
    assert window.viewer.drawing.frame.linear[0, 0] == 20 * 97


@pytest.mark.parametrize(("command", "name", "key"), [("render", "maze.toml", "up"), ("shade", "bricks.py", "left")])
def test_a_recording_renders_to_what_was_shown(vecfix, monkeypatch, command, name, key):
    shown = []

    def play(display, viewer):
        window = Window(display, viewer)
        window.command(".")
        window.command(".")
        window.down(key)
        window.command(".", ".", ".")
        window.up(key)
        window.down("right")
        shown.append(window.command(".", "."))

    monkeypatch.setattr(Display, "run", play)
    words = ROOT / name, "--size", "96x48"
    assert vecfix("view", *words, "--paused", "--zoom", 1, "--record", "k").exit_code == 0
    assert Path("k").read_text().splitlines()[-2:] == [f"{key} 3", "right 2"]
    assert vecfix(command, *words, "--keys", "k", "-f", "png").exit_code == 0
    assert np.array_equal(shown[0], written(max(Path("out").glob("*/0*.png"))))
    assert "--overwrite" in vecfix("view", *words, "--record", "k").stderr


@pytest.mark.parametrize("name", ["a.toml", "lib.toml", "inks.hex"])
def test_a_recording_never_replaces_an_input(vecfix, name):
    files = {"a.toml": 'include = ["lib.toml"]', "lib.toml": "ambient = 1", "inks.hex": "000000\nffffff"}
    for each, text in files.items():
        Path(each).write_text(text)
    result = vecfix("view", "a.toml", "--palette", "inks.hex", "--record", name, "--overwrite")
    assert "it is the input" in result.stderr and Path(name).read_text() == files[name]


def test_the_newest_key_wins_and_no_tap_is_lost():
    keyboard = Keyboard()
    keyboard.press("a", 97)
    for _ in range(2):
        keyboard.press("b", 98)
        keyboard.release("b")
    assert [keyboard.read() for _ in range(5)] == [97, 98, 0, 98, 97]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_display_is_one_line(vecfix, monkeypatch):
    for name in "SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    [line] = vecfix("view", ROOT / "maze.toml").stderr.splitlines()
    assert "vecfix preview" in line


def test_no_extra_is_one_line(vecfix, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    monkeypatch.delitem(sys.modules, "pipelines.cli.window.display")
    [line] = vecfix("view", ROOT / "maze.toml").stderr.splitlines()
    assert "vecfix[window]" in line
