"""Splits a large function into small ones, since LLVM's time grows with the square of a function's size.

Each part is a run of basic blocks that is entered only at its top, and a jump to another part is a tail call. Phis, and
registers that another part reads, go through a spill area, whose address is the first word of the arguments.
That word then moves past the area, for the functions that this one calls.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from vecfix.fused.assembly import Function

# These count instructions. Splitting slows code by a third, so a ray tracer with every feature stays whole.
_LARGEST_FUNCTION, _LARGEST_BLOCK, _PART = 100_000, 4_000, 256
_PARTS_IN_A_MODULE = 16  # even an empty module costs LLVM over a millisecond

_REGISTER = re.compile(r"%v\d+")
_TARGET = re.compile(r"label %(\w+)")
_INCOMING = re.compile(r"\[([^\]]+), %(\w+)\]")
_PARAMETERS = "(ptr %arguments, ptr %spills)"

Blocks = dict[str, list[str]]  # instructions by label, in order


def split(function: Function) -> tuple[list[str], int]:
    """Returns the LLVM modules that make up the function, and the bytes of spill area that they need."""
    sizes = [len(lines) for lines in function.blocks.values()]
    if sum(sizes) <= _LARGEST_FUNCTION and max(sizes) <= _LARGEST_BLOCK:
        return [str(function)], 0
    splitter = _Splitter(function)
    routines = list(splitter.routines())
    starts = range(0, len(routines), _PARTS_IN_A_MODULE)
    return [_module(function, routines[start : start + _PARTS_IN_A_MODULE]) for start in starts], splitter.spill_bytes


class _Routine(NamedTuple):
    name: str
    parameters: str
    body: list[str]
    callees: list[str]


def _module(function: Function, routines: list[_Routine]) -> str:
    elsewhere = {callee for each in routines for callee in each.callees} - {each.name for each in routines}
    lines = [*function.declarations, *(f"declare i64 @{name}{_PARAMETERS}" for name in sorted(elsewhere))]
    for name, parameters, body, _ in routines:
        lines += [f"define i64 @{name}{parameters} nounwind {{", "start:", *body, "}"]
    return "\n".join(lines)


class _Splitter:
    def __init__(self, function: Function) -> None:
        self.spill_bytes = 0
        self._function = function
        self._offsets: dict[str, int] = {}
        self._temporaries = 0

    def routines(self) -> Iterator[_Routine]:
        function, parts = self._function, _parts(_shortened(self._without_phis()))
        spilled = set[str]().union(*map(_free_registers, parts))
        start = ["%spills = load ptr, ptr %arguments", *self._with_spills(function.allocations, spilled, set())]
        for part in parts:
            first, free = next(iter(part)), _free_registers(part)
            body, exits = (
                [f"br label %{first}"],
                sorted({to for lines in part.values() for to in _targets(lines)} - {*part}),
            )
            for label, lines in part.items():
                body += [f"{label}:", *self._with_spills(lines, spilled, free)]
            for to in exits:
                body += [
                    f"{to}:",
                    f"%{to}.r = musttail call i64 @{function.name}.{to}{_PARAMETERS}",
                    f"ret i64 %{to}.r",
                ]
            yield _Routine(f"{function.name}.{first}", _PARAMETERS, body, [f"{function.name}.{to}" for to in exits])
        start += [f"%rest = getelementptr i8, ptr %spills, i64 {self.spill_bytes}", "store ptr %rest, ptr %arguments"]
        start += [f"%result = call i64 @{function.name}.entry{_PARAMETERS}", "ret i64 %result"]
        yield _Routine(function.name, "(ptr %arguments)", start, [f"{function.name}.entry"])

    def _without_phis(self) -> Blocks:
        """Replaces each phi by a load. Each predecessor stores its value before it jumps."""
        blocks: Blocks = defaultdict(list)
        stores: Blocks = defaultdict(list)
        for label, lines in self._function.blocks.items():
            for line in lines:
                register, is_phi, incoming = line.partition(" = phi ")
                blocks[label].append(self._load(register, f"{register}.in", register) if is_phi else line)
                for value, predecessor in _INCOMING.findall(incoming):
                    stores[predecessor].append(self._store(register, f"{register}.in", value))
        return {label: [*lines[:-1], *stores[label], lines[-1]] for label, lines in blocks.items()}

    def _with_spills(self, lines: list[str], spilled: set[str], free: set[str]) -> list[str]:
        """Returns a basic block that loads the `free` registers that it reads, and stores the `spilled` ones."""
        written: list[str] = []
        loaded: dict[str, str] = {}

        def reload(match: re.Match[str]) -> str:
            register = match[0]
            if register in free and register not in loaded:
                loaded[register] = self._temporary()
                written.append(self._load(register, register, loaded[register]))
            return loaded.get(register, register)

        for line in lines:
            written.append(_REGISTER.sub(reload, line))
            if (register := _defined(line)) in spilled:
                written.append(self._store(register, register, register))
        return written

    def _load(self, like: str, slot: str, target: str) -> str:
        address, computation = self._address(like, slot)
        return f"{computation}{target} = load volatile {self._function.registers[like].type}, ptr {address}, align 4"

    def _store(self, like: str, slot: str, value: str) -> str:
        address, computation = self._address(like, slot)
        return f"{computation}store volatile {self._function.registers[like].type} {value}, ptr {address}, align 4"

    def _address(self, like: str, slot: str) -> tuple[str, str]:
        """Returns a pointer to the slot of a register `like`, and the line that computes it.

        Accesses are volatile, which spares LLVM from comparing every pair of them.
        """
        if slot not in self._offsets:
            self._offsets[slot] = self.spill_bytes
            self.spill_bytes += self._function.registers[like].bytes
        address = self._temporary()
        return address, f"{address} = getelementptr i8, ptr %spills, i64 {self._offsets[slot]}\n"

    def _temporary(self) -> str:
        self._temporaries += 1
        return f"%t{self._temporaries}"


def _defined(instruction: str) -> str:
    """Returns the register that an instruction assigns, if any. A spill's load has its address on a line before it."""
    return instruction.rpartition("\n")[2].partition(" = ")[0]


def _targets(lines: list[str]) -> list[str]:
    return _TARGET.findall(lines[-1])


def _free_registers(part: Blocks) -> set[str]:
    lines = [line for block in part.values() for line in block]
    return set(_REGISTER.findall("\n".join(lines))).difference(map(_defined, lines))


def _shortened(blocks: Blocks) -> Blocks:
    """Cuts each long block into a chain of short ones."""
    short: Blocks = {}
    for label, lines in blocks.items():
        starts = range(0, len(lines), _PART)
        labels = [label, *(f"{label}_{start}" for start in starts[1:])]
        short.update((each, lines[start : start + _PART]) for each, start in zip(labels, starts, strict=True))
        for earlier, later in pairwise(labels):
            short[earlier].append(f"br label %{later}")
    return short


def _parts(blocks: Blocks) -> list[Blocks]:
    """Groups blocks into parts. One starts when the last is full, and at each label that another jumps to."""
    firsts, size = set[str](), _PART
    for label, lines in blocks.items():
        if size >= _PART:
            firsts.add(label)
            size = 0
        size += len(lines)
    jumps = [(label, to) for label, lines in blocks.items() for to in _targets(lines)]
    while True:
        numbers = dict(zip(blocks, accumulate(label in firsts for label in blocks), strict=True))
        entered = {to for label, to in jumps if numbers[label] != numbers[to]}
        if entered <= firsts:
            break
        firsts |= entered
    parts: dict[int, Blocks] = defaultdict(dict)
    for label, lines in blocks.items():
        parts[numbers[label]][label] = lines
    return list(parts.values())
