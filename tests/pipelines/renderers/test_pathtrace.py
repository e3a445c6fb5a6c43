"""The path tracer's light, against closed forms, float64 integrals and the ray tracer."""

import itertools
import math
import re

import numpy as np
import pytest

from pipelines import load_scene, render
from pipelines.errors import PipelineError
from tests.pipelines.renderers.scene_files import box, camera, cylinder, floor, lamp, plane, sphere, sun, write_scene

CUBE_FACES = "f 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\nf 2 6 8 4\n"
AT_THE_ORIGIN = camera([0, 0.3, 3], [0, 0, 0], 0.01)
OUTSIDE = camera([0, 1, 5], [0, 0, 0], 12)


@pytest.fixture
def light(tmp_path):
    corners = "".join(f"v {x} {y} {z}\n" for x, y, z in itertools.product([-0.5, 0.5], repeat=3))
    (tmp_path / "cube.obj").write_text(corners + CUBE_FACES)

    def rendered(*objects, **keys):
        document = {"renderer": "pathtrace", "size": [16, 4], "samples": 1024, "object": objects} | keys
        return render(load_scene(write_scene(tmp_path / "scene.toml", document))).linear.to_float()

    return rendered


def cube(center, size, **rest):
    return {"type": "mesh", "file": "cube.obj", "position": center, "scale": size, **rest}


def midpoints(count):
    return (np.arange(count) + 0.5) / count


def panel_factor(half_x, half_z, height):
    """The form factor of a level rectangle, from a point under its centre."""
    a, b = math.hypot(half_x, height), math.hypot(half_z, height)
    return 2 / math.pi * (half_x / a * math.atan(half_z / a) + half_z / b * math.atan(half_x / b))


def ggx(view, towards, alpha):
    """Reflectance times cosine, on a floor, for light that meets one facet."""

    def unmasked(cosine):
        return 2 * cosine / (cosine + np.sqrt(alpha**2 + (1 - alpha**2) * cosine**2))

    facet = view + towards
    upright = facet[..., 1] / np.linalg.norm(facet, axis=-1)
    density = alpha**2 / (np.pi * (1 + (alpha**2 - 1) * upright**2) ** 2)
    return density * unmasked(view[1]) * unmasked(towards[..., 1]) / (4 * view[1])


def hemisphere():
    """Directions, and the solid angle of each."""
    tilt, turn = np.meshgrid(midpoints(500) * np.pi / 2, midpoints(500) * 2 * np.pi)
    towards = np.stack([np.sin(tilt) * np.cos(turn), np.cos(tilt), np.sin(tilt) * np.sin(turn)], axis=-1)
    return towards, np.sin(tilt) * np.pi**2 / 500**2


def rough(view, towards, alpha):
    """With the rest of the light spread evenly."""
    directions, angles = hemisphere()
    return ggx(view, towards, alpha) + (1 - (ggx(view, directions, alpha) * angles).sum()) * towards[..., 1] / np.pi


@pytest.mark.parametrize("finish", [{}, {"reflect": 1}, {"glass": 1}, {"reflect": 0.3, "metal": 0.3}], ids=str)
def test_a_white_ball_vanishes_in_a_furnace(light, finish):
    picture = light(sphere([0, 0, 0], 1, color=1, **finish), background=1, bounces=30, camera=OUTSIDE)
    assert picture == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize("finish", [{}, {"reflect": 1}, {"glass": 1}], ids=str)
def test_a_coarse_smooth_mesh_vanishes_in_a_furnace(light, finish, tmp_path):
    corners = "".join(f"v {x} {y} {z}\nvn {x} {y} {z + 0.1}\n" for x, y, z in itertools.product([-1, 1], repeat=3))
    (tmp_path / "cube.obj").write_text(corners + re.sub(r"(\d)", r"\1//\1", CUBE_FACES))
    picture = light(cube([0, 0, 0], 1, color=1, **finish), background=1, bounces=30, camera=OUTSIDE)
    assert picture.mean() == pytest.approx(1, rel=0.01)


def test_a_white_hollow_vanishes_in_a_furnace(light):
    walls = [box([x, 0, 0], [0.1, 2, 2], color=1) for x in (-1, 1)] + [box([0, 0, -1], [2, 2, 0.1], color=1)]
    scene = *walls, floor(-1, color=1)
    assert light(*scene, background=1, bounces=30, camera=OUTSIDE).mean() == pytest.approx(1, rel=0.01)
    assert light(*scene, background=1, bounces=0, camera=OUTSIDE).mean() < 0.8


@pytest.mark.parametrize(
    ("radius", "height", "emit"), [(1, 1.5, 2), (0.1, 2, 300), (0.01, 4, 32767), (900, 1000, 32767), (1, 2, 0.002)]
)
def test_a_glowing_ball_over_a_floor(light, radius, height, emit):
    picture = light(floor(color=0.5), sphere([0, height, 0], radius, emit=emit, color=0), camera=AT_THE_ORIGIN)
    assert picture.mean() == pytest.approx(0.5 * emit * (radius / height) ** 2, rel=0.005, abs=2**-17)


@pytest.mark.parametrize("solid", [box, cube])
@pytest.mark.parametrize(("x", "z", "emit"), [(1, 2, 1), (0.01, 0.02, 30000)])
def test_a_glowing_block_over_a_floor(light, solid, x, z, emit):
    glowing = solid([0, 1 + x / 2, 0], [x, x, z], emit=emit, color=0)
    picture = light(floor(color=0.5), glowing, camera=AT_THE_ORIGIN)
    assert picture.mean() == pytest.approx(0.5 * emit * panel_factor(x / 2, z / 2, 1), rel=0.01)


def test_a_glowing_rod_over_a_floor(light):
    upright = cylinder([0, 1, 0], [0, 2, 0], 0.5, emit=4, color=0)
    assert light(floor(color=0.5), upright, camera=AT_THE_ORIGIN).mean() == pytest.approx(2 * 0.25 / 1.25, rel=0.01)
    level = cylinder([-30, 1, 0], [30, 1, 0], 0.25, emit=4, color=0)
    assert light(floor(color=0.5), level, camera=AT_THE_ORIGIN).mean() == pytest.approx(2 * 0.25, rel=0.01)


@pytest.mark.parametrize("solid", [box, cube, cylinder])
def test_a_vast_emitter_does_not_shadow_itself(light, solid):
    def mean(scale):
        at, glow = np.array([0.5, 1, 0.2]) * scale, {"emit": 1, "color": 0}
        thing = (
            cylinder(at, at * [-1, 1, -2], scale / 2, **glow)
            if solid is cylinder
            else solid(at, scale, rotate=[10, 20, 30], **glow)
        )
        return light(floor(color=1), thing, camera=camera([0, 0.01, 0.1], [0, 0, 0], 0.01)).mean()

    assert mean(1000) == pytest.approx(mean(1), rel=0.002)


def test_unlike_emitters_add_up(light):
    balls = [([0, 3, 0], 1, 0.5), ([2, 1, 0], 0.02, 9000), ([-2, 2, 0], 0.5, 10), ([0, -50, 0], 20, 1)]
    expected = sum(emit * radius**2 * max(at[1], 0) / math.hypot(*at) ** 3 for at, radius, emit in balls)
    objects = [sphere(at, radius, emit=emit, color=0) for at, radius, emit in balls]
    assert light(floor(color=1), *objects, camera=AT_THE_ORIGIN).mean() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("solid", [box, cube, sphere])
@pytest.mark.parametrize("bounces", [0, 2, 30])
def test_a_closed_glowing_room_sums_a_geometric_series(light, solid, bounces):
    picture = light(solid([0, 0, 0], 4, emit=0.25, color=0.7), bounces=bounces, samples=512)
    assert picture.mean() == pytest.approx(0.25 * (1 - 0.7 ** (bounces + 2)) / 0.3, rel=0.01)


def test_darks_are_kept_even_beside_a_bright_light(light):
    def mean(scale, *others):
        room = box([0, 0, 0], 4, color=0.8), sphere([0, 1, 1], 0.2, emit=20 * scale)
        return light(*room, *others, light=[lamp([1, 0, 0], scale)]).mean() / scale

    assert mean(0.001) == pytest.approx(mean(1), rel=0.005)
    assert mean(0.001, plane([0, 9, 0], [0, 1, 0], emit=30000)) == pytest.approx(mean(1), rel=0.015)


def test_the_most_samples_of_the_brightest_light_add_up(light):
    assert (light(background=32767, samples=32768) == 32767).all()
    assert light(box([0, 0, 0], 4, emit=32767, color=0.9), samples=32768, size=[1, 1]) > 32767


def test_direct_light_is_the_ray_tracers(light):
    objects = floor(-1, color=[0.8, 0.4, 0.2]), sphere([0, 0, 0], 1)
    keys = {"light": [sun(), lamp([2, 3, 2], 20)], "ambient": 0.1, "camera": camera([0, 4, 5], [0, 0, 0], 40)}
    keys |= {"size": [24, 16], "bounces": 0}
    ours, theirs = light(*objects, **keys), light(*objects, **keys, renderer="raytrace")
    assert ours == pytest.approx(theirs, abs=0.01)
    assert ours.mean() == pytest.approx(theirs.mean(), rel=0.0005)


@pytest.mark.parametrize("roughness", [0.3, 0.6, 1])
@pytest.mark.parametrize("eye", [[0, 3, 0.5], [0, 0.5, 3]])
def test_rough_metal_reflects_what_ggx_integrates_to(light, roughness, eye):
    towards, angles = hemisphere()
    shares = 0.5 * rough(eye / np.linalg.norm(eye), towards, roughness**2) * angles
    metal, view = floor(metal=1, roughness=roughness, color=0.5), camera(eye, [0, 0, 0], 0.01)
    assert light(metal, background=1, camera=view).mean() == pytest.approx(shares.sum(), rel=0.005)

    center = np.multiply(eye, [1, 1, -1])
    is_lit = towards @ center > math.sqrt(center @ center - 0.45**2)
    picture = light(metal, sphere(center, 0.45, emit=10, color=0), camera=view)
    assert picture.mean() == pytest.approx(10 * shares[is_lit].sum(), rel=0.015)


@pytest.mark.parametrize("roughness", [0.02, 0.2, 0.45, 0.7, 0.9, 1])
@pytest.mark.parametrize("height", [0.003, 0.1, 1, 30])
def test_rough_white_metal_keeps_its_light(light, roughness, height):
    metal, view = floor(metal=1, roughness=roughness, color=1), camera([0, height, 1], [0, 0, 0], 0.01)
    assert light(metal, background=0.5, camera=view, samples=64).mean() == pytest.approx(0.5, rel=0.002)
    ball = sphere([0, 100, 0], 60, emit=0.5, color=0)  # it hides as much light as it gives, and that is sampled
    assert light(metal, ball, background=0.5, camera=view, samples=256).mean() == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize("roughness", [0.05, 0.3, 1])
def test_the_sun_gleams_on_a_rough_coat(light, roughness):
    eye, towards = np.array([0, 0.6, 0.8]), np.array([0.002, 0.6, -0.8])
    coat = floor(reflect=1, roughness=roughness, color=0)
    picture = light(coat, light=[sun(-towards, 0.1)], camera=camera(eye, [0, 0, 0], 0.01), size=[1, 1])
    lobe = ggx if roughness < 0.1 else rough  # too narrow for the quadrature, and it masks next to nothing
    assert picture == pytest.approx(0.1 * lobe(eye, towards / np.linalg.norm(towards), roughness**2), rel=0.005)


def test_a_pane_passes_what_fresnel_says_in_its_own_colour(light):
    pane, wall = box([0, 0, -2], [9, 9, 0.1], glass=1, color=0.9), plane([0, 0, -5], [0, 0, 1], emit=1, color=0)
    picture = light(pane, wall, camera=camera([0, 0, 0], [0, 0, -1], 1))
    assert picture.mean() == pytest.approx((0.96 * 0.9) ** 2 / (1 - 0.04**2), rel=0.005)


@pytest.mark.parametrize("scale", [1, 0.01])
@pytest.mark.parametrize("focus", [2, 4, 8, None])
def test_a_lens_blurs_an_edge_by_its_circle_of_confusion(light, focus, scale):
    lens = camera([0, 0, 0], [0, 0, -3 * scale], 1, aperture=0.2 * scale) | ({"focus": focus * scale} if focus else {})
    screen = box([5 * scale, 0, -4 * scale], [10 * scale, 10 * scale, 0.001], color=0)
    [row] = light(screen, background=1, camera=lens, size=[8, 1], samples=4096)
    places = (midpoints(800) - 0.5) * 8 * 8 * math.tan(math.radians(0.5))
    reach = np.clip(places / max(0.2 * abs(4 / (focus or 3) - 1), 1e-9), -1, 1)
    uncovered = (np.arccos(reach) - reach * np.sqrt(1 - reach**2)) / np.pi
    assert row == pytest.approx(uncovered.reshape(8, -1).mean(axis=1), abs=0.025)


def test_an_aperture_needs_something_to_focus_on(light):
    with pytest.raises(PipelineError, match=r"camera\.aperture: needs a focus or a look_at"):
        light(camera={"aperture": 0.1})


@pytest.mark.parametrize(
    "keys",
    [
        {"seed": 1},
        {"camera": {"aperture": 1}},
        {"camera": {"focus": 1}},
    ],
    ids=str,
)
def test_the_ray_tracer_refuses_its_keys_by_name(light, keys):
    with pytest.raises(PipelineError, match='renderer = "pathtrace" can'):
        light(renderer="raytrace", **keys)
