"""VM steps that Jack classes take to draw 16x16 pixels, counted on the tests' compiler and VM.

The peer is what the course's bitmap editor writes: a `Memory.poke` a word, each one step in the built-in OS.
"""

from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Any

import numpy as np

from benchmarks.harness import Figure
from hack_target.jack import jack_class, sprite_class
from hack_target.jack.data import distinct_frames, literal
from hack_target.screen import WORDS

TARGET = 170


def _machine(source: str) -> Any:
    # By name, so that the tests stay outside the type checker's reach.
    code = resolve_name("tests.hack_target.jack_compiler:compile_jack")(source)
    return resolve_name("tests.hack_target.jack_vm:Machine")(code, [0] * WORDS, has_heap=True)


def _steps(machine: Any, function: str, *arguments: int) -> int:
    before = machine.steps
    machine.call(function, *arguments)
    return machine.steps - before


def figures() -> Iterator[Figure]:
    frames = np.random.default_rng(0).random((8, 16, 16)) < 0.5
    frames[:, :, -1] = np.arange(16) % 2  # Half of the words are negative, which costs each a step.
    picture, worst = frames[0], frames[0] & (np.arange(16) < 15)
    disc = np.hypot(*(np.indices((16, 16)) - 7.5)) < 8

    (rows,) = distinct_frames([picture])
    pokes = "".join(f"do Memory.poke(at + {32 * y}, {literal(word)});" for y, (word,) in enumerate(rows))
    body = f"var int at; let at = 16384 + location; {pokes} return;"
    # The machine has no poke, so the count is that of straight-line code: its commands.
    source = f"class P {{ function void draw(int location) {{ {body} }} }}"
    peer = len(resolve_name("tests.hack_target.jack_compiler:compile_jack")(source))

    def figure(name: str, steps: int, at_most: int | None = None) -> Figure:
        return Figure(name, steps, "steps", at_most, detail=f"{steps / peer:.1f} of Memory.poke's {peer}")

    for label, bits in ("noise", picture), ("worst case", worst):
        machine = _machine(jack_class("A", [bits]).text)
        for function, arguments in ("draw", ()), ("drawTo", (3205,)), ("drawAt", (5, 100)):
            yield figure(f"jack {function}, {label}", _steps(machine, f"A.{function}", *arguments), TARGET)
    yield figure("jack drawAt, across an edge", _steps(machine, "A.drawAt", 5, -1))
    for count in 4, 8:
        machine = _machine(jack_class("A", list(frames[:count])).text)
        steps = max(_steps(machine, "A.drawFrameTo", i, 3205) for i in range(count))
        yield figure(f"jack drawFrameTo, slowest of {count} frames", steps)

    for label, mask in ("opaque", np.ones_like(disc)), ("masked", disc):
        machine = _machine(sprite_class("A", [picture], [mask]).text)
        sprite = machine.call("ASprite.new")
        for place, x in ("word-aligned", 80), ("8 pixels on", 88):
            for time in "first", "again":
                yield figure(f"{label} show, {place}, {time}", _steps(machine, "ASprite.show", sprite, 0, x, 100))
                hide = _steps(machine, "ASprite.hide", sprite)
            yield figure(f"{label} hide, {place}", hide)
