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


def _painter(encode: Callable[[Listing], bytes], frame: Frame, at: Position) -> bytes:
    bits = placed(frame.bits, at)
    listing = painter(screen.pack(bits))
    check_painter(listing.rom, bits)
    return encode(listing)


@contextmanager
def _player(
    encode: Callable[[Listing], bytes], file: BinaryIO, info: MovieInfo, at: Position, clock: int
) -> Iterator[Append]:
    player = Player(info.fps, clock, info.frames, info.durations)
    yield lambda bits: player.add(verified_words(bits, at))
    listing = player.finish()
    file.write(encode(listing))
    if listing.warning:
        info.warn(listing.warning)


def _binary(listing: Listing) -> bytes:
    return to_hack_text(listing.rom).encode("ascii")


def _source(listing: Listing) -> bytes:
    return listing.text.encode("ascii")


painter_hack, painter_asm = partial(_painter, _binary), partial(_painter, _source)
player_hack, player_asm = partial(_player, _binary), partial(_player, _source)
