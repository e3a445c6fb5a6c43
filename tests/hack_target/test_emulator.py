"""The emulator, against a plain model of the CPU chip."""

import _thread
import random
import threading

import numpy as np
import pytest

from hack_target import emulator
from hack_target.assembler import assemble
from hack_target.emulator import Computer
from hack_target.errors import AddressError

KEYBOARD = 24576
EDGES = [0, 1, 2, 16384, KEYBOARD, KEYBOARD + 1, 0x7FFF, 0x8000, 0xFFFF]


class Chip:
    """The CPU's wiring on Python integers. The RAM is a dict of the cells in use."""

    def __init__(self, rom, ram):
        self.rom, self.ram = rom, dict(ram)
        self.pc = self.a = self.d = self.cycles = 0

    def state(self):
        return self.pc, self.a, self.d, {address: value for address, value in self.ram.items() if value}

    def tick(self):
        word = self.rom[self.pc]
        compute, _, _, use_m, zx, nx, zy, ny, f, no, to_a, to_d, to_m, lt, eq, gt = (b == "1" for b in f"{word:016b}")
        if compute:
            x, y = self.d, self.ram.get(self.a, 0) if use_m else self.a
            x, y = x * (not zx), y * (not zy)
            x, y = 65535 - x if nx else x, 65535 - y if ny else y
            out = (x + y) % 65536 if f else x & y
            out = 65535 - out if no else out
            jump = (lt and out >= 32768) or (eq and out == 0) or (gt and 0 < out < 32768)
            if ((use_m or to_m) and self.a > KEYBOARD) or (jump and self.a > 32767):
                raise LookupError
            if to_m and self.a != KEYBOARD:
                self.ram[self.a] = out
            self.pc, self.a, self.d = self.a if jump else self.pc + 1, out if to_a else self.a, out if to_d else self.d
        else:
            self.pc, self.a = self.pc + 1, word
        self.cycles += 1


def assert_agrees(rom, ram, limit):
    computer, chip = Computer(rom), Chip(rom, ram)
    for address, value in ram.items():
        computer.ram[address] = value
    try:
        assert computer.run(limit) or computer.cycles == limit
        faulted = False
    except AddressError:
        faulted = True
    for _ in range(computer.cycles):
        chip.tick()

    assert (computer.pc, computer.a, computer.d) == (chip.pc, chip.a, chip.d), rom
    assert all(computer.ram[address] == value for address, value in chip.ram.items()), rom
    assert np.count_nonzero(computer.ram) == sum(map(bool, chip.ram.values())), rom
    if faulted:
        with pytest.raises(LookupError):
            chip.tick()
    elif computer.halted and chip.pc < len(rom):
        last = chip.state()
        assert any(chip.tick() or chip.state() == last for _ in range(limit)), rom
    return "faulted" if faulted else "halted" if computer.halted else "running"


def test_every_compute_instruction():
    generator = random.Random(3)
    d_is_a, d_is_not_a, a_is_a, a_is_not_a = assemble("D=A\nD=!A\nA=A\nA=!A").tolist()
    for word in range(0x8000, 0x10000):
        d, m = (generator.choice([generator.choice(EDGES), generator.randrange(65536)]) for _ in range(2))
        a = generator.choice(EDGES) if generator.random() < 0.25 else generator.randrange(KEYBOARD)
        set_d = [d, d_is_a] if d < 0x8000 else [65535 - d, d_is_not_a]
        set_a = [a, a_is_a] if a < 0x8000 else [65535 - a, a_is_not_a]
        assert_agrees([*set_d, *set_a, word], {a: m} if a <= KEYBOARD else {}, limit=5)


def test_every_constant():
    computer = Computer(np.arange(32768))
    for word in range(32768):
        computer.run(1)
        assert (computer.a, computer.pc) == (word, word + 1)


@pytest.mark.parametrize("slice_cycles", [1, 7, 1000])
def test_random_programs(slice_cycles, monkeypatch):
    monkeypatch.setattr(emulator, "_SLICE_CYCLES", slice_cycles)
    generator = random.Random(slice_cycles)
    outcomes = set()
    for _ in range(200):
        rom = []
        for _ in range(20):
            no_jump = 0b111 * (generator.random() < 0.7)
            rom += [generator.randrange(40)] * (generator.random() < 0.9)
            rom += [generator.randrange(0xE000, 0x10000) & ~no_jump]
        rom += assemble("@0\n0;JMP").tolist()
        outcomes.add(assert_agrees(rom, {n: generator.randrange(65536) for n in range(40)}, limit=300))
    assert outcomes == {"faulted", "halted", "running"}


def start(program):
    return Computer(assemble(program.replace(" ", "\n")))


def test_writing_a_uses_the_old_a_for_m_and_the_jump():
    computer = start("@7 AM=A+1;JMP")
    computer.run(2)
    assert (computer.pc, computer.a, computer.ram[7], computer.ram[8]) == (7, 8, 8, 0)


@pytest.mark.parametrize(
    ("program", "halts"),
    [
        ("(END) @END 0;JMP", True),
        ("@1 0;JMP", True),
        ("@2 D=A @0 M=D", True),
        ("@5 D=A (END) @END M=D;JMP", True),
        ("(X) @Y 0;JMP (Z) @X 0;JMP (Y) @Z 0;JMP", True),
        ("@30000 D=A (WAIT) @WAIT D=D-1;JGT (END) @END 0;JMP", True),
        ("@256 D=A @SP M=D (L) @SP AM=M+1 M=0 M=!M @SP M=M-1 @L 0;JMP", True),
        ("(L) @8192 D=A @0 M=D (SWEEP) @0 MD=M-1 @SWEEP D;JGT @L 0;JMP", True),
        ("(L) D=D+1 @L 0;JMP", False),
        ("(L) @0 M=M+1 @L 0;JMP", False),
        ("(L) @SCREEN M=-1 M=0 @L 0;JMP", False),
    ],
)
def test_halted_means_that_the_state_repeats_under_a_still_screen(program, halts, monkeypatch):
    whole, sliced = start(program), start(program)
    assert whole.run(1_000_003) == whole.halted == halts
    assert (whole.cycles == 1_000_003) != halts
    monkeypatch.setattr(emulator, "_SLICE_CYCLES", 333)
    assert (sliced.run(1_000_003), sliced.cycles) == (halts, whole.cycles)


def test_a_key_wakes_a_waiting_program():
    computer = start("(WAIT) @KBD D=M @WAIT D;JEQ @0 M=D @KBD M=0")
    assert computer.run()
    computer.ram[KEYBOARD] = 65
    assert computer.run()
    assert computer.ram[0] == computer.ram[KEYBOARD] == 65


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("@24577 D=M", r"instruction 1 \(D=M\).* RAM\[24577\]"),
        ("@0 A=-1 M=1", r"instruction 2 \(M=1\).* RAM\[65535\]"),
        ("A=-1 0;JMP", r"instruction 1 \(0;JMP\).* jumps to 65535"),
    ],
)
def test_a_bad_address_names_the_instruction(program, message):
    with pytest.raises(AddressError, match=message):
        start(program).run()


def test_ctrl_c_stops_a_long_run():
    computer = start("(L) @0 M=M+1 @L 0;JMP")
    computer.run(1)
    limit = 10**10
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, _thread.interrupt_main).start()
        computer.run(limit)
    assert computer.cycles < limit
