"""Writes what a playing ROM does in place of interrupts: it polls the keyboard, and waits out a short frame.

Each press joins a queue, from which a frame takes one, as in vecfix's window. `counting` keeps the time.
"""

import numpy as np

from hack_target.compiler.memory import Memory
from hack_target.compiler.words import SHORT, Code
from hack_target.errors import HackError
from hack_target.machine import KEYBOARD, LARGEST_CONSTANT

_MOST_WAITING = 4  # presses
_LAP = 1 << 14  # A frame's cycles are counted down in two words: whole laps, and the cycles left of this one.
_MOST_UNPOLLED = 8  # wide operations, the slowest of which take about 3,000 cycles
_NAP = 512  # cycles between the polls of a frame that waits


class Poller:
    """With a `period`, no frame is to take fewer cycles."""

    def __init__(self, code: Code, memory: Memory, period: int) -> None:
        if period >= _LAP * LARGEST_CONSTANT:
            raise HackError(
                f"a frame can last at most {_LAP * LARGEST_CONSTANT:,} cycles, not {period:,}; "
                "lower --clock or raise fps"
            )
        self._code, self._period, self._unpolled = code, period, 0
        first = np.array([*divmod(period, _LAP), 0, 0, 0])
        start = memory.column(len(first), SHORT, "values", first).start
        self._laps, self.cycles_left, self._held, self._waiting, self._back = range(start, start + len(first))
        self._queue = memory.reserve(_MOST_WAITING, "values")

    def poll(self) -> None:
        """Writes a call that changes only A and D. A pace stays true if one comes in every 32,768 cycles."""
        back, self._unpolled = self._code.label("back"), 0
        self._code.emit(f"@{back} D=A @poll 0;JMP ({back})")

    def poll_at_times(self) -> None:
        """Call it before each wide operation, so that a long run of them has polls."""
        self._unpolled += 1
        if self._unpolled > _MOST_UNPOLLED:
            self.poll()

    def wait(self) -> None:
        code = self._code
        if self._period:
            code.emit(f"@wait.test 0;JMP (wait) @{_NAP} D=A @{self.cycles_left} M=M-D")
            code.emit("@wait.nap (wait.nap) D=D-1;JGE (wait.test)")
            self.poll()
            code.emit(f"@{self._laps} D=M @wait D;JGE")
            for count, address in zip(divmod(self._period, _LAP), (self._laps, self.cycles_left), strict=True):
                code.copy(count, address)

    def read(self, key: int) -> None:
        """Sets the word at `key`, which holds the last frame's. A frame with no key parts two presses of one."""
        code = self._code
        self.poll()
        code.emit(f"@{self._waiting} D=M @update.press D;JGT @{self._held} D=M @{key} M=D @update.key 0;JMP")
        code.emit(f"(update.press) @{key} D=M M=0 @{self._queue} D=D-M @update.key D;JEQ @{self._queue} D=M @{key} M=D")
        self._drop_oldest()
        code.mark("update.key")

    def write_routine(self) -> None:
        code, left, laps = self._code, self.cycles_left, self._laps
        code.emit(f"(poll) @{self._back} M=D")
        if self._period:
            code.emit(f"(poll.lap) @{left} D=M @poll.key D;JGE @{_LAP} D=A @{left} M=D+M")
            code.emit(f"@{laps} D=M @poll.lap D;JLT @{laps} M=M-1 @poll.lap 0;JMP (poll.key)")
        code.emit(f"@{KEYBOARD} D=M @{LARGEST_CONSTANT} D=D&A @{self._held} D=D-M @poll.change D;JNE")
        code.emit(f"(poll.done) @{self._back} A=M 0;JMP (poll.change) @{self._held} MD=D+M @poll.done D;JEQ")
        code.emit(f"@{self._waiting} D=M @{_MOST_WAITING} D=D-A @poll.press D;JLT")
        self._drop_oldest()
        # D = address + key. Then A = D - key is the address, and D - A is the key.
        code.emit(f"(poll.press) @{self._waiting} MD=M+1 @{self._queue - 1} D=D+A @{self._held} D=D+M A=D-M M=D-A")
        code.emit("@poll.done 0;JMP")

    def _drop_oldest(self) -> None:
        for address in range(self._queue + 1, self._queue + _MOST_WAITING):
            self._code.emit(f"@{address} D=M A=A-1 M=D")
        self._code.emit(f"@{self._waiting} M=M-1")
