"""A wait takes exactly the cycles asked for, as the emulator counts them."""

import pytest

from hack_target import delay
from hack_target.assembler import assemble_with_symbols
from hack_target.emulator import Computer


def assert_takes(cycles):
    rom, symbols = assemble_with_symbols("\n".join(delay.delay(cycles, "WAIT")))
    patient, hurried = Computer(rom), Computer(rom)
    assert patient.run()
    assert (patient.cycles, patient.pc) == (cycles, len(rom))
    delay.fast_forward(hurried, cycles, symbols)
    assert hurried.pc == len(rom)
    assert hurried.cycles < 100_000


@pytest.mark.parametrize("first", [0, 32_765, 65_545, 10**6])
def test_waits_around_each_change_of_shape(first):
    for cycles in range(first, first + 20):
        assert_takes(cycles)


def test_deep_loops_in_miniature(monkeypatch):
    monkeypatch.setattr(delay, "_MAX_COUNT", 3)
    for cycles in range(700):
        assert_takes(cycles)
