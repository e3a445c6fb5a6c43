"""Writes the scenes of the mesh benchmarks: rocks under the sun, the Cornell box as triangles, and a closed hall."""

import tomllib
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from trimesh import Trimesh, creation

from benchmarks.harness import SCENES
from benchmarks.processes import Keys
from pipelines import exact


def rocks(folder: Path, renderer: str) -> Keys:
    """Builds 80 lumpy rocks over a slab, as one mesh of 102,412 triangles."""
    random, parts = np.random.default_rng(1), []
    for number in range(80):
        rock = _rock(3, number)
        size, place = random.uniform(0.25, 0.7), [random.uniform(*span) for span in ((-5, 5), (0.2, 2.5), (-5, 3))]
        parts.append(rock.apply_scale(size).apply_translation(place))
    parts.append(creation.box((30, 0.2, 30)).apply_translation((0, -0.1, 0)))
    return {
        "size": [256, 128],
        "camera": {"position": [0, 3, 9], "look_at": [0, 1, 0], "fov": 40},
        "object": [_mesh(folder / "rocks.ply", trimesh.util.concatenate(parts))],
        "light": [{"type": "directional", "direction": [-1, -2, -1], "intensity": 3}],
    }


def cornell(folder: Path, renderer: str) -> Keys:
    """Builds scenes/cornell.toml with each box as a mesh. `raytrace` has a point light in place of the lamp."""
    keys = tomllib.loads((SCENES / "cornell.toml").read_text(encoding="utf-8"))
    objects = []
    for number, box in enumerate(keys["object"]):
        mesh = creation.box(np.broadcast_to(box["size"], 3))
        mesh.vertices = mesh.vertices @ exact.rotated_axes(box.get("rotate", (0, 0, 0))) + box["center"]
        material = {key: box[key] for key in ("color", "emit") if key in box}
        if "emit" in box and renderer == "raytrace":
            position = np.subtract(box["center"], [0, 0.5, 0]).tolist()
            keys["light"] = [{"type": "point", "position": position, "intensity": [8, 6, 3]}]
        else:
            objects.append(_mesh(folder / f"cornell-{number}.ply", mesh) | material)
    return {key: keys[key] for key in ("camera", "light") if key in keys} | {"size": [128, 128], "object": objects}


def hall(folder: Path, renderer: str) -> Keys:
    """Builds a closed room with two rows of columns, rings between them and twelve statues: 115,212 triangles."""
    columns, statues = list[Trimesh](), list[Trimesh]()
    upright = trimesh.transformations.rotation_matrix(np.pi / 2, (1, 0, 0))
    across = trimesh.transformations.rotation_matrix(np.pi / 2, (0, 1, 0))
    for x in -2.5, 2.5:
        for z in range(-9, 10, 3):
            shaft = creation.cylinder(0.35, 5, sections=64, transform=upright)
            ring = creation.torus(1.1, 0.15, major_sections=64, minor_sections=28, transform=across)
            columns += shaft.apply_translation((x, 2.5, z)), ring.apply_translation((x, 3.6, z + 1.5))
    for number in range(12):
        place = 1.1 * (-1) ** number, 0.55, 1.2 * number - 9
        statues.append(_rock(4, number).apply_scale(0.55).apply_translation(place))
    room = creation.box((9, 5, 24)).apply_translation((0, 2.5, 0))
    room.invert()
    parts = {"room": (room, 0.7), "columns": (trimesh.util.concatenate(columns), [0.8, 0.7, 0.5])}
    parts["statues"] = trimesh.util.concatenate(statues), [0.4, 0.5, 0.8]
    return {
        "size": [256, 128],
        "camera": {"position": [0.6, 1.8, 9], "look_at": [0, 1.6, 0], "fov": 50},
        "object": [_mesh(folder / f"{name}.ply", mesh) | {"color": color} for name, (mesh, color) in parts.items()],
        "light": [{"type": "point", "position": [0.3, 4, 2], "intensity": 25}],
    }


def _rock(subdivisions: int, phase: float) -> Trimesh:
    rock = creation.icosphere(subdivisions)
    rock.vertices = rock.vertices * (1 + 0.15 * np.sin(5 * rock.vertices + phase).prod(1, keepdims=True))
    return rock


def _mesh(path: Path, mesh: Any) -> Keys:
    mesh.export(path)
    return {"type": "mesh", "file": path.name}
