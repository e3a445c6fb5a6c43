from dataclasses import replace

import numpy as np
import pytest

from pipelines.geometry import q30
from pipelines.geometry.accel.linear import Linear
from pipelines.geometry.aggregate import Aggregate
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import Hit, Ray
from pipelines.memo import Memo
from pipelines.scene.tables import shapes
from pipelines.world import Primitive
from pipelines.world.shapes import Instance
from pipelines.world.surface import Surface
from pipelines.world.transform import Transform
from vecfix import Fix, Vec3, kernel
from vecfix.numbers import LARGEST


def mesh_of(corners, scale=(1, 1, 1), rotate=(0, 0, 0), position=(0, 0, 0)):
    vertices = corners.reshape(-1, 3)
    surface = Surface(vertices.tobytes().hex(), vertices, np.arange(len(vertices)).reshape(-1, 3), None)
    return Instance(surface, Transform.of(scale, rotate, position))


def aggregate_of(shapes):
    return Aggregate.of([Primitive(shape, range(1), n, n) for n, shape in enumerate(shapes)], Memo())


def closed_blob(splits, lumps, seed=0):
    """An octahedron, split and pushed in and out. Its faces point outward, and all of it sees the origin."""
    x, y, z = np.eye(3)
    faces = np.array([[a * x, b * y, c * z][:: a * b * c] for a in (1, -1) for b in (1, -1) for c in (1, -1)])
    for _ in range(splits):
        a, b, c = faces.swapaxes(0, 1)
        ab, bc, ca = (a + b) / 2, (b + c) / 2, (c + a) / 2
        faces = np.concatenate([np.stack(part, 1) for part in ([a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca])])
    points, shared = np.unique(faces.reshape(-1, 3) + 0.0, axis=0, return_inverse=True)
    radii = 1 + lumps * np.random.default_rng(seed).uniform(-1, 1, (len(points), 1))
    return (points / np.linalg.norm(points, axis=1, keepdims=True) * radii)[shared.reshape(-1, 3)]


def rays(origins, towards):
    towards = towards / np.linalg.norm(towards, axis=1, keepdims=True)
    return Ray(Vec3.of(np.broadcast_to(origins, towards.shape)), q30.vectors(towards))


@kernel
def nearest(world, ray):
    return world.intersect(ray.clamped())


@kernel
def blocks(world, ray, limit):
    return world.shadow(ray.clamped(), limit).is_occluded


@kernel
def nearest_of_all(world, ray):
    """With no hierarchy over the solids."""
    solids = Linear(world.primitives.first_solid, world.primitives.first_mesh)
    return replace(world, accelerator=solids).intersect(ray.clamped())


@kernel
def bounce_escapes(world, ray, onward):
    surface = SurfaceInteraction.of(world.primitives, ray.clamped(), world.intersect(ray.clamped()))
    return ~world.shadow(surface.spawn_ray(surface.spawn_origin(), q30.normalize(onward)), LARGEST).is_occluded


def at_corners_and_edges(corners, rng):
    on_edges = corners + (np.roll(corners, 1, axis=1) - corners) * rng.random((len(corners), 3, 1))
    return np.concatenate([corners, (corners + np.roll(corners, 1, axis=1)) / 2, on_edges]).reshape(-1, 3)


@pytest.mark.parametrize(("scale", "at"), [(1, 0), (0.01, 0), (1400, 0), (0.3, 1900)])
@pytest.mark.parametrize(("splits", "lumps"), [(0, 0), (2, 0), (4, 0.3)])
def test_no_ray_escapes_a_closed_mesh(scale, at, splits, lumps):
    rng, corners = np.random.default_rng(splits), Fix(closed_blob(splits, lumps) * scale + at).to_float()
    world = aggregate_of([mesh_of(corners)])
    for origin in at + np.array([[0, 0, 0], [0.125, 0, 0], *rng.uniform(-0.2, 0.2, (2, 3))]) * scale:
        origin = Fix(origin).to_float()
        ray = rays(origin, np.concatenate([at_corners_and_edges(corners, rng) - origin, rng.normal(size=(2000, 3))]))
        hit = nearest(world, ray)
        assert hit.found.all() and blocks(world, ray, LARGEST).all()
        assert hit.is_back.to_bool().mean() > (0.9 if lumps else 0.9999)  # a ray can graze a ridge from behind it


@pytest.mark.parametrize("scale", [(1, 1, 1), (0.02, 0.02, 0.02), (300, -150, 200)], ids=str)
def test_no_ray_escapes_any_of_several_turned_copies(scale):
    rng, corners = np.random.default_rng(0), closed_blob(3, 0.1)
    copies = [mesh_of(corners, scale, (20.0 * n, 33.0, 7.0 * n), (700.0 * n - 700, 0.3, 0)) for n in range(3)]
    world = aggregate_of([replace(copies[0], is_still=False), *copies[1:]])
    for number, copy in enumerate(copies):
        axes, origin = copy.transform.axes, copy.transform.origin
        ray = rays(origin, at_corners_and_edges(corners @ axes, rng))
        hit = nearest(world, ray)
        assert (hit.primitive == number).all() and hit.is_back.to_bool().mean() > 0.99
        assert not bounce_escapes(world, ray, Vec3.of(rng.normal(size=(*ray.direction.shape, 3)))).any()


@pytest.mark.parametrize("splits", [0, 3])
def test_no_light_leaks_into_a_closed_mesh_at_its_edges(splits):
    rng, corners = np.random.default_rng(0), closed_blob(splits, 0)
    aims = np.concatenate([at_corners_and_edges(corners, rng) for _ in range(5)])
    onward = Vec3.of(rng.normal(size=aims.shape))
    assert not bounce_escapes(aggregate_of([mesh_of(corners)]), rays(np.zeros(3), aims), onward).any()


def test_distances_match_float64():
    rng = np.random.default_rng(0)
    for size, away in (1, 3), (1500, 300), (0.02, 1), (2, 1000):
        a, b, c = corners = Fix(rng.uniform(-size, size, (3, 3))).to_float()
        normal = np.cross(b - a, c - a) / np.linalg.norm(np.cross(b - a, c - a))
        origin = Fix(normal * away).to_float()
        targets = rng.dirichlet([5, 5, 5], 500) @ corners
        hit = nearest(aggregate_of([mesh_of(corners[None])]), rays(origin, targets - origin))
        distances = np.linalg.norm(targets - origin, axis=1)
        assert (hit.side == 0).all()
        assert (abs(hit.distance.to_float() - distances) * away / distances).max() < 6 / 65536


@pytest.mark.parametrize(("scale", "away"), [(1, 2), (0.05, 0.1), (1, 1500), (400, 500)])
def test_the_hierarchy_gives_the_same_hit_as_testing_everything(scale, away):
    rng = np.random.default_rng(3)

    def place():
        return tuple((rng.uniform(-2, 2, 3) * scale).tolist())

    solids = [shapes.Sphere(center=place(), radius=0.2 * scale).shape for _ in range(15)]
    solids += [shapes.Box(center=place(), size=0.4 * scale, rotate=(10 * n, 25 * n, 0)).shape for n in range(15)]
    solids += [shapes.Cylinder(base=place(), top=place(), radius=0.05 * scale).shape for _ in range(10)]
    soup = (rng.uniform(-2, 2, (150, 1, 3)) + rng.uniform(-0.4, 0.4, (150, 3, 3))) * scale
    corners = np.concatenate([soup, soup[:20], closed_blob(2, 0.2) * scale, np.round(soup / scale) * scale])
    world = aggregate_of([*solids, solids[0], mesh_of(corners)])
    aims = np.concatenate([at_corners_and_edges(corners, rng), rng.uniform(-2, 2, (3000, 3)) * scale])
    towards = rng.normal(size=aims.shape)
    towards[::3] *= rng.choice([0, 1e-7, 1e-5, 1], (len(aims[::3]), 3))  # along an axis, or nearly
    towards[~towards.any(axis=1)] = 0, 0, 1
    ray = rays(aims - towards / np.linalg.norm(towards, axis=1, keepdims=True) * away, towards)

    expected, found = nearest_of_all(world, ray), nearest(world, ray)
    assert expected.found.to_bool().mean() > 0.5
    assert (found.side == expected.side).all() and (found.distance == expected.distance).all()
    limit = Fix(rng.uniform(0.9, 1.1, len(aims)) * away)
    assert (blocks(world, ray, limit) == (expected.distance < limit)).all()

    few = Ray(ray.origin[:200], ray.direction[:200])
    on_limbs = nearest(world, few, engine="limbs")
    assert isinstance(on_limbs, Hit) and (on_limbs.distance == found.distance[:200]).all()
