"""Finds an integer root from the last pixel's. While the square changes little, the root moves by a few steps."""

from collections.abc import Callable

from hack_target.compiler import sums
from hack_target.compiler.memory import Memory
from hack_target.compiler.wide.tables import ADDRESSES
from hack_target.compiler.words import SHORT, Code, Value
from vecfix.graph.ranges import ANY, Range

SIZE = 110  # instructions, roughly
MOST_SHIFT = 5

_LARGEST_ROOT = 3071  # that moves by steps
_STEP_BITS = 4  # a change of more than about 2^this steps starts afresh
_MOST_CHANGE = 26_000  # with twice a root, it fits one word


def nearby_root(code: Code, memory: Memory, a: Value, shift: int, result: Value, afresh: Callable[[], None]) -> None:
    """Sets `result` to the root of `a << shift`, for `a` of 0 or more. `afresh` must call `integer_root` for it."""
    last, change = a._replace(place=memory.variable(a.range.low)), Value(memory.variable(0), ANY)
    root, rest, reach = (memory.variable(0) for _ in range(3))
    rise, size, up, down, found, far, done = (code.label() for _ in range(7))
    sums.add(code, "-", a, last, change, None, None)
    code.move(a, last)
    code.emit(f"@{change.place + 1} D=M @{rise} D;JEQ D=D+1 @{far} D;JNE @{change.place} D=!M @{size} 0;JMP")
    code.emit(f"({rise}) @{change.place} D=M ({size}) @{far} D;JLT @{reach} D=D-M @{far} D;JGE")
    code.emit(f"@{root} D=M @{_LARGEST_ROOT} D=D-A @{far} D;JGT")
    code.emit(f"@{change.place} AD=M {'AD=D+A ' * shift} @{rest} MD=D+M @{down} D;JLT")
    code.emit(f"({up}) @{root} D=D-M D=D-M @{found} D;JLE @{rest} MD=D-1 @{root} M=M+1 @{up} 0;JMP")
    code.emit(f"({down}) @{root} M=M-1 D=D+M D=D+M @{rest} MD=D+1 @{down} D;JLT ({found})")
    code.move(Value(root, Range(0, SHORT.high)), result)
    code.emit(f"@{done} 0;JMP ({far})")
    afresh()
    # The routine leaves the remainder in `rl`, unless the root is 0. After that root, or one past 32767,
    # `reach` is 0, so the next root starts afresh.
    code.emit(f"@{ADDRESSES['rl']} D=M @{rest} M=D @{reach} M=0 @{result.place} D=M @{root} M=D @{done} D;JLT")
    code.emit(f"@{_MOST_CHANGE >> shift} D=A @{reach} M=D")
    code.emit(f"@{root} D=M @{_MOST_CHANGE >> _STEP_BITS + 1} D=D-A @{done} D;JGE")
    code.emit(f"@{root} AD=M {'AD=D+A ' * (_STEP_BITS + 1 - shift)} @{reach} M=D ({done})")
