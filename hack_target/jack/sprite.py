"""Writes the text of a sprite's Jack class, whose objects draw through a mask at any pixel and restore the background.

An object has three arrays, stored column by column: the mask and the ink of one frame, shifted to its place in the
screen's words, and what was under the mask. The class has no statics, as nothing would initialise them.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from hack_target.jack import unrolled
from hack_target.jack.data import Call, Frame, distinct_frames, literal, word_calls
from hack_target.jack.syntax import block, class_text, do, duration_function, subroutine, switch, times_32
from hack_target.machine import SCREEN
from hack_target.screen import HEIGHT, ROW_WORDS, WIDTH, WORD_BITS

_HEADER = """\
/** A sprite of {width} x {height} pixels, with {frames}. Make one object for each copy on the screen.
 *  Where sprites cover each other, hide them in the reverse of the order in which they were shown.
 */
class {name} {{
    // Column by column: a frame's opaque pixels, its black ones, and the screen's pixels under the opaque ones.
    field Array mask, ink, under;
    // Which frame that is, how many pixels it is shifted to the right, and where the next word is loaded.
    field int frame, shift;
    field Array pen;
    // The part on the screen: its top left word there and in the arrays, and its size. Hidden, it has no columns.
    field int corner, first, rows, columns;
"""
_SAVED = """\
    // If columns is -1, the background is here and not in `under`.
    field int {names};
"""
_NEW = """\
constructor {name} new() {{
    let mask = Memory.alloc({arrays});
    let ink = mask + {words};
    let under = ink + {words};
    let shift = ~0;
    let columns = 0;
    return this;
}}"""
_SHOW = """\
/** Hides the sprite, then draws frame i with its top left corner at pixel (x, y), which may be off the screen.
 *  An i outside 0 to {last} draws nothing.
 */
"""
# Bits 4 to 8 of x, moved down: Math.divide takes hundreds of steps in the course's OS.
_COLUMN = " | ".join(f"(((x & {WORD_BITS << bit}) > 0) & {1 << bit})" for bit in range(5))
_ROTATE = "let word = (word + word) - (word < 0);"

# The numbers of each distinct frame, and the calls that load it into an array.
_Loads = Sequence[tuple[Sequence[int], list[Call]]]


def heap_words(width: int, height: int) -> int:
    """Returns the words of heap in an object's three arrays. Each has a spare column to shift into."""
    return 3 * (-(-width // WORD_BITS) + 1) * height


def write_sprite(
    name: str,
    pictures: Sequence[NDArray[np.bool_]],
    masks: Sequence[NDArray[np.bool_]],
    durations: Sequence[int],
    may_unroll: bool,
) -> str:
    """Returns the class for frames of one size. A mask is True where its picture is opaque."""
    height, width = pictures[0].shape
    count = len(pictures)
    inks = distinct_frames([picture | ~mask for picture, mask in zip(pictures, masks, strict=True)])
    shapes = distinct_frames([~mask for mask in masks])
    loads = {"mask": _calls(shapes), "ink": _calls(inks)}
    stores = unrolled.Unrolled(name, width, inks)
    quick = stores if may_unroll and stores.is_small and all(mask.all() for mask in masks) else None

    header = _HEADER.format(name=name, width=width, height=height, frames=f"{count} frame{'s' * (count > 1)}")
    arrays = heap_words(width, height)
    subroutines = [
        _NEW.format(name=name, arrays=arrays, words=arrays // 3),
        "/** Frees the object. A sprite that is shown stays on the screen. */\n"
        + _method("dispose()", ["do Memory.deAlloc(mask);", "do Memory.deAlloc(this);"]),
        subroutine("frameCount()", [], result=str(count)),
        *([duration_function(durations)] if durations else []),
        _SHOW.format(last=count - 1) + _show(width, height, count, quick, loads),
        "/** Puts back the pixels that the sprite covered. It does nothing if the sprite is hidden. */\n"
        + _hide(height, quick),
        "// The rest is private. ~n is the word -n - 1.\n" + _shift(width, height),
        *(_loader(array, cases) for array, cases in loads.items() if len(cases) > 1),
        *_puts({call.function for cases in loads.values() for _, calls in cases for call in calls}),
        *(quick.functions() if quick else []),
    ]
    return class_text(header + (_SAVED.format(names=", ".join(_saved(quick))) if quick else ""), subroutines)


def _show(width: int, height: int, count: int, quick: unrolled.Unrolled | None, loads: Mapping[str, _Loads]) -> str:
    body = block("if (~(columns = 0))", ["do hide();"])
    if quick:
        # Fields take half the steps of an array's elements.
        save = [
            f"let {field} = {cell};" if mask == 0xFFFF else f"let {field} = {cell} & {mask};"
            for field, cell, mask in zip(_saved(quick), quick.cells, quick.masks, strict=True)
        ]
        place = [*times_32("y", "screen", f"({_COLUMN})"), "let corner = screen;", "let columns = ~0;"]
        too_far = f"(x > {WIDTH - width}) | (y > {HEIGHT - height}) | (i > {count - 1})"
        inside = f"if ((({too_far} | ((x | y | i) < 0)) | (x & {WORD_BITS - 1})) = 0)"
        body += block(inside, [*place, *save, *quick.draw(count > 1)])
    ranges = ("i", -1, count), ("x", -width, WIDTH), ("y", -height, HEIGHT)
    visible = " & ".join(f"(({name} > {literal(low)}) & ({name} < {high}))" for name, low, high in ranges)
    paint = [
        "let word = screen[0];",
        "let under[n] = word & mask[n];",
        "let screen[0] = (word & (~mask[n])) | ink[n];",
    ]
    draw = [*_prepare(loads), *_clip(width, height), *_for_each_word(height, paint)]
    body += block(f"if ({visible})", draw)
    return _method("show(int i, int x, int y)", [*unrolled.VARIABLES, "var int n, end, column, top, bits;", *body])


def _hide(height: int, quick: unrolled.Unrolled | None) -> str:
    body = _for_each_word(height, ["let screen[0] = (screen[0] & (~mask[n])) | under[n];"])
    if quick:
        restore = ["let screen = corner;", *quick.stores(_saved(quick))]
        body = [*block("if (columns < 0)", restore), *block("else", body)]
    return _method("hide()", ["var Array screen;", "var int n, end, column, top;", *body, "let columns = 0;"])


def _for_each_word(height: int, body: list[str]) -> list[str]:
    """Runs `body` over the part on the screen, with `screen` at a word there and `n` at the same in the arrays.

    `column` must be 0, as a local variable is at first.
    """
    down = block("while (n < end)", [*body, f"let screen = screen + {ROW_WORDS};", "let n = n + 1;"])
    start = ["let screen = corner + column;", "let n = top;", "let end = top + rows;"]
    across = [*start, *down, f"let top = top + {height};", "let column = column + 1;"]
    return ["let top = first;", *block("while (column < columns)", across)]


def _prepare(loads: Mapping[str, _Loads]) -> list[str]:
    """Fills `mask` and `ink`, unless they already hold frame `i` at the shift that `x` needs."""

    def fill(array: str) -> list[str]:
        (_, calls), *others = loads[array]
        return [f"let pen = {array};", *([f"do load{array.title()}(i);"] if others else do(calls)), "do shiftRight();"]

    mask, ink = ["let shift = bits;", *fill("mask")], fill("ink")
    if len(loads["mask"]) == len(loads["ink"]) == 1:
        body = block("if (~(bits = shift))", [*mask, *ink])
    else:
        mask = block("if (~(bits = shift))", mask) if len(loads["mask"]) == 1 else mask
        body = block("if (~((bits = shift) & (i = frame)))", [*mask, *ink, "let frame = i;"])
    return [f"let bits = x & {WORD_BITS - 1};", *body]


def _clip(width: int, height: int) -> list[str]:
    """Sets the fields that describe the part on the screen, which must not be empty."""
    last_column, last_bit = divmod(width - 1, WORD_BITS)
    skip_column = [f"let first = first + {height};", "let columns = columns - 1;", f"let x = x + {WORD_BITS};"]
    return [
        "// Clip. True is -1, so subtracting a comparison adds 1.",
        f"let columns = {last_column + 1} - (shift > {WORD_BITS - 1 - last_bit});",
        f"let rows = {height};",
        "let first = 0;",
        *block("if (y < 0)", ["let first = 0 - y;", "let rows = rows + y;", "let y = 0;"]),
        *block(f"if (y > {HEIGHT - height})", [f"let rows = {HEIGHT} - y;"]),
        *block("while (x < 0)", skip_column),
        f"let x = {_COLUMN};",
        *block(f"if ((x + columns) > {ROW_WORDS})", [f"let columns = {ROW_WORDS} - x;"]),
        *times_32("y", "corner", f"(x + {SCREEN})"),
    ]


def _shift(width: int, height: int) -> str:
    """`shiftRight` moves the words just loaded by `shift` pixels, from the last back to the first.

    A pixel to the right is a bit to the left. Each word is rotated, and the bits that came round go to the next column.
    """
    rotate = [
        "let previous = word;",
        *block("if ((shift & 1) > 0)", [_ROTATE]),
        "let bits = shift;",
        *block("while (bits > 1)", [_ROTATE, _ROTATE, "let bits = bits - 2;"]),
        "let spilt = word & spill;",
        "let kept = word - spilt;",
    ]
    step = [
        "let place = place - 1;",
        "let word = place[0];",
        *block("if (~(word = previous))", rotate),
        "let place[0] = kept;",
        f"let place[{height}] = place[{height}] | spilt;",
    ]
    body = [
        "var Array place;",
        "var int start, bits, spill, word, previous, kept, spilt;",
        *block("if (shift = 0)", ["return;"]),
        *block("while (bits < shift)", ["let spill = (spill + spill) + 1;", "let bits = bits + 1;"]),
        "let place = pen;",
        f"let start = pen - {-(-width // WORD_BITS) * height};",
        f"do run(0, {height});",
        *block("while (place > start)", step),
    ]
    return _method("shiftRight()", body)


def _calls(frames: Mapping[Frame, Sequence[int]]) -> _Loads:
    columns = {frame: np.ravel(frame, order="F").tolist() for frame in frames}
    # For so few words, the method `put16` would be longer than the calls that it saves.
    most = 4 if sum(map(len, columns.values())) <= 32 else 16
    return [(numbers, word_calls(columns[frame], most)) for frame, numbers in frames.items()]


def _loader(array: str, cases: _Loads) -> str:
    return _method(f"load{array.title()}(int i)", switch([(numbers, do(calls)) for numbers, calls in cases]))


def _puts(used: set[str]) -> Iterator[str]:
    """Yields `run`, and those of `put`, `put4` and `put16` that are used. They store at `pen`, and advance it."""
    fill = block("while (pen < end)", ["let pen[0] = word;", "let pen = pen + 1;"])
    yield _method("run(int word, int times)", ["var int end;", "let end = pen + times;", *fill])
    words = [f"w{index}" for index in range(16)]
    parameters = [f"int {word}" for word in words]
    for method, count in ("put", 1), ("put4", 4):
        if method in used or (count == 4 and "put16" in used):
            body = [f"let pen[{index}] = {words[index]};" for index in range(count)]
            yield _method(f"{method}({', '.join(parameters[:count])})", [*body, f"let pen = pen + {count};"])
    if "put16" in used:
        body = [f"do put4({', '.join(words[start : start + 4])});" for start in range(0, 16, 4)]
        yield _method(f"put16({', '.join(parameters)})", body)


def _saved(stores: unrolled.Unrolled) -> list[str]:
    return [f"saved{index}" for index in range(len(stores.cells))]


def _method(signature: str, body: list[str]) -> str:
    return subroutine(signature, body, kind="method")
