"""Hot stretches of a ROM as machine code, through LLVM.

A block starts where jumps often land, and runs on through branches not taken. Each is a small function, which keeps
LLVM's time linear, and ends in a tail call of the next, which keeps A, D and the clock in registers. A block returns
to the interpreter before anything unusual: the keyboard, a bad address, cold code, or too few cycles left.
Going forwards spends at most a ROM's length of cycles, so only the jumps that may go back check for that many.
"""

import ctypes
import itertools
import operator
from collections.abc import Container
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from hack_target import interpreter as cpu
from hack_target import machine
from hack_target.errors import HackError
from vecfix.fused import jit

_HOT_ARRIVALS = 256
_LONGEST_BLOCK = 128
_MOST_BLOCKS_AT_ONCE = 1024  # Ctrl-C has to wait for LLVM.
_CONDITIONS = (None, "sgt", "eq", "sge", "slt", "ne", "sle")  # by jump bits
_FOLDS = {"add": operator.add, "and": operator.and_, "xor": operator.xor}
_ONES = 0xFFFF
_PARAMETERS = "ptr noalias %ram, ptr noalias %tables, i16 %a, i16 %d, i64 %clock"
_LIKELY = ', !prof !{!"branch_weights", i32 2000, i32 1}'

_Value = int | str  # a constant, or the name of an LLVM value
_serial_numbers = itertools.count()


def translate_hot_blocks(rom: NDArray[np.uint16], tables: NDArray[np.int64], count_jumps: bool) -> None:
    """Add blocks to the interpreter's tables for the hottest addresses that have none."""
    cpu.check_array("tables", tables, np.int64, cpu.TABLE_WORDS)
    arrivals = tables[cpu.ARRIVALS :][: len(rom)]
    hot = np.flatnonzero((arrivals >= _HOT_ARRIVALS) & (tables[cpu.BLOCKS :][: len(rom)] == 0))
    if hot.size:
        translate(rom, hot[np.argsort(-arrivals[hot])[:_MOST_BLOCKS_AT_ONCE]].tolist(), tables, count_jumps)


def translate(rom: NDArray[np.uint16], starts: list[int], tables: NDArray[np.int64], count_jumps: bool) -> None:
    """Add blocks that start at these addresses, and more where one would be too long."""
    cpu.check_array("tables", tables, np.int64, cpu.TABLE_WORDS)
    rom = machine.as_rom(rom)
    if not starts or not all(0 <= start < len(rom) for start in starts):
        raise HackError(f"blocks start at one or more of the ROM's {len(rom):,} addresses")
    words, batch, waiting = rom.tolist(), set(starts), sorted(starts, reverse=True)
    earlier = set(np.flatnonzero(tables[cpu.BLOCKS :][: len(rom)]).tolist())
    functions = {}
    while waiting:
        start = end = waiting.pop()
        while end < len(words) and (end == start or not (end in batch or end in earlier)):
            if end - start >= _LONGEST_BLOCK:
                batch.add(end)
                waiting.append(end)
                break
            end += 1
            if words[end - 1] & cpu.COMPUTE and words[end - 1] & cpu.JUMP == cpu.JUMP:
                break
        functions[start] = _Block(start, batch, len(words), count_jumps).write(words[start:end])

    name = f"hack_blocks_{next(_serial_numbers)}"
    pointers = ", ".join(f"ptr @block{start}" for start in functions)
    listing = f"@blocks = internal constant [{len(functions)} x ptr] [{pointers}]"
    finder = f"define i64 @{name}(ptr %unused) {{\nret i64 ptrtoint (ptr @blocks to i64)\n}}"
    module = "\n".join([*functions.values(), _exit(count_jumps), listing, finder])
    with ThreadPoolExecutor(1) as thread:  # On the main thread, Ctrl-C would be lost in a callback from LLVM.
        find_blocks = thread.submit(jit.build, name, module).result()
    blocks = list((ctypes.c_int64 * len(functions)).from_address(find_blocks(0)))
    cpu.translated_blocks.update(blocks)
    tables[cpu.BLOCKS :][list(functions)] = blocks


def _exit(count_jumps: bool) -> str:
    """The function that every block leaves by. Unless jumps are counted anyway, it warms the code that it leaves to."""
    return f"""
        define internal i64 @exit({_PARAMETERS}) nounwind {{
            %pc_word = getelementptr i64, ptr %tables, i64 {cpu.EXIT_PC}
            %pc = load i64, ptr %pc_word
            %arrivals = getelementptr i64, ptr %tables, i64 {cpu.ARRIVALS}
            %counter = getelementptr i64, ptr %arrivals, i64 %pc
            %count = load i64, ptr %counter
            %warmer = add i64 %count, {int(not count_jumps)}
            store i64 %warmer, ptr %counter
            %wide_a = zext i16 %a to i64
            %wide_d = zext i16 %d to i64
            %a_word = getelementptr i64, ptr %tables, i64 {cpu.EXIT_A}
            %d_word = getelementptr i64, ptr %tables, i64 {cpu.EXIT_D}
            store i64 %wide_a, ptr %a_word
            store i64 %wide_d, ptr %d_word
            ret i64 %clock
        }}"""


class _Block:
    """Writes one function, knowing A, D and the RAM cells it has met as constants or LLVM values."""

    def __init__(self, start: int, batch: Container[int], rom_length: int, count_jumps: bool) -> None:
        self._start, self._batch, self._rom_length, self._count_jumps = start, batch, rom_length, count_jumps
        self._lines: list[str] = []
        self._a: _Value = "%a"
        self._d: _Value = "%d"
        self._cells: dict[_Value, _Value] = {}
        self._cycles = 0

    def write(self, words: list[int]) -> str:
        if all(self._instruction(pc, word) for pc, word in enumerate(words, self._start)):
            self._go_to(self._start + len(words), jumps=0)
        return "\n".join([f"define internal i64 @block{self._start}({_PARAMETERS}) nounwind {{", *self._lines, "}"])

    def _instruction(self, pc: int, word: int) -> bool:
        """Says whether the next instruction can be reached."""
        if not word & cpu.COMPUTE:
            self._a = word
            self._cycles += 1
            return True

        address, jump = self._a, word & cpu.JUMP
        uses_m = word & (cpu.READ_M | cpu.WRITE_M)
        if uses_m or jump:
            bound = machine.KEYBOARD if uses_m else machine.ROM_WORDS
            if isinstance(address, str):
                self._leave_unless(self._let(f"icmp ult i16 {address}, {bound}"), pc, jumps=0)
            elif address >= bound:
                self._leave(pc, jumps=0)
                return False

        out = self._compute(word, self._load(address) if word & cpu.READ_M else address)
        if word & cpu.WRITE_M:
            self._store(address, out)
        self._a = out if word & cpu.WRITE_A else self._a
        self._d = out if word & cpu.WRITE_D else self._d
        self._cycles += 1
        if jump == cpu.JUMP:
            self._jump(pc, address)
        elif jump:
            not_taken = self._branch(self._let(f"icmp {_CONDITIONS[jump]} i16 {out}, 0"))
            self._jump(pc, address)
            self._lines.append(not_taken)
        return jump != cpu.JUMP

    def _compute(self, word: int, y: _Value) -> _Value:
        x = self._operate("xor", 0 if word & cpu.ZERO_X else self._d, _ONES if word & cpu.NOT_X else 0)
        y = self._operate("xor", 0 if word & cpu.ZERO_Y else y, _ONES if word & cpu.NOT_Y else 0)
        out = self._operate("add" if word & cpu.ADD else "and", x, y)
        return self._operate("xor", out, _ONES if word & cpu.NOT_OUT else 0)

    def _operate(self, operation: str, x: _Value, y: _Value) -> _Value:
        if isinstance(x, int) and isinstance(y, int):
            return _FOLDS[operation](x, y) & _ONES
        identity = _ONES if operation == "and" else 0
        return x if y == identity else y if x == identity else self._let(f"{operation} i16 {x}, {y}")

    def _load(self, address: _Value) -> _Value:
        if address not in self._cells:
            self._cells[address] = self._let(f"load i16, ptr {self._cell(address)}")
        return self._cells[address]

    def _store(self, address: _Value, value: _Value) -> None:
        self._lines.append(f"store i16 {value}, ptr {self._cell(address)}")
        # Only two constant addresses are sure to differ.
        kept = self._cells.items() if isinstance(address, int) else ()
        self._cells = {cell: held for cell, held in kept if isinstance(cell, int)} | {address: value}

    def _cell(self, address: _Value) -> str:
        return self._let(f"getelementptr i16, ptr %ram, i64 {self._widen(address)}")

    def _table_word(self, table: int, address: _Value) -> str:
        if isinstance(address, int):
            return self._let(f"getelementptr i64, ptr %tables, i64 {table + address}")
        first = self._let(f"getelementptr i64, ptr %tables, i64 {table}")
        return self._let(f"getelementptr i64, ptr {first}, i64 {self._widen(address)}")

    def _jump(self, pc: int, target: _Value) -> None:
        if self._count_jumps:
            self._count(cpu.DEPARTURES, pc)
            self._count(cpu.ARRIVALS, target)
        self._go_to(target, jumps=1)

    def _go_to(self, target: _Value, jumps: int) -> None:
        if isinstance(target, int) and target in self._batch:
            if target < self._start + self._cycles:
                self._leave_unless(self._has_time(), target, jumps)
            self._call(f"@block{target}", jumps)
            return
        # Selects, as LLVM's time goes by the number of branches.
        block = self._let(f"load ptr, ptr {self._table_word(cpu.BLOCKS, target)}")
        ready = self._let(f"and i1 {self._let(f'icmp ne ptr {block}, null')}, {self._has_time()}")
        self._note_pc(target)
        self._call(self._let(f"select i1 {ready}, ptr {block}, ptr @exit"), jumps)

    def _has_time(self) -> str:
        return self._let(f"icmp sge i64 %clock, {(self._cycles + self._rom_length) << cpu.CYCLE_SHIFT}")

    def _count(self, table: int, address: _Value) -> None:
        counter = self._table_word(table, address)
        count = self._let(f"load i64, ptr {counter}")
        self._lines.append(f"store i64 {self._let(f'add i64 {count}, 1')}, ptr {counter}")

    def _call(self, block: str, jumps: int) -> None:
        arguments = f"ptr %ram, ptr %tables, i16 {self._a}, i16 {self._d}, i64 {self._clock(jumps)}"
        self._lines.append(f"ret i64 {self._let(f'musttail call i64 {block}({arguments})')}")

    def _leave_unless(self, condition: str, pc: _Value, jumps: int) -> None:
        number = len(self._lines)
        self._lines += [f"br i1 {condition}, label %stay{number}, label %leave{number}{_LIKELY}", f"leave{number}:"]
        self._leave(pc, jumps)
        self._lines.append(f"stay{number}:")

    def _leave(self, pc: _Value, jumps: int) -> None:
        self._note_pc(pc)
        self._call("@exit", jumps)

    def _note_pc(self, pc: _Value) -> None:
        self._lines.append(f"store i64 {self._widen(pc)}, ptr {self._table_word(cpu.EXIT_PC, 0)}")

    def _clock(self, jumps: int) -> str:
        return self._let(f"add i64 %clock, {jumps - (self._cycles << cpu.CYCLE_SHIFT)}")

    def _widen(self, word: _Value) -> _Value:
        return word if isinstance(word, int) else self._let(f"zext i16 {word} to i64")

    def _branch(self, condition: str) -> str:
        """Open the side where the condition holds, and give the label of the other."""
        number = len(self._lines)
        self._lines += [f"br i1 {condition}, label %then{number}, label %else{number}", f"then{number}:"]
        return f"else{number}:"

    def _let(self, expression: str) -> str:
        name = f"%v{len(self._lines)}"
        self._lines.append(f"{name} = {expression}")
        return name
