"""Floyd-Steinberg to a palette, against Pillow's `quantize` to the same colours, on one thread."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
from PIL import Image

from benchmarks.harness import SCENES, Figure, best_seconds
from pipelines import load_scene, render
from pipelines.colour.palettes import PRESETS, Palette
from pipelines.dither import named_dither


def _random_palette(count: int) -> Palette:
    return tuple(map(tuple, np.random.default_rng(count).integers(0, 256, (count, 3)).tolist()))


def figures() -> Iterator[Figure]:
    keys = {"samples": 4, "denoise": False, "outline.enabled": False}  # colourful, and as grainy as a photo
    frame = render(load_scene(SCENES / "sphere-field.toml", keys))
    picture, pixels = Image.fromarray(frame.rgb), frame.gray.size
    palettes = {name: colours for name, colours in PRESETS.items() if len(colours) > 2}
    palettes |= {f"{count} random colours": _random_palette(count) for count in (16, 256)}
    for name, palette in palettes.items():
        theirs = Image.new("P", (1, 1))
        theirs.putpalette(np.ravel(palette).tolist())
        actions = (
            partial(named_dither(palette=palette).indices, frame.linear.raw),
            partial(picture.quantize, palette=theirs),
        )
        ours, pillow = (best_seconds(action, clock=time.process_time) for action in actions)
        detail = f"{ours / pixels * 1e9:.1f} ns and {pillow / pixels * 1e9:.1f} ns"
        yield Figure(f"Floyd-Steinberg to {name}, over Pillow's", ours / pillow, "×", at_most=1.5, detail=detail)
