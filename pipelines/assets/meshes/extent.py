"""Measures what is drawn of a model. Holes, unused vertices and faces with next to no area do not count."""

from collections.abc import Sequence

import numpy as np

from pipelines.assets.meshes.cutouts import Cover, cover_of
from pipelines.assets.meshes.model import Model, Part
from pipelines.assets.meshes.posing import Figure
from pipelines.world.materials import Image, Material
from pipelines.world.surface import Surface
from pipelines.world.transform import cofactors, map_points
from pipelines.world.vectors import batches, box_corners, box_of, cross, dot, lengths
from vecfix.lazy import cached_property

_MOST_POINTS = 1 << 20  # of one surface's copies; any more, and the box of what it draws stands for each
_SPECK = 1e-5  # of the mean face's area, so that all such faces together have under this share of the whole
_SLIVER = 1e-6  # a face's width over its length: a line that float32 has rounded


class Extent:
    """This gives points whose convex hull is that of all that a figure draws, in the file's coordinates."""

    def __init__(self, figure: Figure, materials: Sequence[Material]) -> None:
        self._figure, self._materials = figure, materials
        self._covers: dict[Surface, Cover] = {}
        self._still_areas: dict[tuple[Surface, bytes], np.ndarray] = {}

    @classmethod
    def of(cls, model: Model, figure: Figure, materials: Sequence[Material] | None = None) -> "Extent":
        """Returns the same object for as long as the model lives. Any `materials` replace the file's."""
        if materials is not None and _holes(materials) == _holes(model.materials):
            materials = None
        name = "extent", figure, materials and _holes(materials)
        return model.memo.get(name, (), lambda: cls(figure, materials or model.materials))

    @cached_property
    def box(self) -> np.ndarray:
        """This is measured at rest. If nothing is drawn then, it is the box of the whole figure."""
        return box_of(points) if len(points := self._rest_points) else self._figure.box

    def points(self, time: float = 0) -> np.ndarray:
        """Measures one pose exactly. The result has no rows if nothing is drawn."""
        return self._points_of(self._figure.parts(time)) if self._figure.is_animated else self._rest_points

    def has_cover(self, surface: Surface) -> np.ndarray:
        """Tells for each face whether any of it is not a hole."""
        cover = self._cover(surface)
        return cover.is_whole | (np.bincount(cover.faces, minlength=len(surface.faces)) > 0)

    @cached_property
    def _rest_points(self) -> np.ndarray:
        return self._points_of(self._figure.rest)

    @np.errstate(all="ignore")  # a pose that is not finite gets its own message
    def _points_of(self, parts: Sequence[Part]) -> np.ndarray:
        areas = [self._areas(part) for part in parts]
        least = _SPECK * sum(float(np.cumsum(each)[-1]) for each in areas) / (sum(each.size for each in areas) or 1)
        found = (self._points_on(part, each > least) for part, each in zip(parts, areas, strict=True))
        return np.concatenate([np.empty((0, 3)), *found])

    def _cover(self, surface: Surface) -> Cover:
        if (rest := surface.rest or surface) not in self._covers:
            self._covers[rest] = cover_of(rest, self._materials)
        return self._covers[rest]

    def _areas(self, part: Part) -> np.ndarray:
        """Returns each face's area, with a row for each copy. A crowd has one column, for the whole surface."""
        surface, key = part.surface, (part.surface, part.maps.tobytes())
        if (found := self._still_areas.get(key)) is not None:
            return found
        is_drawn = self.has_cover(surface)
        if _is_crowd(part):
            total = np.cumsum(_face_areas(surface.vertices[None], surface.faces) * is_drawn)[-1]
            found = lengths(cofactors(part.maps)).max(1, keepdims=True) * total
        else:
            found = _face_areas(map_points(surface.vertices, part.maps[:, None]), surface.faces) * is_drawn
        if part.is_still and self._figure.is_animated:
            self._still_areas[key] = found
        return found

    def _points_on(self, part: Part, has_area: np.ndarray) -> np.ndarray:
        """Copies are alike in the faces that count: those with area in any of them."""
        surface, maps, cover = part.surface, part.maps[has_area.any(1)], self._cover(part.surface)
        counts = np.broadcast_to(has_area.any(0), len(surface.faces))
        is_used, kept = np.zeros(len(surface.vertices), bool), counts[cover.faces]
        is_used[surface.faces[counts & cover.is_whole]] = True
        corners = surface.vertices[surface.faces[cover.faces[kept]]]
        points = np.concatenate([surface.vertices[is_used], dot(corners.swapaxes(1, 2), cover.shares[kept, None])])
        if len(maps) > 1 and len(maps) * len(points) > _MOST_POINTS:
            points = box_corners(box_of(points))
        return map_points(points, maps[:, None]).reshape(-1, 3)


def _is_crowd(part: Part) -> bool:
    """True if there are too many copies to measure each face of each."""
    return (
        len(part.maps) > 1
        and len(part.maps) * max(map(len, (part.surface.faces, part.surface.vertices))) > _MOST_POINTS
    )


def _holes(materials: Sequence[Material]) -> tuple[object, ...]:
    """Returns all of the materials that decides where they have holes."""
    return tuple(
        each.cutoff
        and (each.cutoff, each.opacity, *(one for one in each.textures_of("opacity") if isinstance(one, Image)))
        for each in materials
    )


def _face_areas(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Takes vertices of shape (copies, v, 3). Returns twice each face's area, or 0 for a sliver."""
    axes, found = np.moveaxis(vertices, 2, 0).copy(), []
    for part in batches(len(faces)):
        a, b, c = (axes.take(column, 2) for column in faces[part].T)
        u, v = np.moveaxis(b - a, 0, 2), np.moveaxis(c - a, 0, 2)
        areas = lengths(cross(u, v))
        found.append(np.where(areas > _SLIVER * np.maximum(dot(u, u), dot(v, v)), areas, 0))
    return np.concatenate(found, 1)
