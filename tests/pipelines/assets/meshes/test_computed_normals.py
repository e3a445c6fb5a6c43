"""Shapes are built here with their true normals known, and read with none."""

from pathlib import Path

import numpy as np
import pytest
import trimesh

from pipelines.assets.meshes.files import read_model
from pipelines.assets.meshes.polygons import Polygons
from pipelines.assets.meshes.tidying import surface_of

TURN = trimesh.transformations.euler_matrix(0.3, 0.7, 1.9)[:3, :3]


def unit(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def shaded(vertices, faces, decimals=6):
    """Corners, face normals and corner normals, after a trip through a file that is turned and rounded."""
    written = (np.array(vertices) @ TURN).round(decimals)
    model = surface_of(Polygons(written, np.concatenate(faces), np.array([len(face) for face in faces])))
    corners = model.vertices[model.faces] @ TURN.T
    flat = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))[:, None]
    return corners, flat, np.repeat(flat, 3, 1) if model.normals is None else model.normals @ TURN.T


def lofted(rings, cap="polygon"):
    """A closed solid through rings of points."""
    grid = np.arange(len(rings) * len(rings[0])).reshape(len(rings), -1)
    turned, vertices = np.roll(grid, -1, 1), list(np.concatenate(rings))
    faces = list(np.dstack([grid[:-1], turned[:-1], turned[1:], grid[1:]]).reshape(-1, 4))
    for ring in grid[0, ::-1], grid[-1]:
        if cap == "polygon":
            faces.append(ring)
        elif cap == "strip":
            zigzag = np.column_stack([ring, ring[::-1]]).ravel()[: len(ring)]
            faces += list(np.lib.stride_tricks.sliding_window_view(zigzag, 3))
        else:
            vertices.append(np.array(vertices)[ring].mean(0))
            faces += [(a, b, len(vertices) - 1) for a, b in zip(ring, np.roll(ring, -1), strict=True)]
    return vertices, faces


def rounded_outline(half, radius, segments):
    points = []
    for quarter, signs in enumerate([(1, 1), (-1, 1), (-1, -1), (1, -1)]):
        angles = (quarter + np.linspace(0, 1, segments + 1)) * np.pi / 2
        points.append(np.multiply(half, signs) + radius * np.column_stack([np.cos(angles), np.sin(angles)]))
    return np.concatenate(points)


def at_height(outline, z):
    return np.column_stack([outline, np.full(len(outline), z)])


def rounded_box(half, radius, segments, cap="polygon"):
    """A sphere swept over a box."""
    angles = np.linspace(0, np.pi / 2, segments + 1)
    top = [
        at_height(rounded_outline(half[:2], radius * np.cos(a), segments), half[2] + radius * np.sin(a)) for a in angles
    ]
    return lofted([ring * [1, 1, -1] for ring in top[::-1]] + top, cap)


def revolved(profile, angles, cap="polygon"):
    angles = np.arange(angles) * 2 * np.pi / angles if np.isscalar(angles) else angles
    return lofted([at_height(r * np.column_stack([np.cos(angles), np.sin(angles)]), z) for r, z in profile], cap)


def degrees(a, b):
    return np.degrees(np.arccos(np.clip((unit(a) * unit(b)).sum(-1), -1, 1)))


def flat_error(shape, decimals=6):
    """The worst normal on any face that is square to an axis."""
    _, flat, normals = shaded(*shape, decimals)
    is_square = np.abs(flat[:, 0]).max(1) > 1 - 2e-5
    assert is_square.any()
    return degrees(normals, flat)[is_square].max()


@pytest.mark.parametrize("cap", ["polygon", "strip", "fan"])
@pytest.mark.parametrize("segments", [1, 2, 3, 4, 8, 32])
@pytest.mark.parametrize("half", [(2, 0.2), (2, 0.03), (0.05, 0.05)])
def test_a_plate_with_fillets_has_flat_faces(half, segments, cap):
    outline = rounded_outline(half, 0.2, segments)
    assert flat_error(lofted([at_height(outline, -1), at_height(outline, 1)], cap)) < 0.3


@pytest.mark.parametrize("segments", [3, 4, 6, 12])
@pytest.mark.parametrize("half", [(1, 1, 1), (2, 1, 0.03), (3, 0.04, 0.04)])
def test_a_rounded_box_has_flat_sides_and_round_edges(half, segments):
    shape = rounded_box(half, 0.2, segments)
    assert flat_error(shape) < 0.1
    corners, _, normals = shaded(*shape)
    error = degrees(normals, corners - np.clip(corners, np.negative(half), half))
    assert error.max() < 10 / segments


@pytest.mark.parametrize("segments", [3, 6])
def test_coordinates_with_few_decimals(segments):
    assert flat_error(rounded_box((20, 10, 2), 1, segments), decimals=3) < 0.2


@pytest.mark.parametrize("cap", ["polygon", "strip", "fan"])
@pytest.mark.parametrize("slope", [10, 30, 45, 60])
def test_a_chamfered_disc_has_a_flat_top_a_cone_and_a_cylinder(slope, cap):
    rise = 0.1 * np.tan(np.radians(slope))
    corners, flat, normals = shaded(*revolved([(1, 0), (1, 1), (0.9, 1 + rise)], 32, cap))
    z = flat[..., 2:]
    assert (
        degrees(normals, unit(corners * [1, 1, 0]) * np.sqrt(np.abs(1 - z * z)) + z * [0, 0, 1])[
            np.abs(z[:, 0, 0]) < 0.999
        ].max()
        < 0.3
    )
    assert degrees(normals, flat)[np.abs(z[:, 0, 0]) > 0.999].max() < 0.1


@pytest.mark.parametrize("slope", [15, 30, 45])
def test_every_face_of_a_chamfered_plate_is_flat(slope):
    square, rise = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]), 0.1 * np.tan(np.radians(slope))
    _, flat, normals = shaded(*lofted([at_height(square, 0), at_height(square, 1), at_height(0.9 * square, 1 + rise)]))
    assert degrees(normals, flat).max() < 0.1


def arc(x, y, radius, start, stop, segments):
    return [
        (x + radius * np.cos(a), y + radius * np.sin(a)) for a in np.radians(np.linspace(start, stop, segments + 1))
    ]


@pytest.mark.parametrize("segments", [2, 3, 12])
def test_a_bracket_with_an_inner_fillet_and_a_washer_with_rounded_rims(segments):
    outline = np.array([(0, 0), (2, 0), (2, 0.3), *arc(0.6, 0.6, 0.3, 270, 180, segments), (0.3, 2), (0, 2)])
    assert flat_error(lofted([at_height(outline, z) for z in np.linspace(0, 1, 9)])) < 0.1
    profile = [(1, 0), *arc(0.9, 0.3, 0.1, 0, 90, segments), *arc(0.6, 0.3, 0.1, 90, 180, segments), (0.5, 0.1)]
    assert flat_error(revolved(profile, 48)) < 0.1


def test_every_face_of_a_bevelled_cube_is_flat():
    _, flat, normals = shaded(*rounded_box((1, 1, 1), 0.2, 1))
    assert degrees(normals, flat).max() < 0.1


def test_a_shaft_with_a_flat_is_round_up_to_it():
    corners, flat, normals = shaded(*revolved([(1, 0), (1, 3)], np.radians(np.arange(30, 331, 10))))
    is_flat = np.abs(flat[:, 0, [0, 2]]).max(1) > 0.9999
    assert degrees(normals, flat)[is_flat].max() < 0.1
    assert degrees(normals[~is_flat], corners[~is_flat] * [1, 1, 0]).max() < 5.1


@pytest.mark.parametrize("length", [0.3, 5])
@pytest.mark.parametrize(("rings", "sides"), [(3, 12), (4, 16), (8, 32)])
def test_a_capsule_is_a_cylinder_between_its_ends(rings, sides, length):
    end = [(np.cos(a), length + np.sin(a)) for a in np.linspace(0, np.pi / 2, rings + 1)]
    corners, flat, normals = shaded(*revolved([(r, -z) for r, z in end[::-1]] + end, sides))
    error = degrees(normals, corners - np.clip(corners, [0, 0, -length], [0, 0, length]))
    assert error[np.abs(flat[:, 0, 2]) < 1e-3].max() < 0.1
    assert error.max() < 3


@pytest.mark.parametrize("rings", [6, 7, 16, 50])
@pytest.mark.parametrize("sides", [10, 24, 100])
def test_spheres_and_tori_stay_smooth(rings, sides):
    corners, _, normals = shaded(*revolved([(np.sin(a), -np.cos(a)) for a in np.linspace(0, np.pi, rings + 1)], sides))
    assert degrees(normals, corners).max() < 20 / min(rings, sides)
    torus = trimesh.creation.torus(2, 0.5, sides, 2 * rings)
    corners, _, normals = shaded(torus.vertices, torus.faces)
    assert degrees(normals, corners - 2 * unit(corners * [1, 1, 0])).max() < 30 / min(rings, sides)


@pytest.mark.parametrize("seed", range(5))
def test_a_cylinder_with_uneven_facets_stays_smooth(seed):
    angles = np.radians(np.arange(0, 360, 12) + np.random.default_rng(seed).uniform(0, 11, 30))
    corners, flat, normals = shaded(*revolved([(1, 0), (1, 3)], angles))
    is_side = np.abs(flat[:, 0, 2]) < 0.5
    at_place = {}
    for corner, normal in zip(corners[is_side].reshape(-1, 3), normals[is_side].reshape(-1, 3), strict=True):
        assert degrees(at_place.setdefault(tuple(corner), normal), normal) < 0.1
    assert degrees(normals[is_side], corners[is_side] * [1, 1, 0]).max() < 6


@pytest.mark.parametrize("name", ["scan", "knot"])
def test_free_forms_have_the_mean_by_angle(name):
    if name == "knot":
        model = read_model(Path(__file__).parents[4] / "scenes/meshes/knot.obj").parts[0].surface
    else:
        ball = trimesh.creation.icosphere(4)
        points = unit(ball.vertices + np.random.default_rng(0).uniform(-0.02, 0.02, ball.vertices.shape)) * [1, 1.3, 2]
        model = surface_of(Polygons(points, ball.faces.ravel(), np.full(len(ball.faces), 3)))
    mesh, expected = trimesh.Trimesh(model.vertices, model.faces, process=False), np.zeros_like(model.vertices)
    np.add.at(expected, mesh.faces, mesh.face_angles[..., None] * mesh.face_normals[:, None])
    assert degrees(model.normals, expected[model.faces]).max() < 0.1
