"""ROMs that play: each finished screen is the host's frame for the same keys."""

import random

import numpy as np
import pytest
from PIL import Image

from hack_target import screen
from hack_target.compiler import compile_screen, explain_fault
from hack_target.emulator import Computer
from hack_target.errors import HackError
from pipelines import key_code, load_scene, load_shader
from pipelines.api.playing import Playable
from pipelines.cli.window.keyboard import Keyboard
from pipelines.hack_rom import playing_program, screen_program
from pipelines.hack_rom.checking import checked_cycles, finished_frames, host_frames

ARROWS = [key_code(name) for name in ("up", "up", "down", "left", "right", "none")]

COUNTER = """
from vecfix import Fix, Int32, fract, where
SIZE, FPS = (37, 10), 29.97
STATE = Int32(3), Fix(0.25)
def update(state, key):
    count, level = state
    return count + where(key == 0, 1, key), fract(level * 1.7)
def shade(p, state):
    return fract(p.u * state[1] * 3 + p.time * 9 * p.v + Fix(state[0] & 7) / 8 + p.frame / 3)
"""


def shader(folder, text, **overrides):
    (folder / "shader.py").write_text(text)
    return Playable(load_shader(folder / "shader.py", overrides))


def maze(folder, seed, keys="", side=0, textured=True):
    """A random map that is not closed, with a camera that may start outside it or in a wall."""
    rng = np.random.default_rng(seed)
    rows = rng.choice(
        list(".#AB"), (side or 7, side or 9), p=[0.97, 0.01, 0.01, 0.01] if side else [0.7, 0.1, 0.1, 0.1]
    )
    for name in "ab":
        Image.fromarray(rng.choice(np.uint8([0, 90, 200, 255]), rng.integers(3, 40, 2))).save(folder / f"{name}.png")
    a, b = (f'texture = "{name}.png"' if textured else f"color = {rng.random()}" for name in "ab")
    camera = (
        f"position = {rng.uniform(-1, 8, 2).tolist()}, angle = {rng.uniform(-90, 0)}, height = {rng.uniform(0.2, 0.8)}"
    )
    (folder / "maze.toml").write_text(
        f'renderer = "raycast"\nfps = 3\nmap = """\n{chr(10).join(map("".join, rows))}\n"""\n{keys}\n'
        f'wall = [{{symbol = "A", {a}}}, {{symbol = "B", {b}}}]\n' + f"camera = {{{camera}}}" * ("camera" not in keys)
    )
    return Playable(load_scene(folder / "maze.toml"))


def check(playable, keys):
    cycles = checked_cycles(compile_screen(playing_program(playable)), host_frames(playable, keys), keys)
    assert len(cycles) == len(keys) + 1


@pytest.mark.parametrize(
    ("seed", "keys"),
    list(
        enumerate(
            [
                'size = [128, 64]\npixel_size = 4\ndither = "bayer"',
                'size = [101, 47]\npixel_size = 4\ndither = "bayer"\nbackground = 0.6\nfade = 3',
                'size = [90, 40]\npixel_size = 6\ndither = "bayer"\nceiling = {texture = "a.png"}',
                'size = [50, 31]\npixel_size = 3\ndither = "threshold"\nfloor = {texture = "b.png"}',
                'size = [40, 24]\ndither = "bayer"\nexposure = 0.5\ncontrast = 1.2',
                'size = [104, 64]\npixel_size = 8\ndither = "bayer"\nfloor = {color = [0.9, 0.2, 0.1]}',
                'size = [24, 12]\npixel_size = 2\ndither = "atkinson"',
                'size = [3, 1]\npixel_size = 700\ndither = "bayer"',
            ]
        )
    ),
)
def test_walking_a_maze(tmp_path, seed, keys):
    check(maze(tmp_path, seed, keys), random.Random(seed).choices(ARROWS, k=10))


def test_a_large_open_map(tmp_path):
    keys = 'size = [64, 64]\npixel_size = 2\ndither = "bayer"\nfade = 0'
    check(maze(tmp_path, 3, keys, side=100, textured=False), ARROWS)


def test_keyframes_play_until_an_arrow_is_pressed(tmp_path):
    keys = 'size = [64, 32]\npixel_size = 4\ndither = "bayer"\nframes = 3\nfade = {0 = 2, 2 = 9}'
    camera = "camera = {position = {0 = [1.5, 1.5], 2 = [4.2, 3.1]}, angle = {0 = 0, 2 = -70}}"
    check(maze(tmp_path, 1, f"{keys}\n{camera}"), [0, 0, 0, 0, *ARROWS])


def test_keyframes_of_a_table_are_refused(tmp_path):
    with pytest.raises(HackError, match="keyframes of a wall's, floor's"):
        playing_program(maze(tmp_path, 1, "frames = 3\nfloor = {color = {0 = 0.1, 2 = 0.9}}"))


def test_a_still_is_drawn_by_blocks_too(tmp_path):
    playable = maze(tmp_path, 0, 'size = [128, 64]\npixel_size = 4\ndither = "bayer"')
    program = screen_program(playable.program(), playable.dither())
    assert program.blocks
    assert checked_cycles(compile_screen(program), host_frames(playable, []))


@pytest.mark.parametrize("dither", ["bayer", "floyd-steinberg", "stucki"])
def test_a_shader_with_state_and_time(tmp_path, dither):
    check(shader(tmp_path, COUNTER, dither=dither), [0, 65, 0, 32767, 130])


def test_a_wave_across_rows_that_are_evenly_spaced(tmp_path):
    text = "from vecfix import sin\ndef shade(p): return sin(p.p.y + p.x + p.time)"
    check(shader(tmp_path, f"SIZE, PIXEL_SIZE, DITHER, FRAMES = (32, 64), 4, 'bayer', 3\n{text}"), [0])


def test_an_animated_shader_repeats(tmp_path):
    text = "from vecfix import sin\nSIZE, FRAMES, FPS = (20, 8), 3, 7\n"
    text += "def shade(p):\n    return sin(p.time * 9 + p.u * p.v)"
    check(shader(tmp_path, text, dither="bayer", pixel_size=2), [0] * 7)


@pytest.mark.parametrize("dither", ["bayer", "atkinson"])
def test_frames_are_counted_and_never_cleared(tmp_path, dither):
    playable = shader(tmp_path, "SIZE, FRAMES = (40, 8), 2\ndef shade(p):\n    return p.u * p.v", dither=dither)
    computer = Computer(compile_screen(playing_program(playable)).rom)
    computer.ram[:-1] = 0x5A5A
    while computer.ram[15] != 1:
        assert not computer.resume(1000)
    expected = screen.pack(next(host_frames(playable, [])))
    while computer.ram[15] < 3:
        assert not computer.resume(97)
        assert np.array_equal(computer.screen, expected)


def test_a_fault_names_the_first_pixel_of_its_block(tmp_path):
    text = "SIZE, FRAMES, PIXEL_SIZE = (32, 16), 5, 4\n"
    text += "def shade(p):\n    return 1 / (abs(p.x - 22) + abs(p.y - 10) + 2 - p.frame)"
    compiled = compile_screen(playing_program(shader(tmp_path, text, dither="bayer")))
    *fine, last = (explain_fault(computer.ram, compiled.text) for computer in finished_frames(compiled, [0, 0]))
    assert fine == [None, None]
    assert last.endswith("shader.py:3, pixel (20, 8): division by zero")


@pytest.mark.parametrize(
    ("seed", "keys", "count"),
    [
        (0, "size = [128, 64]\npixel_size = 4\nbackground = 0.6\nfade = 3", 12),
        (7, "size = [90, 41]\npixel_size = 8\nceiling = {color = [0.9, 0.2, 0.1]}", 9),
        (5, "size = [40, 24]\nexposure = 0.5", 1),
    ],
)
def test_walking_among_sprites(tmp_path, seed, keys, count):
    rng = np.random.default_rng(seed)
    Image.fromarray(rng.choice(np.uint8([0, 0, 90, 255, 255]), (9, 6, 2))).save(tmp_path / "s.png")
    keys += '\ndither = "bayer"\ncamera = {position = [0.5, 3.5]}'
    places = rng.uniform((2, 2.5), (6, 4.5), (count, 2)).round().tolist()  # Some are equally far.
    sprites = (
        f"{{position = {place}, size = {rng.uniform(0.5, 3)}, elevation = {rng.uniform(-0.4, 0.4)}, "
        f"""color = {rng.random()}{', texture = "s.png"' * (number % 4 < 3)}}}"""
        for number, place in enumerate(places)
    )
    playable = maze(tmp_path, seed, f"{keys}\nsprite = [{', '.join(sprites)}]", textured=False)
    check(playable, [0, *ARROWS, *ARROWS[:2]])
    assert (next(host_frames(playable, [])) != next(host_frames(maze(tmp_path, seed, keys, 0, False), []))).any()


def frame_ends(computer, frames):
    """Yields the cycle at which each frame is counted, to within 200."""
    for _ in range(frames):
        count = computer.ram[15]
        while computer.ram[15] == count:
            assert not computer.run(200)
        yield computer.cycles


UNEVEN = """
from vecfix import Fix, Int32, for_each, sin, sqrt
SIZE, FPS, STATE = (16, 4), 2.5, (Int32(0), Fix(1))
def update(state, key):
    return state[0] + 23 & 63, for_each(state[0], lambda n, x: sqrt(x * x + n) / (sin(x) + 3), state[1])
def shade(p, state):
    return p.u * state[1] / 4
"""


@pytest.mark.parametrize("dither", ["bayer", "atkinson"])
def test_a_clock_holds_uneven_frames_to_their_fps(tmp_path, dither):
    playable = shader(tmp_path, UNEVEN, dither=dither)
    compiled = compile_screen(playing_program(playable, clock=1_500_000))
    cycles = checked_cycles(compiled, host_frames(playable, [0] * 8), [0] * 8)[1:]
    assert 600_000 <= min(cycles) <= max(cycles) < 660_000


def test_a_frame_that_is_late_does_not_wait(tmp_path):
    playable = shader(tmp_path, UNEVEN, dither="bayer")
    free, paced = (
        checked_cycles(compile_screen(playing_program(playable, clock=clock)), host_frames(playable, [0] * 2), [0] * 2)
        for clock in (0, 100_000)
    )
    assert 40_000 < free[-1] < paced[-1] < 1.3 * free[-1]


KEY_SHOWN = """
SIZE, FPS, DITHER, STATE = (64, 16), 1, "threshold", 0
def update(state, key):
    return key
def shade(p, key):
    return key >> (p.x.to_int() & 15) & 1 == 0
"""


@pytest.mark.parametrize("clock", [0, 100_000])
@pytest.mark.parametrize("taps", ["aab", "abcdef"])
def test_taps_reach_the_frames_that_the_window_gives_them(tmp_path, taps, clock):
    computer, window = (
        Computer(compile_screen(playing_program(shader(tmp_path, KEY_SHOWN), clock=clock)).rom),
        Keyboard(),
    )
    first, second = frame_ends(computer, 2)
    for code in map(ord, taps):
        window.press(code, code)
        window.release(code)
        for key in code, 0:
            computer.press(key)
            computer.run((second - first) // 13)
    _, *shown = (computer.screen[0] for _ in frame_ends(computer, 7))
    assert shown == [window.read() for _ in range(6)]


LETTERS = """
from pipelines import key_code
from vecfix import Int32, where
SIZE, DITHER, STATE = (16, 1), "threshold", 0
def update(state, key):
    return key
def shade(p, key):
    is_letter = (key >= key_code("a")) & (key <= key_code("z"))
    tests = key == key_code("d"), key_code("D") == key, key != key_code("d")
    tests += key == key_code("100"), key == 68, is_letter
    bits = sum(Int32(test) << place for place, test in enumerate(tests))
    bits += where(is_letter, key - key_code("a"), 0) << 8
    return bits >> (p.u * 16).to_int() & 1 == 0
"""


def test_a_letter_answers_to_either_case(tmp_path):
    playable = shader(tmp_path, LETTERS)
    expected = {"d": 0x32B, "D": 0x333, "Z": 0x1924, "[": 4, "$": 4}
    keys = [*map(key_code, expected)]
    assert keys == [*map(ord, expected)]
    assert [screen.pack(bits)[0] for bits in host_frames(playable, keys)][1:] == [*expected.values()]
    check(playable, keys)
    on_limbs = playable.program(0, playable.update()(playable.update().initial, 68, "limbs"))
    assert on_limbs.run(range(3), range(1), "limbs").tolist() == [[0, 0, 65536]]
