"""Finds the parts of a surface that opacity leaves, by splitting the faces that have both holes and cover."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from pipelines.world.materials import Image, Material
from pipelines.world.surface import Surface
from pipelines.world.vectors import dot

_MOST_PIECES = 1 << 14  # of one material, at one depth
_MOST_SPLITS = 7
_MOST_CELLS = 512  # along a side of a picture
_SLACK = 1e-6  # of a cell, so that a face which only touches one is not in it
# These are the corners of a triangle's four quarters, as barycentric coordinates.
_QUARTERS = np.array([[[2, 0, 0], [1, 1, 0], [1, 0, 1]], [[1, 1, 0], [0, 2, 0], [0, 1, 1]],
                      [[1, 0, 1], [0, 1, 1], [0, 0, 2]], [[1, 1, 0], [0, 1, 1], [1, 0, 1]]]) / 2  # fmt: skip

# It takes an attribute at triangles' corners, and tells whether each may have cover, and whether it may have holes.
_Test = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class Cover(NamedTuple):
    """In any pose, all that is drawn of a surface lies in the convex hull of these faces and points."""

    is_whole: np.ndarray  # for each face
    faces: np.ndarray  # for each point on one of the other faces
    shares: np.ndarray  # its barycentric coordinates there


def cover_of(surface: Surface, materials: Sequence[Material]) -> Cover:
    """`materials` are those that the faces name, from 0."""
    is_whole, faces, shares = np.ones(len(surface.faces), bool), [np.empty(0, np.intp)], [np.empty((0, 3))]
    for number, material in enumerate(materials):
        if not material.cutoff or not len(own := np.flatnonzero(surface.material_numbers == number)):
            continue
        is_whole[own] = False
        if material.opacity < material.cutoff:
            continue
        tests, pieces = _tests(surface, material), np.broadcast_to(np.eye(3), (len(own), 3, 3))
        for depth in range(_MOST_SPLITS + 1):
            has_cover, has_holes = np.ones(len(own), bool), np.zeros(len(own), bool)
            for values, test in tests:
                cover, holes = test(_between(values[own], pieces))
                has_cover, has_holes = has_cover & cover, has_holes | holes
            is_split = has_cover & has_holes
            is_split &= depth < _MOST_SPLITS and 4 * is_split.sum() <= _MOST_PIECES
            is_done = has_cover & ~is_split
            if depth:
                faces.append(own[is_done].repeat(3))
                shares.append(pieces[is_done].reshape(-1, 3))
            else:
                is_whole[own] = is_done
            own, pieces = own[is_split].repeat(4), _between(pieces[is_split, None], _QUARTERS).reshape(-1, 3, 3)
    return Cover(is_whole, np.concatenate(faces), np.concatenate(shares))


def _between(corners: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Interpolates values of shape (..., 3, width) at barycentric coordinates of shape (..., count, 3)."""
    return dot(corners.swapaxes(-1, -2)[..., None, :, :], shares[..., None, :])


def _tests(surface: Surface, material: Material) -> list[tuple[np.ndarray, _Test]]:
    """Returns an attribute and a test for each factor of opacity. None is above 1, so any one can make a hole."""
    least = material.cutoff / material.opacity
    tests: list[tuple[np.ndarray, _Test]] = []
    if surface.is_partly_clear:
        alphas = surface.attributes["color"][..., 3:]
        tests.append((alphas, lambda each: (each.max((1, 2)) >= least, each.min((1, 2)) < least)))
    for image in material.textures_of("opacity"):
        if isinstance(image, Image) and image.picture.alpha is not None:
            uvs = surface.attributes.get(f"uv{image.uv_set}", np.broadcast_to(0.0, (len(surface.faces), 3, 2)))
            tests.append((uvs, _picture_test(image, image.picture.alpha, least)))
    return tests


def _picture_test(image: Image, alpha: np.ndarray, least: float) -> _Test:
    """Builds a summed-area table of the cells with cover, over one period of the picture."""
    cells, sides = alpha >= least * 65_535, np.array(alpha.shape[::-1])
    counts = np.minimum(sides, _MOST_CELLS)
    for axis, side, count, wrap in zip((1, 0), sides, counts, image.wrap, strict=True):
        cells = np.logical_or.reduceat(cells, np.arange(count) * side // count, axis)
        cells = np.concatenate([cells, np.flip(cells, axis)], axis) if wrap == "mirror" else cells
    blur = 0 if image.is_nearest else max(0.5 - least, 0)  # texels by which filtering spreads the cover
    margins = (blur + (sides % counts > 0)) * counts / sides - _SLACK
    return partial(_test_boxes, image, np.pad(cells, (1, 0)).cumsum(0).cumsum(1), counts, margins)


@np.errstate(all="ignore")  # a file's coordinates and transforms may be any numbers
def _test_boxes(
    image: Image, sums: np.ndarray, counts: np.ndarray, margins: np.ndarray, uvs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Judges each triangle by the box around it in the picture."""
    across, down, origin = np.array(image.transform)
    places = np.nan_to_num((uvs[..., :1] * across + uvs[..., 1:] * down + origin) * counts).clip(-1e9, 1e9)
    first, last = (np.floor(each).astype(np.int64) for each in (places.min(1) - margins, places.max(1) + margins))
    is_clamped = np.array(image.wrap) == "clamp"
    first, last = (np.where(is_clamped, each.clip(0, counts - 1), each) for each in (first, np.maximum(first, last)))
    (left, top), (right, bottom) = first.T, last.T + 1

    def before(column: np.ndarray, row: np.ndarray) -> np.ndarray:
        (wide, x), (tall, y) = divmod(column, sums.shape[1] - 1), divmod(row, sums.shape[0] - 1)
        return wide * tall * sums[-1, -1] + wide * sums[y, -1] + tall * sums[-1, x] + sums[y, x]

    covered = before(right, bottom) - before(left, bottom) - before(right, top) + before(left, top)
    return covered > 0, covered < (right - left) * (bottom - top)
