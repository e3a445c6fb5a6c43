"""Emits a kernel's calls of the routines behind the `search` operation.

Their argument is one block of memory: an address and a length for each of the search's tables, and then `Column`s of
one word for each lane.
"""

from collections.abc import Sequence
from enum import IntEnum

from vecfix.fused.assembly import I32, I64, LANES, Register, concatenated
from vecfix.primitives import TABLE_COUNT

NEAREST, ANY_HIT, EXACT = "vecfix_search_nearest", "vecfix_search_any_hit", "vecfix_search_exact"


class Tables(IntEnum):
    """Numbers the tables that the traversal reads, by their place among the operation's."""

    CORNERS = 0
    MESH_NODES = 4
    LEAVES = 5
    PLACEMENTS = 6
    WORLD_NODES = 9
    FRAMES = 10


class Column(IntEnum):
    """Numbers the columns of the arguments. The query's come first."""

    ORIGIN = 0  # three columns
    DIRECTION = 3  # three
    MAX_DISTANCE = 6
    SKIP_INSTANCE = 7
    SKIP_TRIANGLE = 8
    AFTER_DISTANCE = 9  # with its instance and triangle
    LIVE = 12
    INSTANCE = 13  # the two results
    TRIANGLE = 14
    TESTED_LANE = 15  # the first word of each of these three is an argument of the exact test
    TESTED_INSTANCE = 16
    TESTED_TRIANGLE = 17

    @staticmethod
    def start(column: int) -> int:
        """Returns a column's offset in the arguments, in 32-bit words."""
        return 4 * TABLE_COUNT + column * LANES


def table_address(arguments: Register, table: int) -> Register:
    """Returns the address of the table's (pointer, length) pair."""
    return arguments.offset(2 * table, I64)


def call(query: Sequence[Register], tables: Sequence[Register], live: Register | None, any_hit: bool) -> list[Register]:
    """Emits a search and returns its results. Each table is the address of its (pointer, length) pair."""
    function, lanes = query[0].function, max(operand.lanes for operand in query)
    arguments = function.buffer(Column.start(max(Column) + 1))
    for table, pair in enumerate(tables):
        table_address(arguments, table).store(pair.load(I64, 2))
    if lanes == 1 or live is None:
        live = function.constant(-1, I32, lanes)
    for column, operand in enumerate(query):
        arguments.offset(Column.start(column)).store(_padded(operand.splat(lanes)))
    arguments.offset(Column.start(Column.LIVE)).store(function.constant(0, I32, LANES))
    arguments.offset(Column.start(Column.LIVE)).store(live)
    function.call(ANY_HIT if any_hit else NEAREST, arguments)
    instance, triangle = (
        arguments.offset(Column.start(each)).load(I32, lanes) for each in (Column.INSTANCE, Column.TRIANGLE)
    )
    return [~(instance >> 31)] if any_hit else [instance, triangle]


def _padded(operand: Register) -> Register:
    """Fills the search's spare lanes with copies, as stale memory could hold floats that are slow to work on."""
    return operand.splat(LANES) if operand.lanes == 1 else concatenated([operand] * (LANES // operand.lanes))
