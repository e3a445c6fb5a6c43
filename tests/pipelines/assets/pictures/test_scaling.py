"""Scaling, fitting and turning, against whole-number means and Pillow's own transposition."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from pipelines.assets.pictures import scaling
from pipelines.assets.pictures.fitting import place
from pipelines.assets.pictures.light import linear_light
from pipelines.assets.pictures.raster import Raster, Samples
from pipelines.assets.pictures.spaces import SRGB


def light_of(image):
    return linear_light(Samples.of(np.asarray(image), 255), SRGB).colour


def framed(image, placement, orientation=1):
    return scaling.framed_light(Raster.plain(np.asarray(image), 255), SRGB, orientation, placement, True)


def noise(width, height):
    return Image.fromarray(np.random.default_rng(width).integers(256, size=(height, width, 3), dtype=np.uint8))


def area_means(light, width, height):
    old_height, old_width = light.shape[:2]
    fine = light.astype(np.int64).repeat(height, 0).repeat(width, 1)
    sums = fine.reshape(height, old_height, width, old_width, 3).sum((1, 3))
    return (2 * sums + old_width * old_height) // (2 * old_width * old_height)


@pytest.mark.parametrize("band", [1, 40, 1 << 18])
def test_each_pixel_is_the_rounded_mean_of_its_area(monkeypatch, band):
    monkeypatch.setattr(scaling, "_BAND_PIXELS", band)
    for old_width, old_height, *size in np.random.default_rng(0).integers(1, 24, (40, 4)).tolist():
        image = noise(old_width, old_height)
        result = framed(image, place(image.size, "stretch", tuple(size)))
        assert np.array_equal(result, area_means(light_of(image), *size))


def test_cover_crops_and_contain_pads_about_the_middle():
    image = noise(20, 10)
    light = light_of(image)
    cover, contain = (framed(image, place(image.size, fit, (8, 8))) for fit in ("cover", "contain"))
    assert np.array_equal(cover, area_means(light, 16, 8)[:, 4:12])
    assert np.array_equal(contain, np.pad(area_means(light, 8, 4), ((2, 2), (0, 0), (0, 0)), constant_values=65536))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_agrees_with_pillow(orientation):
    image = noise(15, 9)
    image.getexif()[0x0112] = orientation
    upright = ImageOps.exif_transpose(image)
    result = framed(image, place(upright.size, "stretch", (7, 4)), orientation)
    assert np.array_equal(result, area_means(light_of(upright), 7, 4))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_anchor_keeps_its_part_of_the_upright_picture(orientation):
    image = noise(15, 9)
    image.getexif()[0x0112] = orientation
    upright = light_of(ImageOps.exif_transpose(image))
    height, width = upright.shape[:2]
    for anchor, part in ("top-left", np.s_[:9, :9]), ("bottom-right", np.s_[-9:, -9:]):
        placement = place((width, height), "cover", (9, 9), anchor=anchor)
        assert np.array_equal(framed(image, placement, orientation), upright[part])


def test_an_anchor_places_a_contained_picture():
    image = noise(4, 2)
    result = framed(image, place(image.size, "contain", (4, 6), anchor="bottom"))
    assert np.array_equal(result[4:], light_of(image))
    assert (result[:4] == 1 << 16).all()
