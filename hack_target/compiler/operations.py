"""Writes the code of single operations, with their checks."""

from collections.abc import Callable, Sequence, Set
from functools import partial
from itertools import count
from typing import NamedTuple

from hack_target import listing
from hack_target.compiler import comparisons, faults, roots, shared, sums, wide
from hack_target.compiler.comparisons import constant
from hack_target.compiler.memory import ARRAYS, SCRATCH, Column, Memory
from hack_target.compiler.short import ShortOperations
from hack_target.compiler.words import ALL_ONES, Code, Value, Verbatim, stored_words
from vecfix.errors import Source
from vecfix.graph.ranges import ANY, Range
from vecfix.graph.statements import Node
from vecfix.lazy import cached_property
from vecfix.primitives import MAX, MIN, Fault, evaluate

_FAULT_STUB, _MEMO_SIZE = 4, 28  # instructions
_MEMO_WORTH = 4  # it saves this many times the cycles that a sum in line does


class Saving(NamedTuple):
    """Holds the instructions saved if choice number `choice` were a call, and a guess at how often it runs."""

    frequency: float
    choice: int
    instructions: int


class Operations:
    """Writes operations. Each choice between inline code and a call is numbered; those in `calls` become calls."""

    def __init__(self, memory: Memory, calls: Set[int], is_compact: bool) -> None:
        numbers = count()  # of labels
        self.start, self.code, self.stubs = (Code(numbers) for _ in range(3))
        self.frequency = 1.0  # how often the code being written runs, for each pixel
        self.memoised: set[int] = set()  # the nodes that may keep their last result
        self.poll: Callable[[], None] = lambda: None  # lets a playing ROM read the keyboard
        self.savings: list[Saving] = []
        self.sites: dict[str, tuple[Source, str]] = {}
        self.wide_routines: set[str] = set()
        self.shared_routines: set[str] = set()
        self.short = ShortOperations(self.code, self.wide_routines)
        self._memory, self._calls, self._is_compact = memory, calls, is_compact

    def node(self, node: Node, operands: Sequence[Value], result: Value) -> None:
        match node.op, operands:
            case (("add" | "sub"), [a, b]):
                self._sum(node, node.op, a, b, result)
            case (("and" | "or" | "xor"), [a, b]):
                sums.bitwise(self.code, node.op, a, b, result)
            case "load", [array, index] if array.cells:
                self.gather(_column(array), index, result)
            case "load", [value, _]:
                self.code.move(value, result)
            case "store", [array, index, value]:
                self.move(array, result)
                self.scatter(_column(result), index, value)
            case "abs", [a]:
                self._absolute(node, a, result)
            case "within", [a]:
                self._within(node, a, result)
            case _ if self.short.lower(node, operands, result):
                pass
            case "root", [a, factor] if (shift := _root_shift(node, a, factor)) is not None and 0 < self.frequency <= 1:
                self._root(node, operands, shift, result)
            case _ if node.id in self.memoised:
                self._memoised(node, operands, result)
            case _:
                self._wide(node, operands, result)

    def less(self, a: Value, b: Value, yes: str, no: str) -> None:
        def call(code: Code) -> None:
            self._call(code, shared.LESS, a, b, None, code.label("back"))
            code.jump(yes, "JLT")
            code.jump(no)

        self._choose(lambda code: comparisons.less(code, a, b, yes, no), call)

    def move(self, source: Value, target: Value) -> None:
        """Copies a value or an array. A single value fills an array."""
        if not target.cells:
            self.code.move(source, target)
        elif source.place != target.place:
            code, again = self.code, self.code.label("copy")
            index = Value(self._copying, Range(0, target.cells))
            cell = Value(self._copying + 1, source.range) if source.cells else source
            code.copy(target.cells - 1 & ALL_ONES, index.place)
            code.mark(again)
            if source.cells:
                self.gather(_column(source), index, cell)
            self.scatter(_column(target), index, cell)
            code.emit(f"@{index.place} MD=M-1 @{again} D;JGE")

    def spare(self, like: Value) -> Value:
        """Returns a place in which to set a value or an array aside."""
        return like._replace(place=self._memory.column(like.cells, like.range, ARRAYS).start if like.cells else SCRATCH)

    @cached_property
    def _copying(self) -> int:
        """Reserves a word for the index of a copy, and two for its cell."""
        return self._memory.reserve(3, "values")

    def gather(self, column: Column, index: Value, result: Value) -> None:
        """Loads a cell that fits the result. The high word goes first, as the result may overwrite the index."""
        words = [(column.high_start, result.place + 1)] if result.keeps_high else []
        for start, address in [*words, (column.start, result.place)]:
            self._point_at(start, index)
            self.code.emit(f"D=M @{address} M=D")

    def scatter(self, column: Column, index: Value, value: Value) -> None:
        words = self.code.pair(value) if stored_words(column.range) == 2 else [value.low] * stored_words(column.range)
        for start, word in zip((column.start, column.high_start), words, strict=False):
            # D = address + word. Then A = D - word is the address, and D - A is the word.
            self.code.compute(index.low, "+", start & ALL_ONES)
            self.code.combine("+", word)
            self.code.combine("-", word, into="A")
            self.code.emit("M=D-A")

    def _point_at(self, start: int, index: Value) -> None:
        if index.range.constant is None:
            self.code.emit(f"@{index.place} D=M @{abs(start)} A=D{'-' if start < 0 else '+'}A")
        else:
            self.code.emit(f"@{start + index.range.low}")

    def _site(self, node: Node) -> str:
        label = self.code.label("site")
        if node.may_fault:
            self.sites[label] = node.source, node.mode.reason
        return label

    def _stub(self, node: Node, handler: str) -> str:
        label = self._site(node)
        self.stubs.emit(f"({label}) @{label} D=A @{handler} 0;JMP")
        return label

    def _choose(self, inline: Callable[[Code], None], call: Callable[[Code], None], extra: int = 0) -> None:
        """Writes an operation in line or as a call. `extra` counts instructions that the first puts elsewhere."""
        choice = len(self.savings)
        trials = Code(), Code()
        inline(trials[0])
        call(trials[1])
        saved = listing.size(trials[0].lines) + extra - listing.size(trials[1].lines)
        self.savings.append(Saving(self.frequency, choice, saved))
        (call if choice in self._calls else inline)(self.code)

    def _call(self, code: Code, name: str, a: Value, b: Value, result: Value | None, back: str) -> None:
        places = []
        for value in a, b:
            code.fill(value)
            is_pooled = value.range.constant is not None and code is self.code
            places.append(self._memory.constant(value.range.low) if is_pooled else value.place)
        shared.call(code, name, places[0], places[1], result and result.place, back)
        if code is self.code:
            self.shared_routines.add(name)

    def _sum(self, node: Node, op: str, a: Value, b: Value, result: Value) -> None:
        other = b.range if op == "add" else Range(-b.range.high, -b.range.low)
        exact = Range(a.range.low + other.low, a.range.high + other.high)
        sign, sides = "+" if op == "add" else "-", (exact.low < MIN, exact.high > MAX)
        if node.may_fault and (exact.high < MIN or exact.low > MAX):
            self.code.jump(self._stub(node, faults.OVERFLOW))
        elif node.mode.overflow == "saturate" and any(sides):
            self._saturating_sum(sign, a, b, result, sides)
        else:

            def inline(code: Code) -> None:
                stub = self._stub(node, faults.OVERFLOW) if node.may_fault and code is self.code else "trial"
                sums.add(code, sign, a, b, result, *(stub if side and node.may_fault else None for side in sides))

            def call(code: Code) -> None:
                back = self._site(node) if code is self.code else "trial"
                self._call(code, shared.sum_name(op, node.may_fault), a, b, result, back)

            self._choose(inline, call, _FAULT_STUB * node.may_fault)

    def _saturating_sum(self, sign: str, a: Value, b: Value, result: Value, sides: tuple[bool, bool]) -> None:
        done, (too_low, too_high) = self.code.label("back"), (self.code.label() if side else None for side in sides)
        sums.add(self.code, sign, a, b, result, too_low, too_high)
        self.code.mark(done)
        for label, limit in (too_low, MIN), (too_high, MAX):
            if label:
                self.stubs.mark(label)
                self.stubs.move(constant(limit), result._replace(range=ANY))
                self.stubs.jump(done)

    def _absolute(self, node: Node, a: Value, result: Value) -> None:
        negative, positive, done = (self.code.label() for _ in range(3))
        comparisons.less(self.code, a, constant(0), negative, positive)
        self.code.mark(negative)
        self._sum(node, "sub", constant(0), a, result)
        self.code.jump(done)
        self.code.mark(positive)
        self.code.move(a, result)
        self.code.mark(done)

    def _within(self, node: Node, a: Value, result: Value) -> None:
        if node.may_fault:
            (low, high), middle, fine = node.mode.bounds, self.code.label(), self.code.label()
            stub = self._stub(node, faults.LABELS.get(node.mode.reason, faults.BOUNDS))
            comparisons.less(self.code, a, constant(low), stub, middle)
            self.code.mark(middle)
            comparisons.less(self.code, a, constant(high + 1), fine, stub)
            self.code.mark(fine)
        self.code.move(a, result)

    def _root(self, node: Node, operands: Sequence[Value], shift: int, result: Value) -> None:
        afresh, choice = partial(self._wide, node, operands, result), len(self.savings)
        self.savings.append(Saving(self.frequency, choice, roots.SIZE))
        if choice in self._calls:
            afresh()
        else:
            roots.nearby_root(self.code, self._memory, operands[0], shift, result, afresh)

    def _memoised(self, node: Node, operands: Sequence[Value], result: Value) -> None:
        firsts = [min(max(each.range.low, 1), each.range.high) for each in operands]  # any case will do to start with
        try:
            first_result = evaluate(node.op, node.mode, firsts)
        except Fault:
            self._wide(node, operands, result)
            return
        variables = {each: first for each, first in zip(operands, firsts, strict=True) if each.range.constant is None}
        choice = len(self.savings)
        self.savings.append(Saving(self.frequency * _MEMO_WORTH, choice, _MEMO_SIZE * len(variables)))
        if choice in self._calls:
            self._wide(node, operands, result)
            return
        lasts = {each: each._replace(place=self._memory.variable(first)) for each, first in variables.items()}
        kept = result._replace(place=self._memory.variable(first_result))
        changed, done = self.code.label(), self.code.label()
        for operand, last in lasts.items():
            same = self.code.label()
            comparisons.equal(self.code, operand, last, same, changed)
            self.code.mark(same)
        self.code.jump(done)
        self.code.mark(changed)
        for operand, last in lasts.items():
            self.code.move(operand, last)
        self._wide(node, operands, kept)
        self.code.mark(done)
        self.code.move(kept, result)

    def _pooled(self, constant: Value, is_read: bool) -> int | None:
        number = constant.range.low
        return self._memory.constant(number) if is_read and number.bit_count() > 1 else None

    def _wide(self, node: Node, operands: Sequence[Value], result: Value) -> None:
        for operand in dict.fromkeys(operands):
            self.code.fill(operand)
        # The steps of a sum hold their own constants, but the routine for one product reads them from RAM.
        is_lone = len(node.mode.signs) == 1
        places = [
            wide.Operand(
                each.place if each.range.constant is None else self._pooled(each, is_lone and not self._is_compact),
                each.range,
            )
            for each in operands
        ]
        call = wide.lower(node, places, result.place, self._site(node), self._is_compact)
        self.code.lines += map(Verbatim, call.lines)
        self.wide_routines |= call.routines


def _column(array: Value) -> Column:
    return Column(array.place, array.cells, array.range)


def _root_shift(node: Node, a: Value, factor: Value) -> int | None:
    """Returns n if the node is the root of `a << n`, and that fits 31 bits."""
    shift = (factor.range.constant or 0).bit_length() - 1
    if node.mode.signs != (1,) or not 0 <= shift <= roots.MOST_SHIFT or factor.range.constant != 1 << shift:
        return None
    return shift if a.range.constant is None and a.range.inside(0, MAX >> shift) else None
