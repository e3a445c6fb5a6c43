"""Builds a ROM that paints one screen over whatever was there, and halts."""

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
_BLOCK = 4  # Instructions needed to store an arbitrary word: @word, D=A, @address, M=D.


def painter(words: ArrayLike) -> Listing:
    """Returns the program for these 8,192 screen words. Every screen fits."""
    lines = [
        _TITLE,
        "// Words are grouped by a value of D from which one instruction makes each of them.",
        *stores(dict(enumerate(as_screen(words).tolist(), SCREEN))),
        *("(END)", "@END", "0;JMP"),
    ]
    return _listing(lines) if size(lines) <= ROM_WORDS else plain_painter(words)


def plain_painter(words: ArrayLike) -> Listing:
    """Returns a painter of exactly 32,768 instructions, whatever the words.

    One block a word fills the ROM and leaves no room for a final loop. So three blocks use `M=D;JMP`, which jumps to
    the ROM address equal to the RAM address written. The block at 16384 skips the one at 16388, the last block jumps
    back to 16388, and that one jumps to its own second half for ever.
    """
    screen = dict(enumerate(as_screen(words).tolist(), SCREEN))
    final = SCREEN + _BLOCK
    jumps = {SCREEN: final + _BLOCK, final: final + 2, ROM_WORDS - _BLOCK: final}
    others = (address for address in screen if address not in jumps.values())
    lines = [_TITLE, f"// The ROM is full, so three stores double as jumps. It ends in a loop at {jumps[final]}."]
    for start in range(0, ROM_WORDS, _BLOCK):
        address = jumps.get(start) or next(others)
        lines += *load(screen[address]), f"@{address}", "M=D;JMP" if start in jumps else "M=D"
    return _listing(lines)


def check_painter(rom: ArrayLike, bits: ArrayLike) -> None:
    """Raise `HackError` unless the ROM paints this frame (True is white) over its negative, and halts."""
    words = pack(bits)
    computer = scrambled_computer(rom, words)
    if not computer.run(2 * ROM_WORDS):
        raise HackError(f"the painter ROM has not halted after {computer.cycles:,} cycles")
    verdict = verify(computer.screen, bits)
    wrong_rows = np.flatnonzero(computer.screen != words) // ROW_WORDS
    if wrong_rows.size or not verdict:
        row = wrong_rows[0] if wrong_rows.size else verdict.first_bad_row
        raise HackError(f"the painter ROM leaves row {row} of the screen wrong")


def scrambled_computer(rom: ArrayLike, words: ArrayLike) -> Computer:
    """Returns a computer with junk in its RAM, and every pixel the opposite of what `words` show."""
    computer = Computer(rom)
    computer.ram[:SCREEN] = 0xA5A5
    computer.screen[:] = ~as_screen(words)
    return computer


def _listing(lines: list[str]) -> Listing:
    text = as_text(lines)
    return Listing(text, assemble(text, "painter"))
