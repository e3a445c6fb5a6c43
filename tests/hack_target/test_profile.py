"""Cycles and calls by routine, against the model of the chip."""

from collections import Counter

import pytest

from hack_target.assembler import assemble, assemble_with_symbols
from hack_target.emulator import Computer
from hack_target.errors import HackError
from hack_target.profile import routines
from tests.hack_target.test_emulator import Chip

PROGRAM = (
    "@5 D=A @n M=D "
    "(main) @3 D=A @main.back D=A @R15 M=D @Math.count 0;JMP (main.back) @n MD=M-1 @main D;JGT @halt 0;JMP "
    "(Math.count) @i MD=M+1 @3 D=D&A @Math.count D;JNE (Math.count$DONE) (RETURN.1) @R15 A=M 0;JMP "
    "(unused) D=0 (halt) @halt 0;JMP"
).replace(" ", "\n")


def profile(limit, assembly):
    computer = Computer(assemble(PROGRAM), profile=True)
    computer.run(limit)
    return computer, routines(computer, assembly)


@pytest.mark.parametrize("limit", [1, 5, 13, 18, 19, 20, 77, 1000])
def test_cycles_and_calls_are_exact(limit):
    computer, found = profile(limit, PROGRAM)
    rom, symbols = assemble_with_symbols(PROGRAM)
    starts = {0: "(start)"} | {symbols[name]: name for name in ("main", "Math.count", "halt")}
    chip, cycles, calls, last = Chip(rom.tolist(), {}), Counter(), Counter(), None
    for _ in range(computer.cycles):
        name = starts[max(start for start in starts if start <= chip.pc)]
        cycles[name] += 1
        calls[name] += chip.pc in starts and name != last
        last = name
        chip.tick()
    assert {each.name: (each.cycles, each.calls) for each in found} == {n: (cycles[n], calls[n]) for n in cycles}
    assert [each.cycles for each in found] == sorted(cycles.values(), reverse=True)
    assert sum(each.share for each in found) == pytest.approx(1)


def test_without_labels_a_routine_is_what_was_called():
    _, found = profile(1000, None)
    assert [(each.name, each.calls) for each in found] == [("ROM[18-27]", 5), ("ROM[0-17]", 1), ("ROM[28-29]", 1)]


def test_profiling_must_be_asked_for():
    with pytest.raises(HackError, match="profile=True"):
        routines(Computer([0]))
