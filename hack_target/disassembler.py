"""Machine words back to assembly that gives the same words, with a label at each jump target."""

from numpy.typing import ArrayLike

from hack_target import machine
from hack_target.assembler import RAW_WORD

_NAMES = {address: name for name, address in machine.SYMBOLS.items() if name.startswith(("R", "SCREEN", "KBD"))}
_JUMP_BITS = 0b111
_MEMORY_BITS = 1 << 12 | 1 << 3  # reads M, writes M


def disassemble(rom: ArrayLike) -> str:
    """The text of an `.asm` file. A label is named for its address, as `L12`."""
    words = machine.as_rom(rom).tolist()
    pairs = list(zip(words, [*words[1:], 0], strict=False))
    last = min(len(words), machine.LARGEST_CONSTANT)
    targets = {word for word, following in pairs if word <= last and _has(following, _JUMP_BITS)}
    lines = []
    for address, (word, following) in enumerate(pairs):
        if address in targets:
            lines.append(f"(L{address})")
        if word in targets and _has(following, _JUMP_BITS):
            lines.append(f"    @L{word}")
        elif word in _NAMES and (word >= machine.SCREEN or _has(following, _MEMORY_BITS)):
            lines.append(f"    @{_NAMES[word]}")
        elif is_documented(word):
            lines.append(f"    {machine.spell(word)}")
        else:
            lines.append(f"    {RAW_WORD} {word:016b} // runs as {machine.spell(word)}")
    if len(words) in targets:
        lines.append(f"(L{len(words)})")
    return "".join(f"{line}\n" for line in lines)


def is_documented(word: int) -> bool:
    """Whether the course's assembly language can spell this word."""
    return word <= machine.LARGEST_CONSTANT or (word >> 13 == 0b111 and word >> 6 & 0b1111111 in machine.COMPUTATIONS)


def _has(word: int, bits: int) -> bool:
    return word > machine.LARGEST_CONSTANT and word & bits != 0
