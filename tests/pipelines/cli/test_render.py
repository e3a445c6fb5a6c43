"""`vecfix render`, from scene files to the files it writes."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from hack_target import screen

# SHA-256 of the linear frame and of the bits, from the Rust build of the original ray tracer.
DIGESTS = {
    "classic": (
        "7b2a37687bd61ea1d1bcc5ff3554eedee4adbd7ec9a297cdcc49a058c065b2fb",
        "d75d7f75006a21fed9cd720776e9c9a81076b15366561ac01f32a269a38f7559",
    ),
    "tilted": (
        "1b2d7b4b9ce6edb5be37f240e12bc45c993d5f06db96f5f92801ed5e3c3545b7",
        "39af9d29ccf1a1cc1d397cb453c1b594e180d36035933175120fc81f063f7234",
    ),
}
CLASSIC_SCREEN = "4203d81be3e9c5c1d95e2fad712c1065b79a41c375b45a9b820012544dc07140"


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def written(folder="out"):
    names = (file.relative_to(folder).as_posix() for file in Path(folder).rglob("*") if file.is_file())
    return sorted(name for name in names if name != "index.html" and not name.startswith(".vecfix/"))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("classic", ""),
        ("classic", "-j 1 --tile 100000"),
        ("classic", "-j 3 --tile 37"),
        ("classic", "--engine limbs -j 2"),
        ("tilted", "-j 1"),
        ("tilted", "-j 5 --tile 4"),
        ("tilted", "-j 2 --tile 16"),
        ("tilted", "--engine limbs -j 1"),
        ("tilted", "--engine limbs -j 3 --tile 90"),
    ],
)
def test_gives_the_pictures_of_the_original(vecfix, data, name, options):
    result = vecfix("render", data / f"{name}.toml", "-f", "npy,png,screen", *options.split())
    assert (result.exit_code, result.stdout) == (0, "")
    assert "verified" in result.stderr
    linear = np.load(f"out/{name}.npy")
    bits = np.asarray(Image.open(f"out/{name}.png"))
    assert (linear.dtype.str, bits.dtype) == ("<i4", bool)
    assert (sha256(linear), sha256(np.where(bits, 1, 0).astype(np.uint8))) == DIGESTS[name]

    words = Path(f"out/{name}.screen.bin").read_bytes()
    ink = np.pad(~bits, [(0, 256 - bits.shape[0]), (0, 512 - bits.shape[1])])
    assert words == np.packbits(ink, bitorder="little").tobytes()
    assert name != "classic" or sha256(words) == CLASSIC_SCREEN


def test_a_shipped_scene_renders_with_no_options(vecfix, request):
    """One stands for all of them here. CI renders the whole folder."""
    assert vecfix("render", request.config.rootpath / "scenes/classic.toml").exit_code == 0
    assert sha256(Path("out/classic.screen.bin").read_bytes()) == CLASSIC_SCREEN


def test_the_example_in_the_manual_renders(vecfix, request):
    manual = (request.config.rootpath / "docs" / "scenes.md").read_text(encoding="utf-8")
    Path("example.toml").write_text(manual.split("```toml")[1].split("```")[0])
    assert vecfix("render", "example.toml").exit_code == 0
    assert 0.1 < np.asarray(Image.open("out/example.png")).mean() < 0.9


def test_writes_every_format_at_the_size_asked(vecfix, data):
    result = vecfix("render", data / "tilted.toml", "-o", "a/b", "--size", "33x7", "-f", "gray,verifier", "-f", "npy")
    assert result.exit_code == 0
    assert written("a/b") == ["tilted.gray.png", "tilted.npy", "tilted.verify.hack"]
    gray = Image.open("a/b/tilted.gray.png")
    assert (gray.mode, gray.size, np.load("a/b/tilted.npy").shape) == ("L", (33, 7), (7, 33))
    assert {len(line) for line in Path("a/b/tilted.verify.hack").read_text().splitlines()} == {16}


def test_a_frame_too_large_for_hack_gets_a_png_alone(vecfix, data):
    assert vecfix("render", data / "classic.toml", "--size", "513x200").exit_code == 0
    assert written() == ["classic.png"]


@pytest.mark.parametrize("hack_format", ["screen", "verifier"])
def test_asking_for_hack_output_of_a_large_frame_is_refused(vecfix, data, hack_format):
    result = vecfix("render", data / "classic.toml", "--size", "2x257", "-f", f"png,{hack_format}")
    assert (result.exit_code, written()) == (1, [])
    assert "--size" in result.stderr


@pytest.mark.parametrize("formats", ["png,screen", "verifier"])
def test_a_faulty_packer_is_caught_and_nothing_is_written(vecfix, data, monkeypatch, formats):
    sound_pack = screen.pack

    def faulty_pack(bits):
        words = sound_pack(bits)
        words[32 * 40 + 3] ^= 0x8000
        return words

    monkeypatch.setattr(screen, "pack", faulty_pack)
    result = vecfix("render", data / "tilted.toml", "-f", formats)
    assert (result.exit_code, written()) == (1, [])
    assert "failed verification at row 40" in result.stderr


def test_folders_are_mirrored_and_bad_inputs_do_not_stop_the_rest(vecfix, data):
    Path("in/sub").mkdir(parents=True)
    Path("empty").mkdir()
    Path("in/bad.toml").write_text("renderer = 'classic'\nsize = [0, 1]")
    Path("in/.backup.toml").write_text("not a scene")
    shutil.copy(data / "tilted.toml", "in/sub/café.v2.TOML")
    result = vecfix("render", "empty", "absent.toml", "in", "in", "-f", "png")
    assert (result.exit_code, written()) == (1, ["sub/café.v2.png"])
    errors = [line for line in result.stderr.splitlines() if line.startswith("Error")]
    assert len(errors) == 3
    assert all(name in line for name, line in zip(["empty", "absent.toml", "bad.toml"], errors, strict=True))


@pytest.mark.parametrize("second", ["b/ball.toml", "b/BALL.toml", "b/ball.gray.toml"])
def test_two_scenes_may_not_share_an_output(vecfix, data, second):
    for copy in map(Path, ["a/ball.toml", second]):
        copy.parent.mkdir()
        shutil.copy(data / "tilted.toml", copy)
    result = vecfix("render", "a", "b", "-f", "png,gray")
    assert (result.exit_code, written()) == (1, [])
    assert "would both write" in result.stderr


@pytest.mark.parametrize(
    ("old", "new"), [("[0.83, 1.41, -9.62]", "[0, 0, -300]"), ("intensity = 1.06", "intensity = 500")]
)
def test_overflow_is_one_line_that_names_the_file(vecfix, data, old, new):
    Path("wild.toml").write_text((data / "tilted.toml").read_text().replace(old, new))
    result = vecfix("render", "wild.toml")
    assert (result.exit_code, written()) == (1, [])
    [line] = result.stderr.splitlines()
    assert line.startswith("Error: wild.toml: ")


@pytest.mark.parametrize(
    "options",
    [
        "-f tga",
        "-f png,",
        "--size 5",
        "--size 0x4",
        "--size 16385x4",
        "--engine gpu",
        "-j 0",
        "--tile 0",
        "--frames 5-2",
        "--frames 1,,2",
        "--dither dots",
        "--scheduler tcp://nowhere",
    ],
)
def test_wrong_usage_exits_with_2(vecfix, data, options):
    result = vecfix("render", data / "tilted.toml", *options.split())
    assert (result.exit_code, written()) == (2, [])
    assert options.split()[0] in result.stderr


def test_an_interrupt_exits_with_130(vecfix, data, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("pipelines.batch.frames.FrameTask.run", interrupt)
    assert vecfix("render", data / "tilted.toml").exit_code == 130


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from pipelines.cli import main; main(['render', '--help'], standalone_mode=False);"
        "print({'numpy', 'numba', 'dask', 'pydantic', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1] == "set()"


@pytest.mark.parametrize("arguments", [[""], ["a.toml", "-o", ""]])
def test_an_empty_path_is_not_the_working_folder(vecfix, arguments):
    Path("a.toml").write_text("size = [8, 8]")
    result = vecfix("render", *arguments)
    assert result.exit_code == 2 and "the path is empty" in result.stderr
    assert written(".") == ["a.toml"]


def test_a_name_of_dots_keeps_its_frames_in_a_folder(vecfix):
    Path("..toml").write_text("size = [8, 8]\nframes = 2")
    assert vecfix("render", "..toml", "-f", "png,gif").exit_code == 0
    assert written() == ["..toml.gif", "..toml/0000.png", "..toml/0001.png"]
