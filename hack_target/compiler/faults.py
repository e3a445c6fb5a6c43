"""Stops a compiled ROM on a fault, and reads the note that it leaves in RAM.

The note is two magic words, the kind of fault, the ROM address of its site, and the pixel. The listing ends with a
comment for each site, which gives the Python line.
"""

import re
from collections.abc import Mapping
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray

from hack_target import screen
from hack_target.assembler import assemble_with_symbols
from hack_target.compiler import wide
from hack_target.compiler.memory import FAULT_KIND, FAULT_SITE, MAGIC, X, Y
from hack_target.compiler.short import ShortOperations
from hack_target.compiler.specialise import AT_LIMIT, OUTSIDE_TABLE
from hack_target.compiler.words import Cell, Code
from vecfix.errors import Line, Source

OVERFLOW, BOUNDS = "fault.overflow", "fault.bounds"
REASONS = wide.FAULTS | {
    BOUNDS: "a value is outside its bounds",
    "fault.index": OUTSIDE_TABLE,
    "fault.limit": AT_LIMIT,
}
LABELS = {reason: label for label, reason in REASONS.items()}
_MAGIC_WORDS = 0xFA17, 0x7EC5
_SITE_COMMENT = re.compile(r"^// fault at (\S+): (.*?)\r?$", re.MULTILINE)


def as_comment(text: str) -> str:
    """Returns one line of printable ASCII, which opens and closes no block comment in any tool."""
    return "// " + re.sub(r"[^ -~]", "?", text).replace("/*", "/ *").replace("*/", "* /")


def place(line: Line) -> str:
    return f"{PurePath(line.file).name}:{line.number}"


def erase_note(code: Code) -> None:
    """Erases any fault's note, so that it does not outlive a reset."""
    code.copy(0, MAGIC)


def handlers(code: Code, block_size: int) -> None:
    """Writes each fault's handler, which takes the site's address in D and notes its block's first pixel."""
    code.mark("fault")
    for kind, label in enumerate(REASONS, start=1):
        code.emit(f"({label}) @{FAULT_SITE} M=D @{kind} D=A @fault.note 0;JMP")
    code.emit(f"(fault.note) @{FAULT_KIND} M=D")
    for register in (X, Y) * (block_size > 1):
        ShortOperations(code, set()).multiple(Cell(register), block_size)
        code.store(register)
    for address, word in enumerate(_MAGIC_WORDS, MAGIC):
        code.copy(word, address)
    code.emit("(fault.halt) @fault.halt 0;JMP")


def site_comments(sites: Mapping[str, tuple[Source, str]]) -> list[str]:
    """Returns a comment for each site's label, with its source and any reason of its own."""
    comments = []
    for label, (source, reason) in sites.items():
        where = f" at {place(source.lines[0])}" if source.lines else ""
        comments.append(as_comment(f"fault at {label}: {source.operation}{where}{reason and ': '}{reason}"))
    return comments


def faulty_pixel(ram: NDArray[np.uint16]) -> tuple[int, int] | None:
    """Returns the column and row at which a compiled ROM stopped, if it did."""
    has_note = tuple(ram[MAGIC : MAGIC + len(_MAGIC_WORDS)]) == _MAGIC_WORDS and 1 <= ram[FAULT_KIND] <= len(REASONS)
    return (int(ram[X]), int(ram[Y])) if has_note and ram[X] < screen.WIDTH and ram[Y] < screen.HEIGHT else None


def explain_fault(ram: NDArray[np.uint16], asm_text: str | None = None) -> str | None:
    """Returns why a compiled ROM stopped early, or None. Its listing adds the operation and the Python line."""
    pixel = faulty_pixel(ram)
    if pixel is None:
        return None
    address, reason = int(ram[FAULT_SITE]), list(REASONS.values())[int(ram[FAULT_KIND]) - 1]
    if asm_text and (sites := _SITE_COMMENT.findall(asm_text)):
        addresses = assemble_with_symbols(asm_text).symbols
        for label, comment in sites:
            if addresses.get(label) == address:
                operation, _, own_reason = comment.partition(": ")
                return f"{operation}, pixel {pixel}: {own_reason or reason}"
    return f"the operation at ROM address {address}, pixel {pixel}: {reason}"
