"""Arrays in a shader's state. The conformance tests hold random updates to plain Python."""

import pickle
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from hack_target.compiler import compile_screen
from pipelines import ShaderError, key_code, load_shader, render_shader
from pipelines.api.playing import Playable
from pipelines.batch import remote
from pipelines.examples import ROOT
from pipelines.hack_rom import playing_program
from pipelines.hack_rom.checking import checked_cycles, host_frames
from pipelines.state import Timeline, Update
from pipelines.state.update import as_inputs
from vecfix import FixError, Vec2, tabulate

START = """from vecfix import *
import numpy as np
SIZE, DITHER, STATE = (8, 4), "bayer", np.zeros((4, 8), int)
update = lambda s, key: s
shade = lambda p, s: s[p.y.to_int(), p.x.to_int()]
"""


def shader(folder, text):
    (folder / "s.py").write_text(START + text)
    return load_shader(folder / "s.py")


def played(shader, keys):
    """Returns the ROM and each frame's cycles. Its screens are checked against the host's."""
    compiled = compile_screen(playing_program(playable := Playable(shader)))
    return compiled, checked_cycles(compiled, host_frames(playable, keys), keys)


def test_arrays_are_made_and_changed_outside_a_shader():
    board = tabulate((2, 3), lambda row, column: 10 * row + column)
    assert board.at[1, 2].set(7).at[0, 0].add(0.5).tolist() == [[0.5, 1, 2], [10, 11, 7]]
    assert board.tolist() == [[0, 1, 2], [10, 11, 12]]
    assert tabulate(2, lambda i: Vec2(i, 3)).at[0].set(Vec2(5, 6)).to_float().tolist() == [[5, 6], [1, 3]]
    with pytest.raises(FixError, match="index 3 is outside a table of 3"):
        board.at[0, 3].set(1)


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("update = lambda s, key: s.at[1, 2].add(0.25)", [0, 0, 0.5]),
        ("update = lambda s, key: where(s > 0, s * 3, 1)", [3, 3, 3]),
        ("update = lambda s, key: 1", [1, 1, 1]),
        ("update = lambda s, key: where(key == 0, np.eye(4, 8), s)", [0, 1, 0]),
        ("update = lambda s, key: s.at[1, 0].set(for_each(32, lambda i, n: n + s[i // 8, i % 8], 1))", [2, 0, 0]),
        ("STATE = STATE == 1\nupdate = lambda s, key: ~s.at[1, 1].set(True)", [0, 0, 0]),
        ("STATE = STATE + 1e-9", [0, 0, 0]),
        (
            "STATE = Vec3.of(np.ones((4, 8, 3)))\nupdate = lambda s, key: s.at[1, 1].set(Vec3(1, 0, 2)) / 2",
            [[0.25] * 3, [0.5, 0, 1], [0.25] * 3],
        ),
    ],
)
def test_frame_2(tmp_path, text, row):
    loaded = shader(tmp_path, text)
    assert render_shader(loaded, 2).linear.tolist()[1][:3] == row
    played(loaded, [0, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("STATE = [[0] * 8] * 4", r"for an array in STATE, write Int32\("),
        ("STATE = [0] * 8\nupdate = lambda s, key: tabulate(8, abs)", "for an array in STATE"),
        ("STATE = np.zeros((4, 8, 3))", r"s.py:6: .* write Vec3.of"),
        ("STATE = tabulate((5000, 5000), min)", "limit of 16,777,216"),
        ("def update(s, key): s[1, 1] = 3", r"write board = board.at\[row, column\].set"),
        ("update = lambda s, key: s.at[1].set(2)", "an index for each dimension"),
        ("update = lambda s, key: tabulate((8, 4), minimum)", r"shape \(8, 4\) where STATE has one of shape \(4, 8\)"),
        ("update = lambda s, key: s + np.ones(8, int)", "do not mix"),
        ("update = lambda s, key: tabulate((4, 8), lambda r, c: s)", "index it"),
        ("update = lambda s, key: branch(s > 0, lambda: s, s)", "cannot test a whole array"),
        ("shade = lambda p, s: s", "index it"),
        ("shade = lambda p, s: Int32(STATE).at[0, 0].set(1)[0, 0]", "Only a shader's `update`"),
        ("shade = lambda p, s: s.at[0, 0].set(1)[0, 0]", "Only a shader's `update`"),
    ],
)
def test_mistakes(tmp_path, text, message):
    with pytest.raises(ShaderError, match=message):
        shader(tmp_path, text)


def test_a_fault_names_its_element(tmp_path):
    loaded = shader(tmp_path, "update = lambda s, key: tabulate((4, 8), lambda r, c: s[r, c + r])")
    with pytest.raises(FixError, match=r"s.py:6: .* frame 1, element \[1, 7\]: index 8 is outside a table of 8"):
        render_shader(loaded, 1)


def test_an_array_may_have_more_elements_than_a_loop_has_passes(tmp_path):
    text = "STATE = np.arange(70_000)\nupdate = lambda s, k: tabulate(70_000, lambda i: s[69_999 - i])\n"
    update = shader(tmp_path, text + "shade = lambda p, s: 1").update
    assert np.array_equal(as_inputs(update(update.initial, 0))[0], np.arange(70_000)[::-1])


@pytest.mark.parametrize(
    ("update", "most_cycles"),
    [
        ("where(key > 0, s.at[key & 63, 1].set(9).at[2, 2].set(key), s)", 5000),
        ("for_each(key & 3, lambda i, s: s.at[i, 0].set(key), s)", 5000),
        ("tabulate(s.shape, lambda r, c: maximum(s[r, c] - 1, 0)).at[1, 1].set(key)", 400_000),
    ],
)
def test_hack_updates_in_place_an_array_of_which_two_would_not_fit(tmp_path, update, most_cycles):
    loaded = shader(tmp_path, f"STATE = np.zeros((64, 100), int)\nupdate = lambda s, key: {update}")
    compiled, cycles = played(loaded, [1, 2, 0])
    assert compiled.sizes.ram < 8000 and max(cycles[1:]) < most_cycles


def test_a_timeline_keeps_few_large_states(monkeypatch):
    monkeypatch.setattr("pipelines.state.timeline._MOST_CELLS", 8 * 100)
    monkeypatch.setattr(Update, "__call__", lambda _, state, *rest: (state[0] + 1, state[1]))
    timeline = Timeline(lambda _: Update(None, (), (0, bytes(4 * 99))))
    for frame in 20_000, 19_000, 3, 7777, 25_000:
        assert timeline.state_at(frame)[0] == frame
        assert len(timeline._checkpoints) <= 8


def test_a_worker_is_not_asked_to_keep_a_frame_s_state(tmp_path):
    program = shader(tmp_path, "STATE = np.arange(40_000).reshape(200, 200)").program()
    assert list(remote.pack(program).shared.values()) == [program.graph]
    assert pickle.loads(pickle.dumps(program)).run(range(2), range(1, 2), "fused").tolist() == [[200 << 16, 201 << 16]]


def test_a_batch_in_processes(vecfix):
    Path("s.py").write_text(START + "update = lambda s, key: s.at[1, key].add(1)")
    Path("a.keys").write_text("03 2\n05")
    assert vecfix("shade", "s.py", "-f", "npy", "--keys", "a.keys", "--scheduler", "processes", "-j", 1).exit_code == 0
    assert (np.load("out/s/0003.npy")[1] >> 16).tolist() == [0, 0, 0, 2, 0, 1, 0, 0]


def test_life_follows_conway_s_rules():
    life = load_shader(ROOT / "life.py")
    timeline = life.timeline()
    boards = [as_inputs(timeline.state_at(frame))[0].reshape(16, 32) != 0 for frame in range(9)]
    for board, following in pairwise(boards):
        around = sum(np.roll(board, (y, x), (0, 1)).astype(int) for y in (-1, 0, 1) for x in (-1, 0, 1) if x or y)
        assert board.any() and np.array_equal(following, (around == 3) | (board & (around == 2)))
    assert max(played(life, [0, 0, key_code("space")])[1]) <= 1_000_000


def test_snake_grows_scores_and_starts_again():
    snake = load_shader(ROOT / "snake.py")
    keys = [0] * 8 + [key_code("up")] * 7 + [0, key_code("space")]
    timeline = snake.timeline(keys)
    board, row, column, down, right, score, *_ = as_inputs(timeline.state_at(16))
    assert [np.count_nonzero(board), row, column, down, right, score] == [5, 2, 12, 0, 0, 1]
    assert timeline.state_at(17) == snake.update.initial
    assert max(played(snake, keys)[1]) <= 1_000_000
