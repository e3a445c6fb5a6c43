"""Palettes, transparency and sheets through the command line, read back by Pillow and PyAV."""

import json
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from pipelines.colour.palettes import PRESETS, nominal, parse_colour

MANY = tuple((level, level * 7 % 256, level * 31 % 256) for level in range(0, 256, 15))


@pytest.fixture
def convert(vecfix):
    def run(options, status=0):
        result = vecfix("convert", *options.split())
        assert result.exit_code == status, result.stderr
        return result

    return run


def rgba(picture):
    """With clear pixels all alike."""
    pixels = np.array((Image.open(picture) if isinstance(picture, str) else picture).convert("RGBA"))
    return pixels * (pixels[..., 3:] > 0)


def option(palette):
    return ",".join(bytes(colour).hex() for colour in palette)


def write_sheet(palette, is_transparent=False):
    """Six cells of 13×7, of which the second differs little from the first."""
    random = np.random.default_rng(0)
    cells = np.array([(*colour, 255) for colour in palette], np.uint8)[random.integers(0, len(palette), (6, 7, 13))]
    cells[1, 2:] = cells[0, 2:]
    cells[random.random((6, 7, 13)) < 0.3 * is_transparent] = 0
    Image.fromarray(np.vstack([np.hstack(cells[:3]), np.hstack(cells[3:])])).save("a.png")
    return cells


@pytest.mark.parametrize("is_transparent", [False, True])
@pytest.mark.parametrize("name", ["bw", "gray4", "gray16", "spectra6", "two", "many", "full"])
def test_a_sheet_in_its_own_palette_passes_through_every_format(convert, name, is_transparent):
    palette = PRESETS.get(name) or (MANY[3:5] if name == "two" else MANY)
    cells, movies = write_sheet(palette, is_transparent), ["apng"] + ["gif"] * (name != "full")
    options = f"--palette {name if name in PRESETS else option(palette)} {'--transparent' * is_transparent}"
    convert(f"a.png --cell 13x7 --fps 10 -f png,rgb,sheet,{','.join(movies)} {options}")
    np.testing.assert_array_equal(rgba("out/a-table-13-7.png"), rgba("a.png"))
    for suffix in "png", "rgb.png":
        np.testing.assert_array_equal([rgba(f"out/a/{frame:04}.{suffix}") for frame in range(6)], cells)
    for suffix in movies:
        with Image.open(f"out/a.{suffix}") as movie:
            np.testing.assert_array_equal([rgba(frame) for frame in ImageSequence.Iterator(movie)], cells)
            assert movie.info["duration"] == 100


@pytest.mark.parametrize(("name", "depth"), [("bw", 1), ("gray4", 4), ("acep7", 24), ("many", 8), ("full", 24)])
def test_a_bmp_has_the_depth_and_colours_that_drivers_read(convert, name, depth):
    palette = PRESETS.get(name) or MANY
    write_sheet(nominal(palette))
    convert(f"a.png -f bmp --palette {name if name in PRESETS else option(palette)}")
    np.testing.assert_array_equal(rgba("out/a.bmp"), rgba("a.png"))
    assert Path("out/a.bmp").read_bytes()[28] == depth


MEASURED = {
    "epd-spectra6": ("125f20,191e21,e8e8e8,efde44,b21318,2157ba", "00ff00,000000,ffffff,ffff00,ff0000,0000ff"),
    "epd-bwr": ("adb2ae,0a070e,55180e", "ffffff,000000,ff0000"),
    "epd-gray4": ("e0e0e0,202020,606060,909090", "ffffff,000000,555555,aaaaaa"),
    "epd-white": ("e0e0e0,202020", "ffffff,000000"),
}


@pytest.mark.parametrize(("layout", "depth"), list(zip(MEASURED, (24, 24, 4, 1), strict=True)))
def test_a_bmp_for_a_layout_names_measured_inks_as_its_driver_does(convert, layout, depth):
    measured, named = (np.array([*map(parse_colour, each.split(","))], np.uint8) for each in MEASURED[layout])
    places = np.arange(24).reshape(3, 8) % len(named)
    Image.fromarray(measured[places]).save("a.png")
    convert(f"a.png -f bmp --palette {MEASURED[layout][0]}")
    convert(f"a.png -f bmp --palette {MEASURED[layout][0]} --layout {layout}")
    np.testing.assert_array_equal(rgba("out/a.bmp")[..., :3], named[places])
    assert Path("out/a.bmp").read_bytes()[28] == depth


@pytest.mark.parametrize(
    ("name", "widths"), [("gray4", "248 or 256"), ("gray16", "248 or 256"), ("acep7", "248 or 252")]
)
def test_a_bmp_whose_padding_the_driver_would_misread_is_refused(convert, name, widths):
    Image.new("L", (8, 250)).save("a.png")
    options = f"a.png -f bmp --palette {name} --layout epd-{name}"
    assert widths in convert(f"{options} --rotate 90", status=1).stderr
    convert(options)


def test_a_full_colour_video_keeps_its_colours(convert):
    colours = np.array([[200, 30, 40], [20, 180, 60], [30, 60, 220], [128, 128, 128]], np.uint8)
    Image.fromarray(np.tile(colours.repeat(33, axis=0), (17, 1, 1))).save("a.png")
    convert("a.png --cell 33x17 --palette full -f mp4")
    with av.open("out/a.mp4") as video:
        shown = [frame.to_ndarray(format="rgb24", src_colorspace="ITU709") for frame in video.decode(video=0)]
    assert abs(np.array(shown, int) - colours[:, None, None]).max() <= 4


def test_a_sheets_spare_cells_are_clear_and_are_not_read_back(convert):
    cells = write_sheet(MANY, is_transparent=True)
    convert("a.png --cell 13x7 --palette full --transparent -f sheet --columns 4")
    sheet = rgba("out/a-table-13-7.png")
    np.testing.assert_array_equal(sheet, np.vstack([np.hstack(cells[:4]), np.hstack([*cells[4:], *cells[:2] * 0])]))
    result = convert("out/a-table-13-7.png --cell 13x7 -o again --json")
    assert len(result.stdout.splitlines()) == 6
    assert "left out the clear cells that end the sheet: 2" in result.stderr


def test_messages_name_a_sheet_by_its_own_file(convert):
    write_sheet(MANY)
    assert "a-table-13-7.png alone" in convert("a.png --cell 13x7 --frames 1 -f png,sheet").stderr
    Image.open("a.png").save("a.bmp")
    assert "a-table-W-H.png" in convert("a.png a.bmp -f sheet", status=1).stderr


def test_a_sheet_is_cut_upright(convert):
    cells, exif = write_sheet(MANY), Image.Exif()
    exif[0x0112] = 6
    Image.open("a.png").rotate(90, expand=True).save("turned.png", exif=exif)
    convert("turned.png --cell 13x7 -f rgb")
    np.testing.assert_array_equal([rgba(f"out/turned/{frame:04}.rgb.png") for frame in range(6)], cells)


def test_scaling_lets_no_hidden_colour_bleed_and_leaves_margins_clear(convert):
    picture = np.tile(np.array([0, 255, 0, 0], np.uint8), (8, 8, 1))
    picture[:, :5] = 200, 40, 90, 255
    Image.fromarray(picture).save("a.png")
    convert("a.png --size 2x4 --transparent --palette full -f rgb,png")
    soft, hard = rgba("out/a.rgb.png"), rgba("out/a.png")
    assert soft[1].tolist() == [[200, 40, 90, 255], [200, 40, 90, 64]]
    assert hard[..., 3].tolist() == [[0, 0], [255, 0], [255, 0], [0, 0]]


@pytest.mark.parametrize("palette", ["bw", "gray4"])
def test_rotation_and_inversion_move_the_dots_and_change_none(convert, palette):
    write_sheet(MANY, is_transparent=True)
    options = f"a.png --size 30x20 --transparent --palette {palette}"
    convert(options)
    plain = rgba("out/a.png")
    for degrees in 90, 180, 270:
        convert(f"{options} --rotate {degrees}")
        np.testing.assert_array_equal(rgba("out/a.png"), np.rot90(plain, -degrees // 90))
    convert(f"{options} --invert")
    np.testing.assert_array_equal(rgba("out/a.png")[..., 0], np.where(plain[..., 3], 255 - plain[..., 0], 0))


def test_every_option_counts_for_a_rerun(convert):
    def status(options):
        return json.loads(convert(f"a.png -f png --json --size 9x9 {options}").stdout.splitlines()[0])["status"]

    write_sheet(MANY)
    for options in "--gamma 2", "--transparent", "--anchor top", "--palette gray4", "--invert", "--rotate 180":
        status("")
        assert [status(options), status(options)] == ["rendered", "skipped"]
    for colours in "000000\nff0000", "000000\n00ff00":
        Path("p.hex").write_text(colours)
        assert [status("--palette p.hex"), status("--palette p.hex")] == ["rendered", "skipped"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *((f"--palette gray4 -f png,{name}", "is 1-bit") for name in ("pbm", "xbm", "screen", "hack", "jack")),
        ("--palette bwr -f png,h --layout gfx", "--layout gfx needs --palette bw, and this has palette bwr"),
        ("-f bin --layout epd-acep7", "needs --palette acep7"),
        ("--palette 000000,808080,ffffff -f bin --layout epd-bwr", "needs --palette bwr"),
        ("--palette full -f gif", "use format apng"),
        ("--palette bwr --invert", "--invert is for black, white and greys"),
        ("--cell 10x7", "39x14 is not a whole number of cells of 10x7"),
        ("--cell 13x7 -f sheet --size 9000x9000", "limit of 16,384 pixels a side"),
    ],
)
def test_what_cannot_be_written_is_refused_before_any_work(convert, options, message):
    write_sheet(MANY)
    assert message in convert(f"a.png {options}", status=1).stderr
    assert not Path("out").exists()


def test_the_default_formats_suit_the_palette(convert):
    write_sheet(MANY)
    convert("a.png --cell 13x7 --palette full")
    assert {path.suffix for path in Path("out").glob("a*")} | {path.suffix for path in Path("out/a").iterdir()} == {
        "",
        ".apng",
        ".png",
    }


def test_a_palette_file_is_never_overwritten(convert):
    write_sheet(MANY)
    Path("out").mkdir()
    Path("out/a.png").write_bytes(before := Path("a.png").read_bytes())
    convert("a.png --palette out/a.png --overwrite", status=1)
    assert Path("out/a.png").read_bytes() == before


def test_shrinking_for_the_hack_screen_is_a_warning(convert):
    Image.new("L", (1024, 100)).save("a.png")
    assert "shrunk from 1024x100 to 512x50" in convert("a.png -f png,screen").stderr
    assert "shrunk" not in convert("a.png -f png,screen --size 512x50").stderr
