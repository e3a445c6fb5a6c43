"""Writes a game's pack: Jack classes that hold only data, and the shared classes in `shared/` that draw it."""

from collections.abc import Sequence
from fractions import Fraction
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hack_target.errors import HackError
from hack_target.jack import HEAP_BUDGET, in_hundredths
from hack_target.jack.data import word_calls
from hack_target.jack.size import measure
from hack_target.jack.syntax import block, class_text, do, duration_function
from hack_target.screen import HEIGHT, WIDTH, WORD_BITS

SHARED = "Pack", "PackSprite", "PackFont", "PackMap"
CHARACTERS = [*map(chr, range(32, 128))]  # of a font


class PackClass(NamedTuple):
    name: str
    text: str
    vm_commands: int
    heap_words: int = 0  # for each call of `new`, without the objects' fields
    needs: tuple[str, ...] = ()  # shared classes


def shared_class(name: str) -> PackClass:
    return _class(name, files("hack_target.jack").joinpath("shared", f"{name}.jack").read_text("ascii"))


def frames_class(
    name: str, black: NDArray[np.bool_], opaque: NDArray[np.bool_], durations: Sequence[Fraction] | None = None
) -> PackClass:
    """Returns a class whose `new` gives a `PackSprite`. The arrays are indexed by frame, row and column."""
    count, height, width = black.shape
    lines, sprite, heap = _sprite(np.stack([black] if opaque.all() else [black & opaque, opaque], axis=1))
    hundredths, _ = in_hundredths(name, durations, count)
    functions = [_new("PackSprite new()", ["var Array data;", *lines], sprite)]
    functions += [duration_function(hundredths)] if hundredths else []
    header = f"/** A sprite of {width} x {height} pixels, with {count} frame{'s' * (count > 1)}. */\nclass {name} {{"
    return _class(name, class_text(header, functions), heap, "Pack", "PackSprite")


def font_class(name: str, glyphs: NDArray[np.bool_], advances: Sequence[int], lead: int) -> PackClass:
    """Returns a class whose `new` gives a `PackFont`. Each of the `CHARACTERS` starts `lead` pixels left of the pen."""
    lines, sprite, heap = _sprite(glyphs[:, None])
    body = ["var Array data, advances;", *lines, *_filled("advances", advances)]
    new = _new("PackFont new()", body, f"PackFont.new({sprite}, advances, {lead})")
    header = f"/** A font that is {glyphs.shape[1]} pixels high. */\nclass {name} {{"
    return _class(name, class_text(header, [new]), heap + len(advances), "Pack", "PackSprite", "PackFont")


def map_class(name: str, tiles: NDArray[np.int64]) -> PackClass:
    """Returns a class whose `new` gives a `PackMap` of these rows of frame numbers."""
    rows, columns = tiles.shape
    _check_heap(tiles.size)
    body = ["var Array cells;", *_filled("cells", (tiles.ravel() & 0xFFFF).tolist())]
    new = _new("PackMap new(PackSprite tiles)", body, f"PackMap.new(cells, {columns}, {rows}, tiles)")
    header = f"/** A map of {columns} x {rows} tiles. */\nclass {name} {{"
    return _class(name, class_text(header, [new]), tiles.size, "Pack", "PackSprite", "PackMap")


def sprite_heap(width: int, height: int, planes: int) -> int:
    """Returns the words of heap for a sprite with so many inks and masks. Raises `HackError` for too many."""
    if width > WIDTH or height > HEIGHT:
        raise HackError(f"{width}x{height} pixels do not fit the {WIDTH}x{HEIGHT} Hack screen")
    wide = -(-width // WORD_BITS)
    return _check_heap((planes * wide + 4 * (wide + 1)) * height)  # The object has four arrays to draw from.


def _check_heap(words: int) -> int:
    if words > HEAP_BUDGET:
        raise HackError(
            f"needs {words:,} words of heap, where the OS leaves about {HEAP_BUDGET:,}; make it smaller, "
            "or draw a large picture with vecfix convert -f jack, which takes no heap"
        )
    return words


def _sprite(planes: NDArray[np.bool_]) -> tuple[list[str], str, int]:
    """Returns the statements that fill `data`, the call that makes its sprite, and their heap.

    `planes` is indexed by frame, ink or mask, row and column.
    """
    count, layers, height, width = planes.shape
    heap = sprite_heap(width, height, count * layers)
    padded = np.pad(planes, [(0, 0)] * 3 + [(0, -width % WORD_BITS)])
    words = np.ascontiguousarray(np.packbits(padded, axis=3, bitorder="little")).view("<u2").swapaxes(2, 3)
    call = f"PackSprite.new(data, {width}, {height}, {count}, {'~' * (layers > 1)}false)"
    return _filled("data", words.ravel().tolist()), call, heap


def _filled(array: str, words: Sequence[int]) -> list[str]:
    return [f"let {array} = Pack.start({len(words)});", *do(word_calls(words), "Pack")]


def _new(signature: str, body: list[str], result: str) -> str:
    return "\n".join(block(f"function {signature}", [*body, f"return {result};"]))


def _class(name: str, code: str, heap: int = 0, *needs: str) -> PackClass:
    commands, _ = measure(code)
    return PackClass(name, f"// Made by vecfix: {commands:,} VM commands.\n{code}", commands, heap, needs)
