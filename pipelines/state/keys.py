"""Key codes for shaders. The official Java emulator sends every letter as a capital, and other keyboards do not."""

from typing import Any

from hack_target import keyboard
from vecfix import add, where
from vecfix.numbers import Canonical


class _Letter(Canonical):
    def canonical(self, key: Any) -> Any:
        """Returns the key, with a letter put in this one's case."""
        own, other = map(ord, "aA" if chr(self).islower() else "Aa")
        return where((key >= other) & (key < other + 26), add(key, own - other, overflow="wrap"), key)


def key_code(name: str) -> int:
    """Returns the Hack code of a character, a key's name, or a number of two or more digits.

    A value that is compared with a letter's code may be in either case.
    """
    code = keyboard.key_code(name)
    return _Letter(code) if len(name) == 1 and name.isalpha() else code
