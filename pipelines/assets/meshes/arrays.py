"""A model from arrays that a program has made."""

from typing import Any

import numpy as np

from pipelines.assets.meshes.model import Model
from pipelines.assets.meshes.polygons import MeshError, Polygons, check_corners, check_count
from pipelines.assets.meshes.tidying import surface_of


def model_of(vertices: Any, faces: Any, uv: Any = None) -> Model:
    """The arrays are copied. Raises `MeshError`."""
    points = _rows("vertices", vertices, "iuf", range(3, 4), "numbers of shape (n, 3)")
    rings = _rows("faces", faces, "iu", range(3, 2**31), "whole numbers of shape (n, 3), or wider for polygons")
    check_count(len(rings) * (rings.shape[1] - 2))
    check_corners(rings.ravel(), len(points))
    corners, attributes = rings.ravel().astype(np.int32), {}
    if uv is not None:
        places = _rows("uv", uv, "iuf", range(2, 3), "numbers of shape (n, 2)")
        if len(places) != len(points):
            raise MeshError(f"uv should have a row for each of the {len(points):,} vertices, not {len(places):,}")
        with np.errstate(over="ignore"):
            attributes["uv0"] = places.astype(np.float32)[corners]
        if not np.isfinite(attributes["uv0"]).all():
            raise MeshError("uv should be finite")
    with np.errstate(all="ignore"):  # coordinates that are not finite get their own message
        return Model.rigid(surface_of(Polygons(points, corners, np.full(len(rings), rings.shape[1]), None, attributes)))


def _rows(name: str, given: Any, kinds: str, widths: range, form: str) -> np.ndarray:
    if given is None:
        raise MeshError(f"{name} is missing; a mesh without a file needs both vertices and faces")
    try:
        array = np.asarray(given)
    except ValueError:
        raise MeshError(f"{name} should be {form}, but its rows differ in length") from None
    if array.ndim != 2 or array.shape[1] not in widths or array.dtype.kind not in kinds:
        raise MeshError(f"{name} should be {form}, not {array.dtype} of shape {array.shape}")
    return array
