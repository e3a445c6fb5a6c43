"""Short ways for a test to write a `raytrace` scene file."""

import json

import numpy as np

from pipelines.scene.lowering import lower
from pipelines.shading.tables import WorldTables
from pipelines.shading.units import Units


def sphere(center, radius, **rest):
    return {"type": "sphere", "center": center, "radius": radius, **rest}


def plane(point, normal, **rest):
    return {"type": "plane", "point": point, "normal": normal, **rest}


def floor(height=0, **rest):
    return plane([0, height, 0], [0, 1, 0], **rest)


def box(center, size, **rest):
    return {"type": "box", "center": center, "size": size, **rest}


def cylinder(base, top, radius, **rest):
    return {"type": "cylinder", "base": base, "top": top, "radius": radius, **rest}


def cone(base, top, radius, **rest):
    return {"type": "cone", "base": base, "top": top, "radius": radius, **rest}


def torus(center, radius, tube, **rest):
    return {"type": "torus", "center": center, "radius": radius, "tube": tube, **rest}


def combined(kind, *objects, **rest):
    return {"type": kind, "object": list(objects), **rest}


def checker(size=1, colors=(0.9, 0.1)):
    return {"colors": colors, "size": size}


def sun(direction=(-1, -2, -0.7), intensity=2.5):
    return {"type": "directional", "direction": direction, "intensity": intensity}


def lamp(position, intensity):
    return {"type": "point", "position": position, "intensity": intensity}


def spot(position, look_at, angle, intensity, **rest):
    return {"type": "spot", "position": position, "look_at": look_at, "angle": angle, "intensity": intensity, **rest}


def camera(position, look_at, fov, **rest):
    return {"position": position, "look_at": look_at, "fov": fov, **rest}


def write_scene(path, document):
    path.write_text("".join(f"{key} = {inline(value)}\n" for key, value in document.items()), encoding="utf-8")
    return path


def inline(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple | np.ndarray):
        return "[" + ", ".join(map(inline, value)) + "]"
    return json.dumps(value, default=float)


def tables_of(scene):
    world = lower(scene)
    return WorldTables.of(world, Units.of(world))
