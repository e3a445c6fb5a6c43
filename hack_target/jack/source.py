"""Writes a picture's Jack class: its public functions, its data, and the code that puts words on the screen.

The class calls nothing in the OS, so it has no `*`, `/` or strings.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from hack_target.jack import unrolled
from hack_target.jack.data import distinct_frames, frame_calls, literal, shared_rows, word_calls
from hack_target.jack.syntax import block, class_text, do, duration_function, is_one_of, subroutine, times_32
from hack_target.machine import SCREEN
from hack_target.screen import HEIGHT, ROW_WORDS, WIDTH, WORD_BITS, WORDS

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
# Up to this many words, `drawAt` has its own copy of the stores, which saves the 15 steps of calling `drawTo`.
_MOST_COPIED_STORES = 16


def write_class(
    name: str, pictures: Sequence[NDArray[np.bool_]], at: tuple[int, int], durations: Sequence[int], may_unroll: bool
) -> str:
    """Returns the class for frames of one size. `durations`, unless empty, are in hundredths of a second."""
    height, width = pictures[0].shape
    numbers = distinct_frames(pictures)
    stores = unrolled.Unrolled(name, width, numbers)
    quick = stores if may_unroll and stores.is_small else None
    shared = shared_rows(list(numbers))
    frames = [list(frame_calls(frame, shared)) for frame in numbers]
    rows = {function: word_calls(row) for row, function in shared.items()}

    animated = len(pictures) > 1
    shifted = at[0] % WORD_BITS != 0
    data = do(frames[0], name)
    if animated:
        cases = zip(numbers.values(), frames, strict=True)
        data = [line for same, calls in cases for line in block(f"if {is_one_of(same)}", do(calls, name))]

    functions = [
        *([duration_function(durations)] if durations else []),
        *_public(name, len(pictures), (width, height), at, quick),
        "// The rest is private. Words go in reading order; ~n is the word -n - 1.\n"
        + subroutine("paint(int i)" if animated else "paint()", data),
        *(quick.functions() if quick else []),
        *(_looping_function(f"{function}(int times)", do(calls, name)) for function, calls in rows.items()),
        *_put_wrappers(name, {call.function for calls in [*frames, *rows.values()] for call in calls}),
        *_blitter(name, width, shifted),
    ]
    subject = f"An animation of {len(pictures)} frames" if animated else "A picture"
    header = _HEADER.format(name=name, subject=subject, width=width, height=height) + (_SPILL if shifted else "")
    return class_text(header, functions)


def _public(
    name: str, count: int, size: tuple[int, int], at: tuple[int, int], quick: unrolled.Unrolled | None
) -> Iterator[str]:
    (width, height), (column, shift) = size, divmod(at[0], WORD_BITS)
    if count == 1:
        what, draw, draw_at, draw_to = "the picture", "draw()", "drawAt(", "drawTo("
        paint, call_draw_to = f"do {name}.paint();", f"do {name}.drawTo("
    else:
        what, draw = f"frame i (0 to {count - 1})", "draw(int i)"
        draw_at, draw_to = "drawFrame(int i, ", "drawFrameTo(int i, "
        paint, call_draw_to = f"do {name}.paint(i);", f"do {name}.drawFrameTo(i, "
        yield subroutine("frameCount()", [], result=str(count))
    home = [f"do {name}.start({literal(column)}, {literal(at[1])});", paint]
    by_row = [f"do {name}.start(column, row);", paint]
    by_location = [f"do {name}.start(location & {ROW_WORDS - 1}, 0);", "let line = location - left;", paint]
    if shift:
        home.insert(0, f"let spill = {(1 << shift) - 1};")
        by_row.insert(0, "let spill = 0;")
        by_location.insert(0, "let spill = 0;")

    if quick:
        columns, rows = (WIDTH - width) // WORD_BITS + 1, HEIGHT - height + 1  # where the whole picture shows
        if not shift and 0 <= column < columns and 0 <= at[1] < rows:
            home = [f"{call_draw_to}{ROW_WORDS * at[1] + column});"]
        fits = f"(location < {ROW_WORDS * rows})"
        if columns < ROW_WORDS:
            fits = f"({fits} & ((location & {ROW_WORDS - 1}) < {columns}))"
        stores = ["let screen = location;", *quick.draw(count > 1)]
        by_location = [*unrolled.VARIABLES, *_if_inside(fits, "location", stores), *by_location]
        fits = f"((column < {columns}) & (row < {rows}))"
        if count == 1 and len(quick.cells) <= _MOST_COPIED_STORES:
            variables, stores = unrolled.VARIABLES, [*times_32("row", "screen", "column"), *quick.draw(False)]
        else:
            variables, stores = [], [*times_32("row", "row", "column"), f"{call_draw_to}row);", "return;"]
        by_row = [*variables, *_if_inside(fits, "(column | row)", stores), *by_row]

    yield f"/** Draws {what} at pixel ({at[0]}, {at[1]}). */\n" + subroutine(draw, home)
    yield f"/** Draws {what} at pixel (16 * column, row). */\n" + subroutine(f"{draw_at}int column, int row)", by_row)
    yield "/** The same, at location = 32 * row + column. */\n" + subroutine(f"{draw_to}int location)", by_location)


def _if_inside(fits: str, coordinates: str, body: list[str]) -> list[str]:
    comment = "// Is it all on the screen? True is -1, so a < b means a and not b, in fewer steps."
    return [comment, *block(f"if ({fits} < ({coordinates} < 0))", body)]


def _put_wrappers(name: str, used: set[str]) -> Iterator[str]:
    """Yields those of `run`, `put16` and `put4` that are used. Each passes its words to `put`."""
    if "run" in used:
        yield _looping_function("run(int word, int times)", [f"do {name}.put(word);"])
    for function, count, smaller in ("put16", 16, "put4"), ("put4", 4, "put"):
        if used & {"put16", function}:
            words = [f"w{index}" for index in range(count)]
            quarters = [", ".join(words[start : start + count // 4]) for start in range(0, count, count // 4)]
            parameters = ", ".join(f"int {word}" for word in words)
            yield subroutine(f"{function}({parameters})", [f"do {name}.{smaller}({part});" for part in quarters])


def _blitter(name: str, width: int, shifted: bool) -> Iterator[str]:
    """Yields `start`, `put` and `store`, which clips, and `rotate` too if x is not a multiple of 16."""
    last_column, last_bit = divmod(width - 1, WORD_BITS)
    edge = literal((2 << last_bit) - 1)
    start = [
        "// A far row would wrap round onto the screen.",
        *block(f"if ((row > {HEIGHT}) | (row < ~{HEIGHT}))", [f"let row = {HEIGHT};"]),
        *times_32("row", "line"),
        "let left = column;",
        "let across = 0;",
    ]
    yield subroutine("start(int column, int row)", start)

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
        *block(at_edge, [f"let mask = {name}.rotate({edge});" if shifted else f"let mask = {edge};"]),
        *store,
        "let across = across + 1;",
        *block(f"if (across > {last_column})", ["let across = 0;", f"let line = line + {ROW_WORDS};"]),
    ]
    yield subroutine("put(int word)", put)

    if shifted:
        step = [
            *block("if (word < 0)", ["let word = (word + word) + 1;"]),
            *block("else", ["let word = word + word;"]),
            "let bit = bit + bit;",
        ]
        rotate = ["var int bit;", "let bit = 1;", *block("while ((bit & spill) > 0)", step)]
        yield subroutine("rotate(int word)", rotate, result="word")

    outside = f"(column & (~{ROW_WORDS - 1})) | (line & (~{WORDS - 1}))"
    merge = [
        f"let screen = {SCREEN};",
        "let place = line + column;",
        "let screen[place] = (screen[place] & (~mask)) | (word & mask);",
    ]
    body = ["var Array screen;", "var int place;", *block(f"if ((({outside}) = 0) & (~(mask = 0)))", merge)]
    yield subroutine("store(int column, int word, int mask)", body)


def _looping_function(signature: str, body: list[str]) -> str:
    return subroutine(signature, block("while (times > 0)", [*body, "let times = times - 1;"]))
