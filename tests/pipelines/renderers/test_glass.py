"""Media, coincident faces and shadows through glass, against float64 and closed forms."""

import numpy as np
import pytest

from tests.pipelines.renderers.scene_files import box, camera, checker, combined, floor, lamp, plane, sphere, sun
from tests.pipelines.renderers.staging import agreement, cube, drawn, in_float64
from tests.pipelines.renderers.test_pathtrace import panel_factor

VIEW = camera([2.3, 3.5, 5], [0, 1.2, 0], 36)
GROUND = floor(checker=checker(1.3))
SLAB = box([0, -0.5, 0], [12, 1, 12], checker=checker(1.3))  # where glass would show a horizon of sub-pixel squares
CLEAR, AMBER = {"glass": 1}, {"glass": 1, "color": [1, 0.8, 0.5]}
# Out of sight, they give every scene the same features, and so the same kernel.
FAR = [0, -40, 60]
EXTRAS = [box(FAR, 1, checker=checker(), emit=[0.001, 0, 0]), cube(FAR, 1), plane([0, -99, 0], [0, 1, 0], color=0)]
EXTRAS.append(sphere([90, -90, 90], 100, ior=1, **CLEAR))  # its box holds the camera


@pytest.fixture
def draw(tmp_path):
    return lambda document, **how: drawn(tmp_path, document, **how)


def staged(*objects, **keys):
    lights = [sun(), lamp([-2, 5, 3], 20)]
    scene = {"size": [96, 64], "background": 0.4, "ambient": 0.1, "bounces": 5, "camera": VIEW, "light": lights}
    return scene | {"object": [*objects, *EXTRAS]} | keys


def tumbler(water):
    cavity = box([0, 1.4, 0], [1.6, 2, 1.6])
    return combined("difference", box([0, 1, 0], 2), cavity, **CLEAR), water(
        [0, 0.9, 0], [1.6, 1, 1.6], ior=1.33, **AMBER
    )


NESTED = SLAB, sphere([0, 1.5, 0], 1.4, **CLEAR), sphere([0, 1.5, 0], 0.7, ior=1, **CLEAR)
ROOM = GROUND, box([1, 2, 2], [6, 4, 8], ior=1.33, **CLEAR), sphere([0, 1.2, 0], 1, ior=1, **CLEAR)
CASES = {
    f"{a.__name__} on {name} {b.__name__}": staged(
        GROUND, a([0, 1.75, 0], 1.5, **AMBER), b([0, 0.5, 0], [2.5, 1, 2.5], **keys)
    )
    for a in (box, cube)
    for b in (box, cube)
    for name, keys in (("an opaque", {"color": [0.2, 0.5, 0.8]}), ("a glass", {"glass": 1, "ior": 1.2, "color": 0.9}))
} | {
    "on a plane": staged(GROUND, box([-0.9, 0.75, 0], 1.5, **CLEAR), cube([1, 0.75, 0], 1.5, **AMBER)),
    "on a glass plane": staged(floor(ior=1.33, **CLEAR), floor(-1, checker=checker()), box([0, 1, 0], 2, **AMBER)),
    "water in a tumbler": staged(GROUND, *tumbler(box), bounces=7),
    "a mesh of water in a tumbler": staged(GROUND, *tumbler(cube), bounces=7),
    "a bubble": staged(*NESTED),
    "an opaque core flush with the top": staged(GROUND, box([0, 1, 0], 2, **CLEAR), cube([0, 1.5, 0], 1, color=0.3)),
    "overlapping": staged(GROUND, sphere([-0.5, 1.2, 0], 1, **AMBER), cube([0.5, 1.2, 0], 1.5, glass=0.8, ior=1.2)),
    "a camera in glass": staged(*ROOM),
    "a camera in a bubble in a mesh": staged(
        SLAB, cube([1, 2, 2], [6, 4, 8], **CLEAR), sphere([2, 3.4, 4.8], 0.5, ior=1, **CLEAR), ROOM[2]
    ),
    "a camera under water": staged(floor(), floor(5.5, ior=1.33, **CLEAR), ROOM[2]),
    "parallel rays that start in glass and out": staged(
        camera=camera([0.2, 1.9, 1], [0, 1.5, 0], 36, projection="orthographic", span=3), object=NESTED, light=[sun()]
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_picture_matches_float64(draw, name):
    assert agreement(draw(CASES[name]), in_float64(CASES[name])) >= 0.995


@pytest.mark.parametrize(("scale", "at"), [(0.01, 0), (100, 0), (1, 1500)], ids=["tiny", "huge", "far"])
@pytest.mark.parametrize("solid", [box, cube])
def test_turned_glass_meets_a_box_at_any_scale_and_place(draw, solid, scale, at):
    stack = solid([0, 0.75, 0], 1.5, **AMBER), box([0, -0.5, 0], [2.5, 1, 2.5], color=[0.2, 0.5, 0.8])
    eye, target = (np.multiply(each, scale) + at for each in ([2.3, 3.5, 5], [0, 0.2, 0]))
    scene = staged(camera=camera(eye, target, 36), light=[sun(), lamp(FAR, 0)])

    def placed(*things):
        group = combined("group", *things, scale=scale, rotate=[10, 25, -15], position=[at] * 3)
        return scene | {"object": [group, *EXTRAS]}

    assert agreement(draw(placed(*stack)), in_float64(placed(box([0, 0.75, 0], 1.5, **AMBER), stack[1]))) >= 0.995


@pytest.mark.parametrize("inner", [sphere, cube])
def test_glass_inside_the_same_glass_is_invisible(draw, inner):
    cores = [inner([0, 1.5, 0], 0.1 * n, **CLEAR) for n in range(2, 9)]
    assert agreement(draw(staged(*NESTED[:2], *cores)), draw(staged(*NESTED[:2]))) >= 0.995


def test_two_turned_halves_are_one_block(draw):
    def block(*parts):
        return draw(staged(GROUND, combined("group", *parts, rotate=[20, 30, 10], position=[0, 1.6, 0], **CLEAR)))

    halves = box([0, 0.5, 0], [2, 1, 2]), cube([0, -0.5, 0], [2, 1, 2])
    assert agreement(block(*halves), block(box([0, 0, 0], 2))) >= 0.995


@pytest.mark.parametrize("renderer", ["raytrace", "pathtrace"])
def test_both_engines_agree(draw, renderer):
    scene = CASES["box on a glass cube"] | {"size": [4, 3], "bounces": 1, "renderer": renderer, "samples": 1}
    assert np.array_equal(draw(scene), draw(scene, engine="limbs"))


def on_the_floor(*objects, **keys):
    """The light on a dark floor, which sends next to none back up."""
    view = camera([0, 0.3, 1], [0, 0, 0], 0.01)
    keys = {"size": [8, 4], "samples": 1, "camera": view, "background": 0, "ambient": 0} | keys
    return staged(floor(color=0.01), *objects, **keys)


@pytest.mark.parametrize("renderer", ["raytrace", "pathtrace"])
@pytest.mark.parametrize("pane", [box, cube])
@pytest.mark.parametrize(("degrees", "reflectance"), [(0, 0.04), (45, 0.0502), (70, 0.171)])
def test_a_pane_passes_the_sun_by_fresnels_transmittance(draw, renderer, pane, degrees, reflectance):
    sine, cosine = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
    lights = [sun([sine, -cosine, 0], 100 * np.pi), lamp([0, 9, 0], 0)]
    seen = draw(on_the_floor(pane([0, 1, 0], [20, 0.1, 20], **AMBER), light=lights, renderer=renderer))
    assert seen.mean((0, 1)) == pytest.approx(cosine * np.square(AMBER["color"]) * (1 - reflectance) ** 2, rel=0.005)


def traced(*objects, **keys):
    keys = {"renderer": "pathtrace", "samples": 1024, "bounces": 30, "light": [sun(intensity=0), lamp(FAR, 0)]} | keys
    return on_the_floor(*objects, **keys)


def test_a_glow_behind_glass_counts_once(draw):
    glow, pane = (
        box([0, 3.5, 0], [4, 3, 4], emit=1 / panel_factor(2, 2, 1.99), color=0),
        box([0, 1, 0], [20, 0.01, 20], **CLEAR),
    )
    patch = box([0, -0.24, 0], 0.5, color=1)  # white, so that few paths end by roulette
    assert draw(traced(patch, glow, pane, samples=4096)).mean() == pytest.approx(0.91, rel=0.015)  # less at a slant
    assert draw(traced(patch, glow, pane | {"ior": 1}, samples=4096, bounces=0)).mean() == pytest.approx(1, rel=0.015)


def test_touching_and_nested_glass_vanishes_in_a_furnace(draw):
    things = [box([0, 1, 0], 2, **CLEAR), cube([0, 2.5, 0], 1, ior=2, **CLEAR), sphere([0, 1, 0], 0.7, ior=1, **CLEAR)]
    scene = traced(background=1, camera=VIEW, samples=256)
    scene["object"] = [floor(color=1), *things, *scene["object"][1:]]
    assert draw(scene).mean() == pytest.approx(1, rel=0.02)


def test_a_path_from_a_lens_in_glass_knows_it(draw):
    """Head on, a bubble's two faces each mirror 4%, and a ball of the same glass mirrors nothing."""

    def seen(ior):
        things = (
            sphere([0, 0, 0], 9, **CLEAR),
            sphere([0, 0, -3], 1, ior=ior, **CLEAR),
            sphere([0, 0, -6], 1, emit=1, color=0),
        )
        return draw(traced(object=things, light=[], camera=camera([0, 0, 0], [0, 0, -3], 0.01, aperture=0.01))).mean()

    assert (seen(1.5), seen(1)) == pytest.approx((1, 0.96 / 1.04), rel=0.01)
