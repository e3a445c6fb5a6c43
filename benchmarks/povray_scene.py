"""Matte spheres and planes under directional lights, as the same scene in POV-Ray (https://www.povray.org)."""

import math
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from benchmarks.difference import Picture
from benchmarks.harness import MissingPeer
from pipelines import exact

# One thread, one ray through each pixel's centre, no window, and 8-bit sRGB with no dither.
_OPTIONS = "Work_Threads=1", "Antialias=off", "Display=off", "Output_File_Type=N", "File_Gamma=sRGB", "Dither=off"
_LIGHT_DISTANCE = 10_000  # a parallel light reaches only what lies in front of it


class Run(NamedTuple):
    trace_seconds: float  # the CPU time of its tracing thread, which leaves out its waits
    process_seconds: float
    picture: Picture


def run_povray(scene: Any) -> Run:
    if not shutil.which("povray"):
        raise MissingPeer("needs POV-Ray 3.7: apt install povray")
    width, height = scene.size
    command = ["povray", "+Iscene.pov", "+Oscene.png", f"+W{width}", f"+H{height}", *_OPTIONS]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scene.pov").write_text(_described(scene), encoding="ascii")
        start = time.perf_counter()
        log = subprocess.check_output(command, cwd=folder, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT)
        seconds = time.perf_counter() - start
        [traced] = re.findall(rb"Trace Time:.*\s+using 1 thread\(s\) with ([\d.]+) CPU-seconds", log)
        with Image.open(Path(folder, "scene.png")) as image:
            return Run(float(traced), seconds, np.array(image.convert("RGB")))


def _described(scene: Any) -> str:
    is_plain = all(
        thing.type in ("sphere", "plane") and not (thing.reflect or thing.glass or thing.texture or any(thing.emit))
        for thing in scene.objects
    )
    if not is_plain or any((*scene.ambient, *scene.background)) or any(each.type == "point" for each in scene.lights):
        raise ValueError("only matte spheres and planes under directional lights have a translation to POV-Ray")
    header = "#version 3.7;", "global_settings { assumed_gamma 1 }", "#default { finish { ambient 0 diffuse 1 } }"
    return "\n".join([*header, _camera(scene), *map(_shape, scene.objects), *map(_light, scene.lights)])


def _camera(scene: Any) -> str:
    """Giving all three axes keeps the scene right-handed."""
    (right, up, forward), (width, height) = scene.camera.axes, scene.size
    tall = 2 * math.tan(math.radians(scene.camera.fov / 2))
    sides = f"right {_vector(right, tall * width / height)} up {_vector(up, tall)}"
    return f"camera {{ location {_vector(scene.camera.position)} direction {_vector(forward)} {sides} }}"


def _shape(thing: Any) -> str:
    pigment = f"rgb {_vector(thing.color)}"
    if thing.checker:
        first, second = map(_vector, thing.checker.colors)
        pigment = f"checker rgb {first}, rgb {second} scale {thing.checker.size}"
    if thing.type == "sphere":
        return f"sphere {{ 0, {thing.radius} pigment {{ {pigment} }} translate {_vector(thing.center)} }}"
    return f"plane {{ {_vector(thing.normal)}, 0 pigment {{ {pigment} }} translate {_vector(thing.point)} }}"


def _light(light: Any) -> str:
    place, color = _vector(exact.unit(light.direction), -_LIGHT_DISTANCE), _vector(light.intensity, 1 / math.pi)
    return f"light_source {{ {place}, rgb {color} parallel point_at 0 }}"


def _vector(values: Iterable[float], factor: float = 1) -> str:
    return f"<{', '.join(str(value * factor) for value in values)}>"
