"""Encoders for the Hack screen. None returns until the verifier ROM has passed its words on the emulator.

`at` is the screen pixel of the frame's top left corner, and the rest of the screen is white.
"""

import numpy as np
from numpy.typing import NDArray

from hack_target import screen
from hack_target.assembler import to_hack_text
from hack_target.machine import SCREEN
from hack_target.verifier import verifier_rom, verify
from pipelines.errors import PipelineError
from pipelines.export.names import halt_stem
from pipelines.image.frame import Frame

Position = tuple[int, int]


def screen_bin(frame: Frame, at: Position) -> bytes:
    return screen.to_bytes(verified_words(frame.bits, at))


def verifier_hack(frame: Frame, at: Position) -> bytes:
    verified_words(frame.bits, at)  # raises if the ROM fails on its own picture
    return to_hack_text(verifier_rom(placed(frame.bits, at))).encode("ascii")


def hex_words(frame: Frame, at: Position) -> bytes:
    return "".join(f"{word:04x}\n" for word in verified_words(frame.bits, at).tolist()).encode("ascii")


def script(frame: Frame, at: Position) -> bytes:
    """Returns a test script that sets every screen word, even the white ones, since the screen may be dirty."""
    words = verified_words(frame.bits, at).view(np.int16).tolist()
    rom = f"{halt_stem()}.asm"
    lines = [f"// Made by vecfix. Keep {rom} in the same folder.", f"load {rom},"]
    lines += [f"set RAM[{address}] {word}," for address, word in enumerate(words, SCREEN)]
    return "\n".join([*lines, "ticktock;\n"]).encode("ascii")


def halt_asm(_frame: Frame) -> bytes:
    return b"// Made by vecfix, for the .tst scripts here to load. It leaves the screen alone.\n(END)\n@END\n0;JMP\n"


def verified_words(bits: NDArray[np.bool_], at: Position) -> NDArray[np.uint16]:
    whole = placed(bits, at)
    words = screen.pack(whole)
    verdict = verify(words, whole)
    if not verdict.passed:
        raise PipelineError(f"the packed Hack screen failed verification at row {verdict.first_bad_row}")
    return words


def placed(bits: NDArray[np.bool_], at: Position) -> NDArray[np.bool_]:
    x, y = at
    return np.pad(bits, ((y, 0), (x, 0)), constant_values=True) if x or y else bits
