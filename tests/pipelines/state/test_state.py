"""`STATE`, `update` and recordings of keys."""

import json
from pathlib import Path

import numpy as np
import pytest

from pipelines import PipelineError, ShaderError, load_shader, render_shader
from pipelines.examples import ROOT
from pipelines.state import Recording, Update, key_code
from tests.conformance.hack import BACK_ENDS, run_on
from vecfix import Int32, kernel
from vecfix.splicing import splice

COUNTER = """
from vecfix import *
SIZE, FRAMES = (1, 1), 4
STATE = {"sum": 0, "p": Vec2(0, 1), "half": 0}
def update(state, key):
    state["sum"] += key
    return {"half": state["half"] + 0.5, "p": state["p"].yx, "sum": state["sum"]}
def shade(pixel, state):
    return state["sum"], state["p"].x, state["half"]
"""


def light(frame):
    return (np.load(f"out/s/{frame:04}.npy")[0, 0] / 65536).tolist()


@pytest.fixture
def run(vecfix):
    Path("s.py").write_text(COUNTER)
    Path("a.keys").write_text("\ufeff# a comment\r\n\r\nA 2\r\n NONE\r\nLeft 2  # turn\r\n")
    return lambda *words: vecfix("shade", "s.py", "-f", "npy", "--json", *words)


def test_without_keys_none_is_held(run):
    run()
    assert [light(frame) for frame in range(4)] == [[0, frame % 2, frame / 2] for frame in range(4)]
    shader = load_shader("s.py")
    assert [render_shader(shader, frame).linear.tolist()[0][0][2] for frame in (3, 1)] == [1.5, 0.5]


@pytest.mark.parametrize("words", [(), ("--engine", "limbs"), ("--frames", "3,5"), ("--scheduler", "processes")])
def test_a_recording_gives_the_same_frames_in_any_way(run, words):
    assert run("--keys", "a.keys", *words).exit_code == 0
    assert [light(3), light(5)] == [[130, 1, 1.5], [390, 1, 2.5]]
    assert not Path("out/s/0006.npy").exists()


def test_each_frame_costs_one_update(run, monkeypatch):
    calls, step = [], Update.__call__
    monkeypatch.setattr(Update, "__call__", lambda *arguments: calls.append(1) or step(*arguments))
    run("--keys", "a.keys", "--count", 30)
    assert len(calls) == 29
    assert light(29) == [390, 1, 14.5]


def test_the_keys_and_the_update_count_for_reruns(run):
    def statuses():
        return {json.loads(line)["status"] for line in run("--keys", "a.keys").stdout.splitlines()}

    assert [statuses(), statuses()] == [{"rendered"}, {"skipped"}]
    Path("a.keys").write_text("B 5")
    assert statuses() == {"rendered"}
    Path("s.py").write_text(COUNTER.replace("+ 0.5", "+ 0.25"))
    assert statuses() == {"rendered"}
    assert light(5) == [330, 1, 1.25]


def test_keys_need_state(run):
    Path("s.py").write_text("def shade(p): return 1")
    assert "--keys needs" in run("--keys", "a.keys").stderr


def test_a_fault_in_the_update_names_its_frame_and_line(run):
    Path("s.py").write_text("FRAMES, STATE = 5, 2\nupdate = lambda s, k: s - 1 + 0 * (1 / s)\nshade = lambda p, s: s")
    assert "s.py:2: div, the update for frame 3: division by zero" in run("--engine", "limbs", "--size", "1x1").stderr


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("STATE = 'a'", "s.py:4: STATE must be numbers"),
        ("STATE = ()", "s.py:4: STATE holds no value"),
        ("def update(s, k): pass", "s.py:4: TypeError: update must return"),
        ("def update(s, k): return 1", "update cannot return 1"),
        ("def update(s, k): return 1, 2, 3", "same structure"),
        ("def update(s): return s", r"write def update\(state, key\)"),
        ("def shade(p): return 1", r"write def shade\(pixel, state\)"),
        ("del update", "or two if it has STATE and update"),
    ],
)
def test_mistakes(tmp_path, source, message):
    (path := tmp_path / "s.py").write_text(f"STATE = 0, 0\nupdate = lambda s, k: s\nshade = lambda p, s: 1\n{source}")
    with pytest.raises(ShaderError, match=message):
        load_shader(path)


def test_every_key_survives_a_recording(tmp_path):
    recording = Recording((*range(200), 0, 0, 32767))
    (tmp_path / "k").write_text(recording.text())
    assert Recording.read(tmp_path / "k") == recording


@pytest.mark.parametrize("line", ["up two", "up -1", "north 3", "up 99999"])
def test_a_bad_recording_names_its_line(tmp_path, line):
    (tmp_path / "k").write_text(f"up\n{line}")
    with pytest.raises(PipelineError, match="k:2: "):
        Recording.read(tmp_path / "k")


@pytest.mark.parametrize("engine", BACK_ENDS)
def test_the_game_can_be_played_and_is_the_same_on_every_back_end(engine):
    update = load_shader(ROOT / "bricks.py").update
    states, keys = [update.initial], []
    for _ in range(400):
        bat, ball = states[-1][:2]
        keys.append(key_code("left" if ball < bat else "right"))
        states.append(update(states[-1], keys[-1]))
    lives, *bricks = states[-1][5:]
    assert lives == 3 and sum(row.bit_count() for row in bricks) < 50
    step = kernel(lambda *inputs: splice(update.graph, inputs))
    results = run_on(engine, step, *Int32(np.transpose(states[:-1])[:, None, ::3]), Int32([keys[::3]]))
    assert np.array_equal([each.raw[0] for each in results], np.transpose(states[1:])[:, ::3])
