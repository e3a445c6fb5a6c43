"""Picture and array files, read back by Pillow and numpy."""

import numpy as np
import pytest
from PIL import Image

from pipelines import Frame
from pipelines.export.formats import FORMATS
from vecfix import Fix


@pytest.mark.parametrize("shape", [(1, 1), (5, 3), (7, 13), (1, 1, 3), (7, 13, 3)])
def test_files_hold_the_frame(tmp_path, shape):
    raw = np.random.default_rng(0).integers(-9000, 90_000, shape, dtype=np.int32)
    frame = Frame(Fix.from_raw(raw))
    for entry in map(FORMATS.get, ["png", "gray", "rgb", "npy"]):
        content = entry.encode(frame)
        entry.path(tmp_path / "a").write_bytes(content if isinstance(content, bytes) else b"".join(content))
    for name, pixels in ("a.png", frame.bits), ("a.gray.png", frame.gray), ("a.rgb.png", frame.rgb):
        with Image.open(tmp_path / name) as image:
            np.testing.assert_array_equal(np.asarray(image), pixels, strict=True)
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), raw, strict=True)
