"""Writes sums, differences and bitwise operations, in line.

Hack has no carry flag, so a carry is read from the top bits: of a + b, it is the majority of a, b and NOT the sum.
"""

from hack_target.compiler.memory import SCRATCH
from hack_target.compiler.words import SIGN, Cell, Code, Value, Word

Bit = tuple[Word, bool]  # a word's top bit, and whether to invert it


def jump_if_all(code: Code, bits: list[Bit], label: str) -> None:
    if any(isinstance(word, int) and (word >= SIGN) == inverted for word, inverted in bits):
        return
    cells = [(word, inverted) for word, inverted in bits if isinstance(word, Cell)]
    if not cells:
        code.jump(label)
        return
    # Only the first can be inverted as it is loaded. Where most are inverted, OR them and look for a clear bit.
    flipped = 2 * sum(inverted for _, inverted in cells) > len(cells)
    (first, inverted), *rest = sorted(cells, key=lambda cell: cell[1] == flipped)
    code.load(first, inverted=inverted != flipped)
    for word, _ in rest:
        code.combine("|" if flipped else "&", word)
    code.jump(label, "JGE" if flipped else "JLT")


def add(code: Code, sign: str, a: Value, b: Value, result: Value, too_low: str | None, too_high: str | None) -> None:
    """Sets `result` to `a + b` or `a - b`. It jumps to a label if the exact result is out of range on that side."""
    assert a.range.constant is None or b.range.constant is None, "a sum of constants must be folded"
    is_checked = bool(too_low or too_high)
    if not (result.keeps_high or is_checked):
        code.compute(a.low, sign, b.low)
        code.store(result.place)
        return
    if sign == "+" and isinstance(a.low, int):
        a, b = b, a
    (a_low, a_high), (b_low, b_high) = code.pair(a), code.pair(b)
    if sign == "+" and a == b and not is_checked and isinstance(a_low, Cell):
        done = code.label()
        code.compute(a_high, "+", a_high)
        code.emit(f"@{result.place + 1} M=D @{a.place} D=M @{result.place} M=D M=D+M @{done} D;JGE")
        code.emit(f"@{result.place + 1} M=M+1 ({done})")
        return
    if sign == "+" and b_low == Cell(result.place):
        (a_low, a_high), (b_low, b_high), a, b = (b_low, b_high), (a_low, a_high), b, a
    if (
        not is_checked
        and (a_low, a_high) == (Cell(result.place), Cell(result.place + 1))
        and isinstance(b_low, Cell)
        and b_low != a_low
    ):
        _add_in_place(code, sign, result.place, b_low, b_high)
        return
    overwrites = Cell(result.place) in (a_low, b_low)
    low = SCRATCH if overwrites and b_low != 0 else result.place
    high = SCRATCH + 1 if overwrites and is_checked else result.place + 1
    for x, y, target in (a_high, b_high, high), (a_low, b_low, low):
        if y == 0:
            code.copy(x, target)
        else:
            code.compute(x, sign, y)
            code.store(target)
    if b_low != 0:
        _carry(code, sign, a_low, b_low, Cell(low), high)
    a_sign, b_sign = _sign(a, a_high), _sign(b, b_high)
    for label, negative in (too_low, True), (too_high, False):
        if label:
            bits = [(Cell(high), negative), (a_sign, not negative), (b_sign, negative == (sign == "-"))]
            jump_if_all(code, bits, label)
    code.copy(Cell(low), result.place)
    code.copy(Cell(high), result.place + 1)


def _add_in_place(code: Code, sign: str, place: int, b_low: Cell, b_high: Word) -> None:
    """Adds or subtracts in place. If the top bits of b and the result leave the carry open, the sum is undone."""
    large, carry, done = (code.label() for _ in range(3))
    update, undo = ("M=D+M", "-") if sign == "+" else ("M=M-D", "+")
    clear, set_ = ("JGE", "JLT") if sign == "+" else ("JLT", "JGE")
    if b_high != 0:
        code.load(b_high)
        code.emit(f"@{place + 1} {update}")
    code.emit(f"@{b_low.address} D=M @{place} {update} @{large} D;JLT")
    code.emit(f"@{place} D=M @{done} D;{set_} @{b_low.address} D=D{undo}M @{done} D;{clear} @{carry} 0;JMP")
    code.emit(f"({large}) @{place} D=M @{carry} D;{clear} @{b_low.address} D=D{undo}M @{done} D;{clear}")
    code.emit(f"({carry}) @{place + 1} M=M{sign}1 ({done})")


def _sign(value: Value, high: Word) -> Word:
    return 0 if value.range.low >= 0 else SIGN if value.range.high < 0 else high


def _carry(code: Code, sign: str, a: Word, b: Word, low: Cell, high: int) -> None:
    """Adjust the high word, with the low word of the result in D."""
    carry, done = code.label(), code.label()
    bits = [(low, sign == "+"), (a, sign == "-"), (b, False)]
    if a == 0:
        code.jump(done, "JEQ")
    elif known := [(word >= SIGN) != inverted for word, inverted in bits if isinstance(word, int)]:
        others = [bit for bit in bits if isinstance(bit[0], Cell)]
        if known[0]:
            jump_if_all(code, [(word, not inverted) for word, inverted in others], done)
        else:
            jump_if_all(code, others, carry)
            code.jump(done)
    else:
        # A borrow from a - b is the carry of adding b back to the difference.
        total, term = (low, a) if sign == "+" else (a, low)
        code.load(total, inverted=True)
        code.combine("|", term)
        code.combine("&", b)
        code.jump(carry, "JLT")
        jump_if_all(code, [(total, True), (term, False)], carry)
        code.jump(done)
    code.emit(f"({carry}) @{high} M=M{sign}1 ({done})")


def bitwise(code: Code, op: str, a: Value, b: Value, result: Value) -> None:
    highs = [(code.pair(a)[1], code.pair(b)[1])] if result.keeps_high else []
    for address, (x, y) in enumerate([(a.low, b.low), *highs], result.place):
        if op != "xor":
            code.compute(x, "&" if op == "and" else "|", y)
        elif y in (0, 0xFFFF):
            code.load(x, inverted=bool(y))
        else:
            code.compute(x, "&", y)
            code.store(SCRATCH)
            code.compute(x, "|", y)
            code.combine("-", Cell(SCRATCH))
        code.store(address)
