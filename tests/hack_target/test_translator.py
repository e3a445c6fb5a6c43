"""Translated blocks against the model of the chip, and long runs against the interpreter alone."""

import _thread
import random
import threading

import numpy as np
import pytest

from hack_target import emulator, translator
from hack_target import interpreter as cpu
from hack_target.assembler import assemble
from hack_target.emulator import Computer
from hack_target.errors import AddressError
from hack_target.keyboard import KeyChange, Typist
from tests.hack_target.test_emulator import EDGES, KEYBOARD, Chip

SECTION = 24  # instructions
A_IS_D = int(assemble("A=D")[0])


def random_rom(generator, sections):
    """Short loops of any instructions, which mostly keep to their own section and to low RAM."""
    rom = []
    for first in range(0, sections * SECTION, SECTION):
        while len(rom) < first + SECTION - 2:
            word = generator.randrange(0xE000, 0x10000) & ~(0b111 * (generator.random() < 0.7))
            address = first + generator.randrange(SECTION) if word & 0b111 else generator.randrange(8)
            address = generator.choice(EDGES[:7]) if generator.random() < 0.03 else address
            rom += generator.choices([[address], [], [A_IS_D]], [16, 3, 1])[0] + [word]
        rom[first + SECTION - 2 :] = assemble(f"@{first}\n0;JMP").tolist()
    return np.array(rom, np.uint16)


@pytest.mark.parametrize("count_jumps", [False, True])
def test_random_programs(count_jumps, monkeypatch):
    monkeypatch.setattr(translator, "_LONGEST_BLOCK", 9)
    generator = random.Random(count_jumps)
    rom = random_rom(generator, sections=60)
    tables = np.zeros(cpu.TABLE_WORDS, np.int64)
    starts = generator.sample(range(len(rom)), len(rom) // 3)  # so other jumps land inside a block
    for batch in (starts[::2], starts[1::2]):
        translator.translate(rom, batch, tables, count_jumps)

    outcomes, translated_runs = set(), 0
    for _ in range(700):
        cells = {n: generator.randrange(generator.choice([len(rom), 65536])) for n in [*range(8), KEYBOARD]}
        ram, state = np.zeros(KEYBOARD + 1, np.uint16), np.zeros(cpu.STATE_WORDS, np.int64)
        ram[list(cells)] = list(cells.values())
        chip = Chip(rom.tolist(), cells)
        chip.pc = state[cpu.PC] = generator.randrange(len(rom))
        tables[cpu.DEPARTURES :], tables[cpu.EXIT_PC] = 0, -1
        limit = len(rom) + generator.randrange(500)
        outcome = cpu.execute(rom, ram, np.zeros(16384, np.uint16), state, tables, limit, False, True)

        executions = np.zeros(len(rom), int)
        first = chip.pc
        for _ in range(state[cpu.CYCLES]):
            executions[chip.pc] += 1
            chip.tick()
        written = {address: ram[address] for address in np.flatnonzero(ram)}
        assert (*state[[cpu.PC, cpu.A, cpu.D]], written) == chip.state()
        if count_jumps and chip.pc < len(rom):
            falls = np.append(0, executions - tables[cpu.DEPARTURES :][: len(rom)])[:-1]
            reached = falls + tables[cpu.ARRIVALS :][: len(rom)]
            reached[first] += 1
            reached[chip.pc] -= 1
            assert (reached == executions).all()
        if outcome == cpu.RUNNING:
            assert chip.cycles == limit
        elif outcome != cpu.HALTED:
            with pytest.raises(LookupError):
                chip.tick()
        outcomes.add(outcome)
        translated_runs += tables[cpu.EXIT_PC] >= 0
    assert outcomes >= {cpu.RUNNING, cpu.BAD_ACCESS, cpu.BAD_JUMP}
    assert translated_runs > 100


# Some 20 million cycles of calls, computed returns and branches on the data.
WORK = (
    "@40 D=A @n M=D (OUTER) @20000 D=A @i M=D (INNER) @INNER.back D=A @R15 M=D @MIX 0;JMP (INNER.back) "
    "@i MD=M-1 @INNER D;JGT @n MD=M-1 @OUTER D;JGT @LAST 0;JMP "
    "(MIX) @x D=M MD=D+M @MIX.done D;JGT @12345 D=A @x M=D+M (MIX.done) @R15 A=M 0;JMP (LAST) "
)
ENDINGS = {
    "falls off the end": "D=0",
    "idles": "(END) @END 0;JMP",
    "idles over three jumps": "(X) @Y 0;JMP (Z) @X 0;JMP (Y) @Z 0;JMP",
    "pushes and pops": "@256 D=A @SP M=D (L) @SP AM=M+1 M=0 M=!M @SP M=M-1 @L 0;JMP",
    "sweeps": "(L) @30000 D=A @0 M=D (SWEEP) @0 MD=M-1 @SWEEP D;JGT @L 0;JMP",
    "counts in D": "(L) D=D+1 @L 0;JMP",
    "blinks": "(L) @SCREEN M=-1 M=0 @L 0;JMP",
    "waits for a key": "(WAIT) @KBD D=M @WAIT D;JEQ @y M=D @0 0;JMP",
    "walks off the RAM": "(L) @at AM=M+1 D=M @L 0;JMP",
    "jumps off the ROM": "A=-1 0;JMP",
}


def finish(rom, limit, keys, profile):
    computer = Computer(rom, profile)
    try:
        outcome = Typist(computer, keys).run_until(limit)
    except AddressError as error:
        outcome = str(error)
    registers = computer.pc, computer.a, computer.d, computer.cycles, computer.waiting, computer.first_key_read
    counts = [counts.tolist() for counts in computer.jump_counts()] if profile else None
    return computer, (outcome, registers, computer.ram.tobytes(), counts)


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(emulator, "_JIT_THRESHOLD_CYCLES", 0)
    monkeypatch.setattr(emulator, "_SLICE_CYCLES", 1 << 20)
    monkeypatch.setattr(emulator, "_BURST_CYCLES", 3_000_001)


@pytest.mark.parametrize("profile", [False, True])
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_long_run_ends_as_if_interpreted(ending, profile, eager, monkeypatch):
    rom = assemble((WORK + ENDINGS[ending]).replace(" ", "\n"))
    keys = [KeyChange(65, 24_000_000), KeyChange(0, 25_000_000)] * (ending == "waits for a key")
    computer, translated = finish(rom, 50_000_003, keys, profile)
    assert computer._tables[cpu.EXIT_PC]
    monkeypatch.setattr(emulator, "_JIT_THRESHOLD_CYCLES", 10**12)
    assert finish(rom, 50_000_003, keys, profile)[1] == translated


def test_ctrl_c_stops_translated_code(eager):
    computer = Computer(assemble("(L)\n@0\nM=M+1\n@L\n0;JMP"))
    computer.run(10**7)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, _thread.interrupt_main).start()
        computer.resume(10**12)
    assert computer.ram[0] == (computer.cycles + 2) // 4 % 65536
