"""Movies, decoded by Pillow and PyAV."""

import pickle
import sys
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageSequence

from pipelines import Frame, PipelineError
from pipelines.export import MovieInfo
from pipelines.export.formats import FORMATS, choose_formats
from vecfix import Fix

SIZES = [((1, 1), 1), ((13, 7), 3), ((130, 67), 5)]


def noise(size, count):
    return np.random.default_rng(0).random((count, *size[::-1])) < 0.5


def movie(name, pictures, fps=25, file=None):
    file, entry = file or BytesIO(), FORMATS[name]
    with entry.movie(file, MovieInfo("a", pictures[0].shape[::-1], fps, len(pictures))) as append:
        for bits in pictures:
            append(pickle.loads(pickle.dumps(entry.encode(Frame(Fix.from_raw(bits.astype(np.int32) << 16))))))
    return BytesIO(file.getvalue())


def played(file):
    with Image.open(file) as image:
        assert image.info["loop"] == 0
        return [(np.asarray(frame.convert("L")), frame.info["duration"]) for frame in ImageSequence.Iterator(image)]


@pytest.mark.parametrize("name", ["gif", "apng"])
@pytest.mark.parametrize(("size", "count"), SIZES)
def test_lossless_movies_hold_the_frames(name, size, count):
    pictures = noise(size, count)
    np.testing.assert_array_equal([pixels for pixels, _ in played(movie(name, pictures))], 255 * pictures)


@pytest.mark.parametrize("fps", [25, 100])
def test_a_gif_stores_little_more_than_what_changes(fps):
    pictures, outside = [noise((131, 67), 1)[0]], (67, 0)
    for y, x in [*((2 * step, 4 * step - step // 10) for step in range(34)), (66, 130), *[outside] * 4]:
        pictures.append(pictures[-1].copy())
        pictures[-1][y : y + 9, x : x + 9] ^= True
    file = movie("gif", pictures, fps)
    shown = pictures[:: 2 if fps > 50 else 1]
    np.testing.assert_array_equal([pixels for pixels, _ in played(file)], 255 * np.array(shown))
    assert len(file.getvalue()) < len(shown) * len(movie("gif", pictures[:1]).getvalue()) / 3


@pytest.mark.parametrize(("name", "tick", "shortest"), [("gif", 10, 20), ("apng", 1, 11)])
@pytest.mark.parametrize("fps", [0.001, 0.7, 24, 29.97, 50, 51, 60, 144, 1000])
def test_each_frame_shows_at_its_time(name, tick, shortest, fps):
    pictures, clock, seen = np.eye(41, dtype=bool)[:, None], 0, set()
    for pixels, delay in played(movie(name, pictures, fps)):
        start = pixels.argmax() * 1000 / fps
        assert delay >= shortest and start - tick <= clock <= start + 1000 / fps + tick
        clock += delay
        seen.add(pixels.argmax())
    assert abs(clock - 41_000 / fps) <= tick / 2
    assert len(seen) == 41 or 1000 / fps < shortest


@pytest.mark.parametrize(("size", "count"), SIZES)
@pytest.mark.parametrize("fps", [0.001, 29.97, 1000])
def test_mp4_is_crisp_and_ordinary(size, count, fps):
    av = pytest.importorskip("av")
    pictures = noise(size, count)
    file = movie("mp4", pictures, fps)
    assert file.getvalue() == movie("mp4", pictures, fps).getvalue()
    with av.open(file) as container:
        stream = container.streams.video[0]
        assert (stream.name, stream.profile, stream.pix_fmt) == ("h264", "Constrained Baseline", "yuv420p")
        assert float(stream.duration * stream.time_base) == pytest.approx(count / fps)
        decoded = np.array([frame.to_ndarray(format="rgb24") for frame in container.decode(stream)])
    assert np.abs(decoded[:, : size[1], : size[0]] - 255 * pictures[..., None]).max() <= 24


@pytest.mark.parametrize("name", ["gif", "apng", "mp4"])
@pytest.mark.parametrize("size", [(2, 2), (256, 256)])
def test_a_full_disk_is_reported(name, size):
    class FullDisk(BytesIO):
        def write(self, _):
            raise OSError(28, "No space left on device")

    if name == "mp4":
        pytest.importorskip("av")
    with pytest.raises(OSError, match="No space"):
        movie(name, noise(size, 9), file=FullDisk())


def test_a_missing_frame_is_an_error():
    with pytest.raises(ValueError, match="given 0"), FORMATS["gif"].movie(BytesIO(), MovieInfo("a", (2, 2), 25, 1)):
        pass


def test_an_animation_is_also_a_gif_by_default():
    assert [entry.name for entry in choose_formats([], (8, 8), True)] == ["png", "screen", "gif"]
    assert [entry.name for entry in choose_formats([], (800, 8), False)] == ["png"]


def test_mp4_names_its_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(PipelineError, match=r"pip install av$"):
        choose_formats([FORMATS["mp4"]], (8, 8), True)
