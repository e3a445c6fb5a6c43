"""Writes scenes/sphere-field.toml. Run it from anywhere, with no arguments."""

import math
import random
from pathlib import Path

SCENE_FILE = Path(__file__).parent.parent / "scenes" / "sphere-field.toml"
COUNT = 500
HEADER = """\
# 500 spheres of paint, metal and glass, after the cover of Peter Shirley's "Ray Tracing in One Weekend".
# Written by tools/sphere_field.py.
renderer = "pathtrace"
size = [512, 256]
samples = 32
bounces = 6
background = [0.42, 0.52, 0.7]

[outline]

[camera]
position = [0, 2.6, 10]
look_at = [0, 0.7, 0]
fov = 24
aperture = 0.08
focus = 10

[[light]]
type = "directional"
direction = [1, -1.1, -0.55]
intensity = [3.3, 2.9, 2.2]

[[object]]
type = "plane"
point = [0, 0, 0]
normal = [0, 1, 0]
color = 0.7
"""
# Each is x, z, radius and finish.
LARGE = [
    (-2.35, -0.6, 1.0, "color = [0.55, 0.06, 0.03]"),
    (0.0, 0.0, 1.0, "glass = 1"),
    (2.35, -0.6, 1.0, "color = [0.9, 0.75, 0.5]\nmetal = 1"),
]
PAINTS = [[0.6, 0.05, 0.03], [0.02, 0.08, 0.35], [0.02, 0.2, 0.1], [0.9, 0.5, 0.04], 0.02, 0.95]
METALS = [[0.9, 0.65, 0.25], [0.8, 0.4, 0.25], 0.5]


def finish(chance: random.Random) -> str:
    kind = chance.random()
    if kind < 0.7:
        return f"color = {chance.choice(PAINTS)}"
    if kind < 0.9:
        return f"color = {chance.choice(METALS)}\nmetal = 1\nroughness = {chance.uniform(0, 0.5):.2f}"
    return "glass = 1"


def scene_text() -> str:
    chance, spheres = random.Random(5), list(LARGE)
    while len(spheres) < COUNT:
        x, z, radius = chance.uniform(-16, 16), chance.uniform(-26, 4.5), chance.uniform(0.14, 0.28)
        is_in_view = abs(x) < 0.45 * (12 - z)
        if is_in_view and all(math.hypot(x - a, z - b) > radius + other + 0.25 for a, b, other, _ in spheres):
            spheres.append((round(x, 2), round(z, 2), round(radius, 2), finish(chance)))
    return HEADER + "".join(
        f'\n[[object]]\ntype = "sphere"\ncenter = [{x}, {radius}, {z}]\nradius = {radius}\n{keys}\n'
        for x, z, radius, keys in spheres
    )


if __name__ == "__main__":
    SCENE_FILE.write_text(scene_text(), encoding="utf-8", newline="\n")
