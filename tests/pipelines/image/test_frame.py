"""A frame's grey levels, colours and bits, against float64."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest

from pipelines import Frame
from pipelines.dither import Dither
from vecfix import Fix

REC_709 = [0.2126, 0.7152, 0.0722]
RAW = np.random.default_rng(0).integers(-20_000, 100_000, (301, 203, 3), dtype=np.int32)


def levels(light):
    return 255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def test_colour_is_clamped_and_then_weighed():
    frame, light = Frame(Fix.from_raw(RAW)), (RAW / 65536).clip(0, 1)
    np.testing.assert_array_equal(frame.rgb, np.rint(levels(light)).astype(np.uint8), strict=True)
    np.testing.assert_allclose(frame.gray, levels(light @ REC_709), atol=0.55)


@pytest.mark.parametrize("channel", range(3))
def test_an_overbright_primary_dithers_to_its_luminance(channel):
    frame = Frame(Fix(np.tile(np.eye(3)[channel] * 900, (256, 256, 1))))
    assert frame.bits.mean() == pytest.approx(REC_709[channel], abs=0.001)


def test_equal_channels_and_one_channel_give_the_same_pictures():
    gray, color = Frame(Fix.from_raw(RAW[..., 0])), Frame(Fix.from_raw(RAW[..., [0, 0, 0]]))
    for form in "gray", "rgb", "bits":
        np.testing.assert_array_equal(getattr(gray, form), getattr(color, form), strict=True)


@pytest.mark.parametrize("form", ["gray", "rgb", "bits"])
def test_a_form_is_made_once_read_only_and_without_a_large_temporary(form):
    getattr(Frame(Fix.from_raw(RAW)), form)  # compiles
    frame = Frame(Fix.from_raw(np.full((2048, 1024, 3), 9000, np.int32)))
    tracemalloc.start()
    array = getattr(frame, form)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < array.nbytes + 1.5e6
    assert array is getattr(frame, form)
    assert not array.flags.writeable


def test_two_frames_can_be_dithered_at_once():
    both_inside = Barrier(2, timeout=10)

    class Waiting(Dither):
        def indices(self, linear):
            both_inside.wait()
            return (linear > 0).view(np.uint8)

    dither = Waiting()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda value: Frame(Fix([[value]]), dither).bits.item(), [0, 1])) == [False, True]


def test_bits_are_the_indices_of_black_and_white():
    frame = Frame(Fix.from_raw(RAW))
    assert frame.indices.dtype == np.uint8
    np.testing.assert_array_equal(np.array(frame.dither.palette)[frame.indices], np.dstack([255 * frame.bits] * 3))


def test_another_palette_has_indices_but_no_bits():
    class Greys(Dither):
        palette = (0, 0, 0), (188, 188, 188), (255, 255, 255)

        def indices(self, linear):
            return (linear >> 15).astype(np.uint8)

    frame = Frame(Fix([[0, 0.5, 1]]), Greys())
    assert frame.indices.tolist() == [[0, 1, 2]]
    with pytest.raises(ValueError, match="only a black-and-white dither"):
        _ = frame.bits
