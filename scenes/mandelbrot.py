"""A zoom into the Mandelbrot set. Points that take longer to escape are brighter, and the set itself is black."""

from vecfix import Fix, Int32, exp, loop, where

SIZE = (512, 256)
FRAMES = 48
FPS = 12


def shade(pixel):
    scale = exp(pixel.frame * -0.1)
    cx = -0.1011 + (pixel.px * 1.2 - 0.5) * scale
    cy = 0.9563 + (pixel.py * 1.2 - 0.9563) * scale
    limit = 24 + pixel.frame.to_int()  # finer detail takes more passes

    def stays(state):
        x, y, passes = state
        return (x * x + y * y < 4) & (passes < limit)

    def square_and_add(state):
        x, y, passes = state
        return x * x - y * y + cx, x * y * 2 + cy, passes + 1

    _, _, passes = loop(stays, square_and_add, (Fix(0), Fix(0), Int32(0)), limit=1000, on_limit="stop")
    glow = passes / limit
    return where(passes < limit, glow * (glow * 2 + 0.5), 0)
