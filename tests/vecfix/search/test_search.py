"""Every walk must give what testing every triangle gives."""

import pickle
from fractions import Fraction

import numpy as np
import pytest

import vecfix
from vecfix import Fix, Int32, Vec3, for_each, gather, kernel, where
from vecfix.control import sum_over
from vecfix.search import triangle
from vecfix.search.bvh import END, Bvh
from vecfix.search.forest import Forest, Instance
from vecfix.search.instances import Instances, Key, Query
from vecfix.search.mesh import TriangleMesh
from vecfix.splicing import portable


@kernel
def search(instances, query):
    return *instances.nearest(query), instances.is_occluded(query)


@kernel
def brute_force(instances, query, names):
    query = query.clamped()
    shear = triangle.Shear.of(query.origin, query.direction)

    def test(index, best):
        instance, number = (gather(column, index) for column in names[:2])
        hit = Key(triangle.intersect(instances.corners(instance, number), shear).distance, instance, number)
        counts = (
            (hit.distance > 0) & query.after.is_before(hit) & ((instance != query.skip[0]) | (number != query.skip[1]))
        )
        return where(counts & hit.is_before(best), hit, best)

    return for_each(names[2], test, Key(query.max_distance, Int32(-1), Int32(-1)))


@kernel
def placed(instances, instance, number):
    return instances.corners(instance, number)


def grid(side):
    """A bumpy sheet whose triangles share their edges."""
    x, z = np.indices((side, side)) / (side - 1) * 2 - 1
    at = np.arange(side * side).reshape(side, side)
    a, b, c, d = at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]
    faces = np.concatenate([np.dstack([a, b, c]), np.dstack([a, c, d])]).reshape(-1, 3)
    return np.dstack([x, np.round(np.sin(7 * x * z) * 2) / 8, z]).reshape(-1, 3), faces


def soup(random):
    """Ordinary, coincident, tiny, sliver, flat and axis-parallel triangles."""
    middles, spokes = random.uniform(-0.7, 0.7, (60, 1, 3)), random.uniform(-0.3, 0.3, (60, 3, 3))
    slivers, lines = spokes[:20] * [1, 1e-4, 1e-4], spokes[:5, :1] * np.linspace(-1, 1, 3)[:, None]
    parts = middles + spokes, (middles + spokes)[:10], middles[:20] + spokes[:20] * 1e-4, middles[:20] + slivers
    corners = np.concatenate([*parts, middles[:5] + lines, np.round((middles + spokes)[:30] * 2) / 2])
    return corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3)


def random_map(random, scale, at):
    turn = np.linalg.qr(random.normal(size=(3, 3)))[0] if random.random() < 0.6 else np.eye(3)
    stretch = np.diag(random.permutation([*random.choice([1, 1, -1, 0.3], 2), random.choice([1, 1, 0.01, 1e-7])]))
    shear = np.eye(3) + np.triu(random.uniform(-0.5, 0.5, (3, 3)), 1) * (random.random() < 0.3)
    place = np.clip(at + random.choice([0, 0.5], 3) * scale, -2000, 2000)
    return np.column_stack([turn @ shear @ stretch * scale, place])


def world(random, scale, at, still):
    quad = np.array([[-1, 0, -1], [1, 0, -1], [1, 0, 1], [-1, 0, 1.0]]), np.array([[0, 1, 2], [0, 2, 3]])
    meshes = [TriangleMesh(*each) for each in (grid(7), soup(random), quad)]
    moved = (
        meshes[0].corners.reshape(-1, 3) / 2**29
        + random.uniform(-0.3, 0.3, 3) * meshes[0].corners.reshape(-1, 3)[:, :1] / 2**29
    )
    meshes.append(TriangleMesh(moved, np.arange(len(moved)).reshape(-1, 3), like=meshes[0]))
    instances = [
        Instance(mesh, random_map(random, scale, at)) for mesh in random.permutation(8)[: random.choice([1, 3, 8])] % 4
    ]
    instances += instances[:1] * int(random.integers(2))
    kept = {number: each for number, each in enumerate(instances) if random.random() < still}
    forest = Forest(meshes, kept, {each.mesh for number, each in enumerate(instances) if number not in kept})
    names = np.concatenate(
        [[(n, k) for k in range(len(meshes[each.mesh].corners))] for n, each in enumerate(instances)]
    )
    return Instances.of(forest, instances), names


def queries(random, instances, names, scale, count):
    """At corners, edges and faces, from near and far. Half come in groups of 16 that are narrow enough for a beam."""
    picked = names[random.integers(len(names), size=count)]
    corners = np.stack([each.to_float() for each in placed(instances, *Int32(picked.T))], 1)
    weights = random.dirichlet([1, 1, 1], count) * (random.random((count, 3)) < 0.6) + [1e-12, 0, 0]
    targets = np.einsum("nk,nki->ni", weights / weights.sum(1, keepdims=True), corners)
    directions = random.normal(size=(count, 3)) * random.choice([1, 1, 1, 0, 0, 1e-3, 1e-7], (count, 3)) + [0, 1e-12, 0]
    in_plane = random.random(count) < 0.1
    directions[in_plane] = (corners[:, 1] - corners[:, 0] + 1e-12)[in_plane]
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    lengths = random.choice([0, 3 / 65536, scale / 10, scale, 3 * scale, 5000], count)
    origins, leaders = targets - directions * lengths[:, None], np.arange(count // 2) // 16 * 16
    jitter = random.normal(size=(count // 2, 3)) * random.choice([0, 2**-15, scale / 100], count // 2)[leaders, None]
    origins[: count // 2] = origins[leaders] + jitter * (leaders % 32 == 0)[:, None]
    directions[: count // 2] = directions[leaders] * (1 + (leaders % 32 != 0)[:, None] * jitter / scale)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    limits = np.where(random.random(count) < 0.3, lengths + random.integers(-3, 4, count) / 65536, 32767)
    skip = tuple(Int32(np.where(random.random(count) < 0.3, picked.T, -1)))
    return Query(Vec3.of(origins.clip(-8192, 8192)), Vec3.of(directions * 16384), Fix(limits), skip)


def assert_same(found, expected):
    np.testing.assert_array_equal(found[0].raw, expected.instance.raw)
    np.testing.assert_array_equal(found[1].raw, expected.triangle.raw)
    np.testing.assert_array_equal(found[2].to_bool(), expected.instance.raw >= 0)


PLACES = pytest.mark.parametrize(("scale", "at"), [(1, 0), (0.004, 0), (0.05, 1999), (500, 0), (30, -1900)])


@PLACES
@pytest.mark.parametrize("still", [0, 0.6, 1])
@pytest.mark.parametrize("seed", range(4))
def test_fused_finds_the_first_hit_and_then_each_next(seed, still, scale, at):
    random = np.random.default_rng([seed, int(10 * still)])
    instances, names = world(random, scale, at, still)
    query, table = queries(random, instances, names, scale, 512), (*Int32(names.T), Int32(len(names)))
    query = query._replace(after=Key(Fix(np.zeros(512)), Int32([2**31 - 1] * 512), Int32([0] * 512)))
    for turn in range(3):
        expected = brute_force(instances, query, table)
        assert turn or (expected.instance.raw >= 0).any() or len(names) < 5
        assert_same(search(instances, query), expected)
        query = query._replace(after=where(expected.instance >= 0, expected, query.after))


@PLACES
@pytest.mark.parametrize("seed", range(3))
def test_limbs_and_the_walk_that_hack_uses_find_the_same(seed, scale, at):
    random = np.random.default_rng(seed)
    instances, names = world(random, scale, at, 0.5)
    query = queries(random, instances, names, scale, 256)
    expected, call = brute_force(instances, query, (*Int32(names.T), Int32(len(names)))), search.bind(instances, query)
    assert_same(call._replace(graph=pickle.loads(pickle.dumps(call.graph))).run("limbs"), expected)
    assert_same(call._replace(graph=portable(call.graph)).run("fused"), expected)
    assert_same(kernel(lambda *args: vecfix.call(search, *args))(instances, query), expected)
    query = query._replace(after=where(expected.instance >= 0, expected, query.after))
    assert_same(
        search(instances, query, engine="limbs"), brute_force(instances, query, (*Int32(names.T), Int32(len(names))))
    )


@kernel
def weighted_hits(instances, x, terms):
    """Ray n comes down at x + n/8, and counts for n + 1 and for 2^28."""

    def term(index):
        ray = Query(Vec3(x + Fix(index) / 8, 1, 0.3), Vec3(0, -16384, 0), Fix(2))
        return where(instances.is_occluded(ray), (index + 1, Int32(1 << 28)), 0)

    return sum_over(terms, term, (Int32(0), Int32(0)))


@pytest.mark.parametrize("terms", [0, 1, 5, 16, 37])
def test_a_sum_of_searches_gives_each_element_its_own_saturated_total(terms):
    instances = Instances.of(Forest([TriangleMesh(*grid(3))], {}, {0}), [Instance(0, np.eye(3, 4))])
    x = np.arange(21) / 4 - 4 + 1 / 16
    hits = abs(x[:, None] + np.arange(terms) / 8) < 1
    small, large = weighted_hits(instances, Fix(x), Int32(terms))
    np.testing.assert_array_equal(small.raw, hits @ np.arange(1, terms + 1))
    np.testing.assert_array_equal(large.raw, np.minimum(hits.sum(1) << 28, 2**31 - 1))


@PLACES
def test_corners_are_placed_to_the_nearest_step(scale, at):
    random = np.random.default_rng(0)
    (vertices, faces), transform = soup(random), random_map(random, scale, at)
    forest = Forest([TriangleMesh(vertices, faces)], {}, {0})
    corners = placed(Instances.of(forest, [Instance(0, transform)]), Int32(0), Int32(np.arange(len(faces))))
    expected = (vertices @ transform[:, :3].T + transform[:, 3])[faces]
    assert abs(np.stack([each.to_float() for each in corners], 1) - expected).max() * 65536 < 0.501 + scale / 400


@pytest.mark.parametrize("size", [40, 2**16, 2**26])
def test_the_exact_test_matches_fractions(size):
    """Along z, the shear changes nothing, so Python's integers give the truth."""
    random = np.random.default_rng(size)
    corners = random.integers(-size, size, (3000, 3, 3)) + np.array([0, 0, 2 * size])
    corners[::4, 0, :2] = -corners[::4, 1, :2]  # the ray passes through an edge
    shear = triangle.Shear.of(Vec3(0, 0, 0), Vec3(0, 0, 16384))
    found = kernel(triangle.intersect)(tuple(Vec3(*Fix.from_raw(corner.T)) for corner in corners.swapaxes(0, 1)), shear)
    for (a, b, c), distance, is_back in zip(corners.tolist(), found.distance.raw, found.is_back.raw, strict=True):
        areas = [p[0] * q[1] - p[1] * q[0] for p, q in ((b, c), (c, a), (a, b))]
        if (min(areas) < 0) == (max(areas) > 0):
            assert distance == 0
        else:
            expected = Fraction(areas[0] * a[2] + areas[1] * b[2] + areas[2] * c[2], sum(areas))
            assert abs(distance - float(expected)) <= 2 and bool(is_back) == (sum(areas) > 0)


@pytest.mark.parametrize("leaf_size", [1, 4])
@pytest.mark.parametrize("spread", [0, 1, 2**28])
def test_every_octant_reaches_every_item_once(spread, leaf_size):
    lows = np.random.default_rng(0).integers(-spread, spread + 1, (300, 3))
    nodes, links, order = Bvh.of(np.hstack([lows, lows + 5]), leaf_size)
    for octant in range(8):
        at, items = 0, []
        while at != END:
            child, count = nodes[at, 6:].tolist()
            items += order[~child : ~child + count].tolist()
            at = links[at, octant] if count else (child >> 2) + (octant >> (child & 3) & 1)
        assert sorted(items) == list(range(300))
