"""Ordered dithers, one pixel at a time, with their table in RAM."""

from hack_target.errors import HackError
from pipelines.colour.luminance import WHITE
from pipelines.dither.ordered import Ordered
from pipelines.hack_rom.scan import Scan
from vecfix import Int32, Mask, Table
from vecfix.tables import Between

_MOST_CELLS = 1 << 12  # the instructions that put any more in RAM would fill the ROM


def ordered_step(scan: Scan, dither: Ordered, level: Int32) -> Mask:
    """The table's side, which is a power of two, lets masks and a shift find a pixel's cell."""
    ranks = dither.ranks()
    if ranks.size > _MOST_CELLS:
        raise HackError(
            f"this dither's table has {ranks.size:,} cells, too many for the Hack computer; "
            "choose another with --dither, such as bayer"
        )
    side, rank = len(ranks), Int32(ranks.item(0))
    if side > 1:
        table = Table.of(Int32(ranks.ravel()), Between(0, ranks.size - 1))
        rank = table[(scan.y & side - 1) * side + (scan.x & side - 1)]
    return level >= (2 * rank + 1) * (WHITE // (2 * ranks.size))
