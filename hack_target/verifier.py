"""Builds a ROM that checks the Hack screen against a picture.

8,192 comparisons do not fit the ROM. So for each row it compares three Fletcher-style checksums, which detect any
change to three words or fewer, and spot-checks a few words for faults that the checksums could miss. The expected
values are computed from the pixels without `screen.pack`, so that a bug in `pack` is caught too.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hack_target import machine
from hack_target.assembler import Program, assemble, assemble_with_symbols
from hack_target.emulator import Computer
from hack_target.screen import HEIGHT, ROW_WORDS, WIDTH, WORD_BITS, as_frame, as_screen

VERDICT_CELL, BAD_ROW_CELL = 0, 1
PASSED = 1

_PIXEL_VALUES = (1 << np.arange(WORD_BITS)).astype(np.uint16)
# How many times each word of a row ends up in sum1, sum2 and sum3.
_WEIGHTS = np.array([(1, n, n * (n + 1) // 2) for n in range(ROW_WORDS, 0, -1)], np.int64)
_SUM_CELLS = "low1", "low2", "low3", "high1", "high2", "high3"
(_LOAD_COMPLEMENT,) = assemble("D=!A")

Integers = NDArray[np.int64]


class Verdict(NamedTuple):
    """Holds what the verifier ROM left in RAM. It is true only if the screen passed."""

    passed: bool
    first_bad_row: int | None

    def __bool__(self) -> bool:
        return self.passed


def verify(words: ArrayLike, bits: ArrayLike) -> Verdict:
    """Run the verifier ROM for a frame (True is white) on a computer whose screen holds `words`."""
    computer = Computer(verifier_rom(bits))
    computer.screen[:] = as_screen(words)
    computer.run()
    passed = bool(computer.ram[VERDICT_CELL] == PASSED)
    return Verdict(passed, None if passed else int(computer.ram[BAD_ROW_CELL]))


def verifier_rom(bits: ArrayLike) -> NDArray[np.uint16]:
    """Returns the program that passes a screen showing this frame (True is white) at its top left, on white."""
    words, mirrored = _read_pixels(as_frame(bits))
    sums = words @ _WEIGHTS
    every_row = np.arange(HEIGHT)

    # Checking any one word detects inverted polarity. One that is not a bit palindrome also detects reversed bit order.
    spots = np.stack([every_row, (words != mirrored).argmax(axis=1)], axis=1)
    spot_rows, spot_columns = np.vstack([spots, *_spots_for_equal_sums(words, sums)]).T

    sum_cells = [_template().symbols[cell] for cell in _SUM_CELLS]
    sum_halves = np.hstack([sums & machine.LARGEST_CONSTANT, sums >> 15])
    return _link(
        rows=np.append(every_row.repeat(len(sum_cells)), spot_rows),
        addresses=np.append(np.tile(sum_cells, HEIGHT), machine.SCREEN + ROW_WORDS * spot_rows + spot_columns),
        values=np.append(sum_halves, words[spot_rows, spot_columns]),
    )


def _read_pixels(frame: NDArray[np.bool_]) -> tuple[NDArray[np.uint16], NDArray[np.uint16]]:
    """Returns the screen words, of shape (256, 32), and the same words with their bits reversed."""
    black = np.zeros((HEIGHT, WIDTH), np.uint16)
    np.logical_not(frame, out=black[: len(frame), : frame.shape[1]])
    runs = black.reshape(HEIGHT, ROW_WORDS, WORD_BITS)
    return np.einsum("rcp,p->rc", runs, _PIXEL_VALUES), np.einsum("rcp,p->rc", runs, _PIXEL_VALUES[::-1].copy())


def _spots_for_equal_sums(words: NDArray[np.uint16], sums: Integers) -> Iterator[tuple[int, int]]:
    """Yields the (row, column) of words that expose a swap of two different rows whose sums are the same."""
    content, checksum = _row_keys(words), _row_keys(sums)
    if len(set(content)) > len(set(checksum)):
        for rows in _group(list(range(HEIGHT)), checksum.__getitem__):
            yield from _tell_apart(words, rows)


def _tell_apart(words: NDArray[np.uint16], rows: list[int]) -> Iterator[tuple[int, int]]:
    """Split the rows by a word in which they differ, and check that word in all parts but the largest.

    Checking either row of a pair detects their swap. A checked part holds at most half the rows, so a row gets at most
    8 checks, and the ROM always fits.
    """
    differing = np.flatnonzero((words[rows] != words[rows[0]]).any(axis=0))
    if differing.size:
        column = int(differing[0])
        parts = sorted(_group(rows, lambda row: words[row, column]), key=len)
        yield from ((row, column) for part in parts[:-1] for row in part)
        for part in parts:
            yield from _tell_apart(words, part)


def _row_keys(table: NDArray[np.integer]) -> list[bytes]:
    return np.frombuffer(table.tobytes(), f"V{table[0].nbytes}").tolist()


def _group(rows: list[int], key: Callable[[int], object]) -> list[list[int]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return list(groups.values())


def _link(rows: Integers, addresses: Integers, values: Integers) -> NDArray[np.uint16]:
    """Lay out the template with a ROW block for each row, followed by an EXPECT block for each of its values."""
    template, symbols = _template()
    head, call, expect, tail = np.split(template, [symbols["ROW"], symbols["EXPECT"], symbols["ALL_ROWS_MATCH"]])
    order = np.argsort(rows, kind="stable")
    rows, addresses, values = rows[order], addresses[order], values[order]

    expects = np.tile(expect, (len(rows), 1))
    negative = values > machine.LARGEST_CONSTANT
    expects[:, 0] = np.where(negative, values ^ 0xFFFF, values)
    expects[negative, 1] = _LOAD_COMPLEMENT
    expects[:, 2] = addresses

    row_starts = len(expect) * np.searchsorted(rows, np.arange(HEIGHT))
    calls = np.tile(call, (HEIGHT, 1))
    calls[:, 0] = len(head) + row_starts + len(call) * np.arange(1, HEIGHT + 1)
    return np.concatenate([head, np.insert(expects.ravel(), row_starts.repeat(len(call)), calls.ravel()), tail])


@cache
def _template() -> Program:
    source = resources.files("hack_target") / "verifier.asm"
    return assemble_with_symbols(source.read_text(encoding="utf-8"), source.name)
