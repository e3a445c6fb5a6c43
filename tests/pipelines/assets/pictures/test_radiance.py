"""Radiance HDR files, written byte by byte as the format describes them."""

import numpy as np
import pytest

from pipelines.assets.pictures.panoramas import read_panorama
from pipelines.errors import PipelineError

HEADER = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n"
CELLS = np.random.default_rng(0).integers([128, 0, 0, 120], [256, 256, 256, 160], (8, 9, 4)).astype(np.uint8)
LIGHT = CELLS[..., :3] * 2.0 ** (CELLS[..., 3:] - 136.0)


def in_runs(cells):
    """Each channel of a line has a run of one, and then the rest as they are."""
    length = cells.shape[1]
    lines = (b"".join(bytes([129, each[0], length - 1, *each[1:]]) for each in line.T) for line in cells)
    return b"".join(bytes([2, 2, 0, length]) + line for line in lines)


@pytest.fixture
def read(tmp_path):
    def pixels(content):
        (tmp_path / "sky.HDR").write_bytes(content)
        return read_panorama(tmp_path / "sky.HDR").pixels

    return pixels


@pytest.mark.parametrize("encoded", [in_runs, np.ndarray.tobytes])
@pytest.mark.parametrize(
    ("size", "stored"),
    [
        (b"-Y 8 +X 9", CELLS),
        (b"+Y 8 +X 9", CELLS[::-1]),
        (b"-Y 8 -X 9", CELLS[:, ::-1]),
        (b"+X 9 +Y 8", CELLS[::-1].swapaxes(0, 1)),
    ],
    ids=["usual", "upwards", "leftwards", "by columns"],
)
def test_every_layout_gives_the_same_light(read, size, stored, encoded):
    np.testing.assert_array_equal(read(HEADER + size + b"\n" + encoded(stored)), LIGHT)


@pytest.mark.parametrize(
    "header",
    [
        b"#?RGBE\n# note\nGAMMA=1\nFORMAT=32-bit_rle_rgbe\nEXPOSURE=1\n\n",
        b"#?RADIANCE\n\n",
        HEADER.replace(b"\n", b"\r\n"),
    ],
)
def test_headers_vary_and_bytes_may_follow(read, header):
    np.testing.assert_array_equal(read(header + b"-Y 8 +X 9\n" + in_runs(CELLS) + b"\n"), LIGHT)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEADER + b"-Y 8 +X 9\n" + in_runs(CELLS)[:-5], "cut short or damaged"),
        (HEADER + b"-Y 8 +X 9\n" + CELLS.tobytes()[:-5], "cut short or damaged"),
        (HEADER + b"-Y 8 +X 9\n", "cut short or damaged"),
        (HEADER + b"-Y 8 +X 10\n" + in_runs(CELLS), "cut short or damaged"),
        (HEADER + b"-Y 90000 +X 9\n", "9x90000 is too large"),
        (HEADER + b"-Y 0 +X 9\n", "has no pixels"),
        (HEADER, "no size follows"),
        (HEADER.replace(b"rgbe", b"xyze") + b"-Y 8 +X 9\n", "save it as RGB"),
        (b"<html>", "not a Radiance HDR picture"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_named_with_its_fault(read, content, cause):
    with pytest.raises(PipelineError, match=rf"sky\.HDR: .*{cause}"):
        read(content)
