"""Shifts and products that need only single words, in line or by a call that passes its operand and result in D."""

from collections.abc import Sequence

from hack_target.compiler.memory import SCRATCH
from hack_target.compiler.wide.tables import ADDRESSES
from hack_target.compiler.words import ALL_ONES, UNSIGNED, Cell, Code, Value, Word
from vecfix.graph.ranges import MASK, Range
from vecfix.graph.statements import Node
from vecfix.primitives import products

_BYTE = Range(0, 255)
_IN_BYTES, _IN_CARRIES = Range(0, 8191), Range(-2048, 6143)  # the words whose high byte those tables give
_IN_QUARTERS = 512


class ShortOperations:
    """Notes in `routines` and `tables` what its code needs of `wide`."""

    def __init__(self, code: Code, routines: set[str]) -> None:
        self._code, self._routines = code, routines
        self.tables: set[str] = set()

    def lower(self, node: Node, operands: Sequence[Value], result: Value) -> bool:
        """Writes the operation and returns True, unless it needs a wide routine."""
        if node.may_fault or node.mode.overflow == "saturate":
            return False
        match node.op, operands:
            case "shift_left", [a, count] if a.range.constant is None and count.range.constant is not None:
                return self._shift_left(a, count.range.low & 31, result)
            case "shift_right", [a, count] if a.range.constant is None and count.range.constant is not None:
                return self._shift_right(a, count.range.low & 31, result)
            case "scale", _ if node.mode.shift == 0 and not result.keeps_high:
                for done, (sign, first, second) in enumerate(products(node.mode, range(len(operands)))):
                    if done:
                        self._code.store(SCRATCH)
                    self._product(sign, operands[first], operands[second])
                    if done:
                        self._code.combine("+", Cell(SCRATCH))
                self._code.store(result.place)
                return True
        return False

    def _shift_left(self, a: Value, count: int, result: Value) -> bool:
        if result.keeps_high:
            if count >= 16:
                self.multiple(a.low, 1 << count - 16)
            elif count and (a.is_short or a.range.inside(*UNSIGNED)):
                self.shift_word(a.place, a.range, 16 - count)
            else:
                return False
            self._code.store(result.place + 1)
        self.multiple(a.low, 1 << count)
        self._code.store(result.place)
        return True

    def _shift_right(self, a: Value, count: int, result: Value) -> bool:
        code = self._code
        if result.keeps_high:
            return False
        if a.is_short or a.range.inside(*UNSIGNED):
            self.shift_word(a.place, a.range, count)
        elif count >= 16:
            self.shift_word(a.place + 1, a.high_range, count - 16)
        else:
            self.shift_word(a.place, UNSIGNED, count)
            if (high := a.high_range.constant) is not None:
                code.combine("+", high << 16 - count & ALL_ONES)
            else:
                code.store(result.place)
                self.multiple(Cell(a.place + 1), 1 << 16 - count)
                code.combine("+", Cell(result.place))
        code.store(result.place)
        return True

    def shift_word(self, place: int, bounds: Range, count: int) -> None:
        """Sets D to the word at `place`, which is a number within `bounds`, shifted right."""
        code, shifted = self._code, Range(bounds.low >> count, bounds.high >> count)
        if shifted.constant is not None:
            code.load(shifted.low & ALL_ONES)
        elif count == 0:
            code.load(Cell(place))
        elif shifted == MASK:
            done = code.label()
            code.emit(f"@32767 D=!A @{place} D=D&M @{done} D;JEQ D=-1 ({done})")
        elif bounds.inside(*_BYTE):
            code.load(Cell(place))
            self._look_up("SHIFTED", 254, 256 * count)
        elif count >= 8 and bounds.inside(*_IN_BYTES):
            code.load(Cell(place))
            self._look_up("BYTES", 0x1F00)
            if count > 8:
                self._look_up("SHIFTED", 254, 256 * (count - 8))
        elif count == 8 and bounds.inside(*_IN_CARRIES):
            code.load(Cell(place))
            self._look_up("CARRIES", 0x1F00)
        else:
            kind = "small" if bounds.inside(*_IN_BYTES) else "signed" if bounds.low < 0 else "unsigned"
            self._call(f"word_{count}_{kind}", Cell(place))

    def _look_up(self, table: str, mask: int, offset: int = 0) -> None:
        self._code.emit(f"@{mask} D=D&A @{ADDRESSES[table] + offset} A=D+A D=M")
        self.tables.add(table)

    def _product(self, sign: int, a: Value, b: Value) -> None:
        """Sets D to the low word of `sign * a * b`."""
        code = self._code
        if a.range.constant is not None:
            a, b = b, a
        if b.range.constant is not None:
            self.multiple(a.low, sign * b.range.low)
            return
        if a.range.magnitude + b.range.magnitude <= _IN_QUARTERS:
            for operator in "-+":  # a b = (a + b)^2 // 4 - (a - b)^2 // 4
                code.compute(a.low, operator, b.low)
                code.emit(f"A=D AD=D+A D=D+A @{ADDRESSES['QUARTERS'] - 1} A=D+A D=M @{SCRATCH + 1}")
                code.emit("M=D" if operator == "-" else "D=D-M")
            self.tables.add("QUARTERS")
        else:
            code.copy(a.low, ADDRESSES["al"])
            self._call("low_product", b.low)
        if sign < 0:
            code.emit("D=-D")

    def multiple(self, word: Word, factor: int) -> None:
        """Sets D to the low word of `word * factor`, by Horner's rule over the factor's signed digits."""
        digits = _signed_digits(factor)
        if isinstance(word, int) or not digits:
            self._code.load(word * factor & ALL_ONES if isinstance(word, int) else 0)
            return
        self._code.emit(f"@{word.address} AD={'-' * (digits[0] < 0)}M")
        for digit in digits[1:]:
            self._code.emit("AD=D+A" + (f" @{word.address} AD=D{'+' if digit > 0 else '-'}M" if digit else ""))

    def _call(self, routine: str, operand: Word) -> None:
        back = self._code.label("back")
        self._code.emit(f"@{back} D=A @{ADDRESSES['return']} M=D")
        self._code.load(operand)
        self._code.emit(f"@{routine} 0;JMP ({back})")
        self._routines.add(routine)


def _signed_digits(number: int) -> list[int]:
    """Returns the non-adjacent form of a number modulo 2^16, from its first digit that is not 0."""
    digits = []
    for _ in range(16):
        digits.append(2 - number % 4 if number % 2 else 0)
        number = number - digits[-1] >> 1
    while digits and not digits[-1]:
        digits.pop()
    return digits[::-1]
