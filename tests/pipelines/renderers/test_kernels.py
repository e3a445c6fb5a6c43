"""The general kernels give the bits of the special ones, and are used while a special one would not repay itself."""

import threading
from random import Random

import imagecodecs
import numpy as np
import pytest

from pipelines import load_scene, make_scene
from pipelines.examples import ROOT, golden
from pipelines.looks.tones import NEUTRAL
from pipelines.renderers import kernels, pathtrace, raytrace
from pipelines.renderers.finish import finish_for
from pipelines.runtime.finish import NO_FINISH
from pipelines.scene import RaytraceScene
from pipelines.scene.lowering import lower
from tests.pipelines.renderers import test_faces as faces
from tests.pipelines.renderers.scene_files import box, combined, cone, cylinder, floor, lamp, sphere, spot, sun, torus
from tests.pipelines.renderers.test_layers import cards
from tests.pipelines.renderers.test_model_materials import CORNERS, LEVELS, card, matte
from tools.gltf_writer import GltfWriter
from vecfix import Fix, Vec3, kernel

TRACERS = {"raytrace": raytrace.TRACER, "pathtrace": pathtrace.TRACER}


def toon(folder):
    """A hull holds a normal-mapped mirror with a decal, and a cube of coloured glass."""
    writer, volume = GltfWriter(), {"thicknessFactor": 1, "attenuationDistance": 1, "attenuationColor": [0.5] * 3}
    parts = [
        faces.solid(writer, faces.cube(2.2), matte(faces.BLACK), True),
        faces.bumpy(writer, LEVELS, {"pbrMetallicRoughness": {"roughnessFactor": 0.1}}),
        card(writer, matte((1, 1, 1, 0.5), alphaMode="BLEND", extensions=faces.CLEAR), CORNERS / 2),
        faces.solid(writer, faces.cube(0.5), matte(extensions=faces.CLEAR | {"KHR_materials_volume": volume})),
    ]
    return faces.saved(folder, writer, *parts, position=[0.5, 1, 1], scale=0.6)


def random_scene(seed, folder, size):
    """Each has a few features, so that most of what the general kernel can do is unused."""
    dice = Random(seed)

    def some(options, chance=0.25):
        return {key: value for key, value in options.items() if dice.random() < chance}

    def color():
        return [dice.random() for _ in range(3)] if is_color else dice.random()

    def surface():
        pattern = {"colors": [color(), color()], "size": 0.4}
        patterns = [{name: pattern} for name in ("checker", "stripes", "noise", "marble")]
        paint = dice.choice([*patterns, {"texture": str(next((ROOT / "textures").glob("*.png")))}])
        return (paint if dice.random() < 0.2 else {"color": color()}) | some(looks, 0.6)

    def solid(x):
        at, top = [x, 0.6, 0], [x, 1.2, 0.2]
        round_ = sphere(at, 0.6), torus(at, 0.5, 0.2), cylinder([x, 0, 0], top, 0.4), cone([x, 0, 0], top, 0.5)
        cut = combined("difference", box(at, 1), sphere([x, 1, 0.3], 0.5))
        stretched = combined("group", sphere([0, 0, 0], 0.5), position=at, scale=[1, 1.5, 0.7])
        model = {"type": "mesh", "file": str(ROOT / "meshes" / "penguin.glb"), "fit": 1.4, "position": at}
        return dice.choice([*round_, box(at, 1, rotate=[0, 30, 0]), cut, stretched, model]) | surface()

    is_color, is_path = dice.random() < 0.5, seed % 3 == 2
    looks = some({"glass": 0.9, "reflect": 0.4, "metal": 0.7, "roughness": 0.3, "highlight": 1, "emit": 0.7})
    looks |= some({"shadow": False})
    objects = [*map(solid, range(-1, dice.randrange(3))), *[floor(**surface())] * (dice.random() < 0.7)]
    if dice.random() < 0.25:
        objects.append(cards(folder, 2, [0.9, 0.9, 0.9, 0.4], dice.choice(["BLEND", "MASK"]), scale=0.1))
    objects += [toon(folder)] if seed % 4 == 1 else []
    objects += [sphere([x / 8 - 2, 0.1, 1], 0.1) for x in range(30 * (dice.random() < 0.15))]
    lights = some(
        {1: sun(), 2: lamp([2, 3, 2], 40) | ({"range": 5} if seed % 2 else {}), 3: spot([-2, 4, 1], [0, 0, 0], 25, 90)},
        0.5,
    )
    view = dice.choice([{}, {"projection": "orthographic", "span": 3}, {"aperture": 0.1} if is_path else {}])
    fog = {"color": color(), "distance": 9} | some({"top": 1}, 0.5)
    keys = some({"ambient": 0.1, "fog": fog, "transparent": True, "samples": 2})
    keys |= dice.choice([{}, {"background": color()}, {"sky": {"zenith": color(), "horizon": 0.8}}])
    keys |= {"renderer": "pathtrace", "samples": 1 + seed % 2, "bounces": 2} if is_path else {"bounces": 2}
    keys |= {"denoise": True, "samples": seed} if seed % 6 == 2 else {}
    for each in objects[:4]:
        each |= some({"visible": {0: False, 1: True}}, 0.15)
    if seed % 4 == 1:
        sky = np.random.default_rng(seed).random((4, 8, 3 if is_color else 1)) ** -6 * np.ones(3) / 100
        (folder / "sky.hdr").write_bytes(imagecodecs.rgbe_encode(sky.astype(np.float32)))
        keys["sky"] = {"file": "sky.hdr", "rotate": 70}
    lights |= some({4: sun([1, -1, 0]) | {"angle": 5}, 5: lamp([-2, 2, 2], 20) | {"radius": 0.3}})
    if seed % 6 == 2:
        lights |= {
            10 + n: spot([n - 4, 3, 1], [0, 0, n], 40, 9) if seed % 4 else sun([n, -9, 1], 0.2) for n in range(9)
        }
    camera = {"position": [1, 2, 4], "look_at": [0, 0.5, 0], **view}
    return make_scene({"size": size, "camera": camera, "object": objects, "light": [*lights.values()], **keys}, folder)


def both_ways(scene, planes, engine):
    tracer, job, pixels = (
        TRACERS[scene.renderer],
        (lower(scene), planes, finish_for(scene, lambda: NEUTRAL)[0]),
        [*map(range, scene.size)],
    )
    general, special = tracer.general(*job), tracer.special(*job)
    assert general.planes == special.planes
    return general.run(*pixels, "fused"), special.run(*pixels, engine)


@pytest.mark.parametrize("seed", range(9))
def test_the_general_kernel_gives_the_bits_of_the_special_one(seed, tmp_path):
    scene = random_scene(seed, tmp_path, [20, 12])
    engine = "limbs" if seed % 4 == 3 else "fused"
    np.testing.assert_array_equal(*both_ways(scene, scene.planes[: seed % 7], engine))


@pytest.mark.parametrize("name", ["spheres.toml", "nightcap.toml", "penguins.toml", "cornell.toml"])
def test_a_special_kernel_gives_the_recorded_bits(name, monkeypatch):
    monkeypatch.setenv("VECFIX_SPECIALISE", "1")
    assert golden.digests(ROOT / name) == golden.recorded()[name]


def test_each_tracer_has_one_general_kernel(tmp_path):
    scenes = [load_scene(path).at(0) for path in ROOT.glob("*.toml")] + [make_scene({})]
    scenes += [random_scene(seed, tmp_path, [4, 4]) for seed in range(30)]
    traced = [(each, TRACERS[each.renderer]) for each in scenes if isinstance(each, RaytraceScene)]
    assert len({tracer.general(lower(each), (), NO_FINISH).graph for each, tracer in traced}) == len(TRACERS)


@kernel
def flat(x, y, is_general, objects):
    return {"light": Vec3(1, 1, 1) if is_general else Fix(objects)}


def flat_arguments(world, planes, finish):
    return world.is_general, 0 if world.is_general else len(world.primitives)


def test_a_special_kernel_is_compiled_for_the_first_picture_and_for_enough_work(tmp_path, monkeypatch):
    monkeypatch.setenv("VECFIX_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("VECFIX_SPECIALISE", raising=False)

    def is_special(objects, frames=1, size=64):
        world = lower(make_scene({"size": [size, size], "object": [floor()] * objects}))
        return not kernels.Tracer(flat, flat_arguments).soonest(world, (), NO_FINISH, frames).kept

    assert [is_special(1), is_special(2), is_special(1)] == [True, False, True]
    assert [is_special(2, frames=10**5), is_special(2), is_special(3, size=4096)] == [True, True, True]

    before = set(threading.enumerate())
    assert not is_special(4, frames=0, size=4096)
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert is_special(4)

    monkeypatch.setenv("VECFIX_SPECIALISE", "1")
    assert is_special(5)
