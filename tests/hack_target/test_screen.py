"""Screen words, against the definition on Python integers."""

import subprocess
import sys

import numpy as np
import pytest

from hack_target.errors import HackError
from hack_target.screen import from_bytes, pack, to_bytes, unpack


@pytest.mark.parametrize("shape", [(256, 512), (1, 1), (7, 17), (256, 15), (3, 512), (0, 0)])
def test_a_black_pixel_is_its_bit_and_the_rest_is_white(shape):
    bits = np.random.default_rng(1).random(shape) < 0.5
    expected = [0] * 8192
    for y, x in np.argwhere(~bits).tolist():
        expected[32 * y + x // 16] |= 1 << x % 16

    words = pack(bits)
    assert words.dtype == np.uint16
    assert words.tolist() == expected
    assert np.array_equal(unpack(words), np.pad(bits, [(0, 256 - shape[0]), (0, 512 - shape[1])], constant_values=True))


def test_bytes_are_little_endian_whatever_the_array():
    words = np.arange(8192) * 8 + 1
    data = b"".join(word.to_bytes(2, "little") for word in words.tolist())
    assert to_bytes(words) == to_bytes(words.astype(">u2")) == to_bytes(words.astype(np.int16)) == data
    assert from_bytes(data).tolist() == words.tolist()


@pytest.mark.parametrize(
    ("function", "argument", "message"),
    [
        (pack, np.ones((257, 512), bool), "512x257 frame does not fit"),
        (pack, np.ones((1, 513), bool), "513x1 frame does not fit"),
        (pack, np.ones((4, 4), np.uint8), "array of uint8"),
        (pack, np.ones((4, 4, 3), bool), "3-D"),
        (unpack, [0] * 8191, "not 8,191"),
        (to_bytes, [65536] * 8192, "-32768 to 65535"),
        (to_bytes, [0.5] * 8192, "integers"),
        (from_bytes, bytes(3), "16,384 bytes, not 3"),
    ],
)
def test_what_is_not_a_screen_is_refused(function, argument, message):
    with pytest.raises(HackError, match=message):
        function(argument)


def test_packing_and_assembling_do_not_load_numba():
    code = "import sys, hack_target.screen, hack_target.assembler; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
