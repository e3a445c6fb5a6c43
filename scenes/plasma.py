"""Four waves, added up and cut into bands. The last frame leads back into the first."""

from vecfix import TAU, Vec3, cos, length, sin

SIZE = (512, 256)
FRAMES = 48
FPS = 24


def shade(pixel):
    x, y, turn = pixel.px, pixel.py, pixel.frame / FRAMES * TAU
    ripple = length(x - cos(turn), y - sin(turn) * 0.6)
    height = sin(x * 2.3 + turn) + sin(y * 3.1 - turn) + sin((x + y) * 1.7 + 1) + sin(ripple * 4)
    colour = sin(Vec3(0.7, 0, -0.9) + height * 2.5) * 0.5 + 0.5
    return colour * colour  # light is linear, so squaring gives dark and bright bands the same width to the eye
