"""Measures and prints lists of assembly lines."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hack_target.machine import LARGEST_CONSTANT


class Listing(NamedTuple):
    """Holds a program's assembly, its machine words, and a warning for the user or ""."""

    text: str
    rom: NDArray[np.uint16]
    warning: str = ""


def load(word: int) -> list[str]:
    """Returns two instructions that put any word in D."""
    return [f"@{word}", "D=A"] if word <= LARGEST_CONSTANT else [f"@{word ^ 0xFFFF}", "D=!A"]


def size(lines: Iterable[str]) -> int:
    """Returns how many of these lines are instructions."""
    return sum(map(is_instruction, lines))


def as_text(lines: Iterable[str]) -> str:
    return "".join(f"    {line}\n" if is_instruction(line) else f"{line}\n" for line in lines)


def is_instruction(line: str) -> bool:
    return line[:1] not in ("", "(", "/")
