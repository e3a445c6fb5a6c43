"""Writes scenes/meshes/penguin.glb: a skinned, textured penguin with two clips. Run `python -m tools.make_penguin`."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from tools.gltf_writer import GltfWriter

FILE = Path(__file__).parents[1] / "scenes/meshes/penguin.glb"
BLACK, WHITE, ORANGE, RED = (52, 56, 72), (255, 255, 250), (255, 165, 40), (215, 45, 45)
# Each joint's parent, and where it is at rest.
JOINTS = {
    "Root": (None, (0, 0, 0)),
    "Spine": ("Root", (0, 0.3, 0)),
    "Head": ("Spine", (0, 1.3, 0)),
    "Flipper.L": ("Spine", (0.5, 1.15, 0)),
    "Flipper.R": ("Spine", (-0.5, 1.15, 0)),
    "Foot.L": ("Root", (0.25, 0.05, 0)),
    "Foot.R": ("Root", (-0.25, 0.05, 0)),
}
NODES = {name: number for number, name in enumerate(JOINTS)}


def picture(side: int) -> Image.Image:
    """Draws the texture. The body fills the top three quarters, front in the middle, above plain swatches."""
    image = Image.new("RGB", (side, side), BLACK)
    draw = ImageDraw.Draw(image)

    def oval(u: float, v: float, across: float, down: float, colour: tuple[int, int, int]) -> None:
        draw.ellipse([round(each * side) for each in (u - across, v - down, u + across, v + down)], colour)

    oval(0.5, 0.5, 0.18, 0.19, WHITE)
    for u in 0.43, 0.57:
        oval(u, 0.225, 0.085, 0.065, WHITE)
        oval(u, 0.21, 0.026, 0.022, (0, 0, 0))
    for stripe in range(16):
        draw.rectangle(
            [stripe * side // 16, side * 0.285, (stripe + 1) * side // 16, side * 0.33], (RED, WHITE)[stripe % 2]
        )
    for number, colour in enumerate([BLACK, ORANGE, RED]):
        draw.rectangle([number * side // 3, side * 0.8, side, side], colour)
    return image


def ellipsoid(center: Any, radii: Any, rings: int, swatch: int | None = None) -> dict[str, np.ndarray]:
    """Builds an ellipsoid of one swatch's colour. With no swatch it is the body, which narrows towards the head."""
    v, u = (each.ravel() for each in np.mgrid[0 : 1 : (rings + 1) * 1j, 0 : 1 : (2 * rings + 1) * 1j])
    sine, around = np.sin(np.pi * v), 2 * np.pi * (u - 0.5)
    ball = np.column_stack([sine * np.sin(around), np.cos(np.pi * v), sine * np.cos(around)])
    taper = 0.2 if swatch is None else 0
    width = 1 - taper * ball[:, 1]
    normals = ball / radii
    normals[:, 1] = (ball[:, 1] * width + taper * sine**2) / radii[1]
    grid = np.arange(len(u)).reshape(rings + 1, -1)
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    return {
        "POSITION": ball * np.column_stack([width, np.ones_like(u), width]) * radii + center,
        "NORMAL": normals / np.linalg.norm(normals, axis=1, keepdims=True),
        "TEXCOORD_0": np.column_stack([u, v * 0.75])
        if swatch is None
        else np.tile([swatch / 3 + 0.17, 0.9], (len(u), 1)),
        "faces": np.concatenate([np.dstack([a, b, c])[:-1], np.dstack([a, c, d])[1:]]).reshape(-1, 3),
    }


def primitive(writer: GltfWriter, shape: dict[str, np.ndarray], *joints: str) -> dict[str, Any]:
    """Builds a glTF primitive. With two joints, the second takes over from the neck up."""
    attributes = {name: writer.accessor(values.round(4)) for name, values in shape.items() if name.isupper()}
    if joints:
        upper = np.rint(np.clip((shape["POSITION"][:, 1] - 1) / 0.4, 0, 1) * 255) * (len(joints) > 1)
        weights = np.column_stack([255 - upper, upper, 0 * upper, 0 * upper])
        numbers = (weights > 0) * [NODES[joints[0]], NODES[joints[-1]], 0, 0]
        attributes["JOINTS_0"] = writer.accessor(numbers, "uint8")
        attributes["WEIGHTS_0"] = writer.accessor(weights, "uint8", normalized=True)
    return {"attributes": attributes, "indices": writer.accessor(shape["faces"].ravel(), "uint16"), "material": 0}


def turns(axis: int, degrees: np.ndarray) -> np.ndarray:
    half = np.radians(degrees)[:, None] / 2
    return (np.sin(half) * np.eye(4)[axis] + np.cos(half) * np.eye(4)[3]).round(6)


def add_clips(writer: GltfWriter, beak: int) -> None:
    times = np.linspace(0, 0.96, 13)
    sway, stride = np.sin(times / 0.96 * 2 * np.pi), np.cos(times / 0.96 * 2 * np.pi)

    def steps(name: str, side: int) -> np.ndarray:
        return (
            np.column_stack([0 * sway, 0.14 * np.maximum(side * sway, 0), -0.16 * side * stride]) + JOINTS[name][1]
        ).round(4)

    writer.clip(
        "Waddle",
        times,
        (NODES["Spine"], "rotation", turns(2, 10 * sway)),
        (NODES["Head"], "rotation", turns(1, 14 * stride)),
        (NODES["Flipper.L"], "rotation", turns(2, 35 + 18 * sway)),
        (NODES["Flipper.R"], "rotation", turns(2, -35 + 18 * sway)),
        (NODES["Foot.L"], "translation", steps("Foot.L", 1)),
        (NODES["Foot.R"], "translation", steps("Foot.R", -1)),
    )
    writer.clip(
        "Wave",
        times,
        (NODES["Head"], "rotation", turns(2, 8 + 5 * sway)),
        (NODES["Flipper.L"], "rotation", turns(2, 115 + 25 * sway)),
        (NODES["Flipper.R"], "rotation", turns(2, -20 + 0 * sway)),
        (beak, "weights", np.maximum(sway, 0).round(4)),
    )


def penguin(rings: int = 18, texture_side: int = 256) -> bytes:
    writer, few = GltfWriter(), rings // 3
    for name, (parent, place) in JOINTS.items():
        offset = np.subtract(place, JOINTS[parent][1] if parent else 0).round(4).tolist()
        children = [NODES[child] for child, (own, _) in JOINTS.items() if own == name]
        writer.add("nodes", name=name, translation=offset, **({"children": children} if children else {}))
    binds = [[*np.eye(3, 4).ravel(), *np.negative(place), 1] for _, place in JOINTS.values()]
    skin = writer.add("skins", joints=list(NODES.values()), inverseBindMatrices=writer.accessor(binds))
    feathers = {"baseColorTexture": {"index": writer.texture(picture(texture_side))}, "metallicFactor": 0}
    writer.add("materials", name="Feathers", pbrMetallicRoughness=feathers)

    parts = [primitive(writer, ellipsoid((0, 1, 0), (0.62, 0.92, 0.56), rings), "Spine", "Head")]
    for side, sign in ("L", 1), ("R", -1):
        parts.append(primitive(writer, ellipsoid((sign * 0.54, 0.8, 0), (0.07, 0.42, 0.19), few, 0), f"Flipper.{side}"))
        parts.append(primitive(writer, ellipsoid((sign * 0.25, 0.06, 0.22), (0.18, 0.06, 0.3), few, 1), f"Foot.{side}"))
    body = writer.add("nodes", name="Body", mesh=writer.add("meshes", primitives=parts), skin=skin)

    shape = ellipsoid((0, 1.44, 0.46), (0.12, 0.06, 0.22), few, 1)
    opened = writer.accessor(((shape["POSITION"] - (0, 1.44, 0)) * (0, 1.2, 0)).round(4))
    mesh = writer.add("meshes", primitives=[primitive(writer, shape, "Head") | {"targets": [{"POSITION": opened}]}])
    beak = writer.add("nodes", name="Beak", mesh=mesh, skin=skin)

    shapes = ellipsoid((0, 0.54, 0), (0.33, 0.18, 0.31), few, 2), ellipsoid((0, 0.77, 0), (0.09,) * 3, few, 2)
    hat = writer.add("nodes", name="Hat", mesh=writer.add("meshes", primitives=[primitive(writer, s) for s in shapes]))
    writer.document["nodes"][NODES["Head"]]["children"] = [hat]
    writer.add("scenes", nodes=[NODES["Root"], body, beak])
    add_clips(writer, beak)
    return writer.glb()


if __name__ == "__main__":
    FILE.write_bytes(penguin())
