"""Tori, booleans and stretched solids against float64 and POV-Ray. The scenes share one kernel for each renderer."""

import shutil
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from PIL import Image

from benchmarks.povray_scene import run_povray
from pipelines import make_scene, render
from pipelines.geometry import q30
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import Ray
from pipelines.geometry.shapes.boolean.tables import booleans_of
from pipelines.renderers import program_for
from tests.pipelines.renderers.float_solids import trace
from tests.pipelines.renderers.scene_files import (
    box,
    camera,
    checker,
    combined,
    cone,
    cylinder,
    floor,
    plane,
    sphere,
    sun,
    tables_of,
    torus,
)
from tests.pipelines.renderers.test_cone import levels
from vecfix import Vec3, kernel
from vecfix.tree import signature

ORIGIN = [0, 0, 0]
TILT = [25, 40, 10]
SHAPES = {
    "torus": torus(ORIGIN, 1, 0.35, rotate=[30, 0, 15]),
    "thin torus": torus(ORIGIN, 1.3, 0.1, rotate=[70, 20, 0]),
    "cone": cone([0, -1, 0], [0.3, 1, 0], 1, top_radius=0.2),
    "ellipsoid": combined("group", sphere(ORIGIN, 1), scale=[1.4, 0.5, 0.9], rotate=TILT),
    "sheared box": combined("group", box(ORIGIN, 1.2, rotate=[0, 0, 45]), scale=[-1.5, 0.7, 1], rotate=TILT),
    "oval torus": combined("group", torus(ORIGIN, 1, 0.3, rotate=[20, 0, 0]), scale=[1.2, 1.6, -0.7], rotate=TILT),
    "union": combined("union", box(ORIGIN, 1.2, color=0.9), sphere([0.5, 0.5, 0.3], 0.7, color=0.3), rotate=TILT),
    "intersection": combined("intersection", box(ORIGIN, 1.8, color=0.9), sphere(ORIGIN, 1.15, color=0.4), rotate=TILT),
    "difference": combined(
        "difference",
        box(ORIGIN, 1.7, color=0.9),
        torus([0, 0.85, 0], 0.7, 0.25, color=0.5),
        cone([0, 0, -1], [0, 0, 1], 0.1, top_radius=0.5, color=0.3),
        rotate=[10, 25, 0],
    ),
    "half-spaces": combined(
        "difference", sphere(ORIGIN, 1.2), plane([0, 0.3, 0], [-0.3, -1, -1]), sphere(ORIGIN, 0.9), color=0.7
    ),
}
# The scale, the centre, and how many times further off the camera is.
PLACES = {"plain": (1, 0, 1), "tiny": (0.01, 0, 1), "huge": (250, 0, 1), "off": (1, 1900, 1), "far": (1, 0, 300)}


def staged(*things, scale=1, at=0, away=1, eye=(0.6, 2.2, 5), **keys):
    fov = np.degrees(2 * np.arctan(np.tan(np.radians(19)) / away))
    stage = combined("group", *things, floor(-1.5), scale=scale, position=[at] * 3)
    return {
        "size": [112, 80],
        "ambient": 0.1,
        "background": 0.3,
        "camera": camera((np.multiply(eye, scale * away) + at).tolist(), [at] * 3, float(fov)),
        "light": [sun()],
        "object": [stage],
    } | keys


@pytest.fixture
def draw(tmp_path):
    Image.fromarray(np.uint8(np.add.outer(np.arange(8), np.arange(8) % 5) * 20)).save(tmp_path / "t.png")

    def draw(document, **options):
        return render(scene_of(document), **options).linear.to_float()

    def scene_of(document):
        """With a little of everything under the floor, so that the kernel is always the same."""
        solids = [sphere(ORIGIN, 1), box(ORIGIN, 1), cylinder(ORIGIN, [0, 1, 0], 1), cone(ORIGIN, [0, 1, 0], 1)]
        solids += [torus(ORIGIN, 1, 1, texture="t.png", reflect=0.5), floor(-1, checker=checker())]
        stretched = combined("intersection", *solids, scale=[1, 2, 1], glass=0.5)
        stage = document["object"][0]
        hidden = combined("group", *solids, stretched, position=[0, -6, 0], emit=1e-9)
        objects = [stage | {"object": [*stage["object"], hidden]}, *document["object"][1:]]
        return make_scene(document | {"object": objects}, tmp_path)

    draw.scene_of = scene_of
    return draw


@pytest.fixture
def agreement(draw, tmp_path):
    def agreement(document):
        expected = levels(trace(document, tmp_path)[..., 0])
        assert expected.std() > 5
        return (abs(levels(draw(document)) - expected) <= 2).mean()

    return agreement


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("name", SHAPES)
def test_each_shape_matches_float64(agreement, name, place):
    scale, at, away = PLACES[place]
    assert agreement(staged(SHAPES[name] | {"reflect": 0.3}, scale=scale, at=at, away=away, bounces=2)) > 0.995


@pytest.mark.skipif(not shutil.which("povray"), reason="needs povray")
@pytest.mark.parametrize(("scale", "at", "away"), [(0.01, 0, 1), (200, 0, 1), (1, 1900, 1), (1, 0, 150)])
def test_all_the_shapes_together_match_povray(draw, scale, at, away):
    grid = [[3.2 * (n % 5 - 2), 0, 4 * (n // 5) - 2] for n in range(len(SHAPES))]
    things = [combined("group", each, position=place) for each, place in zip(SHAPES.values(), grid, strict=True)]
    document = staged(*things, scale=scale, at=at, away=away, eye=(0.5, 7, 9), size=[400, 200])
    assert (abs(levels(draw(document)) - run_povray(make_scene(document)).picture[..., 0]) <= 2).mean() > 0.999


PLUG = cylinder([0, -0.8, 0], [0, 0.8, 0], 0.5)
SLAB = box(ORIGIN, [2.2, 1.6, 2])
FLUSH = {
    "a hole through both faces": combined("difference", SLAB, PLUG),
    "a notch at a corner": combined("difference", SLAB, box([0.6, 0.4, 0.5], [1, 0.8, 1], color=0.3)),
    "a cutter that only touches": combined("difference", SLAB, box([0, 1.3, 0], 1, color=0.1)),
    "an inlay": combined("union", combined("difference", SLAB, PLUG), PLUG | {"color": 0.2}),
    "two tops in one plane": combined("union", box([-0.3, 0, 0], 1.4, color=0.2), box([0.4, 0, 0.4], 1.4)),
    "a half-space along a face": combined("intersection", SLAB, floor(0.8, color=0.1), sphere(ORIGIN, 1.4)),
    "a shorter cylinder": combined("difference", PLUG, cylinder([0, 0.1, 0], [0, 0.8, 0], 0.5), scale=[2, 1.5, 1]),
    "a torus less itself": combined(
        "difference", torus(ORIGIN, 1, 0.3), combined("intersection", torus(ORIGIN, 1, 0.3), box([1, 0, 1], 2))
    ),
}


@pytest.mark.parametrize("place", ["plain", "tiny", "huge", "off"])
@pytest.mark.parametrize("name", FLUSH)
def test_flush_faces_are_clean(agreement, name, place):
    scale, at, _ = PLACES[place]
    assert agreement(staged(FLUSH[name] | {"rotate": [17, 33, 5]}, scale=scale, at=at)) > 0.998


PATTERN = checker(0.45)
ROOM = combined("difference", box(ORIGIN, [9, 2.8, 13]), box([0, 0.5, 0], [8, 3, 12]), PLUG, color=0.6)
OTHERS = {
    "a very thin torus": staged(torus([-1000, 0, 0], 1000, 0.3, rotate=[4, 0, 0], checker=checker(0.4))),
    "a torus with no hole": staged(torus(ORIGIN, 0.5, 0.9, rotate=TILT, texture="t.png")),
    "a torus that mirrors and shades itself": staged(torus(ORIGIN, 1, 0.6, reflect=0.7), light=[sun([-1, -0.5, 0])]),
    "a glass torus": staged(torus(ORIGIN, 1, 0.45, rotate=TILT, glass=1)),
    "a torus edge on": staged(torus(ORIGIN, 1, 0.4, texture="t.png"), eye=(0, 0, 5), size=[111, 81]),
    "a torus along its axis": staged(torus(ORIGIN, 1, 0.4, texture="t.png"), eye=(0, 5, 0), size=[111, 81]),
    "inside a torus": staged(torus([3.6, 2, 5], 3, 1, checker=PATTERN), ambient=0.8),
    "inside a boolean": staged(combined("union", sphere([0, 2, 4], 2), box([0, 1, 2], 2), checker=PATTERN), ambient=1),
    "in a hollow": staged(ROOM, sphere(ORIGIN, 0.6), eye=(1, 0.9, 5)),
    "glass booleans": staged(SHAPES["difference"] | {"glass": 1}, size=[64, 48]),
    "a checker through a cut": staged(combined("difference", SLAB | {"checker": PATTERN}, sphere([1, 1, 1], 1.2))),
    "a boolean's checker": staged(FLUSH["a hole through both faces"] | {"checker": PATTERN, "scale": [1, 0.6, -1.2]}),
    "textured operands": staged(combined("difference", SLAB, PLUG, sphere([1, 1, 1], 1), texture="t.png", rotate=TILT)),
    "a stretched checker": staged(SHAPES["ellipsoid"] | {"checker": checker(0.5)}),
    "stretched textures": staged(SHAPES["sheared box"] | {"texture": "t.png"}),
    "stretched rods": staged(
        combined(
            "group", PLUG, cone([1, 0, 0], [1, 1, 0], 0.4), box([-1, 0, 0], 0.7), scale=[-1.3, 0.6, 1.3], rotate=TILT
        ),
        combined("group", box([0, -1, 1], 0.5, checker=checker(0.2)), scale=[3, 1, 1]),
    ),
    "a mirrored texture": staged(combined("group", PLUG, scale=-1.7, rotate=TILT, texture="t.png")),
    "a sheared floor": staged(
        combined("group", combined("group", floor(-1, checker=PATTERN), rotate=[5, 30, 0]), scale=[3, 1, 2]), PLUG
    ),
    "a flat ellipsoid": staged(combined("group", sphere(ORIGIN, 1), scale=[1.5, 0.002, 1], rotate=[9, 0, 0])),
    "a pit in endless ground": staged(
        combined("difference", floor(0, checker=checker(1.3)), box([0, -0.5, 0], [2, 1, 2], color=0.5))
    ),
    "a polyhedron of planes": staged(
        combined(
            "intersection",
            *(plane([0.7 * x, 0.7 * y, 0], [x, y, z]) for x in (1, -1) for y in (1, -1) for z in (1, -1)),
        )
    ),
    "many cutters": staged(
        combined(
            "difference", SLAB, sphere([-0.9, -0.8, -0.8], 0.25, repeat={"count": [4, 2, 3], "step": [0.6, 1.6, 0.9]})
        )
    ),
    "parts around a helix": staged(
        {"type": "instance", "part": "p", "repeat": {"count": 5, "around": [0, 1, 0.2], "step": [0, 0.2, 0]}},
        size=[80, 56],
        part={"p": SHAPES["difference"] | {"scale": 0.35, "position": [1.3, -0.6, 0], "material": "m"}},
        material={"m": {"reflect": 0.2}},
    ),
}


@pytest.mark.parametrize("name", OTHERS)
def test_the_picture_matches_float64(agreement, name):
    assert agreement(OTHERS[name]) > 0.995


@pytest.mark.parametrize("is_operand", [False, True])
def test_a_vast_thin_torus_is_a_rod_from_close_by(draw, is_operand):
    ring = torus([0, 0, -1500], 1500, 0.05)
    ring = combined("intersection", ring, sphere(ORIGIN, 9)) if is_operand else ring
    view = {"eye": (0.06, 0.22, 0.5)}
    ours, rod = (levels(draw(staged(each, **view))) for each in (ring, cylinder([-9, 0, 0], [9, 0, 0], 0.05)))
    assert rod.std() > 20 and (abs(ours - rod) <= 2).mean() > 0.995


def random_tree(chance, depth):
    """On a lattice, so that many faces are flush."""
    if not depth or chance.random() < 0.15:
        at, size = [chance.randint(-1, 1) * 0.4 for _ in range(3)], chance.choice([0.4, 0.8])
        shapes = [box(at, 2 * size)] * 3 + [
            sphere(at, size),
            torus(at, size, 0.2),
            cylinder(at, [at[0], 1.2, at[2]], size),
        ]
        return chance.choice(shapes)
    children = [random_tree(chance, depth - 1) for _ in range(chance.randint(2, 3))]
    return combined(chance.choice(["union", "union", "difference", "difference", "intersection"]), *children)


@pytest.mark.parametrize("seed", range(8))
def test_random_trees_match_float64(agreement, seed):
    tree = combined("union", random_tree(Random(seed), 3), sphere([-1.5, 0, 0], 0.3), rotate=TILT)
    assert agreement(staged(tree, size=[64, 48])) > 0.995


def scattered(count, seed):
    """Blocks on a lattice, in no order and in several shades, so that many overlap and many faces are flush."""
    chance = Random(seed)
    places = ([chance.randint(-3, 3) * 0.3 for _ in range(3)] for _ in range(count))
    return [box(at, 0.6, color=0.1 + number % 7 / 8) for number, at in enumerate(places)]


BLOCKS = scattered(40, 1)
CROWDS = {
    "cutters": combined("difference", box(ORIGIN, 1.8), *BLOCKS),
    "nested cutters": combined("difference", box(ORIGIN, 1.8), *(combined("group", *BLOCKS[n::3]) for n in range(3))),
    "a union": combined("union", *BLOCKS),
    "a union of differences": combined(
        "union", *(combined("difference", each, sphere(each["center"], 0.37)) for each in BLOCKS[:12]), *BLOCKS[30:]
    ),
    "an intersection of unions": combined("intersection", combined("group", *BLOCKS), sphere(ORIGIN, 1.1)),
}


@pytest.mark.parametrize("name", CROWDS)
def test_many_operands_in_no_order_match_float64(agreement, name):
    assert agreement(staged(CROWDS[name] | {"rotate": TILT}, size=[48, 36])) > 0.995


def test_the_tables_have_one_structure_even_with_no_boolean():
    scenes = (make_scene({"object": [each]}) for each in (SHAPES["ellipsoid"], CROWDS["a union of differences"]))
    tables = [tables_of(scene).aggregate.primitives.booleans for scene in scenes] + [booleans_of([], 0, {}, id)]
    assert len({signature(replace(each, kinds={})) for each in tables}) == 1


def test_a_glass_union_has_no_inner_faces(draw):
    halves = box([-0.55, 0, 0], [1.1, 1.6, 2]), box([0.55, 0, 0], [1.1, 1.6, 2]), sphere(ORIGIN, 0.7)
    joined, whole = (draw(staged(combined("union", *each, glass=1, rotate=TILT))) for each in (halves, [SLAB]))
    assert (abs(levels(joined) - levels(whole)) <= 1).mean() > 0.999


def test_one_kernel_serves_any_tree(draw):
    scenes = (draw.scene_of(staged(random_tree(Random(seed), seed))) for seed in (2, 3))
    assert len({program_for(scene, 0).graph.digest for scene in scenes}) == 1


def test_both_engines_agree(draw):
    things = SHAPES["difference"] | {"scale": [1, 0.8, 1]}, torus([1, 0, 0], 1, 0.3)
    fused, limbs = (draw(staged(*things, size=[9, 6], bounces=0), engine=engine) for engine in ("fused", "limbs"))
    assert fused.std() > 0.05 and np.array_equal(fused, limbs)


@kernel
def solid_met(origin, direction, aggregate):
    ray = Ray(origin, direction).clamped()
    interaction = SurfaceInteraction.of(aggregate.primitives, ray, aggregate.intersect(ray))
    return interaction.solid, ~interaction.hit.is_back, interaction.object


def test_a_hit_tells_its_solid_and_whether_it_enters():
    bitten = combined("difference", box(ORIGIN, 2), box([1, 0, 0], 1), repeat={"count": 2, "step": [10, 0, 0]})
    aggregate = tables_of(make_scene({"object": [box([20, 0, 0], 1), bitten]})).aggregate
    starts, headings = [-3, 3, 0, 0, 7, 17], [1, -1, 1, -1, 1, 1]
    solid, enters, number = solid_met(
        Vec3(starts, 0, 0), q30.vectors(np.outer(headings, [1, 0, 0])), aggregate, engine="limbs"
    )
    assert len(set(solid.raw[:4])) == 1 and len(set(solid.raw)) == 3
    assert enters.to_bool().tolist() == [True, True, False, False, True, True]
    assert number.raw.tolist() == [1, 1, 1, 1, 1, 0]


GLOWS = {
    "torus": torus(ORIGIN, 0.7, 0.3, rotate=TILT),
    "torus with no hole": torus(ORIGIN, 0.3, 0.7, rotate=TILT),
    "ellipsoid": combined("group", sphere(ORIGIN, 1), scale=[1, 0.4, 0.7], rotate=TILT),
    "boolean": combined("difference", box(ORIGIN, 1.2), sphere([0, -0.6, 0], 0.7), rotate=TILT),
}


def path_traced(*things, **keys):
    speck = torus([0, -9, 0], 1, 1, emit=1e-9), *({**GLOWS[name], "position": [0, -9, 0]} for name in list(GLOWS)[2:])
    scene = make_scene({"renderer": "pathtrace", "object": [*things, *speck, floor(-50)], **keys})
    return render(scene).linear.to_float()


@pytest.mark.parametrize("name", GLOWS)
def test_a_glowing_shape_lights_a_floor_by_the_solid_angle_that_it_covers(name):
    glow = combined("group", GLOWS[name], position=[0.5, 1.6, 0], scale=0.9, emit=1, color=0)
    reach = np.tan(np.radians(70))
    x, y = (np.indices((200, 200)) + 0.5) / 100 * reach - reach
    seen = trace({"size": [200, 200], "camera": camera(ORIGIN, [0, 1, 0], 140), "object": [glow]})[..., 0]
    expected = (seen * (reach / 100) ** 2 / (1 + x * x + y * y) ** 2 / np.pi).sum()
    view = camera([-1, 0.1, 0], ORIGIN, 0.01)
    lit = path_traced(floor(color=1), glow, size=[4, 4], samples=8192, bounces=0, camera=view)
    assert lit.mean() == pytest.approx(expected, rel=0.015)


def test_no_light_leaks_into_a_closed_hollow():
    room = combined("difference", box(ORIGIN, 4), box(ORIGIN, 3.8), sphere([1, 0, 0], 0.95), rotate=TILT, color=1)
    assert not path_traced(room, size=[64, 64], samples=16, background=1000).any()


def test_white_shapes_vanish_in_an_even_light():
    things = combined("group", GLOWS["torus"], GLOWS["boolean"] | {"scale": [1, 0.7, 1]}, color=1, position=[0, 0, -2])
    light = path_traced(things, floor(-1, color=1), size=[16, 16], samples=256, bounces=30, background=0.5)
    assert light.mean() == pytest.approx(0.5, rel=0.005)
