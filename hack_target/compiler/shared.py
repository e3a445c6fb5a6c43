"""Writes sums and comparisons as calls, which take a third of the room and twice the time.

The caller leaves the addresses of the operands in `LEFT` and `RIGHT`, that of the result in `RESULT`, and its return
address in D. A routine whose name ends in `_to` writes over its left operand.
"""

from collections.abc import Iterable

from hack_target.compiler.memory import LEFT, RESULT, RETURN, RIGHT, SCRATCH
from hack_target.compiler.words import Code

LESS = "shared_less"
_BACK = f"@{RETURN} A=M 0;JMP"


def sum_name(op: str, is_checked: bool) -> str:
    return f"shared_{op}{'_checked' * is_checked}"


def call(code: Code, name: str, left: int, right: int, result: int | None, back: str) -> None:
    """Writes a call of a shared routine. `LESS` leaves a negative D for true."""
    for register, address in (LEFT, left), (RIGHT, right), (RESULT, None if result == left else result):
        if address is not None:
            code.copy(address, register)
    code.emit(f"@{back} D=A @{name}{'_to' * (result == left)} 0;JMP ({back})")


def library(names: Iterable[str]) -> dict[str, list[str]]:
    return {name: _less() if name == LESS else _sum(name) for name in sorted(names)}


def _sum(name: str) -> list[str]:
    sign = "+" if "add" in name else "-"
    left, right, result = (f"@{register} A=M" for register in (LEFT, RIGHT, RESULT))
    left_high, right_high, result_high = (f"{each}+1" for each in (left, right, result))
    low, high = f"@{SCRATCH}", f"@{SCRATCH + 1}"
    total, term = (low, left) if sign == "+" else (left, low)
    steps = [
        f"({name}_to) @{RETURN} M=D @{LEFT} D=M @{RESULT} M=D @{name}.start 0;JMP",
        f"({name}) @{RETURN} M=D ({name}.start)",
        f"{left_high} D=M {right_high} D=D{sign}M {high} M=D {left} D=M {right} D=D{sign}M {low} M=D",
        f"{total} D=!M {term} D=D|M {right} D=D&M @{name}.carry D;JLT",
        f"{total} D=!M {term} D=D&M @{name}.check D;JGE ({name}.carry) {high} M=M{sign}1 ({name}.check)",
    ]
    if name.endswith("checked"):
        total, term = (high, left_high) if sign == "+" else (left_high, high)
        steps += [
            f"{total} D=!M {term} D=D&M {right_high} D=D&M @{name}.overflow D;JLT",
            f"{total} D=!M {term} D=D|M {right_high} D=D|M @{name}.overflow D;JGE",
        ]
    steps.append(f"{low} D=M {result} M=D {high} D=M {result_high} M=D {_BACK}")
    if name.endswith("checked"):
        steps.append(f"({name}.overflow) @{RETURN} D=M @fault.overflow 0;JMP")
    return [f"// {name}: *R{RESULT} = *R{LEFT} {sign} *R{RIGHT}", *" ".join(steps).split()]


def _less() -> list[str]:
    left, right = f"@{LEFT} A=M", f"@{RIGHT} A=M"
    steps = [
        f"({LESS}) @{RETURN} M=D",
        f"{right}+1 D=!M {left}+1 D=D&M @{LESS}.done D;JLT",
        f"{right}+1 D=!M {left}+1 D=D|M @{LESS}.done D;JGE",
        f"{left}+1 D=M {right}+1 D=D-M @{LESS}.done D;JNE",
        f"{left} D=!M {right} D=D&M @{LESS}.done D;JLT",
        f"{left} D=!M {right} D=D|M @{LESS}.done D;JGE",
        f"{left} D=M {right} D=D-M ({LESS}.done) {_BACK}",
    ]
    return [f"// {LESS}: D is negative if *R{LEFT} < *R{RIGHT}", *" ".join(steps).split()]
