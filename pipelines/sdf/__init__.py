"""Signed distances for shaders: shapes, ways to join and move them, a sphere tracer, light and noise.

Sphere tracing is John Hart's. The shadow, occlusion and blending formulas follow Inigo Quilez's.
"""

from pipelines.sdf.combining import bounded, difference, intersection, nearest, smooth_union, union
from pipelines.sdf.lighting import ambient_occlusion, normal, soft_shadow
from pipelines.sdf.marching import Hit, Ray, camera_ray, march
from pipelines.sdf.shapes import box, capsule, cone, cylinder, plane, sphere, torus
from pipelines.sdf.transforms import mirror_x, repeat, rotate_x, rotate_y, rotate_z, scale, translate
from pipelines.sdf.value_noise import fbm, noise

__all__ = [
    "Hit",
    "Ray",
    "ambient_occlusion",
    "bounded",
    "box",
    "camera_ray",
    "capsule",
    "cone",
    "cylinder",
    "difference",
    "fbm",
    "intersection",
    "march",
    "mirror_x",
    "nearest",
    "noise",
    "normal",
    "plane",
    "repeat",
    "rotate_x",
    "rotate_y",
    "rotate_z",
    "scale",
    "smooth_union",
    "soft_shadow",
    "sphere",
    "torus",
    "translate",
    "union",
]
