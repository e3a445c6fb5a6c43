"""Defines the Hack computer's memory map and instruction set, as defined by Nisan and Schocken's nand2tetris course.

An A-instruction, `0vvv vvvv vvvv vvvv`, loads a constant into A. A C-instruction is `111a cccc ccdd djjj`.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hack_target.errors import HackError
from hack_target.screen import as_words

ROM_WORDS = 32768
FIRST_VARIABLE = 16
SCREEN = 16384
KEYBOARD = 24576
LARGEST_CONSTANT = 0x7FFF
ALU_CONSTANTS = {0: "0", 1: "1", 0xFFFF: "-1"}  # These words need no load.

# The bits of a C-instruction.
COMPUTE, JUMP = 1 << 15, 0b111
READ_M, ZERO_X, NOT_X, ZERO_Y, NOT_Y, ADD, NOT_OUT = (1 << bit for bit in range(12, 5, -1))
WRITE_A, WRITE_D, WRITE_M, IF_NEGATIVE, IF_ZERO, IF_POSITIVE = (1 << bit for bit in range(5, -1, -1))

SYMBOLS = {
    **{f"R{number}": number for number in range(FIRST_VARIABLE)},
    **{"SP": 0, "LCL": 1, "ARG": 2, "THIS": 3, "THAT": 4, "SCREEN": SCREEN, "KBD": KEYBOARD},
}

_ALU_CODES = {
    "0": 0b101010,
    "1": 0b111111,
    "-1": 0b111010,
    "D": 0b001100,
    "A": 0b110000,
    "!D": 0b001101,
    "!A": 0b110001,
    "-D": 0b001111,
    "-A": 0b110011,
    "D+1": 0b011111,
    "A+1": 0b110111,
    "D-1": 0b001110,
    "A-1": 0b110010,
    "D+A": 0b000010,
    "D-A": 0b010011,
    "A-D": 0b000111,
    "D&A": 0b000000,
    "D|A": 0b010101,
}

# The mnemonics of each field, indexed by its bits, in the spelling that both official tools accept.
COMPUTATIONS = {code: text for text, code in _ALU_CODES.items()} | {
    0b1000000 | code: text.replace("A", "M") for text, code in _ALU_CODES.items() if "A" in text
}
DESTINATIONS = ("", "M=", "D=", "MD=", "A=", "AM=", "AD=", "AMD=")
JUMPS = ("", ";JGT", ";JEQ", ";JGE", ";JLT", ";JNE", ";JLE", ";JMP")


def encode(destination: int, computation: int, jump: int) -> int:
    """Returns the C-instruction with these fields."""
    return 0b111 << 13 | computation << 6 | destination << 3 | jump


def spell(word: int) -> str:
    """Returns one instruction as assembly. An undocumented ALU code is shown in binary."""
    if word <= LARGEST_CONSTANT:
        return f"@{word}"
    code = word >> 6 & 0b1111111
    return DESTINATIONS[word >> 3 & 0b111] + COMPUTATIONS.get(code, f"<{code:07b}>") + JUMPS[word & 0b111]


def as_rom(words: ArrayLike) -> NDArray[np.uint16]:
    """Returns the words as a new uint16 array. Raises `HackError` if they do not fit the ROM."""
    rom = as_words(words)
    if rom.size > ROM_WORDS:
        raise HackError(f"the ROM holds {ROM_WORDS:,} instructions, not {rom.size:,}")
    return rom
