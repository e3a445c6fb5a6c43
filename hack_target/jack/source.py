"""The text of a picture's Jack class: its public functions, its data, and the code that writes words to the screen.

The class calls nothing in the OS, so it has no `*`, `/` or strings. Every operation has its own brackets, because
Jack has no precedence, and every condition is a comparison, because compilers disagree on whether 1 is true.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from textwrap import indent

import numpy as np
from numpy.typing import NDArray

from hack_target.jack.data import Call, Frame, frame_calls, literal, shared_rows, word_calls
from hack_target.machine import SCREEN
from hack_target.screen import HEIGHT, ROW_WORDS, WORD_BITS, WORDS, pack

_HEADER = """\
/** {subject}, {width} x {height} pixels. It draws black and white inside that rectangle, and nothing outside it.
 *  column counts 16-pixel screen words (0 to 31) and row counts pixels (0 to 255): the top left corner is
 *  pixel (16 * column, row). Whatever falls off the screen is left out.
 */
class {name} {{
    // The pen: its first column, how many words it has drawn in this row, and 32 * row.
    static int left, across, line;
"""
_SPILL = """\
    // The low bits of a screen word that the picture's previous word spills into.
    static int spill;
"""


def write_class(name: str, pictures: Sequence[NDArray[np.bool_]], at: tuple[int, int], durations: Sequence[int]) -> str:
    """The class for frames of one size. `durations`, unless empty, are in hundredths of a second."""
    height, width = pictures[0].shape
    columns = -(-width // WORD_BITS)
    numbers: dict[Frame, list[int]] = {}
    for number, picture in enumerate(pictures):
        words = pack(picture).reshape(HEIGHT, ROW_WORDS)[:height, :columns]
        numbers.setdefault(tuple(map(tuple, words.tolist())), []).append(number)
    shared = shared_rows(list(numbers))
    frames = [list(frame_calls(frame, shared)) for frame in numbers]
    rows = {function: word_calls(row) for row, function in shared.items()}

    animated = len(pictures) > 1
    shifted = at[0] % WORD_BITS != 0
    data = _do(name, frames[0])
    if animated:
        cases = zip(numbers.values(), frames, strict=True)
        data = [line for same, calls in cases for line in _block(f"if {_is_one_of(same)}", _do(name, calls))]

    functions = [
        *([_duration(durations)] if durations else []),
        *_public(name, len(pictures), at, data),
        *(_looping_function(f"{function}(int times)", _do(name, calls)) for function, calls in rows.items()),
        *_put_wrappers(name, {call.function for calls in [*frames, *rows.values()] for call in calls}),
        *_blitter(name, width, shifted),
    ]
    subject = f"An animation of {len(pictures)} frames" if animated else "A picture"
    header = _HEADER.format(name=name, subject=subject, width=width, height=height) + (_SPILL if shifted else "")
    return header + "\n" + indent("\n\n".join(functions), "    ") + "\n}\n"


def _public(name: str, count: int, at: tuple[int, int], data: list[str]) -> Iterator[str]:
    column, shift = divmod(at[0], WORD_BITS)
    home = f"{literal(column)}, {literal(at[1])}"
    if count == 1:
        what, draw, draw_at = "the picture", "draw()", "drawAt(int column, int row)"
        paint, do_paint = "paint()", f"do {name}.paint();"
    else:
        what, draw, draw_at = f"frame i (0 to {count - 1})", "draw(int i)", "drawFrame(int i, int column, int row)"
        paint, do_paint = "paint(int i)", f"do {name}.paint(i);"
        yield _function("frameCount()", [], result=str(count))
    at_home = [f"do {name}.start({home});", do_paint]
    anywhere = [f"do {name}.start(column, row);", do_paint]
    if shift:
        at_home.insert(0, f"let spill = {(1 << shift) - 1};")
        anywhere.insert(0, "let spill = 0;")
    yield f"/** Draws {what} at pixel ({at[0]}, {at[1]}). */\n" + _function(draw, at_home)
    yield f"/** Draws {what} at pixel (16 * column, row). */\n" + _function(draw_at, anywhere)
    yield "// The rest is private. Words go in reading order; ~n is the word -n - 1.\n" + _function(paint, data)


def _duration(durations: Sequence[int]) -> str:
    """The function `duration(i)`. It tests only for the frames that differ from the commonest duration."""
    numbers: dict[int, list[int]] = {}
    for number, time in enumerate(durations):
        numbers.setdefault(time, []).append(number)
    usual, *others = sorted(numbers, key=lambda time: -len(numbers[time]))
    body = [line for time in others for line in _block(f"if {_is_one_of(numbers[time])}", [f"return {time};"])]
    comment = "/** How long frame i shows, in hundredths of a second. */\n"
    return comment + _function("duration(int i)", body, str(usual))


def _put_wrappers(name: str, used: set[str]) -> Iterator[str]:
    """Those of `run`, `put16` and `put4` that are used. Each passes its words to `put`."""
    if "run" in used:
        yield _looping_function("run(int word, int times)", [f"do {name}.put(word);"])
    for function, count, smaller in ("put16", 16, "put4"), ("put4", 4, "put"):
        if used & {"put16", function}:
            words = [f"w{index}" for index in range(count)]
            quarters = [", ".join(words[start : start + count // 4]) for start in range(0, count, count // 4)]
            parameters = ", ".join(f"int {word}" for word in words)
            yield _function(f"{function}({parameters})", [f"do {name}.{smaller}({part});" for part in quarters])


def _blitter(name: str, width: int, shifted: bool) -> Iterator[str]:
    """`start`, `put` and `store`, which clips. `shifted` adds `rotate`, for an x that is not a multiple of 16."""
    last_column, last_bit = divmod(width - 1, WORD_BITS)
    edge = literal((2 << last_bit) - 1)
    start = [
        "// A far row would wrap round onto the screen.",
        *_block(f"if ((row > {HEIGHT}) | (row < ~{HEIGHT}))", [f"let row = {HEIGHT};"]),
        "let row = (row + row) + (row + row);",
        "let row = (row + row) + (row + row);",
        "let line = row + row;",
        "let left = column;",
        "let across = 0;",
    ]
    yield _function("start(int column, int row)", start)

    store = [f"do {name}.store(left + across, word, mask);"]
    if shifted:
        store = [
            f"let word = {name}.rotate(word);",
            f"do {name}.store(left + across, word, mask & (~spill));",
            f"do {name}.store((left + across) + 1, word, mask & spill);",
        ]
    at_edge = f"if (across = {last_column})"
    put = [
        "var int mask;",
        "let mask = ~0;",
        *_block(at_edge, [f"let mask = {name}.rotate({edge});" if shifted else f"let mask = {edge};"]),
        *store,
        "let across = across + 1;",
        *_block(f"if (across > {last_column})", ["let across = 0;", f"let line = line + {ROW_WORDS};"]),
    ]
    yield _function("put(int word)", put)

    if shifted:
        step = [
            *_block("if (word < 0)", ["let word = (word + word) + 1;"]),
            *_block("else", ["let word = word + word;"]),
            "let bit = bit + bit;",
        ]
        rotate = ["var int bit;", "let bit = 1;", *_block("while ((bit & spill) > 0)", step)]
        yield _function("rotate(int word)", rotate, result="word")

    outside = f"(column & (~{ROW_WORDS - 1})) | (line & (~{WORDS - 1}))"
    merge = [
        f"let screen = {SCREEN};",
        "let place = line + column;",
        "let screen[place] = (screen[place] & (~mask)) | (word & mask);",
    ]
    body = ["var Array screen;", "var int place;", *_block(f"if ((({outside}) = 0) & (~(mask = 0)))", merge)]
    yield _function("store(int column, int word, int mask)", body)


def _is_one_of(numbers: Sequence[int]) -> str:
    """A Jack condition that `i` is one of these ascending numbers. Consecutive ones are tested as a range."""
    terms = []
    for _, consecutive in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in consecutive)
        terms.append(f"((i > {literal(first - 1)}) & (i < {rest[-1] + 1}))" if rest else f"(i = {first})")
    return terms[0] if len(terms) == 1 else f"({' | '.join(terms)})"


def _do(name: str, calls: Iterable[Call]) -> list[str]:
    return [f"do {name}.{call.function}({', '.join(map(literal, call.arguments))});" for call in calls]


def _looping_function(signature: str, body: list[str]) -> str:
    return _function(signature, _block("while (times > 0)", [*body, "let times = times - 1;"]))


def _function(signature: str, body: list[str], result: str | None = None) -> str:
    kind, ending = ("int", f"return {result};") if result else ("void", "return;")
    return "\n".join(_block(f"function {kind} {signature}", [*body, ending]))


def _block(head: str, body: list[str]) -> list[str]:
    return [f"{head} {{", *(f"    {line}" for line in body), "}"]
