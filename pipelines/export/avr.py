"""An array too large for avr-gcc, whose objects end at 32,767 bytes. Its assembler has no such limit.

The bytes stay in one piece, so the array is indexed as on any other machine.
"""

import zlib
from collections.abc import Iterator
from functools import partial
from typing import IO

LARGEST_OBJECT = 0x7FFF
_POINTER_REACH = 0x10000
_BYTES_A_LINE = 24

# The symbol is weak and guarded, so that several files may include the header, with or without -flto.
_OPENING = """\
/* The same bytes through the assembler, as avr-gcc refuses an array of over 32,767. */
{advice}extern const uint8_t {array}{dimensions} __asm__("{symbol}") __attribute__((__progmem__));
__asm__(
    ".ifndef {symbol}\\n"
    ".pushsection {section}.{symbol},\\"{flags}\\",@progbits\\n"
    ".weak {symbol}\\n"
    "{symbol}:\\n"
"""
_CLOSING = """\
    ".balign 2\\n"
    ".popsection\\n"
    ".endif\\n");
"""
_ADVICE = (
    '#pragma message "{array} is over 64 KiB, more than a pointer reaches: '
    'read it with pgm_get_far_address and memcpy_PF"\n'
)


def definition(array: str, data: IO[bytes], frames: int, frame_bytes: int) -> Iterator[str]:
    """Yields C source that puts all of `data` in flash."""
    checksum = 0
    for line in _lines(data):
        checksum = zlib.crc32(line, checksum)
    is_far = frames * frame_bytes > _POINTER_REACH
    yield _OPENING.format(
        advice=_ADVICE.format(array=array) * is_far,
        array=array,
        dimensions=f"[][{frame_bytes}]" if frames > 1 and frame_bytes <= LARGEST_OBJECT else "[]",
        symbol=f"{array}_{checksum:08X}",
        # The linker puts .progmem first, where a far array would push the program's own tables out of reach.
        section=".text" if is_far else ".progmem.data",
        flags="ax" if is_far else "a",
    )
    yield from (f'    ".byte {",".join(map(str, line))}\\n"\n' for line in _lines(data))
    yield _CLOSING


def _lines(data: IO[bytes]) -> Iterator[bytes]:
    data.seek(0)
    return iter(partial(data.read, _BYTES_A_LINE), b"")
