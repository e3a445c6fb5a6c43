"""Cycles and calls by routine, against the model of the chip."""

from collections import Counter

import pytest

from hack_target.assembler import assemble, assemble_with_symbols
from hack_target.emulator import Computer
from hack_target.errors import HackError
from hack_target.profile import routines
from tests.hack_target.jack_compiler import compile_jack
from tests.hack_target.test_emulator import Chip
from tests.hack_target.test_jack_size import translate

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


def shared_call(name, number):
    """As the course's own translator: the callee's address is handed to code that has no label."""
    return f"@{name} D=A @R14 M=D @RET_ADDRESS_CALL{number} D=A @2 0;JMP (RET_ADDRESS_CALL{number})"


COMPACT = (
    "@sys.init 0;JMP "
    "@SP AM=M+1 M=D @R14 A=M 0;JMP "  # call, at 2
    "@SP M=M-1 A=M+1 A=M 0;JMP "  # return, at 8
    "@R15 M=D @n D=M @END_LT D;JGE M=0 (END_LT) @R15 A=M 0;JMP "  # lt, at 13
    "(main.work) D=0 (LOOP_main.work) @RET_ADDRESS_LT0 D=A @13 0;JMP (RET_ADDRESS_LT0) @8 0;JMP "
    f"(sys.init) @256 D=A @SP M=D {shared_call('main.work', 0)} {shared_call('main.work', 1)} "
    "(sys.init$halt) @sys.init$halt 0;JMP (main.unused) @8 0;JMP"
).replace(" ", "\n")


@pytest.mark.parametrize("assembly", [COMPACT, None])
def test_a_compact_translator_shows_its_functions_and_shared_code(assembly):
    computer = Computer(assemble(COMPACT), profile=True)
    assert computer.run()
    found = {each.first: each for each in routines(computer, assembly)}
    assert {first: (found[first].cycles, found[first].calls) for first in (2, 8, 13, 23)} == {
        2: (12, 2), 8: (10, 2), 13: (18, 2), 23: (14, 2),
    }  # fmt: skip
    if assembly:
        names = ["(start)", "ROM[2-7]", "ROM[8-12]", "ROM[13-22]", "main.work", "sys.init"]
        assert [found[first].name for first in sorted(found)] == names


@pytest.mark.parametrize("spelling", ["RETURN_{}", "Main.ret{}", "Main.count$ret.{}", "T{}"])
def test_a_translators_own_labels_are_never_routines(spelling):
    source = """class Main {
        function int count(int n) { if (n > 0) { return Main.count(n - 1) + 1; } return 0; }
        function void main() { do Main.count(5); return; } }"""
    commands = [("call", "Main.main", 0), ("label", "STOP"), ("goto", "STOP"), *compile_jack(source)]
    code = " ".join(translate(command, spelling.format(n)) for n, command in enumerate(commands))
    assembly = f"@256 D=A @SP M=D {code}".replace(" ", "\n")
    computer = Computer(assemble(assembly), profile=True)
    assert computer.run()
    calls = {each.name: each.calls for each in routines(computer, assembly)}
    assert calls == {"(start)": 1, "Main.main": 1, "Main.count": 6}
