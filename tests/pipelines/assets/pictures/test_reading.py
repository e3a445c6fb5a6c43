"""Pictures of every kind, read as linear light."""

import io

import numpy as np
import pytest
from PIL import Image

from pipelines import PipelineError
from pipelines.assets.pictures.reading import read_linear


def linear(encoded):
    return np.rint(65536 * np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4))


@pytest.fixture
def read(tmp_path):
    def read(image, name="a.png", **options):
        image.save(tmp_path / name, **options)
        return read_linear(tmp_path / name)

    return read


@pytest.mark.parametrize(("dtype", "name"), [("u1", "a.png"), ("<u2", "a.png"), (">u2", "a.tif"), ("<u2", "a.pgm")])
def test_every_level_is_the_nearest_to_float64(read, dtype, name):
    white = np.iinfo(dtype).max
    levels = np.arange(white + 1).astype(dtype).reshape(-1, 256)
    result = read(Image.fromarray(levels), name)
    assert result.dtype == np.int32 and np.array_equal(result, linear(levels / white))


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "CMYK"])
def test_colour_modes_agree(read, mode):
    image = Image.new("RGB", (2, 1), (255, 102, 0)).convert(mode)
    assert np.array_equal(read(image, "a.tif"), [[linear(np.array([1, 0.4, 0]))] * 2])


def test_transparency_lies_over_white_in_linear_light(read):
    black = np.zeros((1, 3, 4), np.uint8)
    black[..., 3] = 0, 51, 255
    assert read(Image.fromarray(black)).tolist() == [[65536, round(0.8 * 65536), 0]]
    for mode in "P", "L", "I;16":
        assert read(Image.new(mode, (1, 1)), transparency=0).tolist() == [[65536]]


def test_exif_rotation_is_applied(read):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be shown a quarter turn clockwise
    assert read(Image.fromarray(np.array([[True, False]])), exif=exif).tolist() == [[65536], [0]]


def test_floating_point_is_linear_and_bounded(read):
    assert read(Image.new("F", (1, 1), 0.25), "a.tif").tolist() == [[16384]]
    for mode, value in ("F", float("nan")), ("F", 255), ("I", 1 << 20):
        with pytest.raises(PipelineError, match="sample"):
            read(Image.new(mode, (1, 1), value), "a.tif")


def encoded(kind):
    file = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8)).save(file, kind)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(encoded("PNG")[:2000], "truncated", id="cut png"),
        pytest.param(encoded("JPEG")[:2000], "truncated", id="cut jpeg"),
        pytest.param(encoded("EPS"), "PostScript", id="eps"),
        (b"", "not a picture"),
        (b"P5 16385 1 255 ", "too large"),
        (b"P5 10000 10000 255 ", "too large"),
        (b"P5 99999 99999 255 ", "too large"),
    ],
)
def test_bad_files_are_refused_by_name(tmp_path, content, cause):
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(PipelineError, match=f"a.png: .*{cause}"):
        read_linear(tmp_path / "a.png")
