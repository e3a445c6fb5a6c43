"""H.264 video of the dithered frames, through PyAV. Each frame is predicted from the last, so the writer compresses."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import BinaryIO

import numpy as np

from pipelines.errors import PipelineError
from pipelines.export import Append, MovieInfo
from pipelines.export.timing import ends
from pipelines.image.frame import Frame

_BLACK, _WHITE, _NO_COLOUR = np.uint8(16), np.uint8(235), 128  # video's limited range
_MOST_TICKS_A_SECOND = 30_000  # a frame's duration has 31 bits, and an APNG's may be 65,535 s
_X264 = {
    "preset": "ultrafast",  # no deblocking to blur the dots, and the profile that every player has
    "qp": "24",  # not 0: lossless needs a profile that browsers lack
    "threads": "1",  # the bytes depend on the number
    "x264-params": "cpu-independent=1:colorprim=bt709:transfer=bt709:colormatrix=bt709",
}


def pack(frame: Frame) -> bytes:
    """4:2:0 needs even sides, so an odd one repeats its last row or column."""
    return np.packbits(np.pad(frame.bits, [(0, side % 2) for side in frame.bits.shape], "edge")).tobytes()


@contextmanager
def movie(file: BinaryIO, info: MovieInfo) -> Iterator[Append]:
    import av  # here, because workers need not have it

    width, height = (side + side % 2 for side in info.size)
    planes = np.full((height * 3 // 2, width), _NO_COLOUR, np.uint8)
    tick, lengths = _timeline(info)
    starts, durations = accumulate(lengths, initial=0), iter(lengths)

    def encode(picture: av.VideoFrame | None) -> None:
        for packet in stream.encode(picture):  # in order, as the profile has no B-frames
            packet.duration = next(durations)  # or the last frame would lose its own
            container.mux(packet)

    def append(piece: bytes) -> None:
        bits = np.unpackbits(np.frombuffer(piece, np.uint8), count=width * height).reshape(height, width)
        planes[:height] = _BLACK + bits * (_WHITE - _BLACK)
        picture = av.VideoFrame.from_ndarray(planes, "yuv420p")
        picture.pts, picture.time_base = next(starts), tick
        encode(picture)

    container = av.open(file, "w", "mp4", options={"fflags": "+bitexact"})
    try:
        rate = (len(lengths) / (sum(lengths) * tick)).limit_denominator(100_000)
        stream = container.add_stream("libx264", rate, dict(_X264))
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt, codec.time_base = width, height, "yuv420p", tick
        yield append
        encode(None)
        container.close()
    except (av.FFmpegError, av.codec.codec.UnknownCodecError) as error:
        raise PipelineError(f"PyAV cannot encode {info.name}.mp4: {error}") from error
    finally:
        with suppress(av.FFmpegError, OSError):  # after a failure this fails too, and would hide the cause
            container.close()


def _timeline(info: MovieInfo) -> tuple[Fraction, list[int]]:
    """The seconds in a tick, and the ticks of each frame."""
    if not info.durations:
        return 1 / Fraction(info.fps).limit_denominator(100_000), [1] * info.frames
    rate = min(math.lcm(*(duration.denominator for duration in info.durations)), _MOST_TICKS_A_SECOND)
    return Fraction(1, rate), [max(1, end - start) for start, end in pairwise([0, *ends(info.durations, rate)])]
