"""A frame's per-pixel program and its dither, joined into the one graph that the Hack back end compiles.

The host dithers a finished frame. A ROM has no room for one, so here each dither is a step that takes a pixel's light
as it is traced. `scan` holds what a step keeps between pixels; `classic`, `diffusion` and `ordered` are the steps.
"""

from pipelines.hack_rom.joining import screen_program

__all__ = ["screen_program"]
