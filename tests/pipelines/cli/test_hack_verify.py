"""`vecfix hack verify`, on screens packed by numpy alone."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

BITS = np.random.default_rng(1).random((256, 512)) < 0.5


@pytest.fixture
def verify(vecfix):
    Path("s.screen.bin").write_bytes(np.packbits(~BITS, bitorder="little").tobytes())
    Image.fromarray(BITS).save("p.png")
    return lambda: vecfix("hack", "verify", "s.screen.bin", "--against", "p.png")


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA"])
def test_passes_a_matching_picture_however_it_is_stored(verify, mode):
    Image.fromarray(BITS).convert(mode).save("p.png")
    assert verify().exit_code == 0


def test_names_the_first_bad_row(verify):
    changed = BITS.copy()
    changed[[77, 200], 300] ^= True
    Image.fromarray(changed).save("p.png")
    result = verify()
    assert result.exit_code == 1
    assert "first bad row is 77" in result.stderr


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (Image.new("L", (4, 4), 128), "pixel (0, 0) is neither"),
        (Image.new("RGBA", (4, 4), (0, 0, 0, 0)), "pixel (0, 0) is neither"),
        (Image.new("I;16", (4, 4), 30000), "pixel (0, 0) is neither"),
        (Image.new("1", (513, 4)), "513x4 does not fit"),
    ],
)
def test_refuses_a_picture_that_no_screen_could_show(verify, image, cause):
    image.save("p.png")
    result = verify()
    assert result.exit_code == 1
    assert "p.png: " in result.stderr and cause in result.stderr


@pytest.mark.parametrize("name", ["p.png", "s.screen.bin"])
@pytest.mark.parametrize("length", [None, 0, 1000])
def test_names_a_missing_or_truncated_file(verify, name, length):
    file = Path(name)
    if length is None:
        file.unlink()
    else:
        file.write_bytes(file.read_bytes()[:length])
    result = verify()
    assert result.exit_code == 1
    assert result.stderr.startswith(f"Error: {name}: ")


def test_refuses_a_screen_with_bytes_to_spare(verify):
    with Path("s.screen.bin").open("ab") as file:
        file.write(b"\0")
    assert "longer than" in verify().stderr
