"""Digests of the examples' pictures, by which any machine can confirm that it gives the same bits."""

import hashlib
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from pipelines.api.rendering import render, render_shader
from pipelines.examples import ROOT
from pipelines.image.frame import Frame
from pipelines.scene import load_scene
from pipelines.shaders import load_shader

FILE = Path(__file__).with_suffix(".json")

_SHRINK = 5  # dividing by this leaves rows that end in a part-filled group of lanes
_MOST_SAMPLES = 4

Digests = dict[str, str]  # by what was hashed, as in "frame 0 bits"


def recorded() -> dict[str, Digests]:
    """Returns the expected digests, by the example's file name."""
    return json.loads(FILE.read_bytes())


def sources() -> list[Path]:
    """Lists every example scene and shader."""
    return sorted([*ROOT.glob("*.toml"), *ROOT.glob("*.py")], key=lambda path: path.name)


def digests(source: Path) -> Digests:
    """Hashes the first and middle frames with SHA-256: the light as little-endian int32, and the bits as bytes."""
    frames, draw = _small_shader(source) if source.suffix == ".py" else _small_scene(source)
    return {
        f"frame {number} {form}": hashlib.sha256(array.tobytes()).hexdigest()
        for number in sorted({0, frames // 2})
        for form, array in _forms(draw(frame=number))
    }


def _forms(frame: Frame) -> Iterator[tuple[str, np.ndarray]]:
    yield "linear", frame.linear.raw.astype("<i4")
    yield "bits", frame.bits.astype(np.uint8)


def _small_scene(source: Path) -> tuple[int, Callable[..., Frame]]:
    scene = load_scene(source)
    fewer_samples = {"samples": _MOST_SAMPLES} if getattr(scene, "samples", 1) > _MOST_SAMPLES else {}
    return scene.frames, partial(render, load_scene(source, {"size": _shrunk(scene.size), **fewer_samples}))


def _small_shader(source: Path) -> tuple[int, Callable[..., Frame]]:
    shader = load_shader(source)
    return shader.frames, partial(render_shader, shader, size=_shrunk(shader.size))


def _shrunk(size: tuple[int, int]) -> tuple[int, int]:
    return size[0] // _SHRINK, size[1] // _SHRINK
