"""Writes the routines that are written anew for each shift or mode, as `notation` reads them.

A routine's name is its family and its arguments, joined by underscores: `narrow_30_floor_saturate`.
"""

from collections.abc import Callable

_ON_OVERFLOW = {"raise": "overflow", "wrap": "store", "saturate": "saturate"}
_ROUNDING_CODES = {"zero": 0, "floor": -1, "nearest": 1}


def variant(name: str) -> list[str] | None:
    """Returns the source of a routine, or None if no family has that name."""
    family, *arguments = name.split("_")
    if family not in _FAMILIES or not arguments:
        return None
    comment, *body = _FAMILIES[family](*(int(each) if each.isdigit() else each for each in arguments))
    return [f"// {comment}", f"({name})", *body]


def _doublings(count: int) -> str:
    return " ".join(["AD=D+A"] * count)


def _narrow(shift: int, rounding: str, overflow: str) -> list[str]:
    lines = [f"Last step of a sum: its quotient by 2^{shift}.", "LAST_STEP", "(.columns)"]
    if rounding != "floor":
        return [*lines, "CALL carry", *_bias(shift, rounding, f"narrow_{shift}_floor_{overflow}.columns")]
    lines += ["NARROW_SHORT_SUM"] * (shift == 16)
    lines += ["WRAP_SUM"] * (shift == 0 and overflow == "wrap")
    lines += ["CALL carry", *_word_of_columns(shift, "lo"), *_word_of_columns(shift + 16, "hi")]
    return lines + (["STORE"] if overflow == "wrap" else _store_if_it_fits(shift + 31, _ON_OVERFLOW[overflow]))


def _bias(shift: int, rounding: str, floor: str) -> list[str]:
    """Adds to the columns what turns their floor into the rounding."""
    column, bit = f"c{shift // 8}", 1 << shift % 8
    if rounding == "zero":
        return [f"@c8 D=M @{floor} D;JGE", f"@{bit} D=A @{column} M=D+M @c0 M=M-1 @{floor} 0;JMP"]
    return [
        f"@{column} D=M @{bit} D=D&A @.odd D;JNE",
        "@c0 M=M-1  // A tie stays at an even floor.",
        "(.odd)",
        f"@{1 << (shift - 1) % 8} D=A @c{(shift - 1) // 8} M=D+M @{floor} 0;JMP",
    ]


def _word_of_columns(lowest_bit: int, word: str) -> list[str]:
    first, bits = divmod(lowest_bit, 8)
    if not bits:
        return [f"JOIN_BYTES c{first + 1} c{first} {word}"]
    return [
        f"@c{first + 2} AD=M {_doublings(8)} @c{first + 1} AD=D+M {_doublings(8 - bits)} @{word} M=D",
        f"@c{first} D=M",
        f"SHIFT_BYTE {bits}",
        f"@{word} M=D+M",
    ]


def _store_if_it_fits(sign_bit: int, otherwise: str) -> list[str]:
    first, below = sign_bit // 8, (1 << sign_bit % 8) - 1
    above = [f"@c{column}" for column in range(first + 1, 8)]
    return [
        "@c8 D=M @negative M=D @.negative D;JLT  // All bits from the result's sign up must be equal.",
        f"@c{first} D=M @{255 - below} D=D&A",
        *(f"{column} D=D|M" for column in (*above, "@c8")),
        f"@store D;JEQ @{otherwise} 0;JMP",
        "(.negative)",
        f"@{otherwise} D+1;JNE @c{first} D=M @{below} D=D|A",
        *(f"{column} D=D&M" for column in above),
        f"@255 D=D-A @store D;JEQ @{otherwise} 0;JMP",
    ]


def _in_mode(overflow: str, routine: str) -> str:
    return f"@return M=D @{_ON_OVERFLOW[overflow]} D=A @on_overflow M=D @{routine} 0;JMP"


def _over(rounding: str, overflow: str) -> list[str]:
    setting = f"@rounding M={_ROUNDING_CODES[rounding]}"
    return ["`result` = the columns over `b`, returning to D.", setting, _in_mode(overflow, "divide_sum")]


def _quotient(bits: int, overflow: str) -> list[str]:
    first = min(bits, 16)
    return [
        f"`result` = `a` * 2^{bits} / `b`, toward zero, returning to D.",
        f"@return M=D @{_ON_OVERFLOW[overflow]} D=A @on_overflow M=D @steps_16.clear{first} D=A @pointer M=D",
        "@word M=0" if bits >= 16 else f"@{(1 << bits) - 1} D=A+1 @word M=D",
        "@extra M=0" if bits == 16 else f"@{abs(bits - 16)} D={'-' * (bits < 16)}A @extra M=D",
        "@divide 0;JMP",
    ]


def _steps(bits: int) -> list[str]:
    """Writes a label for each bit of a quotient. `divide_by_word` counts on six instructions after a clear bit."""
    lines = ["Non-restoring division into `lo`. D holds twice the remainder, less the divisor `dl`."]
    for bit in range(bits, 0, -1):
        lines.append(f"(.clear{bit}) A=D D=D+A @dl D=D+M @.set{bit - 1} D;JGE")
    lines.append("(.clear0) @divide.sign 0;JMP")
    for bit in range(bits - 1, 0, -1):
        lines.append(f"(.set{bit}) @rl M=D @{(1 << bit) - 1} D=A+1 @lo M=D+M")
        lines.append(f"@rl D=M D=D+M @dl D=D-M @.clear{bit - 1} D;JLT")
    return [*lines, "(.set0) @lo M=M+1 @divide.sign 0;JMP"]


def _sqrt(overflow: str) -> list[str]:
    if overflow == "wrap":
        raise ValueError("a root either raises or saturates")
    return ["`result` = the root of the columns, returning to D.", _in_mode(overflow, "root_of_sum")]


def _shift(overflow: str) -> list[str]:
    return ["`result` = `a` << `b`, returning to D.", _in_mode(overflow, "shift_left")]


def _top_bits(word: str, count: int) -> list[str]:
    """Leaves the top 1 to 15 bits of a word in D, as an unsigned number."""
    if count <= 8:
        return [f"HIGH_BYTE {word}", *[f"SHIFT_BYTE {8 - count}"] * (count < 8)]
    return [
        f"HIGH_BYTE {word}",
        f"A=D {_doublings(count - 8)} @tl M=D @{word} D=M",
        f"SHIFT_BYTE {16 - count}",
        "@tl D=D+M",
    ]


def _funnel(upper: str, lower: str, count: int) -> list[str]:
    """Shifts `upper` left by 0 to 15 bits, taking in the top bits of `lower`, which stays as it is."""
    if count <= 1:
        return [f"SHIFT_IN {upper} {lower}"] * count
    return [f"@{upper} AD=M {_doublings(count)} @{upper} M=D", *_top_bits(lower, count), f"@{upper} M=D+M"]


def _left(count: int, overflow: str) -> list[str]:
    lines = [f"`result` = `a` << {count}, returning to D.", "@return M=D", "LOAD a hi lo"]
    if overflow != "wrap":
        otherwise = _ON_OVERFLOW[overflow]
        lines += ["@negative M=D"] * (overflow == "saturate")
        if count < 16:
            lines.append(f"@{1 << 15 - count} D=D+A @{(1 << 16 - count) - 1} A=!A D=D&A @{otherwise} D;JNE")
        else:
            lines += [f"@.positive D;JEQ @{otherwise} D+1;JNE @lo D=!M @.check 0;JMP", "(.positive) @lo D=M"]
            lines.append(f"(.check) @{(1 << 31 - count) - 1} A=!A D=D&A @{otherwise} D;JNE")
    if count < 16:
        lines += [*_funnel("hi", "lo", count), "@hi D=M @result A=M+1 M=D"]
        lines.append(f"@lo AD=M {_doublings(count)} @result A=M M=D")
    else:
        lines.append(f"@lo AD=M {_doublings(count - 16)} @result A=M+1 M=D A=A-1 M=0")
    return [*lines, "JUMP_TO return"]


def _right(count: int, rounding: str) -> list[str]:
    """Writes a right shift. Toward zero, a negative value is shifted as its magnitude."""
    lines = [f"`result` = `a` / 2^{count}, returning to D.", "@return M=D @negative M=0 @hi M=0"]
    if rounding == "zero":
        lines.append("LOAD_MAGNITUDE a lo word")
    else:
        lines += ["LOAD a lo word", "@.shift D;JGE @hi M=-1", "(.shift)"]
    # (hi, lo) is now the value over 65536, and `word` holds the bits that fell out.
    if count < 16:
        lines.append("@lo D=M @hi D=D-M @.only_sign D;JEQ")
        lines += [*_funnel("hi", "lo", 16 - count), "(.only_sign)", *_funnel("lo", "word", 16 - count)]
    elif count > 16:
        lines += ["@lo D=M @word M=D @hi D=M @lo M=D", *_funnel("lo", "word", 32 - count)]
    if rounding == "zero":
        lines += ["@negative D=M @store D;JEQ", "NEGATE_PAIR hi lo"]
    return [*lines, "STORE"]


def _word(count: int, kind: str) -> list[str]:
    """Writes a right shift of one word. A `small` word is from 0 to 8191."""
    lines = [f"D = the {kind} word in D >> {count}, returning to `return`."]
    if kind == "signed":
        lines += [f"@word_{count}_unsigned D;JGE @word M=!D", *_top_bits("word", 16 - count), "D=!D"]
    elif kind == "small":
        lines += ["@word M=D @0x1F00 D=D&A @BYTES A=D+A D=M", *_top_bits("word", 16 - count)[1:]]
    elif count == 8:
        lines += ["BY_TOP_BITS BYTE BYTES .done", "(.done)"]
    else:
        lines += ["@word M=D", *_top_bits("word", 16 - count)]
    return [*lines, "JUMP_TO return"]


_FAMILIES: dict[str, Callable[..., list[str]]] = {
    "narrow": _narrow,
    "over": _over,
    "quotient": _quotient,
    "steps": _steps,
    "sqrt": _sqrt,
    "shift": _shift,
    "left": _left,
    "right": _right,
    "word": _word,
}
