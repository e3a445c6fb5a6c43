"""Draws the pictures in scenes/textures. Run it from anywhere, with no arguments."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

WIDTH, HEIGHT = 384, 192  # of the planet's map
SIDE = 128  # of the maze's pictures
SMALL_SIDE = 16  # of the labyrinth's
# The sRGB colour at each altitude: deep sea, shelf, beach, grassland, desert, snow.
ALTITUDES = [-1.0, 0.1, 0.15, 0.5, 1.2, 2.0]
COLORS = np.array([(50, 110, 185), (75, 145, 200), (250, 240, 200), (205, 235, 165), (245, 225, 175), (255, 255, 255)])


def altitude() -> np.ndarray:
    """Samples random waves through space on a sphere, so that the map has no seam and no pinched poles."""
    rows, columns = np.indices((HEIGHT, WIDTH)) + 0.5
    polar, around = np.pi * rows / HEIGHT, 2 * np.pi * columns / WIDTH
    points = np.dstack([np.sin(polar) * np.sin(around), np.cos(polar), np.sin(polar) * np.cos(around)])
    random = np.random.default_rng(7)
    waves = np.zeros((HEIGHT, WIDTH))
    for frequency in np.geomspace(3, 25, 60):
        heading, phase = random.normal(0, frequency, 3), random.uniform(0, 2 * np.pi)
        waves += np.sin(points @ heading + phase) / frequency
    return (waves - waves.mean()) / waves.std()


def planet() -> Image.Image:
    land = altitude()
    pixels = np.dstack([np.interp(land, ALTITUDES, channel) for channel in COLORS.T]).round().astype(np.uint8)
    return Image.fromarray(pixels).quantize(48)


def masonry(courses: int, across: int, face: int, joint: int, gap: int = 3, bond: float = 0.5) -> Image.Image:
    """Draws bevelled blocks, each of its own grey, with every other course shifted by `bond` of a block."""
    y, x = np.indices((SIDE, SIDE))
    course, down = np.divmod(y + gap // 2, SIDE // courses)
    block, along = np.divmod(x + gap // 2 + (course % 2 * bond * SIDE // across).astype(int), SIDE // across)
    grey = face + np.random.default_rng(face).integers(-12, 13, (courses, across))[course % courses, block % across]
    grey = grey - 45 * ((down >= SIDE // courses - 2) | (along >= SIDE // across - 2))
    return Image.fromarray(np.where((down < gap) | (along < gap), joint, grey).clip(0, 255).astype(np.uint8))


def flagstones() -> Image.Image:
    y, x = np.indices((SIDE, SIDE)) * 2 // SIDE
    return Image.fromarray(np.where(x == y, 225, 45).astype(np.uint8))


def door() -> Image.Image:
    image = masonry(4, 2, 240, 30)
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((22, 14, 105, 190), 42, fill=255, outline=0, width=3)
    draw.rounded_rectangle((32, 24, 95, 190), 32, fill=25)
    for x, top in (48, 30), (63, 25), (79, 30):
        draw.line((x, top, x, SIDE), fill=190, width=2)
    for y in 58, 104:
        draw.line((32, y, 95, y), fill=220, width=3)
    draw.ellipse((80, 76, 91, 87), fill=255)
    return image


def urn() -> Image.Image:
    """Draws a white urn with a black outline, so that it stands out from anything."""
    y, x = np.indices((SIDE, 80))
    heights, radii = [0, 7, 9, 22, 36, 52, 70, 104, 114, 120, 127], [24, 24, 17, 14, 32, 39, 36, 13, 12, 24, 25]
    radius, off = np.interp(y, heights, radii), x - 39.5
    grey = 255 - 150 * np.clip(off / radius, 0, 1) ** 2
    band = (abs(y - 58) < 11) & (abs(abs(np.arcsin(np.clip(off / radius, -1, 1)) * 36 % 24 - 12) - 6 + y - 58) > 2.5)
    grey[band | (abs(off) > radius - 3) | (y < 3) | (y >= SIDE - 3)] = 0
    return Image.fromarray(np.dstack([grey, 255 * (abs(off) < radius)]).astype(np.uint8))


def lantern() -> Image.Image:
    image = Image.new("LA", (64, SIDE))
    draw, black, white = ImageDraw.Draw(image), (0, 255), (255, 255)
    draw.rectangle((27, 0, 36, 60), fill=white, outline=black, width=3)
    draw.polygon([(32, 40), (63, 68), (0, 68)], fill=(170, 255), outline=black, width=3)
    draw.polygon([(6, 68), (57, 68), (48, 127), (15, 127)], fill=white, outline=black, width=4)
    draw.line((32, 68, 32, 127), fill=black, width=3)
    return image


def small_masonry(courses: int, across: int, face: int) -> Image.Image:
    """Draws flat blocks with joints of one texel, in few enough texels for the Hack computer."""
    y, x = np.indices((SMALL_SIDE, SMALL_SIDE))
    course, down = np.divmod(y, SMALL_SIDE // courses)
    along = (x + course % 2 * SMALL_SIDE // across // 2) % (SMALL_SIDE // across)
    return Image.fromarray(np.where((down == 0) | (along == 0), 60, face).astype(np.uint8))


def small_door() -> Image.Image:
    image = small_masonry(2, 1, 250)
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((3, 2, 12, 24), 4, fill=20)
    draw.line((5, 8, 10, 8), fill=255)
    draw.line([(8, 6), (10, 8), (8, 10)], fill=255)
    return image


def small_urn() -> Image.Image:
    """Draws an urn of few texels, each opaque or clear, which the Hack computer paints quickest."""
    y, x = np.indices((SMALL_SIDE, 12))
    radius, off = np.array([4, 4, 3, 3, 4, 5, 6, 6, 6, 6, 5, 4, 3, 3, 4, 4])[y], abs(x - 5.5)
    is_dark = (off > radius - 1) | (y == 0) | (y == SMALL_SIDE - 1) | ((y == 7) | (y == 8)) & ((x + y) % 3 == 0)
    return Image.fromarray(np.dstack([255 * ~is_dark, 255 * (off < radius)]).astype(np.uint8))


if __name__ == "__main__":
    pictures = {
        "planet": planet(),
        "brick": masonry(8, 4, 235, 30, gap=2),
        "stone": masonry(4, 2, 240, 30),
        "coffer": masonry(1, 1, 50, 170, gap=6, bond=0),
        "flagstones": flagstones(),
        "door": door(),
        "small-brick": small_masonry(4, 2, 225),
        "small-stone": small_masonry(2, 1, 250),
        "small-door": small_door(),
        "small-urn": small_urn(),
        "urn": urn(),
        "lantern": lantern(),
    }
    for name, picture in pictures.items():
        picture.save(Path(__file__).parents[1] / f"scenes/textures/{name}.png", optimize=True)
