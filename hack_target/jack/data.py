"""Encodes a picture's words as Jack calls. Jack has no data tables, so arguments are its densest storage."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hack_target.jack.size import INSTRUCTIONS
from hack_target.machine import LARGEST_CONSTANT
from hack_target.screen import HEIGHT, ROW_WORDS, WORD_BITS, pack

Row = tuple[int, ...]
Frame = tuple[Row, ...]

# The name of the function that draws this many words, passed as its arguments.
PUTS = {16: "put16", 4: "put4", 1: "put"}

_CALL = INSTRUCTIONS["call"] + INSTRUCTIONS["discard"]
_ARGUMENT = INSTRUCTIONS["constant"]
# Hack instructions for the entry, loop and return of a shared row's function.
_ROW_FUNCTION = 140


class Call(NamedTuple):
    function: str
    arguments: tuple[int, ...]


def literal(number: int) -> str:
    """Spells a 16-bit word in Jack. Constants stop at 32767; `~` gives the rest, as `-` cannot give 0x8000."""
    word = number & 0xFFFF
    return str(word) if word <= LARGEST_CONSTANT else f"~{word ^ 0xFFFF}"


def distinct_frames(pictures: Sequence[NDArray[np.bool_]]) -> dict[Frame, list[int]]:
    """Maps the screen words of each distinct picture (True is white) to the numbers of the frames that show it."""
    height, width = pictures[0].shape
    numbers: dict[Frame, list[int]] = {}
    for number, picture in enumerate(pictures):
        words = pack(picture).reshape(HEIGHT, ROW_WORDS)[:height, : -(-width // WORD_BITS)]
        numbers.setdefault(tuple(map(tuple, words.tolist())), []).append(number)
    return numbers


def shared_rows(frames: Sequence[Frame]) -> dict[Row, str]:
    """Names a function for each row that recurs often enough for that to be smaller than inline calls."""
    uses = Counter(row for frame in frames for row in frame)
    stretches = Counter(row for frame in frames for row, _ in groupby(frame))
    shared: dict[Row, str] = {}
    for row, count in uses.items():
        if count == 1 or len(set(row)) == 1:  # A row of equal words is already one `run` call.
            continue
        own = _cost(word_calls(row))
        # Inline, a narrow row costs less, since it shares `put16` calls with its neighbours.
        inline = min(own, len(row) * (_ARGUMENT + _CALL // max(PUTS)))
        if own + _ROW_FUNCTION + stretches[row] * (2 * _CALL + _ARGUMENT) < count * inline:
            shared[row] = f"row{len(shared)}"
    return shared


def frame_calls(frame: Frame, shared: dict[Row, str]) -> Iterator[Call]:
    """Yields the calls that draw a frame in reading order."""
    for function, rows in groupby(frame, shared.get):
        if function:
            yield Call(function, (len(list(rows)),))
        else:
            yield from word_calls([word for row in rows for word in row])


def word_calls(words: Sequence[int], most: int = 16) -> list[Call]:
    """Returns the cheapest mix of `run`s, and `put`s of up to `most` words, found by dynamic programming."""
    end = len(words)
    cost = [0] * (end + 1)
    choice = [("", 0)] * end
    run = 0
    for start in reversed(range(end)):
        run = run + 1 if start + 1 < end and words[start] == words[start + 1] else 1
        cost[start], choice[start] = cost[start + run] + _CALL + 2 * _ARGUMENT, ("run", run)
        for count, function in PUTS.items():
            fits = count <= min(most, end - start)
            if fits and (total := cost[start + count] + _CALL + count * _ARGUMENT) < cost[start]:
                cost[start], choice[start] = total, (function, count)

    calls = []
    start = 0
    while start < end:
        function, count = choice[start]
        calls.append(Call(function, (words[start], count) if function == "run" else (*words[start : start + count],)))
        start += count
    return calls


def _cost(calls: Sequence[Call]) -> int:
    return sum(_CALL + _ARGUMENT * len(call.arguments) for call in calls)
