"""Hack key codes, and running a program while keys are pressed at set cycles or typed as it reads them."""

import re
from collections import deque
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from hack_target.errors import HackError

if TYPE_CHECKING:
    from hack_target.emulator import Computer

_SPECIAL = "enter backspace left up right down home end pageup pagedown insert delete esc"
_CODES = {
    **{name: code for code, name in enumerate(_SPECIAL.split(), start=128)},
    **{f"f{number}": 140 + number for number in range(1, 13)},
    **{"none": 0, "space": 32, "newline": 128, "escape": 140},
}
_PATIENCE_CYCLES = 1_000_000  # How long a typed key stays down, or up, for a program that reads it and keeps busy.


class KeyChange(NamedTuple):
    key: int  # 0 lets go
    cycle: int | None = None  # None: when the program has seen the keyboard as it is


def key_code(name: str) -> int:
    """The code of a character, a key's name, or a number of two or more digits."""
    if re.fullmatch("[ -~]", name):
        return ord(name)
    if name.lower() in _CODES:
        return _CODES[name.lower()]
    if re.fullmatch("[0-9]{2,5}", name) and int(name) < 1 << 15:
        return int(name)
    raise HackError(
        f"{name!r} is not a Hack key: give an ASCII character, a code such as 65, "
        f"or one of none, space, {_SPECIAL.replace(' ', ', ')}, f1 to f12"
    )


def typed(text: str) -> list[KeyChange]:
    """A press and a release for each character or `{name}`. A line break, or `\\n`, is Enter."""
    changes = []
    for match in re.finditer(r"(\r?\n|\\n)|\{(\w+|\{)\}|(.)", text):
        changes += [KeyChange(key_code(match[2] or match[3] or "enter")), KeyChange(0)]
    return changes


def timed(presses: Iterable[tuple[int, int, int | None]]) -> list[KeyChange]:
    """The changes for keys given as (code, first cycle, cycle of release). One with no release lasts until the next."""
    changes = []
    free_from = 0
    for key, start, stop in sorted(presses, key=lambda press: press[1]):
        if start < free_from:
            raise HackError(f"two keys are down at cycle {start:,}, but the Hack keyboard holds one")
        changes += [KeyChange(key, start)] + ([] if stop is None else [KeyChange(0, stop)])
        free_from = start + 1 if stop is None else stop
    return changes


class Typist:
    """Runs a computer and works its keyboard. The result does not depend on how the run is cut into pieces."""

    def __init__(self, computer: "Computer", changes: Iterable[KeyChange]) -> None:
        self._computer, self._changes = computer, deque(changes)
        self._is_awaited = False  # the program does nothing but wait for the next change

    def run_until(self, stop: int) -> bool:
        """Run up to that cycle, and say whether the program halted. One that waits for a key to come has not."""
        computer = self._computer
        while computer.cycles < stop:
            due = self._next_change() if self._changes else stop
            if due <= computer.cycles:
                computer.press(self._changes.popleft().key)
                self._is_awaited = False
            elif computer.resume(min(due, stop) - computer.cycles, stop_in_loop=not self._is_awaited):
                if not (computer.waiting and self._changes):
                    return True
                self._is_awaited = True
        return False

    def _next_change(self) -> int:
        """Its cycle, or the earliest that it can be if that is not yet known."""
        computer, cycle = self._computer, self._changes[0].cycle
        if cycle is not None:
            return cycle
        if self._is_awaited:
            return computer.cycles
        return (computer.cycles if computer.first_key_read is None else computer.first_key_read) + _PATIENCE_CYCLES
