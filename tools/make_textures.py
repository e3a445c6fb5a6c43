"""Draws scenes/textures/planet.png, the map of an imaginary planet. Run it from anywhere, with no arguments."""

from pathlib import Path

import numpy as np
from PIL import Image

WIDTH, HEIGHT = 384, 192
# The sRGB colour at each altitude: deep sea, shelf, beach, grassland, desert, snow.
ALTITUDES = [-1.0, 0.1, 0.15, 0.5, 1.2, 2.0]
COLORS = np.array([(50, 110, 185), (75, 145, 200), (250, 240, 200), (205, 235, 165), (245, 225, 175), (255, 255, 255)])


def altitude() -> np.ndarray:
    """Random waves through space, read off on a sphere, so that the map has no seam and no pinched poles."""
    rows, columns = np.indices((HEIGHT, WIDTH)) + 0.5
    polar, around = np.pi * rows / HEIGHT, 2 * np.pi * columns / WIDTH
    points = np.dstack([np.sin(polar) * np.sin(around), np.cos(polar), np.sin(polar) * np.cos(around)])
    random = np.random.default_rng(7)
    waves = sum(
        np.sin(points @ random.normal(0, frequency, 3) + random.uniform(0, 2 * np.pi)) / frequency
        for frequency in np.geomspace(3, 25, 60)
    )
    return (waves - waves.mean()) / waves.std()


if __name__ == "__main__":
    land = altitude()
    pixels = np.dstack([np.interp(land, ALTITUDES, channel) for channel in COLORS.T]).round().astype(np.uint8)
    Image.fromarray(pixels).quantize(48).save(Path(__file__).parents[1] / "scenes/textures/planet.png", optimize=True)
