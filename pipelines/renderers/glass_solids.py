"""Finds the closed glass solids among a scene's shapes."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from pipelines.assets.meshes.surface import box_corners, box_of
from pipelines.assets.meshes.transforms import map_points
from pipelines.geometry.placing import Contents
from pipelines.geometry.primitives import primitive_order
from pipelines.geometry.shapes.boolean.operand import Operand
from pipelines.geometry.shapes.mesh import Mesh
from pipelines.geometry.shapes.plane import Plane
from pipelines.geometry.shapes.shape import AnyShape
from pipelines.scene.camera import Camera
from pipelines.scene.face_materials import FaceMaterial
from pipelines.shading.glass import Glass
from pipelines.shading.material import PATTERNS
from pipelines.shading.materials import pattern_of

_MARGIN = 2**-10  # for rounding


def glass_of(contents: Contents, faces: Sequence[Sequence[FaceMaterial]], is_keyed: bool) -> tuple[Glass, np.ndarray]:
    """And the boxes of those that are no plane, of shape (n, 6). With `is_keyed`, any solid may turn to glass."""
    shapes = contents.shapes
    primitive_of = {n: primitive for primitive, n in enumerate(primitive_order(shapes))}
    members: dict[int, list[int]] = defaultdict(list)  # a boolean's operands follow it
    whole, clear = 0, set()
    for n, (shape, owner) in enumerate(zip(shapes, contents.owners, strict=True)):
        whole, own = whole if isinstance(shape, Operand) else n, faces[owner.material]
        members[whole].append(primitive_of[n])
        if is_keyed or any(each.keys.glass for each in own):
            clear.add(whole)
    solids = [n for n in sorted(clear) if _is_closed(shapes[n], faces[contents.owners[n].material])]
    boxes = {n: _box(shapes[n]) for n in solids if not isinstance(shapes[n], Plane)}
    sizes = [math.fsum(boxes[n][3:] - boxes[n][:3]) if n in boxes else math.inf for n in solids]
    names = {pattern_of(each) for own in faces for each in own if is_keyed or each.keys.glass or each.file.is_blended}
    patterns = tuple(name for name in PATTERNS if name in names)
    glass = Glass.of(len(shapes), [(members[n], size) for n, size in zip(solids, sizes, strict=True)], patterns)
    return glass, np.reshape(list(boxes.values()), (-1, 6))


def may_hold(boxes: np.ndarray, camera: Camera, size: tuple[int, int], zoom: int) -> bool:
    """Whether any of the camera's rays may start in one."""
    reach = (sum(camera.half_film(size)) + getattr(camera, "aperture", 0)) * zoom + _MARGIN
    position = np.multiply(camera.position, zoom)
    return bool(((boxes[:, :3] <= position + reach) & (position - reach <= boxes[:, 3:])).all(1).any())


def _is_closed(shape: AnyShape, faces: Sequence[FaceMaterial]) -> bool:
    if not isinstance(shape, Mesh):
        return True
    surface = shape.instance.surface.rest or shape.instance.surface
    return not any(faces[min(number, len(faces) - 1)].keys.glass for number in surface.open_materials)


def _box(shape: AnyShape) -> np.ndarray:
    if isinstance(shape, Mesh):
        surface, axes, origin, *_ = shape.instance
        return box_of(map_points(box_corners(surface.box), np.array([*axes, origin]))).ravel()
    return shape.bounds()[0] / 65536
