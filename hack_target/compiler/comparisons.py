"""Writes comparisons as jumps. Each goes to `yes` or to `no`, and never falls through."""

from hack_target.compiler.words import ALL_ONES, SHORT, SIGN, Cell, Code, Value, Word
from vecfix.graph.ranges import Range


def constant(number: int) -> Value:
    return Value(0, Range(number, number))


def less(code: Code, a: Value, b: Value, yes: str, no: str) -> None:
    if a.range.high < b.range.low or a.range.low >= b.range.high:
        code.jump(yes if a.range.high < b.range.low else no)
    elif a.range.constant is not None:
        less(code, b, constant(a.range.low + 1), no, yes)
    elif a.is_short and b.is_short:
        _signed(code, a.low, b.low, a.range, b.range, yes, no, no)
    else:
        (a_low, a_high), (b_low, b_high) = code.pair(a), code.pair(b)
        tie = no if b_low == 0 else code.label()
        if isinstance(a_high, Cell) or a_high != b_high:
            _signed(code, a_high, b_high, a.high_range, b.high_range, yes, tie, no)
        if b_low != 0:
            code.mark(tie)
            _unsigned(code, a_low, b_low, yes, no)


def equal(code: Code, a: Value, b: Value, yes: str, no: str) -> None:
    highs = [] if a.is_short and b.is_short else [(code.pair(a)[1], code.pair(b)[1])]
    for x, y in [(a.low, b.low), *highs]:
        if isinstance(x, int) and isinstance(y, int):
            if x != y:
                code.jump(no)
        else:
            code.compute(x, "-", y)
            code.jump(no, "JNE")
    code.jump(yes)


def _signed(code: Code, a: Word, b: Word, a_range: Range, b_range: Range, below: str, tie: str, above: str) -> None:
    """Jumps on the sign of `a - b`, after ruling out operands whose difference would overflow."""
    if a_range.low - b_range.high < SHORT.low:
        _leave_if_signs_differ(code, a, b, a_range, b_range, below)
    if a_range.high - b_range.low > SHORT.high:
        _leave_if_signs_differ(code, b, a, b_range, a_range, above)
    code.compute(a, "-", b)
    if a_range.low < b_range.high:
        code.jump(below, "JLT")
    if tie != above and a_range.high > b_range.low:
        code.jump(above, "JGT")
    code.jump(tie)


def _leave_if_signs_differ(code: Code, negative: Word, other: Word, its: Range, others: Range, label: str) -> None:
    if others.low >= 0:
        code.load(negative)
    else:
        code.load(other, inverted=True)
        if its.high >= 0:
            code.combine("&", negative)
    code.jump(label, "JLT")


def _unsigned(code: Code, a: Word, b: Word, yes: str, no: str) -> None:
    if b == 1:
        code.load(a)
        code.jump(yes, "JEQ")
    elif isinstance(b, int):
        code.load(a)
        code.jump(*((no, "JLT") if b < SIGN else (yes, "JGE")))
        if b != SIGN:
            code.combine("-", b & ALL_ONES)
            code.jump(yes, "JLT")
    else:  # the borrow: the majority of NOT a, b and their difference
        code.compute(a, "-", b)
        code.combine("&", b)
        code.jump(yes, "JLT")
        code.compute(a, "-", b)
        code.combine("|", b)
        code.emit("D=!D")
        code.combine("|", a)
        code.jump(yes, "JGE")
    code.jump(no)
