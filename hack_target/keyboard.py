"""Names Hack's key codes, and types scripted keys on the emulator."""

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
_KEY_TIMEOUT_CYCLES = 1_000_000  # A typed key changes this long after it is first read, if the program never idles.


class KeyChange(NamedTuple):
    key: int  # 0 releases the key
    cycle: int | None = None  # None: once the program has read the previous key


def key_code(name: str) -> int:
    """Returns the code of a character, a key's name, or a number of two or more digits."""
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


def key_name(code: int) -> str:
    """Returns a name that `key_code` takes."""
    if ord("!") <= code <= ord("~"):
        return chr(code)
    return next((name for name, known in _CODES.items() if known == code), f"{code:02}")


def typed(text: str) -> list[KeyChange]:
    """Returns a press and a release for each character or `{name}`. A line break, or `\\n`, is Enter."""
    changes = []
    for match in re.finditer(r"(\r?\n|\\n)|\{(\w+|\{)\}|(.)", text):
        changes += [KeyChange(key_code(match[2] or match[3] or "enter")), KeyChange(0)]
    return changes


def timed(presses: Iterable[tuple[int, int, int | None]]) -> list[KeyChange]:
    """Returns the changes for presses of (code, start cycle, release cycle). With no release, the next ends it."""
    changes = []
    free_from = 0
    for key, start, stop in sorted(presses, key=lambda press: press[1]):
        if start < free_from:
            raise HackError(f"two keys are down at cycle {start:,}, but the Hack keyboard holds one")
        changes += [KeyChange(key, start)] + ([] if stop is None else [KeyChange(0, stop)])
        free_from = start + 1 if stop is None else stop
    return changes


class Typist:
    """Runs a computer and applies key changes to it. The result does not depend on how the run is split up."""

    def __init__(self, computer: "Computer", changes: Iterable[KeyChange]) -> None:
        self._computer, self._changes = computer, deque(changes)
        self._is_polling = False  # the program is in a loop that only a key change can end

    def run_until(self, stop: int) -> bool:
        """Run up to cycle `stop`, and return whether the program halted. Waiting for a scripted key is not a halt."""
        computer = self._computer
        while computer.cycles < stop:
            due = self._next_change() if self._changes else stop
            if due <= computer.cycles:
                computer.press(self._changes.popleft().key)
                self._is_polling = False
            elif computer.resume(min(due, stop) - computer.cycles, stop_in_loop=not self._is_polling):
                if not (computer.waiting and self._changes):
                    return True
                self._is_polling = True
        return False

    def _next_change(self) -> int:
        """Returns the cycle of the next key change, or a lower bound if the program has not yet read the keyboard."""
        computer, cycle = self._computer, self._changes[0].cycle
        if cycle is not None:
            return cycle
        if self._is_polling:
            return computer.cycles
        return (computer.cycles if computer.first_key_read is None else computer.first_key_read) + _KEY_TIMEOUT_CYCLES
