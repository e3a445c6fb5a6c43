"""Depth, polarity, alpha, colour space and composing, on files built from each format's specification."""

import io
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms

from pipelines import PipelineError
from pipelines.assets.pictures.light import linear_light
from pipelines.assets.pictures.reader import PictureReader
from pipelines.assets.pictures.reading import read_hack_picture, read_light
from pipelines.colour.srgb import to_srgb


def linear(encoded):
    encoded = np.asarray(encoded, float)
    return np.rint(65536 * np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4))


def read(content):
    return read_light(Path("embedded"), content=content)


def frames(content):
    """The first row of each, as 8-bit sRGB over white."""
    reader, rows = PictureReader(Path("embedded"), 1000, content=content), []
    for frame in range(reader.frames):
        with reader.decoded(frame) as raster:
            light = linear_light(raster.crop((0, 0, *raster.size)), reader.space).over_white()
            rows.append(np.atleast_3d(to_srgb(light))[0, :, 0].tolist())
    return rows


def packed(levels, bits):
    digits = "".join(f"{level:0{bits}b}" for level in np.ravel(levels))
    digits += "0" * (-len(digits) % 8)
    return int(digits, 2).to_bytes(len(digits) // 8)


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind.encode() + body + struct.pack(">I", zlib.crc32(kind.encode() + body))


def png(row, bits=8, colour_type=0, after=b"", **chunks):
    header = chunk("IHDR", struct.pack(">2I2B3x", len(row), 1, bits, colour_type))
    body = b"".join(chunk(*pair) for pair in chunks.items()) + chunk("IDAT", zlib.compress(b"\0" + packed(row, bits)))
    return b"\x89PNG\r\n\x1a\n" + header + body + after + chunk("IEND", b"")


def gamma(value):
    return round(value * 100_000).to_bytes(4)


SRGB_PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
ICCP = b"name\0\0" + zlib.compress(SRGB_PROFILE)


@pytest.mark.parametrize(
    ("chunks", "level"),
    [
        ({"gAMA": gamma(1)}, 188),
        ({"gAMA": gamma(0.45455)}, 128),
        ({"gAMA": gamma(0)}, 128),
        ({"gAMA": gamma(1), "sRGB": b"\0"}, 128),
        ({"gAMA": gamma(1), "iCCP": ICCP}, 128),
        ({"gAMA": gamma(1), "iCCP": b"name\0\0junk"}, 188),
        ({"iCCP": ICCP, "cICP": bytes([1, 8, 0, 1])}, 188),
        ({"gAMA": gamma(1), "cICP": bytes([12, 13, 0, 1])}, 128),
        ({"cICP": bytes([1, 13, 0, 0])}, round(255 * (128 - 16) / 219)),
    ],
)
def test_png_colour_chunks_take_precedence_in_order(chunks, level):
    assert frames(png([[128] * 3], 8, 2, **chunks)) == [[level]]


@pytest.mark.parametrize("value", [0.25, 0.55556, 1, 2.5])
def test_gamma_is_the_nearest_to_float64_and_leaves_alpha_alone(value):
    levels = np.arange(0, 65536, 85)
    colour, alpha = read(png(np.c_[levels, levels], 16, 4, gAMA=gamma(value)))
    assert np.array_equal(colour[0], np.rint(65536 * (levels / 65535) ** (1 / value)))
    assert np.array_equal(alpha[0], levels)


def test_wide_primaries_and_hdr_agree_with_published_figures():
    red_in_p3 = np.rint(65535 * np.array([[0.9175, 0.2003, 0.1386]])).astype(int)
    p3 = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
    for chunks in {"cICP": bytes([12, 13, 0, 1])}, {"cHRM": p3}:
        assert read(png(red_in_p3, 16, 2, **chunks)).colour[0, 0] / 65536 == pytest.approx([1, 0, 0], abs=0.001)
    for transfer, white in (16, 0.58), (18, 0.75):  # BT.2408's reference white and 18% grey
        row = [[round(65535 * level)] * 3 for level in (0, 0.38, white, 1)]
        light = read(png(row, 16, 2, cICP=bytes([9, transfer, 0, 1]))).colour[0, :, 0] / 65536
        assert light == pytest.approx([0, 26 / 203, 1, 1], abs=0.01)


@pytest.mark.parametrize(("bits", "channels"), [(1, 1), (2, 1), (4, 1), (8, 1), (16, 1), (8, 3), (16, 3)])
def test_trns_clears_one_level_at_every_depth(bits, channels):
    top = 2**bits - 1
    levels = np.array([0, 1, top - 1, top])
    colour, alpha = read(png(levels[:, None].repeat(channels, 1), bits, channels - 1, tRNS=b"\0\1" * channels))
    assert np.array_equal(np.atleast_3d(colour)[0, :, 0], linear(levels / top))
    assert np.array_equal(alpha[0], 65535 * (levels != 1))


def tiff(levels, bits, photometric, order="<", alpha=None):
    levels = np.array(levels, object).reshape(len(levels), -1)
    row = levels.astype(f"{order}u{bits // 8}").tobytes() if bits in (16, 32, 64) else packed(levels, bits)
    tags = {256: len(levels), 257: 1, 258: bits, 259: 1, 262: photometric, 273: 256, 277: levels.shape[1], 278: 1}
    tags |= {279: len(row)} | ({} if alpha is None else {338: alpha})
    entries = b"".join(struct.pack(f"{order}2HIH2x", tag, 3, 1, value) for tag, value in tags.items())
    start = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HIH", 42, 8, len(tags))
    return (start + entries).ljust(256, b"\0") + row


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("bits", [1, 2, 3, 4, 6, 8, 10, 12, 14, 16, 32, 64])
def test_tiff_at_every_depth_and_polarity(bits, order):
    top = 2**bits - 1
    levels = [0, top // 3, top, top]
    shares = np.array([level / top for level in levels])
    assert np.array_equal(read(tiff(levels, bits, 1, order)).colour[0], linear(shares))
    assert np.array_equal(read(tiff(levels, bits, 0, order)).colour[0], linear(1 - shares))
    rgb = read(tiff([[level, 0, top] for level in levels], bits, 2, order)).colour[0]
    assert np.array_equal(rgb, linear([[share, 0, 1] for share in shares]))


@pytest.mark.parametrize("bits", [4, 8, 12, 16])
@pytest.mark.parametrize("channels", [1, 3])
def test_tiff_alpha_is_straightened_or_ignored_as_the_file_says(bits, channels):
    top = 2**bits - 1
    for kind, share, opacity in (0, 1 / 15, None), (1, 1 / 3, 13107), (2, 1 / 15, 13107):
        colour, alpha = read(tiff([[top // 15] * channels + [top // 5]], bits, 1 + channels // 3, alpha=kind))
        assert (colour == linear(share)).all() and (alpha if alpha is None else alpha.item()) == opacity


@pytest.mark.parametrize("options", [{"compression": "lzw", "predictor": True}, {"tile": (16, 16)}, {"bigtiff": True}])
def test_tiff_planes_and_floats(options):
    values = np.random.default_rng(0).random((3, 20, 18), np.float32)
    file = io.BytesIO()
    tifffile.imwrite(file, values, photometric="rgb", planarconfig="separate", **options)
    assert np.array_equal(read(file.getvalue()).colour, np.rint(65536 * values.transpose(1, 2, 0)))


@pytest.mark.parametrize("top", [1, 15, 100, 255, 256, 1023, 65535])
def test_netpbm_at_any_maxval(top):
    levels = np.array([0, top // 2, top])
    row = levels.astype("u1" if top < 256 else ">u2")
    assert np.array_equal(read(b"P5\n# 9\n3 1\n%d\n" % top + row.tobytes()).colour, [linear(levels / top)])
    assert np.array_equal(read(b"P6 1 1 %d " % top + row.tobytes()).colour, [[linear(levels / top)]])
    colour, alpha = read(b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL %d\nENDHDR\n" % top + row[1:].tobytes())
    assert (colour.item(), alpha.item()) == (linear(levels[1] / top), 65535)


def bmp(row, width, bits, masks=(), palette=b""):
    info = struct.pack("<I2i2H6I", 108, width, 1, 1, bits, 3 * bool(masks), 0, 0, 0, len(palette) // 4, 0)
    info = (info + struct.pack(f"<{len(masks)}I", *masks)).ljust(108, b"\0") + palette
    return b"BM" + struct.pack("<8xI", 14 + len(info)) + info + row + bytes(-len(row) % 4)


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
@pytest.mark.parametrize("greys", [(0, 255), (255, 0), (0, 1)])
def test_a_bmp_of_two_greys(bits, greys):
    palette = bytes(np.repeat(greys, 4).tolist())
    assert frames(bmp(packed([0, 1, 1], bits), 3, bits, palette=palette)) == [[greys[0], greys[1], greys[1]]]


@pytest.mark.parametrize(
    "masks", [(0x7C00, 0x3E0, 0x1F, 0x8000), (0xF00, 0xF0, 0xF, 0xF000), (0x3FF << 20, 0x3FF << 10, 0x3FF, 3 << 30)]
)
def test_bmp_alpha_masks(masks):
    bits = masks[3].bit_length()
    row = np.array([0, masks[3], masks[3] | masks[0]], f"<u{bits // 8}").tobytes()
    assert frames(bmp(row, 3, bits, masks)) == [[255, 0, 255]]
    assert frames(bmp(bytes(4), 1, bits, masks)) == [[0]]


@pytest.mark.parametrize("bits", [1, 4, 8, 12, 16])
@pytest.mark.parametrize("channels", [1, 3])
def test_jpeg_2000_at_every_depth(bits, channels):
    top = 2**bits - 1
    levels = np.resize(np.array([0, top // 3, top, top], np.min_scalar_type(top)), (8, 8, channels)).squeeze()
    content = imagecodecs.jpeg2k_encode(levels, bitspersample=bits, reversible=True)
    assert np.array_equal(read(content).colour, linear(levels / top))


def test_a_tga_s_spare_bits_are_not_alpha():
    def tga(depth, descriptor, row):
        return struct.pack("<2xB9x2H2B", 2, 2, 1, depth, descriptor) + row + bytes(26)

    assert frames(tga(16, 0, b"\0\x80\0\0")) == frames(tga(32, 0, bytes(8))) == [[0, 0]]
    assert frames(tga(32, 8, bytes(7) + b"\xff")) == [[255, 0]]


def test_a_set_bit_is_black_in_xbm_pbm_and_fax(tmp_path):
    xbm = b"#define a_width 2\n#define a_height 1\nstatic char a_bits[] = {\n0x01 };\n"
    fax = io.BytesIO()
    Image.fromarray(np.array([[False, True]])).save(fax, "TIFF", compression="group4", tiffinfo={262: 0})
    for content in xbm, b"P4 2 1 \x80", b"P1 2 1 1 0", fax.getvalue(), tiff([65535, 0], 16, 0):
        (tmp_path / "a").write_bytes(content)
        assert read_hack_picture(tmp_path / "a").tolist() == [[False, True]]


KEEP, CLEAR, RESTORE = range(3)


def apng(patches, bits):
    """Each is (left, pixels of 8-bit grey and alpha, disposal, blends)."""
    rows = [np.array(pixels) * (2**bits - 1) // 255 for _, pixels, _, _ in patches]
    controls = [
        struct.pack(">5I2H2B", max(0, 2 * index - 1), len(pixels), 1, left, 0, 1, 10, disposal, blends)
        for index, (left, pixels, disposal, blends) in enumerate(patches)
    ]
    after = b"".join(
        chunk("fcTL", controls[i]) + chunk("fdAT", (2 * i).to_bytes(4) + zlib.compress(b"\0" + packed(rows[i], bits)))
        for i in range(1, len(rows))
    )
    return png(rows[0], bits, 4, after, acTL=struct.pack(">2I", len(rows), 0), fcTL=controls[0])


@pytest.mark.parametrize("bits", [8, 16])
def test_apng_disposal_and_blending(bits):
    patches, expected = zip(
        ((0, [(9, 255)] * 3, RESTORE, 1), [9, 9, 9]),
        ((0, [(0, 255)] * 2, KEEP, 0), [0, 0, 255]),
        ((0, [(0, 128), (255, 128), (0, 128)], RESTORE, 1), [0, 128, 187]),
        ((1, [(50, 255)], RESTORE, 1), [0, 50, 255]),
        ((0, [(70, 255)], CLEAR, 0), [70, 0, 255]),
        ((2, [(0, 128)], KEEP, 1), [255, 0, 187]),
        ((1, [(99, 0), (0, 128)], KEEP, 1), [255, 0, 136]),
        ((1, [(99, 0)], KEEP, 0), [255, 255, 136]),
        strict=True,
    )
    assert frames(apng(patches, bits)) == list(expected)


def gif(patches, width):
    """Each is (left, indices, disposal, clear index). Index i is grey 50 i, and every LZW code follows a reset."""
    content = b"GIF89a" + struct.pack("<2H3B", width, 1, 0x81, 1, 0) + bytes(np.repeat([0, 50, 100, 150], 3).tolist())
    for left, indices, disposal, clear in patches:
        codes = bytes([*(code for index in indices for code in (128, index)), 129])
        content += b"!\xf9\4" + struct.pack("<BH2B", disposal << 2 | (clear is not None), 10, clear or 0, 0)
        content += b"," + struct.pack("<4H3B", left, 0, len(indices), 1, 0, 7, len(codes)) + codes + b"\0"
    return content + b";"


def test_gif_disposal():
    patches, expected = zip(
        ((0, [1, 1], 3, None), [50, 50, 255]),
        ((1, [0, 0], 1, None), [255, 0, 0]),
        ((0, [2, 3, 2], 3, 3), [100, 0, 100]),
        ((0, [3], 0, None), [150, 0, 0]),
        ((1, [2], 2, None), [150, 100, 0]),
        ((2, [1, 1], 1, None), [150, 255, 50]),
        strict=True,
    )
    assert frames(gif(patches, 3)) == list(expected)


def heic(pixels, mode, **options):
    file = io.BytesIO()
    pillow_heif.encode(mode, pixels.shape[1::-1], pixels.tobytes(), file, quality=-1, chroma=444, **options)
    return file.getvalue()


@pytest.mark.parametrize("orientation", [1, 3, 5, 6])
def test_heic_is_turned_once(orientation):
    pixels = np.random.default_rng(0).integers(256, size=(18, 34, 3), dtype=np.uint8)
    exif = Image.Exif()
    exif[0x0112] = orientation
    upright = {1: pixels, 3: pixels[::-1, ::-1], 5: pixels.swapaxes(0, 1), 6: np.rot90(pixels, -1)}[orientation]
    content = heic(pixels, "RGB", exif=exif.tobytes(), matrix_coefficients=0)
    assert np.array_equal(read(content).colour, linear(upright / 255))


def test_heic_depth_alpha_and_colour_space():
    deep = np.full((16, 16, 4), (513 << 6, 0, 1023 << 6, 341 << 6), "<u2")
    colour, alpha = read(heic(deep, "RGBA;16", matrix_coefficients=0))
    assert (colour == linear([513 / 1023, 0, 1])).all() and (alpha == 21845).all()
    assert (read(heic(deep[..., 0], "I;16")).colour == linear(513 / 1023)).all()
    red = np.full((16, 16, 3), (128, 0, 0), np.uint8)
    assert frames(heic(red, "RGB", matrix_coefficients=0, transfer_characteristics=8)) == [[188] * 16]
    assert frames(heic(red, "RGB", matrix_coefficients=0, color_primaries=6, transfer_characteristics=6)) == [
        [128] * 16
    ]
    swapped = SRGB_PROFILE.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    assert to_srgb(read(heic(red, "RGB", icc_profile=swapped)).colour)[0, 0] == pytest.approx([0, 0, 128], abs=2)


def test_embedded_bytes_are_measured_before_they_are_decoded():
    undecodable = png([0] * 9)[:33] + chunk("IDAT", b"junk") + chunk("IEND", b"")
    with pytest.raises(PipelineError, match=r"^skin: 9x1 is too large"):
        read_light(Path("skin"), 8, undecodable)
    with pytest.raises(PipelineError, match=r"^skin: .*damaged"):
        read_light(Path("skin"), 9, undecodable)


def test_a_library_is_imported_only_for_its_own_format():
    names = "pillow_heif", "tifffile", "imagecodecs"
    modules = "pipelines.assets.pictures.reading, pipelines.batch.pictures"
    code = f"import sys, {modules}; print(sys.modules.keys() & {names})"
    root = Path(__file__).parents[4]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True) == "set()\n"
