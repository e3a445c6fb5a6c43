"""A vecfix scene as the same scene in Mitsuba 3 (https://www.mitsuba-renderer.org), on one thread."""

import importlib
import os
import tempfile
from ctypes.util import find_library
from typing import Any

import numpy as np
import trimesh
from numpy.typing import NDArray

from benchmarks.harness import MissingPeer
from pipelines import exact
from pipelines.scene.values import Triple
from pipelines.world.vectors import across

SCALAR, LLVM = CPU_VARIANTS = "scalar_rgb", "llvm_ad_rgb"
# Half the side of the rectangle that stands for a plane. A larger one costs float32 precision near the camera.
PLANE_REACH = 1000
_LLVM_NAMES = [*(f"LLVM-{version}" for version in range(21, 14, -1)), "LLVM", "LLVM-C"]

Plugin = dict[str, Any]


class MitsubaScene:
    """Loading a scene selects its variant for the whole process, so finish with one before loading another."""

    def __init__(self, scene: Any, variant: str, sampler: str = "independent") -> None:
        self._mitsuba = _mitsuba(variant)
        with tempfile.TemporaryDirectory() as folder:
            self._scene = self._mitsuba.load_dict(_described(scene, sampler, folder))

    def render(self, samples: int, seed: int = 0) -> NDArray[np.float64]:
        """Returns linear light of shape (height, width, 3)."""
        return np.array(self._mitsuba.render(self._scene, spp=samples, seed=seed), np.float64)


def _mitsuba(variant: str) -> Any:
    # Dr.Jit reads this once, as it is imported.
    if "DRJIT_LIBLLVM_PATH" not in os.environ and (library := next(filter(None, map(find_library, _LLVM_NAMES)), None)):
        os.environ["DRJIT_LIBLLVM_PATH"] = library
    try:
        mitsuba, drjit = importlib.import_module("mitsuba"), importlib.import_module("drjit")
    except ImportError as error:
        raise MissingPeer("needs Mitsuba 3: pip install mitsuba") from error
    if variant == LLVM and not drjit.has_backend(drjit.JitBackend.LLVM):
        raise MissingPeer(
            "Mitsuba needs LLVM 15 or later: apt install libllvm15, or set DRJIT_LIBLLVM_PATH to the library's file"
        )
    mitsuba.set_variant(variant)
    drjit.set_thread_count(1)
    return mitsuba


def _described(scene: Any, sampler: str, folder: str) -> Plugin:
    is_direct = scene.renderer == "raytrace"
    _refuse("ambient light", any(scene.ambient))
    _refuse(
        "raytrace's background, glow, mirrors or glass",
        is_direct and (any(scene.background) or any(any(t.emit) or t.reflect or t.glass for t in scene.objects)),
    )
    parts = [*(_shape(each, scene.camera, folder) for each in scene.objects), *map(_light, scene.lights)]
    if any(scene.background):
        parts.append({"type": "constant", "radiance": _rgb(scene.background)})
    if scene.sky:
        parts.append(_sky(scene.sky))
    # No ray can hit a point or directional light, so a ray sampled from the surface would be wasted.
    direct = {"type": "direct", "emitter_samples": 1, "bsdf_samples": 0}
    return {
        "type": "scene",
        "integrator": direct if is_direct else {"type": "path", "max_depth": scene.bounces + 2},
        "sensor": _sensor(scene) | {"sampler": {"type": sampler}},
        **{f"part{number}": part for number, part in enumerate(parts)},
    }


def _sensor(scene: Any) -> Plugin:
    camera, (width, height) = scene.camera, scene.size
    right, up, forward = camera.axes
    lens: Plugin = {"type": "perspective"}
    if getattr(camera, "aperture", 0):
        focus = camera.focus or exact.length(exact.moved(camera.look_at, camera.position, -1))
        lens = {"type": "thinlens", "aperture_radius": camera.aperture, "focus_distance": focus}
    return lens | {
        "fov": camera.fov,
        "fov_axis": "y",
        "to_world": _placed(camera.position, (exact.scaled(right, -1), up, forward)),
        "film": {"type": "hdrfilm", "width": width, "height": height, "rfilter": {"type": "box"}},
    }


def _shape(thing: Any, camera: Any, folder: str) -> Plugin:
    _refuse(f"a {thing.type}", thing.type not in ("sphere", "box", "plane", "mesh"))
    _refuse("a glowing plane, which shines from both sides", thing.type == "plane" and any(thing.emit))
    if thing.type == "mesh":
        shape = {
            "type": "ply",
            "filename": _write_ply(thing, camera, folder),
            "face_normals": thing.figure.joined(thing.time).normals is None,
        }
    elif thing.type == "sphere":
        shape = {"type": "sphere", "center": thing.center, "radius": thing.radius}
    elif thing.type == "box":
        axes = exact.rotated_axes(thing.rotate)
        shape = {"type": "cube", "to_world": _placed(thing.center, axes, np.divide(thing.size, 2))}
    else:
        x, normal, z = exact.axes_around(thing.normal)
        shape = {"type": "rectangle", "to_world": _placed(thing.point, (z, x, normal), (PLANE_REACH, PLANE_REACH, 1))}
    glow = {"emitter": {"type": "area", "radiance": _rgb(thing.emit)}} if any(thing.emit) else {}
    return shape | {"bsdf": _surface(thing)} | glow


def _write_ply(mesh: Any, camera: Any, folder: str) -> str:
    """Writes the mesh in world space, with vecfix's shading normals. Corners are shared where those agree."""
    model, (*axes, origin) = mesh.figure.joined(mesh.time), mesh.placement.transform.matrix
    corners = (model.vertices @ axes + origin)[model.faces]
    normals = np.zeros_like(corners) if model.normals is None else model.normals @ np.linalg.inv(axes).T
    vertices, faces = np.unique(np.dstack([corners, normals]).reshape(-1, 6), axis=0, return_inverse=True)
    faces, eye = faces.reshape(-1, 3), np.array(camera.position)
    if (np.einsum("ij,ij->i", corners[:, 0] - eye, across(corners)) > 0).all():  # a room, which Mitsuba needs facing in
        faces, vertices = faces[:, ::-1], vertices * [1, 1, 1, -1, -1, -1]
    given = None if model.normals is None else vertices[:, 3:]
    with tempfile.NamedTemporaryFile(suffix=".ply", dir=folder, delete=False) as file:
        trimesh.Trimesh(vertices[:, :3], faces, vertex_normals=given, process=False).export(file, "ply")
    return file.name


def _surface(thing: Any) -> Plugin:
    color, alpha = _color(thing), getattr(thing, "roughness", 0) ** 2
    mirror = {"type": "roughconductor", "distribution": "ggx", "alpha": alpha} if alpha else {"type": "conductor"}

    def opaque(surface: Plugin) -> Plugin:
        """Makes only a plane two-sided: nothing else is seen from behind, and the wrapper costs Mitsuba time."""
        return {"type": "twosided", "front": surface} if thing.type == "plane" else surface

    surface = opaque({"type": "diffuse", "reflectance": color})
    for share, coat in (
        (thing.glass, {"type": "dielectric", "int_ior": thing.ior, "ext_ior": 1.0, "specular_transmittance": color}),
        (getattr(thing, "metal", 0), opaque(mirror | {"specular_reflectance": color})),
        (thing.reflect, opaque(mirror)),
    ):
        if share:
            surface = coat if share == 1 else {"type": "blendbsdf", "weight": share, "under": surface, "over": coat}
    return surface


def _color(thing: Any) -> Plugin:
    _refuse("a texture, or a checker on a solid", thing.texture or (thing.checker and thing.type != "plane"))
    if not thing.checker:
        return _rgb(thing.color)
    # Mitsuba's pattern has two squares to a unit, and the plane's point is at the middle of the rectangle.
    repeats = PLANE_REACH / thing.checker.size
    to_uv = _placed((-repeats / 2, -repeats / 2, 0), np.eye(3), (repeats, repeats, 1))
    first, second = map(_rgb, thing.checker.colors)
    return {"type": "checkerboard", "color0": first, "color1": second, "to_uv": to_uv}


def _sky(sky: Any) -> Plugin:
    """Mitsuba's rows run from pole to pole, so one is put between each two. Its longitude runs the other way."""
    _refuse("a gradient sky", not sky.panorama)
    pixels = sky.panorama.pixels[:, ::-1] * np.array(sky.intensity, np.float32)
    padded = np.concatenate([pixels[:1], pixels, pixels[-1:]])
    rows = np.repeat((padded[:-1] + padded[1:]) / 2, 2, axis=0)[:-1]
    rows[1::2] = pixels
    bitmap, axes = importlib.import_module("mitsuba").Bitmap(rows), exact.rotated_axes((0, sky.rotate, 0))
    return {"type": "envmap", "bitmap": bitmap, "to_world": _placed((0, 0, 0), axes)}


def _light(light: Any) -> Plugin:
    _refuse("a light with a size", getattr(light, "radius", 0) or getattr(light, "angle", 0))
    if light.type == "point":
        return {"type": "point", "position": light.position, "intensity": _rgb(light.intensity)}
    return {"type": "directional", "direction": exact.unit(light.direction), "irradiance": _rgb(light.intensity)}


def _placed(origin: Triple, axes: Any, scales: Any = 1) -> Any:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = np.transpose(axes) * scales, origin
    return importlib.import_module("mitsuba").ScalarTransform4f(matrix.tolist())


def _rgb(color: Triple) -> Plugin:
    return {"type": "rgb", "value": list(color)}


def _refuse(feature: str, is_used: object) -> None:
    if is_used:
        raise ValueError(f"there is no translation to Mitsuba for {feature}")
