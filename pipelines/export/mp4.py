"""H.264 video of the dithered frames, through PyAV. Each frame is predicted from the last, so the writer compresses."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import bands
from pipelines.colour.palettes import BLACK_AND_WHITE
from pipelines.errors import PipelineError
from pipelines.export import Append, MovieInfo
from pipelines.export.timing import ends
from pipelines.image.frame import Frame

_BLACK, _WHITE, _NO_COLOUR = np.uint8(16), np.uint8(235), 128  # video's limited range
# BT.709, from 8-bit red, green and blue to that range, in units of 2^-16.
_TO_LUMA = np.array([11966, 40254, 4064], np.int32)
_TO_CHROMA = np.array([[-6596, -22188, 28784], [28784, -26145, -2639]], np.int32)
_MOST_TICKS_A_SECOND = 30_000  # a frame's duration has 31 bits, and an APNG's may be 65,535 s
_X264 = {
    "preset": "ultrafast",  # no deblocking to blur the dots, and the profile that every player has
    "qp": "24",  # not 0: lossless needs a profile that browsers lack
    "threads": "1",  # the bytes depend on the number
    "x264-params": "cpu-independent=1:colorprim=bt709:transfer=bt709:colormatrix=bt709",
}
_X264_FOR_TONES = {"qp": "16"}  # other palettes have smaller steps to keep apart


def pack(frame: Frame) -> bytes:
    """Returns packed bits, or else yuv420p planes. Those need even sides, so an odd one repeats its last pixels."""
    padding = [(0, side % 2) for side in frame.linear.raw.shape[:2]]
    if frame.dither.palette == BLACK_AND_WHITE:
        return np.packbits(np.pad(frame.bits, padding, "edge")).tobytes()
    pixels = np.pad(frame.pixels, [*padding, (0, 0)], "edge")
    planes = zip(*(_yuv(pixels[band].astype(np.int32)) for band in bands(pixels)), strict=True)
    return b"".join(part.astype(np.uint8).tobytes() for plane in planes for part in plane)


def _yuv(pixels: NDArray[np.int32]) -> list[NDArray[np.int32]]:
    blocks = pixels[::2, ::2] + pixels[::2, 1::2] + pixels[1::2, ::2] + pixels[1::2, 1::2]
    chroma = [_NO_COLOUR + (blocks @ weights + (1 << 17) >> 18) for weights in _TO_CHROMA]
    return [_BLACK + (pixels @ _TO_LUMA + (1 << 15) >> 16), *chroma]


@contextmanager
def movie(file: BinaryIO, info: MovieInfo) -> Iterator[Append]:
    import av  # here, because workers need not have it

    width, height = (side + side % 2 for side in info.size)
    is_one_bit = info.palette == BLACK_AND_WHITE
    planes = np.full((height * 3 // 2, width), _NO_COLOUR, np.uint8)
    tick, lengths = _timeline(info)
    starts, durations = accumulate(lengths, initial=0), iter(lengths)

    def encode(picture: av.VideoFrame | None) -> None:
        for packet in stream.encode(picture):  # in order, as the profile has no B-frames
            packet.duration = next(durations)  # or the last frame would lose its own
            container.mux(packet)

    def append(piece: bytes) -> None:
        data = np.frombuffer(piece, np.uint8)
        if is_one_bit:
            planes[:height] = _BLACK + np.unpackbits(data, count=width * height).reshape(height, -1) * (_WHITE - _BLACK)
        else:
            planes[:] = data.reshape(planes.shape)
        picture = av.VideoFrame.from_ndarray(planes, "yuv420p")
        picture.pts, picture.time_base = next(starts), tick
        encode(picture)

    container = av.open(file, "w", "mp4", options={"fflags": "+bitexact"})
    try:
        rate = (len(lengths) / (sum(lengths) * tick)).limit_denominator(100_000)
        stream = container.add_stream("libx264", rate, _X264 | ({} if is_one_bit else _X264_FOR_TONES))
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
    """Returns the seconds in a tick, and the ticks of each frame."""
    if not info.durations:
        return 1 / Fraction(info.fps).limit_denominator(100_000), [1] * info.frames
    rate = min(math.lcm(*(duration.denominator for duration in info.durations)), _MOST_TICKS_A_SECOND)
    return Fraction(1, rate), [max(1, end - start) for start, end in pairwise([0, *ends(info.durations, rate)])]
