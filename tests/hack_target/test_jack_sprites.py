"""Sprite classes on the tests' Jack compiler and VM, against compositing in numpy."""

from fractions import Fraction
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from hack_target.errors import HackError
from hack_target.jack import sprite_class
from pipelines.cli import main
from tests.hack_target.jack_compiler import compile_jack
from tests.hack_target.jack_vm import Machine

BACKGROUND = np.random.default_rng(99).random((256, 512)) < 0.5


def words(pixels):
    return np.packbits(~pixels, bitorder="little").view("<i2").tolist()


def art(width, height, count=1, is_masked=True):
    frames, masks = np.random.default_rng([width, height]).random((2, count, height, width))
    return frames < 0.5, masks < (0.7 if is_masked else 1)


class Stage:
    """A class running over a noisy screen. After each call, the screen must be the shown sprites over that noise."""

    def __init__(self, frames, masks, text=None):
        self.frames, self.masks, self.shown = frames, masks, {}
        code = compile_jack(text or (made := sprite_class("Art", frames, masks)).text)
        assert text or made.vm_commands == len(code)
        self.machine = Machine(code, words(BACKGROUND), has_heap=True)

    def call(self, name, *arguments):
        result = self.machine.call(f"ArtSprite.{name}", *arguments)
        expected = BACKGROUND.copy()
        for i, x, y in self.shown.values():
            rows, columns = np.indices(self.frames[i].shape)
            seen = self.masks[i] & (rows + y >= 0) & (rows + y < 256) & (columns + x >= 0) & (columns + x < 512)
            expected[rows[seen] + y, columns[seen] + x] = self.frames[i][seen]
        assert self.machine.screen == words(expected)
        return result

    def show(self, sprite, i, x, y):
        self.shown.pop(sprite, None)
        if 0 <= i < len(self.frames):
            self.shown[sprite] = i, x, y
        self.call("show", sprite, i, x, y)

    def hide(self, sprite):
        self.shown.pop(sprite, None)
        self.call("hide", sprite)


masked_or_not = pytest.mark.parametrize("is_masked", [False, True])


@masked_or_not
@pytest.mark.parametrize("width", [1, 15, 16, 17, 32, 50])
def test_a_sprite_moves_through_every_shift(width, is_masked):
    stage = Stage(*art(width, 3, 2, is_masked))
    sprite = stage.call("new")
    for x in range(32, 49):
        stage.show(sprite, x // 3 % 2, x, 100 + x % 2)
    stage.hide(sprite)


@masked_or_not
@pytest.mark.parametrize("width", [16, 21])
def test_every_edge_and_corner_clips(width, is_masked):
    stage = Stage(*art(width, 3, 1, is_masked))
    sprite = stage.call("new")
    for x in -32768, -512, -width, 1 - width, -16, -1, 0, 480, 512 - width, 496, 513 - width, 511, 512, 1024, 32767:
        for y in -32768, -2048, -3, -2, 0, 253, 254, 255, 256, 2048, 32767:
            stage.show(sprite, 0, x, y)


@pytest.mark.parametrize(("width", "height", "count"), [(9, 2, 3), (32, 16, 40)])
def test_unrolled_animations(width, height, count):
    frames, masks = art(width, height, count, is_masked=False)
    assert "saved0" in sprite_class("Art", frames, masks).text
    stage = Stage(frames, masks)
    sprite = stage.call("new")
    for i in range(-1, count + 1):
        stage.show(sprite, i, 16 * (i % 32), 256 - height)


@pytest.mark.parametrize(("width", "height"), [(512, 2), (2, 256)])
def test_a_sprite_as_wide_or_as_tall_as_the_screen(width, height):
    stage = Stage(*art(width, height))
    sprite = stage.call("new")
    for x, y in (0, 0), (1, 1), (-1, -1), (1 - width, 1 - height), (511, 255):
        stage.show(sprite, 0, x, y)


@masked_or_not
def test_frames_show_in_any_order_and_a_bad_one_only_hides(is_masked):
    order = [0, 1, 0, 2, 2, 3, 4, 5, 6, 7, 6, 8]
    stage = Stage(*(planes[order] for planes in art(16, 9, 9, is_masked)))
    sprite = stage.call("new")
    assert stage.call("frameCount") == 12
    stage.hide(sprite)
    for x in 16, 19:
        for i in np.random.default_rng(x).permutation([*range(12), -32768, -1, 12, 32767]).tolist():
            stage.show(sprite, i, x, 5)
    stage.hide(sprite)
    stage.hide(sprite)


def test_frames_may_differ_only_in_their_masks():
    masks = np.array([np.eye(4, dtype=bool), np.ones((4, 4), bool), np.zeros((4, 4), bool)])
    stage = Stage(np.ones_like(masks), masks)
    sprite = stage.call("new")
    for i in range(3):
        stage.show(sprite, i, 14, 0)


@masked_or_not
def test_overlapping_sprites_hide_in_reverse_order(is_masked):
    stage = Stage(*art(16, 6, 3, is_masked))
    sprites = [stage.call("new") for _ in range(3)]
    for step in range(4):
        for i, sprite in enumerate(sprites):
            stage.show(sprite, i, 14 + 2 * i + step, i)
        for sprite in reversed(sprites):
            stage.hide(sprite)


@pytest.mark.parametrize(
    ("mask", "places"), [(np.ones((4, 5), bool), (16, 21, 26)), (np.eye(8, dtype=bool), (15, 16, 17))]
)
def test_sprites_that_share_words_but_no_opaque_pixel_hide_in_any_order(mask, places):
    stage = Stage(art(*mask.shape[::-1])[0], [mask])
    sprites = [stage.call("new") for _ in places]
    for order in permutations(sprites):
        for sprite, x in zip(sprites, places, strict=True):
            stage.show(sprite, 0, x, 7)
        for sprite in order:
            stage.hide(sprite)


def test_dispose_frees_everything_and_leaves_the_picture():
    stage = Stage(*art(20, 4))
    sprite = stage.call("new")
    stage.show(sprite, 0, 3, 3)
    stage.call("dispose", sprite)
    assert not stage.machine.heap


def test_durations():
    frames, masks = art(4, 4, 2)
    stage = Stage(frames, masks, sprite_class("art", frames, masks, [Fraction(1, 10), Fraction(2)]).text)
    assert [stage.call("duration", i) for i in range(2)] == [10, 200]


def test_sizes_that_do_not_fit_are_said():
    def warnings(*size):
        return " ".join(sprite_class("A", *art(*size)).warnings)

    assert not warnings(16, 16, 4) and not warnings(16, 16, 4, False) and not warnings(32, 32)
    assert not warnings(128, 64)
    assert "does not fit the VM emulator" in warnings(128, 128, 9)
    (warning,) = sprite_class("A", [np.ones((256, 512), bool)]).warnings
    assert "25,344 words of heap" in warning


@pytest.mark.parametrize("masks", [[], [np.ones((2, 3), bool)], [np.ones((2, 2))]])
def test_bad_masks_are_refused(masks):
    with pytest.raises(HackError, match="one mask"):
        sprite_class("A", [np.ones((2, 2), bool)], masks)


@pytest.mark.parametrize(("count", "options"), [(1, ""), (1, "--transparent"), (3, "--transparent --cell 12x5")])
def test_a_picture_or_a_sheet_converts(tmp_path, monkeypatch, count, options):
    monkeypatch.chdir(tmp_path)
    frames, masks = art(12, 5, count, is_masked=bool(options))
    Image.fromarray(255 * np.dstack([np.hstack(frames), np.hstack(masks)]).astype(np.uint8)).save("art.png")
    result = CliRunner().invoke(main, f"convert art.png -f jack,sprite {options}", catch_exceptions=False)
    assert "class ArtSprite takes" in result.stderr and "class Art {" in Path("out/Art.jack").read_text()
    stage = Stage(frames, masks, Path("out/ArtSprite.jack").read_text())
    sprite = stage.call("new")
    for i in range(count):
        stage.show(sprite, i, 11, 3)
