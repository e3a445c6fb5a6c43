"""A scene of solids, as the same scene in POV-Ray (https://www.povray.org).

Its noise and marble are its own, and its shadows lose nothing to glass's reflection. All else gives our picture.
"""

import math
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from benchmarks.difference import Picture
from benchmarks.harness import MissingPeer
from pipelines import exact

# One ray through each pixel's centre, no window, and 8-bit sRGB with no dither.
_OPTIONS = "Antialias=off", "Display=off", "Output_File_Type=N", "File_Gamma=sRGB", "Dither=off"
_LIGHT_DISTANCE = 10_000  # a parallel light reaches only what lies in front of it
_FADE_DISTANCE = 0.01  # far past this, a light fades as 2 (this / distance)²


class Run(NamedTuple):
    trace_seconds: float  # the CPU time of its tracing thread, which leaves out its waits
    process_seconds: float
    picture: Picture


def povray_command(scene: Any, stem: Path) -> list[str]:
    """Writes `stem`.pov, and returns the command that renders it to `stem`.png when run in its folder."""
    if not shutil.which("povray"):
        raise MissingPeer("needs POV-Ray 3.7: apt install povray")
    stem.with_suffix(".pov").write_text(_described(scene), encoding="ascii")
    width, height = scene.size
    return ["povray", f"+I{stem.name}.pov", f"+O{stem.name}.png", f"+W{width}", f"+H{height}", *_OPTIONS]


def run_povray(scene: Any) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        command = [*povray_command(scene, Path(folder, "scene")), "Work_Threads=1"]
        start = time.perf_counter()
        log = subprocess.check_output(command, cwd=folder, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT)
        seconds = time.perf_counter() - start
        [traced] = re.findall(rb"Trace Time:.*\s+using 1 thread\(s\) with ([\d.]+) CPU-seconds", log)
        with Image.open(Path(folder, "scene.png")) as image:
            return Run(float(traced), seconds, np.array(image.convert("RGB")))


def _described(scene: Any) -> str:
    lacking = (it.metal or it.roughness or it.highlight or it.texture or any(it.emit) for it in scene.shapes)
    if any(lacking) or scene.sky or scene.fog:
        raise ValueError("metal, roughness, highlights, textures, glow, sky and fog have no translation to POV-Ray")
    header = (
        "#version 3.7;",
        f"global_settings {{ assumed_gamma 1 ambient_light rgb {_vector(scene.ambient)} }}",
        f"global_settings {{ max_trace_level {scene.bounces + 1} }}",
        "#default { pigment { rgb 0.8 } finish { ambient 1 diffuse 1 } }",
        f"background {{ rgb {_vector(scene.background)} }}",
    )
    objects = (_object(scene, each) for each in scene.objects)
    return "\n".join([*header, _camera(scene), *objects, *map(_light, scene.lights)])


def _camera(scene: Any) -> str:
    """Describes the camera by all three axes, which keeps the scene right-handed."""
    (right, up, forward), (width, height) = scene.camera.axes, scene.size
    tall = 2 * math.tan(math.radians(scene.camera.fov / 2))
    sides = f"right {_vector(right, tall * width / height)} up {_vector(up, tall)}"
    return f"camera {{ location {_vector(scene.camera.position)} direction {_vector(forward)} {sides} }}"


def _object(scene: Any, thing: Any) -> str:
    """Describes a shape for POV-Ray to place and combine. A cut face gets the cutter's or the boolean's colour."""
    material = _material(thing) or _material(scene.materials.get(thing.material))
    rotate = f"rotate {_vector(thing.rotate)}" if hasattr(thing, "rotate") else ""
    match thing.type:
        case "plane":
            kind, body, moves = "plane", f"{_vector(thing.normal)}, 0", f"translate {_vector(thing.point)}"
        case "sphere" | "box" | "torus":
            kind, body, moves = thing.type, _centred(thing), f"{rotate} translate {_vector(thing.center)}"
        case "cylinder":
            kind, body, moves = "cylinder", f"{_vector(thing.base)}, {_vector(thing.top)}, {thing.radius}", ""
        case "cone":
            ends = f"{_vector(thing.base)}, {thing.radius}, {_vector(thing.top)}, {thing.top_radius}"
            kind, body, moves = "cone", ends, ""
        case _:
            children = [scene.parts[thing.part]] if thing.type == "instance" else thing.objects
            kind = "object" if len(children) == 1 else "union" if thing.type == "group" else thing.type
            body = " ".join(_object(scene, each) for each in children)
            moves = f"scale {_vector(thing.scale)} {rotate} translate {_vector(thing.position)}"
    text = f"{kind} {{ {body} {material} {moves} }}"
    if not thing.repeat:
        return text
    matrices = (_vector(chain(*each.axes, each.origin)) for each in thing.repeat.placements())
    return f"union {{ {' '.join(f'object {{ {text} matrix {matrix} }}' for matrix in matrices)} }}"


def _centred(thing: Any) -> str:
    if thing.type == "box":
        return f"{_vector(thing.size, -0.5)}, {_vector(thing.size, 0.5)}"
    return f"0, {thing.radius}" if thing.type == "sphere" else f"{thing.radius}, {thing.tube}"


def _material(material: Any) -> str:
    if not material:
        return ""
    if material.glass:
        finish = "finish { ambient 0 diffuse 0 reflection { 0, 1 fresnel on } conserve_energy }"
        return f"pigment {{ rgb {_vector(material.color)} filter 1 }} {finish} interior {{ ior {material.ior} }}"
    matte = 1 - material.reflect
    finish = f"finish {{ ambient {matte} diffuse {matte} reflection {material.reflect} }}" if material.reflect else ""
    return _pigment(material) + finish


def _pigment(material: Any) -> str:
    if not (pattern := material.pattern):
        return f"pigment {{ rgb {_vector(material.color)} }}" if "color" in material.model_fields_set else ""
    first, second = (f"rgb {_vector(color)}" for color in pattern.colors)
    if material.checker:
        body = f"checker {first}, {second}"
    elif material.stripes:
        body = f"gradient x color_map {{ [0.5 {first}] [0.5 {second}] }} scale 2"
    else:
        body = f"{'bozo' if material.noise else 'marble turbulence 1'} color_map {{ [0 {first}] [1 {second}] }}"
    return f"pigment {{ {body} scale {pattern.size} }}"


def _light(light: Any) -> str:
    if light.type == "directional":
        place, color = _vector(exact.unit(light.direction), -_LIGHT_DISTANCE), _vector(light.intensity, 1 / math.pi)
        return f"light_source {{ {place}, rgb {color} parallel point_at 0 }}"
    color, cone = _vector(light.intensity, 1 / (2 * math.pi * _FADE_DISTANCE**2)), ""
    if light.type == "spot":
        angles = f"radius {light.angle * (1 - light.softness)} falloff {light.angle}"
        cone = f"spotlight point_at {_vector(light.look_at)} {angles} tightness 0"
    fade = f"fade_distance {_FADE_DISTANCE} fade_power 2"
    return f"light_source {{ {_vector(light.position)}, rgb {color} {cone} {fade} }}"


def _vector(values: Iterable[float], factor: float = 1) -> str:
    return f"<{', '.join(str(value * factor) for value in values)}>"
