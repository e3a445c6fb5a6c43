"""Translates a ROM's hot code to the host's, through LLVM, for the emulator.

A block is a superblock: it starts at a frequent jump target and continues past conditional jumps. Each is a small
function, which keeps compile time linear, and tail-calls the next, which keeps A, D and the fuel in registers. It exits
to the interpreter before a keyboard access, a bad address or untranslated code, or when fuel is low. Only backward and
indirect jumps check the fuel, for `len(rom)` cycles, the most that can run between two checks.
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
_MAX_BATCH_BLOCKS = 1024  # Ctrl-C has to wait for LLVM.
_CONDITIONS = (None, "sgt", "eq", "sge", "slt", "ne", "sle")  # by jump bits
_FOLDS = {"add": operator.add, "and": operator.and_, "xor": operator.xor}
_ONES = 0xFFFF
_PARAMETERS = "ptr noalias %ram, ptr noalias %tables, i16 %a, i16 %d, i64 %fuel"
_LIKELY = ', !prof !{!"branch_weights", i32 2000, i32 1}'

_Value = int | str  # a constant, or the name of an LLVM value
_serial_numbers = itertools.count()


def translate_hot_blocks(rom: NDArray[np.uint16], tables: NDArray[np.int64], count_jumps: bool) -> None:
    """Add blocks to the interpreter's tables for the hottest addresses that have none."""
    cpu.check_array("tables", tables, np.int64, cpu.TABLE_WORDS)
    arrivals = tables[cpu.ARRIVALS :][: len(rom)]
    hot = np.flatnonzero((arrivals >= _HOT_ARRIVALS) & (tables[cpu.BLOCKS :][: len(rom)] == 0))
    if hot.size:
        translate(rom, hot[np.argsort(-arrivals[hot])[:_MAX_BATCH_BLOCKS]].tolist(), tables, count_jumps)


def translate(rom: NDArray[np.uint16], starts: list[int], tables: NDArray[np.int64], count_jumps: bool) -> None:
    """Translate a block at each of these ROM addresses, and enter it in `tables`. Long blocks are split."""
    cpu.check_array("tables", tables, np.int64, cpu.TABLE_WORDS)
    rom = machine.as_rom(rom)
    if not starts or not all(0 <= start < len(rom) for start in starts):
        raise HackError(f"blocks start at one or more of the ROM's {len(rom):,} addresses")
    words, batch, worklist = rom.tolist(), set(starts), sorted(starts, reverse=True)
    translated = set(np.flatnonzero(tables[cpu.BLOCKS :][: len(rom)]).tolist())
    functions = {}
    while worklist:
        start = end = worklist.pop()
        while end < len(words) and (end == start or not (end in batch or end in translated)):
            if end - start >= _LONGEST_BLOCK:
                batch.add(end)
                worklist.append(end)
                break
            end += 1
            if words[end - 1] & machine.COMPUTE and words[end - 1] & machine.JUMP == machine.JUMP:
                break
        functions[start] = _Block(start, batch, len(words), count_jumps).write(words[start:end])

    name = f"hack_blocks_{next(_serial_numbers)}"
    pointers = ", ".join(f"ptr @block{start}" for start in functions)
    listing = f"@blocks = internal constant [{len(functions)} x ptr] [{pointers}]"
    finder = f"define i64 @{name}(ptr %unused) {{\nret i64 ptrtoint (ptr @blocks to i64)\n}}"
    module = "\n".join([*functions.values(), _Block(0, (), 0, count_jumps).write_exit(), listing, finder])
    with ThreadPoolExecutor(1) as thread:  # On the main thread, Ctrl-C would be lost in a callback from LLVM.
        find_blocks = thread.submit(jit.build, name, module).result()
    blocks = list((ctypes.c_int64 * len(functions)).from_address(find_blocks(0)))
    cpu.translated_blocks.update(blocks)
    tables[cpu.BLOCKS :][list(functions)] = blocks


class _Block:
    """Emits one function's LLVM IR. A, D and the RAM cells used so far are tracked as constants or SSA values."""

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
        return self._function(f"block{self._start}")

    def write_exit(self) -> str:
        """Writes the function that returns to the interpreter. It counts arrivals, so frequent exits become hot."""
        if not self._count_jumps:
            pc = self._emit(f"load i64, ptr {self._table_word(cpu.EXIT_PC, 0)}")
            self._count(cpu.ARRIVALS, self._emit(f"trunc i64 {pc} to i16"))
        self._spill(cpu.EXIT_A, self._a)
        self._spill(cpu.EXIT_D, self._d)
        self._lines.append("ret i64 %fuel")
        return self._function("exit")

    def _function(self, name: str) -> str:
        return "\n".join([f"define internal i64 @{name}({_PARAMETERS}) nounwind {{", *self._lines, "}"])

    def _instruction(self, pc: int, word: int) -> bool:
        """Emit one instruction, and return whether control can fall through to the next."""
        if not word & machine.COMPUTE:
            self._a = word
            self._cycles += 1
            return True

        address, jump = self._a, word & machine.JUMP
        uses_m = word & (machine.READ_M | machine.WRITE_M)
        if uses_m or jump:
            bound = machine.KEYBOARD if uses_m else machine.ROM_WORDS
            if isinstance(address, str):
                self._exit_unless(self._emit(f"icmp ult i16 {address}, {bound}"), pc, jumps=0)
            elif address >= bound:
                self._exit(pc, jumps=0)
                return False

        out = self._compute(word, self._load(address) if word & machine.READ_M else address)
        if word & machine.WRITE_M:
            self._store(address, out)
        self._a = out if word & machine.WRITE_A else self._a
        self._d = out if word & machine.WRITE_D else self._d
        self._cycles += 1
        if jump == machine.JUMP:
            self._jump(pc, address)
        elif jump:
            taken = self._emit(f"icmp {_CONDITIONS[jump]} i16 {out}, 0")
            self._lines += [f"br i1 {taken}, label %then{pc}, label %else{pc}", f"then{pc}:"]
            self._jump(pc, address)
            self._lines.append(f"else{pc}:")
        return jump != machine.JUMP

    def _compute(self, word: int, y: _Value) -> _Value:
        x = self._operate("xor", 0 if word & machine.ZERO_X else self._d, _ONES if word & machine.NOT_X else 0)
        y = self._operate("xor", 0 if word & machine.ZERO_Y else y, _ONES if word & machine.NOT_Y else 0)
        out = self._operate("add" if word & machine.ADD else "and", x, y)
        return self._operate("xor", out, _ONES if word & machine.NOT_OUT else 0)

    def _operate(self, operation: str, x: _Value, y: _Value) -> _Value:
        if isinstance(x, int) and isinstance(y, int):
            return _FOLDS[operation](x, y) & _ONES
        identity = _ONES if operation == "and" else 0
        return x if y == identity else y if x == identity else self._emit(f"{operation} i16 {x}, {y}")

    def _load(self, address: _Value) -> _Value:
        if address not in self._cells:
            self._cells[address] = self._emit(f"load i16, ptr {self._cell(address)}")
        return self._cells[address]

    def _store(self, address: _Value, value: _Value) -> None:
        self._lines.append(f"store i16 {value}, ptr {self._cell(address)}")
        # Forget every cell that may alias this one. Only two constant addresses cannot.
        kept = self._cells.items() if isinstance(address, int) else ()
        self._cells = {cell: held for cell, held in kept if isinstance(cell, int)} | {address: value}

    def _cell(self, address: _Value) -> str:
        return self._emit(f"getelementptr i16, ptr %ram, i64 {self._zext(address)}")

    def _table_word(self, table: int, address: _Value) -> str:
        if isinstance(address, int):
            return self._emit(f"getelementptr i64, ptr %tables, i64 {table + address}")
        first = self._emit(f"getelementptr i64, ptr %tables, i64 {table}")
        return self._emit(f"getelementptr i64, ptr {first}, i64 {self._zext(address)}")

    def _jump(self, pc: int, target: _Value) -> None:
        if self._count_jumps:
            self._count(cpu.DEPARTURES, pc)
            self._count(cpu.ARRIVALS, target)
        self._go_to(target, jumps=1)

    def _go_to(self, target: _Value, jumps: int) -> None:
        if isinstance(target, int) and target in self._batch:
            if target < self._start + self._cycles:
                self._exit_unless(self._has_fuel(), target, jumps)
            self._call(f"@block{target}", jumps)
            return
        # This is a select and not a branch, because LLVM's compile time grows with the number of branches.
        block = self._emit(f"load ptr, ptr {self._table_word(cpu.BLOCKS, target)}")
        ready = self._emit(f"and i1 {self._emit(f'icmp ne ptr {block}, null')}, {self._has_fuel()}")
        self._spill(cpu.EXIT_PC, target)
        self._call(self._emit(f"select i1 {ready}, ptr {block}, ptr @exit"), jumps)

    def _has_fuel(self) -> str:
        return self._emit(f"icmp sge i64 %fuel, {(self._cycles + self._rom_length) << cpu.CYCLE_SHIFT}")

    def _count(self, table: int, address: _Value) -> None:
        counter = self._table_word(table, address)
        count = self._emit(f"load i64, ptr {counter}")
        self._lines.append(f"store i64 {self._emit(f'add i64 {count}, 1')}, ptr {counter}")

    def _call(self, block: str, jumps: int) -> None:
        fuel = self._emit(f"add i64 %fuel, {jumps - (self._cycles << cpu.CYCLE_SHIFT)}")
        arguments = f"ptr %ram, ptr %tables, i16 {self._a}, i16 {self._d}, i64 {fuel}"
        self._lines.append(f"ret i64 {self._emit(f'musttail call i64 {block}({arguments})')}")

    def _exit_unless(self, condition: str, pc: _Value, jumps: int) -> None:
        number = len(self._lines)
        self._lines += [f"br i1 {condition}, label %stay{number}, label %leave{number}{_LIKELY}", f"leave{number}:"]
        self._exit(pc, jumps)
        self._lines.append(f"stay{number}:")

    def _exit(self, pc: _Value, jumps: int) -> None:
        self._spill(cpu.EXIT_PC, pc)
        self._call("@exit", jumps)

    def _spill(self, slot: int, register: _Value) -> None:
        self._lines.append(f"store i64 {self._zext(register)}, ptr {self._table_word(slot, 0)}")

    def _zext(self, word: _Value) -> _Value:
        return word if isinstance(word, int) else self._emit(f"zext i16 {word} to i64")

    def _emit(self, expression: str) -> str:
        name = f"%v{len(self._lines)}"
        self._lines.append(f"{name} = {expression}")
        return name
