"""What the compiler takes, and what it gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hack_target.compiler.memory import Column
from vecfix.errors import Source
from vecfix.graph import Graph

COLUMN_SLOT, ROW_SLOT = 0, 1


class Carry(NamedTuple):
    """The input in `slot` starts as the value given for it, and takes yield number `result` for the next pixel."""

    slot: int
    result: int


@dataclass(frozen=True)
class Store:
    """After each pixel, `table[index] = value`, where the mask `when` is set. These three are numbers of yields.

    The table is the one-dimensional input in `slot`. It starts as given, and the graph may gather from it.
    An index outside it is a fault.
    """

    slot: int
    index: int
    value: int
    when: int | None = None


@dataclass(frozen=True)
class ScreenProgram:
    """A graph that runs once for each pixel, row by row. Its first yield is a mask: whether the pixel is white.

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


class Sizes(NamedTuple):
    """Instructions by what they are for, and the words of RAM in use below the screen."""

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
