"""Defines what the compiler takes, and what it gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hack_target.compiler.memory import Column
from hack_target.machine import LARGEST_CONSTANT
from vecfix.errors import Source
from vecfix.graph import Graph
from vecfix.graph.ranges import ANY, Range
from vecfix.primitives import ONE

COLUMN_SLOT, ROW_SLOT = 0, 1


class Carry(NamedTuple):
    """The input in `slot` starts as the value given for it, and takes yield number `result` for the next pixel."""

    slot: int
    result: int


@dataclass(frozen=True)
class Store:
    """After each pixel, `table[index]` takes `value` if the mask `when` is set. These three are numbers of yields.

    The table is the one-dimensional input in `slot`. It starts as given, and the graph may gather from it.
    An index outside it is a fault.
    """

    slot: int
    index: int
    value: int
    when: int | None = None


class Layers(NamedTuple):
    """Layers are painted over each column of blocks, from the farthest. Of two as far, the first is painted last.

    The graph yields a `Paint`'s values for the layer whose number is the input in `slot`, and then those of a blend:
    the level and the light where the inputs in `over` are laid on those in `behind`.
    """

    total: int
    slot: int
    over: Sequence[int]  # the slots of a layer's light and its alpha
    behind: Sequence[int]  # slots. The graph yields this light after the level that has no layer on it.


class Paint(NamedTuple):
    """These are values. Only `level` and `over` vary down a column, and only `rows` too along a row."""

    depth: int
    columns: Sequence[int]  # the first block and the stop
    rows: Sequence[int]
    level: int  # where it is opaque
    over: Sequence[int]

    @classmethod
    def of(cls, values: Sequence[int]) -> "Paint":
        return cls(values[0], values[1:3], values[3:5], values[5], values[6:])


class Blocks(NamedTuple):
    """The graph runs once for each square of `size` pixels a side, and its first two inputs count squares.

    It yields a level, from 0 to the number of `ranks`. These tile the screen, and a pixel whose rank is less is white.
    """

    size: int
    ranks: NDArray[np.int32]  # square, with a side that divides 16
    layers: Layers | None = None


class Animation(NamedTuple):
    """Frames follow for ever. After each, `update` yields the next value of each input in `state`.

    An input with a dimension is an array, from which the pixel's graph may gather.
    """

    update: Graph  # of the same inputs as the pixel's
    state: Sequence[int]  # slots
    key: int  # the slot of the keyboard's code
    period: int = 0  # the fewest cycles that a frame may take


@dataclass(frozen=True)
class ScreenProgram:
    """The graph runs once for each pixel, row by row. Its first yield is a mask: whether the pixel is white.

    Its first two inputs are the column and the row, as Int32. The others are constants and tables, unless carried or
    stored into. Stores are made in order. With `serpentine`, odd rows run from right to left.
    """

    graph: Graph
    inputs: Sequence[np.ndarray]  # raw, by slot; the first two are ignored
    width: int
    height: int
    carries: Sequence[Carry] = ()
    stores: Sequence[Store] = ()
    serpentine: bool = False
    title: str = ""  # for the listing's first comment
    bounds: Mapping[int, tuple[int, int]] = field(default_factory=dict)  # promised raw range of a carry or stored table
    blocks: Blocks | None = None  # with these, there are no carries or stores
    animation: Animation | None = None  # carries and stored tables start afresh in each frame

    @property
    def grid(self) -> tuple[int, int]:
        """Returns the columns and rows for which the graph runs."""
        size = self.blocks.size if self.blocks else 1
        return -(-self.width // size), -(-self.height // size)


def varying_inputs(program: ScreenProgram) -> dict[int, Range]:
    """Returns the bounds of each input that changes as the ROM runs, by slot."""
    slots = [carry.slot for carry in program.carries] + [store.slot for store in program.stores]
    changing = {slot: Range(0, count - 1) for slot, count in zip((COLUMN_SLOT, ROW_SLOT), program.grid, strict=True)}
    if animation := program.animation:
        slots += animation.state
        changing[animation.key] = Range(0, LARGEST_CONSTANT)
    if layers := program.blocks and program.blocks.layers:
        changing |= dict.fromkeys((*layers.over, *layers.behind), Range(0, ONE))
        changing[layers.slot] = Range(0, layers.total - 1)
    return changing | {slot: Range(*program.bounds.get(slot, ANY)) for slot in slots}


class Sizes(NamedTuple):
    """Holds instructions by what they are for, and the words of RAM in use below the screen."""

    code: int
    routines: int
    tables: int
    ram: int


class Compiled(NamedTuple):
    text: str
    rom: NDArray[np.uint16]
    sizes: Sizes
    sources: Sequence[Source | None]  # by ROM address
    stored: Mapping[int, Column]  # where each table that is stored into lies, by slot
    frame_end: int | None  # the ROM address that an animation reaches when it has drawn a frame
