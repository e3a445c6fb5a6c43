"""A ROM that paints one screen over whatever was there, and halts."""

import numpy as np
from numpy.typing import ArrayLike

from hack_target.assembler import assemble
from hack_target.emulator import Computer
from hack_target.errors import HackError
from hack_target.listing import Listing, as_text, load, size
from hack_target.machine import ROM_WORDS, SCREEN
from hack_target.screen import ROW_WORDS, as_screen, pack
from hack_target.stores import stores
from hack_target.verifier import verify

_TITLE = "// Paints a picture on the Hack screen, and halts. Made by vecfix."
_BLOCK = 4  # Instructions that store any word.


def painter(words: ArrayLike) -> Listing:
    """The program for these 8,192 screen words. Every screen fits."""
    lines = [
        _TITLE,
        "// Words are grouped by a value of D from which one instruction makes each of them.",
        *stores(dict(enumerate(as_screen(words).tolist(), SCREEN))),
        *("(END)", "@END", "0;JMP"),
    ]
    return _listing(lines) if size(lines) <= ROM_WORDS else plain_painter(words)


def plain_painter(words: ArrayLike) -> Listing:
    """A painter of exactly 32,768 instructions, whatever the words.

    A block for each word leaves no room to halt, so three blocks also jump to the address that they paint: one over
    its neighbour, the last back to that neighbour, and the neighbour to its own second half, for ever.
    """
    screen = dict(enumerate(as_screen(words).tolist(), SCREEN))
    neighbour = SCREEN + _BLOCK
    jumps = {SCREEN: neighbour + _BLOCK, neighbour: neighbour + 2, ROM_WORDS - _BLOCK: neighbour}
    others = (address for address in screen if address not in jumps.values())
    lines = [_TITLE, f"// The ROM is full, so three stores double as jumps. It ends in a loop at {jumps[neighbour]}."]
    for start in range(0, ROM_WORDS, _BLOCK):
        address = jumps.get(start) or next(others)
        lines += *load(screen[address]), f"@{address}", "M=D;JMP" if start in jumps else "M=D"
    return _listing(lines)


def check_painter(rom: ArrayLike, bits: ArrayLike) -> None:
    """Raise `HackError` unless the ROM halts with this frame (True is white) on a screen that was wrong all over."""
    words = pack(bits)
    computer = dirty_computer(rom, words)
    if not computer.run(2 * ROM_WORDS):
        raise HackError(f"the painter ROM has not halted after {computer.cycles:,} cycles")
    verdict = verify(computer.screen, bits)
    wrong_rows = np.flatnonzero(computer.screen != words) // ROW_WORDS
    if wrong_rows.size or not verdict:
        row = wrong_rows[0] if wrong_rows.size else verdict.first_bad_row
        raise HackError(f"the painter ROM leaves row {row} of the screen wrong")


def dirty_computer(rom: ArrayLike, words: ArrayLike) -> Computer:
    """A computer with junk in its RAM, and every pixel the opposite of what `words` show."""
    computer = Computer(rom)
    computer.ram[:SCREEN] = 0xA5A5
    computer.screen[:] = ~as_screen(words)
    return computer


def _listing(lines: list[str]) -> Listing:
    text = as_text(lines)
    return Listing(text, assemble(text, "painter"))
