"""Writes scenes/meshes/knot.obj, a tube along a trefoil knot. Run it from anywhere, with no arguments."""

from pathlib import Path

import numpy as np

RINGS, SIDES = 150, 14
THICKNESS = 0.52


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def vertices() -> np.ndarray:
    t = np.arange(RINGS) * 2 * np.pi / RINGS
    spine = np.column_stack([np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), -np.sin(3 * t)])
    along = unit(np.roll(spine, -1, 0) - np.roll(spine, 1, 0))
    side = unit(np.cross(along, [0, 0, 1]))  # the spine never runs along z, so the rings close without a twist
    angles = np.arange(SIDES)[:, None, None] * 2 * np.pi / SIDES
    rings = spine + THICKNESS * (np.cos(angles) * side + np.sin(angles) * np.cross(along, side))
    return rings.swapaxes(0, 1).reshape(-1, 3)


def quads() -> np.ndarray:
    grid = np.arange(RINGS * SIDES).reshape(RINGS, SIDES)
    steps = (0, 0), (0, -1), (-1, -1), (-1, 0)
    return np.stack([np.roll(grid, step, (0, 1)) for step in steps], -1).reshape(-1, 4)


def text() -> str:
    lines = ["# A trefoil knot, written by tools/make_knot.py"]
    lines += ["v {:g} {:g} {:g}".format(*vertex) for vertex in vertices().round(3) + 0.0]
    lines += ["f {} {} {} {}".format(*quad) for quad in quads() + 1]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    (Path(__file__).parents[1] / "scenes/meshes/knot.obj").write_text(text(), newline="\n")
