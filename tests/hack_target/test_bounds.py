"""Arrays of the wrong shape, type or size never reach code that does not check its indexes."""

import numpy as np
import pytest

from hack_target import interpreter as cpu
from hack_target import screen, translator, verifier
from hack_target.emulator import Computer
from hack_target.errors import HackError

ROM = np.array([0, 0xEA87], np.uint16)  # a loop
WORDS, BITS = np.zeros(8192, np.uint16), np.ones((2, 2), bool)


def memory():
    sizes = {"ram": (24577, "u2"), "snapshot": (16384, "u2"), "state": (cpu.STATE_WORDS, "i8")}
    arrays = {name: np.zeros(*size) for name, size in sizes.items()}
    return {"rom": ROM, **arrays, "tables": np.zeros(cpu.TABLE_WORDS, np.int64)}


def execute(**changes):
    return cpu.execute(**memory() | changes, budget=100, stop_in_loop=True, use_jit=True)


@pytest.mark.parametrize("name", ["ram", "snapshot", "state", "tables"])
@pytest.mark.parametrize(
    "spoil", [lambda a: a[:-1], lambda a: a.astype("i1"), lambda a: a[::-1], lambda a: a[None], lambda a: a.tolist()]
)
def test_the_interpreter_checks_each_array(name, spoil):
    assert execute() == cpu.HALTED
    with pytest.raises(HackError, match="array of"):
        execute(**{name: spoil(memory()[name])})


@pytest.mark.parametrize(
    "call",
    [
        lambda: execute(rom=np.zeros(40_000, np.uint16)),
        lambda: execute(state=np.full(cpu.STATE_WORDS, -1)),
        lambda: execute(tables=np.ones(cpu.TABLE_WORDS, np.int64)),
        lambda: translator.translate(ROM, [-1], memory()["tables"], True),
        lambda: translator.translate(ROM, [2], memory()["tables"], True),
        lambda: translator.translate_hot_blocks(ROM, np.zeros(9, np.int64), True),
        lambda: Computer(np.zeros(32769, int)),
        lambda: Computer([0.5]),
        lambda: Computer(ROM).press(1 << 16),
        lambda: screen.pack(np.ones((2, 2, 2), bool)),
        lambda: screen.pack(np.ones((257, 1), bool)),
        lambda: screen.unpack(WORDS[1:]),
        lambda: verifier.verify(WORDS[1:], BITS),
        lambda: verifier.verify(WORDS, BITS[0]),
    ],
)
def test_nonsense_is_refused(call):
    with pytest.raises(HackError):
        call()
