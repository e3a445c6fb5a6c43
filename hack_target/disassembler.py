"""Disassembles machine words. Its output has a label at each jump target, and assembles to the same words."""

from numpy.typing import ArrayLike

from hack_target import machine
from hack_target.assembler import RAW_WORD
from hack_target.machine import JUMP, READ_M, WRITE_M, spell

_NAMES = {address: name for name, address in machine.SYMBOLS.items() if name.startswith(("R", "SCREEN", "KBD"))}


def disassemble(rom: ArrayLike) -> str:
    """Returns the text of an `.asm` file. A label is named for its address, as `L12`."""
    words = machine.as_rom(rom).tolist()
    pairs = list(zip(words, [*words[1:], 0], strict=False))
    last = min(len(words), machine.LARGEST_CONSTANT)
    targets = {word for word, following in pairs if word <= last and _is_c_instruction_with(following, JUMP)}
    lines = []
    for address, (word, following) in enumerate(pairs):
        if address in targets:
            lines.append(f"(L{address})")
        if word in targets and _is_c_instruction_with(following, JUMP):
            lines.append(f"    @L{word}")
        elif word in _NAMES and (word >= machine.SCREEN or _is_c_instruction_with(following, READ_M | WRITE_M)):
            lines.append(f"    @{_NAMES[word]}")
        elif is_documented(word):
            lines.append(f"    {spell(word)}")
        else:
            lines.append(f"    {RAW_WORD} {word:016b} // runs as {spell(word)}")
    if len(words) in targets:
        lines.append(f"(L{len(words)})")
    return "".join(f"{line}\n" for line in lines)


def is_documented(word: int) -> bool:
    """Returns whether the course's assembly language has a mnemonic for this word."""
    return word <= machine.LARGEST_CONSTANT or (word >> 13 == 0b111 and word >> 6 & 0b1111111 in machine.COMPUTATIONS)


def _is_c_instruction_with(word: int, bits: int) -> bool:
    return word > machine.LARGEST_CONSTANT and word & bits != 0
