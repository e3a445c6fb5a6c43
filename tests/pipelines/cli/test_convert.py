"""`vecfix convert`, as a user runs it."""

import io
import json
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageFile

from pipelines.assets.pictures.reader import PictureReader
from pipelines.dither import NAMES


def bits(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("1"))


def speckles(width=37, height=21, seed=0):
    return np.random.default_rng(seed).random((height, width)) < 0.5


def statuses(result):
    assert result.exit_code == 0, result.stderr
    return [json.loads(line)["status"] for line in result.stdout.splitlines()]


def animate(name, delays, **options):
    first, *rest = (Image.fromarray(speckles(seed=seed)).convert("RGB") for seed in range(len(delays)))
    first.save(name, save_all=True, append_images=rest, duration=delays, lossless=True, **options)


@pytest.mark.parametrize(("mode", "level"), [("L", 128), ("RGB", (128,) * 3), ("I;16", 128 * 257)])
@pytest.mark.parametrize("options", [(), ("--size", "333x222"), ("-f", "png,screen")])
def test_flat_128_is_21_6_percent_white(vecfix, mode, level, options):
    Image.new(mode, (600, 400), level).save("a.png")
    assert vecfix("convert", "a.png", *options).exit_code == 0
    assert bits("out/a.png").mean() == pytest.approx(0.216, abs=0.005)


@pytest.mark.parametrize("dither", NAMES)
def test_black_and_white_passes_through(vecfix, dither):
    modes = "1", "L", "P", "RGB", "RGBA", "CMYK"
    for mode in modes:
        Image.fromarray(speckles()).convert(mode).save(f"{mode}.tif")
    assert vecfix("convert", ".", "--dither", dither, "-f", "png").exit_code == 0
    assert all(np.array_equal(bits(f"out/{mode}.png"), speckles()) for mode in modes)


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ("", (600, 400)),
        ("-f png,screen", (384, 256)),
        ("-f png,screen --at 0,56", (300, 200)),
        ("-f png,screen --fit cover", (512, 256)),
        ("--size 128x64", (128, 64)),
    ],
)
def test_the_size_changes_only_when_it_must(vecfix, options, size):
    Image.new("L", (600, 400)).save("a.png")
    assert vecfix("convert", "a.png", *options.split()).exit_code == 0
    assert bits("out/a.png").shape[::-1] == size


def test_exposure_and_contrast_leave_the_margins_white(vecfix):
    Image.new("L", (128, 128), 128).save("a.png")
    for options, share in (("--exposure", -1), 0.108), (("--contrast", 2), 0.18 * (0.2159 / 0.18) ** 2):
        vecfix("convert", "a.png", "--size", "256x128", *options)
        result = bits("out/a.png")
        assert result[:, :64].all() and result[:, 192:].all()
        assert result[:, 64:192].mean() == pytest.approx(share, abs=0.005)
    assert vecfix("convert", "a.png", "--exposure", "nan").exit_code == 2


def test_asking_for_colour_does_not_change_the_dots(vecfix):
    Image.fromarray(np.random.default_rng(0).integers(256, size=(40, 60, 4), dtype=np.uint8)).save("a.png")
    vecfix("convert", "a.png", "--size", "33x22")
    vecfix("convert", "a.png", "--size", "33x22", "-f", "png,rgb", "-o", "colour")
    assert np.array_equal(bits("out/a.png"), bits("colour/a.png"))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp", "a.jpg"])
def test_exif_rotation(vecfix, name):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be shown a quarter turn clockwise
    Image.fromarray(speckles()).convert("RGB").save(name, exif=exif, lossless=True, quality=100)
    assert vecfix("convert", name, "--dither", "threshold").exit_code == 0
    assert np.array_equal(bits("out/a.png"), np.rot90(speckles(), -1))


def test_a_colour_profile_is_applied_and_a_damaged_one_is_reported(vecfix):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    for profile, expected in (srgb, (128, 0, 0)), (swapped, (0, 0, 128)), (b"junk", (128, 0, 0)):
        Image.new("RGB", (1, 1), (128, 0, 0)).save("a.png", icc_profile=profile)
        result = vecfix("convert", "a.png", "-f", "rgb")
        assert ("profile" in result.stderr) == (profile == b"junk")
        with Image.open("out/a.rgb.png") as image:
            assert image.getpixel((0, 0)) == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("name", ["a.gif", "a.apng", "a.webp", "a.avif"])
@pytest.mark.parametrize("delays", [[70] * 3, [100, 300, 50], [60_000, 20, 60_000]])
def test_an_animation_s_frames_are_its_stored_pictures(vecfix, name, delays):
    animate(name, delays, quality=100)
    reader = PictureReader(Path(name), 1000)
    assert reader.durations == (None if delays == [70] * 3 else [Fraction(delay, 1000) for delay in delays])
    assert reader.fps == pytest.approx(3000 / sum(delays))
    assert statuses(vecfix("convert", name, "--json", "-f", "png", "--dither", "threshold")) == ["rendered"] * 3
    assert all(np.array_equal(bits(f"out/a/000{seed}.png"), speckles(seed=seed)) for seed in range(3))
    vecfix("convert", name, "--frames", "2", "-f", "png", "--dither", "threshold", "-o", "last")
    assert np.array_equal(bits("last/a/0002.png"), speckles(seed=2))


def test_a_heic_file_names_the_extra_that_reads_it(vecfix, monkeypatch):
    pillow_heif.from_pillow(Image.new("RGB", (8, 8))).save("a.heic")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    monkeypatch.delitem(sys.modules, "pipelines.assets.pictures.decoders.heif", raising=False)
    result = vecfix("convert", "a.heic")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert result.stderr.startswith("Error: a.heic: ") and "vecfix[heic]" in result.stderr


def test_a_phone_s_folder_converts_and_what_cannot_is_named(vecfix):
    Path("DCIM").mkdir()
    pillow_heif.from_pillow(Image.new("RGB", (64, 48), "white")).save("DCIM/IMG_1.HEIC")
    Image.new("L", (8, 8)).save("DCIM/IMG_2.DNG", "TIFF")
    Image.new("L", (8, 8)).save("DCIM/download", "JPEG")
    for name in "a.jxl", "b.svg", "notes.txt":
        Path("DCIM", name).write_text("?")
    result = vecfix("convert", "DCIM")
    assert result.exit_code == 0 and bits("out/IMG_1.png").shape == (48, 64) and bits("out/IMG_1.png").all()
    assert "camera raw" in vecfix("convert", "DCIM/IMG_2.DNG").stderr
    Path("DCIM/IMG_1.HEIC").unlink()
    alone = vecfix("convert", "DCIM")
    assert alone.exit_code != 0
    for report in result.stderr, alone.stderr:
        assert all(name in report for name in ("IMG_2.DNG", "download", "a.jxl", "b.svg")) and "notes" not in report


def test_an_apng_s_fallback_picture_is_not_a_frame(vecfix):
    animate("a.png", [40] * 3, default_image=True)
    assert len(statuses(vecfix("convert", "a.png", "--json"))) == 2
    assert np.array_equal(bits("out/a/0000.png"), speckles(seed=1))


def test_a_multi_picture_jpeg_an_icon_and_a_tiff_are_stills(vecfix):
    animate("a.mpo", [40] * 2)
    animate("b.tif", [40] * 2)
    Image.new("RGB", (64, 64)).save("c.ico")
    result = vecfix("convert", ".", "--json")
    assert len(statuses(result)) == 3 and "only the first" in result.stderr
    assert bits("out/c.png").shape == (64, 64)


def test_a_screen_becomes_a_picture_beside_itself(vecfix):
    content = np.packbits(~speckles(512, 256), bitorder="little").tobytes()
    Path("x.screen.bin").write_bytes(content)
    assert vecfix("convert", "x.screen.bin", "-o", ".").exit_code == 0
    assert np.array_equal(bits("x.png"), speckles(512, 256))
    assert vecfix("convert", "x.screen.bin", "-o", ".", "-f", "screen", "--size", "8x8", "--overwrite").exit_code == 1
    assert Path("x.screen.bin").read_bytes() == content


def test_a_screen_has_its_own_default_in_a_mixed_batch(vecfix):
    Path("x.screen.bin").write_bytes(np.packbits(~speckles(512, 256), bitorder="little").tobytes())
    Path("photos").mkdir()
    Image.new("L", (8, 8), 99).save("photos/a.png")
    assert vecfix("convert", "x.screen.bin", "photos/a.png", "-o", ".").exit_code == 0
    assert np.array_equal(bits("x.png"), speckles(512, 256))
    assert Path("a.png").is_file() and Path("a.screen.bin").is_file()


def test_the_gallery_takes_no_still_for_a_frame(vecfix):
    Path("in/trip").mkdir(parents=True)
    for year in 2024, 2025:
        Image.new("L", (8, 8), 99).save(f"in/trip/{year}.png")
    assert vecfix("convert", "in").exit_code == 0
    page = Path("out/index.html").read_text()
    assert '<img src="trip/2024.png"' in page and '<img src="trip/2025.png"' in page and "frames" not in page


def test_an_input_is_never_replaced_and_two_of_one_name_clash(vecfix):
    for name in "a.png", "a.jpg":
        Image.new("L", (8, 8), 99).save(name)
    before = Path("a.png").read_bytes()
    assert "it is the input" in vecfix("convert", "a.png", "-o", ".", "--overwrite").stderr
    assert "would both write" in vecfix("convert", "a.png", "a.jpg").stderr
    assert Path("a.png").read_bytes() == before and not Path("out").exists()


@pytest.mark.parametrize("output", ["out", "."])
def test_a_rerun_on_a_folder_neither_eats_its_output_nor_decodes(vecfix, monkeypatch, output):
    Path("trip").mkdir()
    Image.new("L", (8, 8), 99).save("trip/a.JPG")
    Path("notes.txt").touch()
    Path("._a.jpg").touch()
    animate("b.webp", [40] * 2)
    if output != ".":
        Image.new("L", (8, 8)).save("c.png")
        animate("d.gif", [40] * 2)
        animate("e.apng", [40] * 2)
    count = len(statuses(vecfix("convert", ".", "-o", output, "--json")))
    assert Path(output, "trip/a.png").is_file()
    with monkeypatch.context() as patch:
        patch.setattr(ImageFile.ImageFile, "load", lambda _: pytest.fail("decoded"))
        patch.setattr(PictureReader, "decoded", lambda *_: pytest.fail("decoded"))
        assert statuses(vecfix("convert", ".", "-o", output, "--json")) == ["skipped"] * count
    Image.new("L", (8, 8), 200).save("trip/a.JPG")
    assert statuses(vecfix("convert", ".", "-o", output, "--json")).count("rendered") == 1


def cut(kind, **options):
    file, image = io.BytesIO(), Image.fromarray(speckles(200, 200)).convert("RGB")
    image.save(file, kind, append_images=[image.rotate(90)] if options else [], **options)
    return file.getvalue()[: file.tell() * 3 // 4]


BAD_FILES = {
    **{kind: (cut(kind), "truncated") for kind in ("PNG", "JPEG", "GIF", "BMP", "TIFF", "PPM")},
    **{f"moving {kind}": (cut(kind, save_all=True), "truncated") for kind in ("PNG", "GIF")},
    "WEBP": (cut("WEBP", save_all=True), "truncated"),
    "empty": (b"", "not a picture"),
    "wide": (b"P5 16385 1 255 ", "too large"),
    "large": (b"P5 12000 12000 255 ", "too large"),
    "enormous": (b"P5 99999 99999 255 ", "too large"),
}


@pytest.mark.parametrize(("content", "cause"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file_is_refused_and_the_rest_are_done(vecfix, content, cause):
    Path("bad.png").write_bytes(content)
    Image.new("L", (8, 8)).save("good.png")
    result = vecfix("convert", "bad.png", "good.png")
    error = result.stderr.splitlines()[0]
    assert result.exit_code == 1 and cause in error and error.count("bad.png") == 1
    assert Path("out/good.png").exists() and not list(Path("out").glob("bad*"))
