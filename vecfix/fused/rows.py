"""Reads columns of a table, where each lane may want another row."""

from collections.abc import Sequence
from typing import NamedTuple

from vecfix.fused.assembly import I32, I64, Register, concatenated


class RowSpread(NamedTuple):
    """Tells the last row that the live lanes want, and whether they want different ones."""

    last: Register  # the largest, as an unsigned number
    differ: Register

    @classmethod
    def of(cls, row: Register, live: Register | None) -> "RowSpread":
        live = live if row.lanes > 1 else None
        last = row.masked(live).reduce_umax()
        return cls(last, (row ^ last.splat(row.lanes)).masked(live).any())


def read_rows(
    cells: Register, width: int, columns: Sequence[int], row: Register, live: Register | None, spread: RowSpread | None
) -> list[Register]:
    """Returns the columns at each lane's row. `spread` may cover dead lanes too, if their rows exist."""
    if row.lanes == 1:
        return _read_each(cells, row * width, columns)
    # Neighbouring lanes mostly want the same row, which is far cheaper.
    function, (shared, differ) = row.function, spread or RowSpread.of(row, live)
    together = [value.splat(row.lanes) for value in _read_each(cells, shared * width, columns)]
    with function.if_then(differ) as agreed:
        start = (row * width).masked(live)  # dead lanes stay in one cache line
        by_fours = width >= 4 and len(columns) > 1
        apart = _read_by_fours(cells, start, columns, width) if by_fours else _read_each(cells, start, columns)
        differed = function.block
    return [function.phi((agreed, a), (differed, b)) for a, b in zip(together, apart, strict=True)]


def _read_each(cells: Register, start: Register, columns: Sequence[int]) -> list[Register]:
    row = cells.offset(start.cast("zext", I64))
    return [row.offset(column).load_invariant() for column in columns]


def _read_by_fours(cells: Register, start: Register, columns: Sequence[int], width: int) -> list[Register]:
    """Loads four neighbouring cells of each lane's row at once, and transposes them."""
    rows = [cells.offset(start.lane(lane).cast("zext", I64)) for lane in range(start.lanes)]
    found: dict[int, Register] = {}
    for column in sorted(columns):
        if column not in found:
            first = min(column, width - 4)
            loads = [row.offset(first).load(I32, 4) for row in rows]
            squares = [_transposed(*loads[lane : lane + 4]) for lane in range(0, len(loads), 4)]
            found.update(enumerate(map(concatenated, zip(*squares, strict=True)), first))
    return [found[column] for column in columns]


def _transposed(a: Register, b: Register, c: Register, d: Register) -> list[Register]:
    def zipped(x: Register, y: Register) -> list[Register]:
        return [x.shuffled(y, (0, 4, 1, 5)), x.shuffled(y, (2, 6, 3, 7))]

    (front_ac, back_ac), (front_bd, back_bd) = zipped(a, c), zipped(b, d)
    return zipped(front_ac, front_bd) + zipped(back_ac, back_bd)
