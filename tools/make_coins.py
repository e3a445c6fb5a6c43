"""Draws the coins, tiles and map in scenes/coins/pack. Run it as `python -m tools.make_coins`.

The penguin's sheet there comes from the command in docs/hack-game.md.
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from tools.make_textures import SMALL_SIDE, small_masonry

FOLDER = Path(__file__).parents[1] / "scenes/coins/pack"


def coin(inset: int) -> Image.Image:
    image, last = Image.new("LA", (SMALL_SIDE, SMALL_SIDE)), SMALL_SIDE - 1
    draw, black = ImageDraw.Draw(image), (0, 255)
    draw.ellipse((inset, 1, last - inset, last - 1), fill=(255, 255), outline=black)
    draw.rectangle((7, 5, 8, 10), fill=black)
    return image


def level() -> np.ndarray:
    tiles = np.pad(np.full((13, 30), -1), 1)
    tiles[1:8, 10] = tiles[7:14, 21] = tiles[10, 4:8] = tiles[4, 24:28] = tiles[6:9, 15:17] = 1
    return tiles


if __name__ == "__main__":
    for number, inset in enumerate((1, 3, 6, 3)):
        coin(inset).save(FOLDER / f"coin-{number}.png", optimize=True)
    bricks, block = np.asarray(small_masonry(4, 2, 255)) == 255, np.pad(np.indices((14, 14)).sum(axis=0) % 4 > 0, 1)
    for number, tile in enumerate((bricks, block)):
        Image.fromarray(tile).save(FOLDER / f"tile-{number}.png", optimize=True)
    np.savetxt(FOLDER / "level.csv", level(), "%d", ",")
