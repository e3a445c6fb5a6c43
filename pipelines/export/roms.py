"""ROMs that paint a frame or play an animation. Each is run on the emulator before it is given out."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

from hack_target import screen
from hack_target.assembler import to_hack_text
from hack_target.listing import Listing
from hack_target.painter import check_painter, painter
from hack_target.player import Player
from pipelines.export import Append, MovieInfo
from pipelines.export.hack import Position, placed, verified_words
from pipelines.image.frame import Frame


def painter_hack(frame: Frame, at: Position) -> bytes:
    return _binary(_checked_painter(frame, at))


def painter_asm(frame: Frame, at: Position) -> bytes:
    return _source(_checked_painter(frame, at))


@contextmanager
def _player(
    spell: Callable[[Listing], bytes], file: BinaryIO, info: MovieInfo, at: Position, clock: int
) -> Iterator[Append]:
    player = Player(info.fps, clock, info.frames, info.durations)
    yield lambda bits: player.add(verified_words(bits, at))
    listing = player.finish()
    file.write(spell(listing))
    if listing.warning:
        info.warn(listing.warning)


def _binary(listing: Listing) -> bytes:
    return to_hack_text(listing.rom).encode("ascii")


def _source(listing: Listing) -> bytes:
    return listing.text.encode("ascii")


player_hack = partial(_player, _binary)
player_asm = partial(_player, _source)


def _checked_painter(frame: Frame, at: Position) -> Listing:
    bits = placed(frame.bits, at)
    listing = painter(screen.pack(bits))
    check_painter(listing.rom, bits)
    return listing
