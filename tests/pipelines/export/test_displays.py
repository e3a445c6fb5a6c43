"""Formats for 1-bit displays, read back by a C compiler and by netpbm."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pipelines.colour.palettes import PRESETS, nominal
from pipelines.export.names import c_prefix

# Whether a pixel is white, as each display's driver would find it.
READERS = {
    "gfx": lambda data, w, x, y: data[y * ((w + 7) // 8) + x // 8] & 0x80 >> x % 8,
    "ssd1306": lambda data, w, x, y: data[x + y // 8 * w] & 1 << y % 8,
    "epd-black": lambda data, w, x, y: not data[y * ((w + 7) // 8) + x // 8] & 0x80 >> x % 8,
    "epd-white": lambda data, w, x, y: data[y * ((w + 7) // 8) + x // 8] & 0x80 >> x % 8,
    "playdate": lambda data, w, x, y: data[y * ((w + 31) // 32 * 4) + x // 8] & 0x80 >> x % 8,
    "playdate-screen": lambda data, w, x, y: data[y * 52 + x // 8] & 0x80 >> x % 8,
}
NAMES = ["int", "size", "class", "3d", "café", "日本", "中国", "_", "__x", "a'b", "x" * 200]
if sys.platform != "win32":
    NAMES += ['say "hi"', "a\n#error", "b*"]
DUMP = """
#include <stdio.h>
#include "out/a.h"
#include "out/a.h"
int main(void) {
    printf("%d %d %d %d\\n", A_BITMAP_WIDTH, A_BITMAP_HEIGHT, A_BITMAP_FRAMES, A_BITMAP_BYTES);
    for (size_t i = 0; i < sizeof a_bitmap; i++) printf("%02x", ((const uint8_t *)a_bitmap)[i]);
    return 0;
}
"""


def tool(*command, stdin=None):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout


def compile_and_run(compiler, source):
    language = {"cc": "c", "c++": "c++"}[compiler]
    tool(compiler, "-x", language, "-Wall", "-Wextra", "-pedantic", "-Werror", "-I.", "-o", "a.exe", "-", stdin=source)
    return subprocess.check_output([Path("a.exe").resolve()], text=True)


def plain_pixels(pbm):
    _, width, height, *digits = tool("pnmtoplainpnm", stdin=pbm).decode().split()
    return np.array([digit == "0" for digit in "".join(digits)]).reshape(int(height), int(width))


@pytest.mark.parametrize("compiler", ["cc", "c++"])
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("layout", READERS)
def test_a_header_compiles_to_the_frames(export, dots, layout, count, compiler):
    frames = dots(21, 11, count)
    export(frames, f"-f h,bin --layout {layout}")
    *constants, digits = compile_and_run(compiler, DUMP.encode()).split()
    sizes = {"playdate": (21, 11, 44), "playdate-screen": (400, 240, 52 * 240), "ssd1306": (21, 11, 42)}
    width, height, length = sizes.get(layout, (21, 11, 33))
    data = bytes.fromhex(digits)
    assert list(map(int, constants)) == [width, height, count, length]
    assert (data, len(data)) == (Path("out/a.bin").read_bytes(), count * length)
    for number, frame in enumerate(frames):
        expected, own = np.ones((height, width), bool), data[number * length :]
        expected[:11, :21] = frame
        shown = [[bool(READERS[layout](own, width, x, y)) for x in range(width)] for y in range(height)]
        np.testing.assert_array_equal(shown, expected)


@pytest.mark.parametrize("compiler", ["cc", "c++"])
def test_any_name_gives_usable_c(export, compiler):
    source = "#define _GNU_SOURCE 1\n#include <limits.h>\n#include <stdio.h>\nint main(void) { int sum = 0;\n"
    includes = ""
    for number, name in enumerate(NAMES):
        export(np.ones((1, 1, 3), bool), f"-f h,xbm --layout gfx -o {number}", [name])
        includes += Path(f"{number}/{name}.h").read_text("ascii") + Path(f"{number}/{name}.xbm").read_text("ascii")
        source += f"sum |= {c_prefix(name)}_bitmap[0] + {c_prefix(name)}_bits[0];\n"
    source = source.replace("int main", includes + "int main") + 'printf("%d", sum); return 0; }\n'
    assert compile_and_run(compiler, source.encode()) == str(0b1110_0000)


@pytest.mark.parametrize(("name", "prefix"), [("My-Café 2", "my_cafe_2"), ("*/ x; /*", "x"), ("1", "image_1")])
def test_identifiers_stay_readable(name, prefix):
    assert c_prefix(name) == prefix


@pytest.mark.parametrize("size", [(1, 1), (8, 2), (13, 7), (130, 9)])
def test_pbm_and_xbm_agree_with_netpbm(export, dots, size):
    frames = dots(*size)
    export(frames, "-f pbm,xbm")
    np.testing.assert_array_equal(plain_pixels(Path("out/a.pbm").read_bytes()), frames[0])
    assert tool("xbmtopbm", "out/a.xbm") == Path("out/a.pbm").read_bytes()


@pytest.mark.parametrize("layout", ["gfx", "ssd1306", "playdate"])
def test_a_transparent_header_has_masks(vecfix, dots, layout):
    white, opaque = dots(21, 11, 4).reshape(2, 2, 11, 21)
    Image.fromarray(np.dstack([np.vstack(white), np.vstack(opaque)]).astype(np.uint8) * 255).save("a.png")
    assert vecfix(*f"convert a.png --cell 21x11 --transparent -f h,bin --layout {layout}".split()).exit_code == 0
    dump = DUMP.replace("a_bitmap", "a_bitmap_mask").replace("A_BITMAP_BYTES", "A_BITMAP_MASK_BYTES")
    *_, length, digits = compile_and_run("cc", dump.encode()).split()
    data, length = Path("out/a.bin").read_bytes(), int(length)
    assert data[2 * length :] == bytes.fromhex(digits)
    pictures = np.where(opaque, white, layout == "playdate")
    for number, expected in enumerate([*pictures, *opaque]):
        shown = [[bool(READERS[layout](data[number * length :], 21, x, y)) for x in range(21)] for y in range(11)]
        np.testing.assert_array_equal(shown, expected)


def planes_of_three_colours(red_is):
    def read(data, x, y):
        black, red = (bool(READERS["gfx"](plane, 21, x, y)) for plane in (data, data[len(data) // 2 :]))
        return {(False, False): "000000", (True, False): "ffffff", (True, True): "ff0000"}[black, red == red_is]

    return read


def nibbles(names):
    return lambda data, x, y: names.split()[data[y * 11 + x // 2] >> 4 * (1 - x % 2) & 15]


# The colour of a pixel in a row of 21, as the drivers named in docs/displays.md find it, and the bytes in a row.
PANELS = {
    "epd-gray4": (lambda data, x, y: f"{85 * (data[y * 6 + x // 4] >> 6 - 2 * (x % 4) & 3):02x}" * 3, 6),
    "epd-gray16": (lambda data, x, y: f"{data[y * 11 + x // 2] >> 4 * (x % 2) & 15:x}" * 6, 11),
    "epd-gray16-high": (nibbles(" ".join(f"{level:x}" * 6 for level in range(16))), 11),
    "epd-bwr": (planes_of_three_colours(red_is=False), 6),
    "epd-bwr-raw": (planes_of_three_colours(red_is=True), 6),
    "epd-acep7": (nibbles("000000 ffffff 00ff00 0000ff ff0000 ffff00 ff8000"), 11),
    "epd-spectra6": (nibbles("000000 ffffff ffff00 ff0000 - 0000ff 00ff00"), 11),
}


@pytest.mark.parametrize("is_measured", [False, True], ids=["preset", "own colours"])
@pytest.mark.parametrize("layout", PANELS)
def test_a_panel_gets_its_drivers_codes(vecfix, layout, is_measured):
    preset, (read, stride) = layout.split("-")[1], PANELS[layout]
    colours = np.array(nominal(PRESETS[preset]), np.uint8)
    picture = colours[np.random.default_rng(0).integers(0, len(colours), (5, 21))]
    own = ",".join(bytes(colour).hex() for colour in colours[::-1] // 8 * 7)
    Image.fromarray(picture // 8 * 7 if is_measured else picture).save("a.png")
    assert (
        vecfix(
            "convert", "a.png", "-f", "h,bin", "--layout", layout, "--palette", own if is_measured else preset
        ).exit_code
        == 0
    )
    data = Path("out/a.bin").read_bytes()
    assert len(data) == 5 * stride
    assert "".join(read(data, x, y) for y in range(5) for x in range(21)) == picture.tobytes().hex()
    assert compile_and_run("cc", DUMP.encode()).split()[-1] == data.hex()


def test_a_layout_is_needed_and_must_fit(export, dots):
    assert "format bin needs --layout" in export(dots(8, 8), "-f png,bin", status=2).stderr
    assert "--size 400x240" in export(dots(401, 8), "-f png,h --layout playdate", status=1).stderr
    assert not Path("out").exists()


@pytest.mark.parametrize(("size", "count"), [((128, 64), 31), ((128, 64), 32), ((800, 480), 1), ((800, 480), 2)])
def test_a_header_of_any_size_goes_whole_into_an_avrs_flash(export, dots, size, count):
    export(dots(*size, count), "-f h,bin --layout gfx")
    data = Path("out/a.bin").read_bytes()
    assert compile_and_run("cc", DUMP.encode()).split()[-1] == data.hex()
    read = "pgm_read_byte(a_bitmap[PINB])" if count > 2 else "pgm_read_byte_far(pgm_get_far_address(a_bitmap) + PINB)"
    includes = '#include <avr/pgmspace.h>\n#include "out/a.h"\n'
    Path("other.cpp").write_text(includes)
    Path("main.cpp").write_text(f"{includes}int main() {{ return {read}; }}\n")
    flags = "-mmcu=atmega2560 -Os -flto -Wall -Wextra -Werror"
    tool("avr-g++", *flags.split(), "main.cpp", "other.cpp", "-o", "a.elf")
    tool("avr-objcopy", "-O", "binary", "-j", ".text", "a.elf", "flash")
    assert Path("flash").read_bytes().count(data) == 1
