"""Seeded random `raytrace` scenes, out to every limit that the loader accepts, render without a fault."""

from contextlib import suppress
from random import Random

import numpy as np
import pytest
from PIL import Image

from pipelines import SceneError, load_scene, make_scene, render
from tests.pipelines.renderers.float_tracer import X, Y
from tests.pipelines.renderers.scene_files import (
    box,
    camera,
    checker,
    combined,
    cone,
    cylinder,
    lamp,
    plane,
    sphere,
    spot,
    sun,
    torus,
    write_scene,
)


class Dice(Random):
    """Draws values that favour the ends of their ranges, and places that favour what is already there."""

    def __init__(self, seed):
        super().__init__(seed)
        self.scale = self.choice([0.01, 3, 3, 100, 2000])
        self.origin = np.array([self.choice([0, 0, 2000, -2000]) for _ in range(3)])
        self.landmarks = [self.origin.astype(float)]

    def between(self, least, most):
        return self.choice([least, most, least * (most / least) ** self.random()])

    def share(self):
        return self.choice([0, 1, 0.001, 0.999, round(self.random(), 3)])

    def brightness(self):
        return self.choice([0, 1, 32767, self.between(0.001, 32767)])

    def length(self):
        return self.choice([self.between(0.001, 2000), self.scale, self.scale * self.uniform(0.1, 1)])

    def direction(self):
        parts = [self.choice([0, 0, 1, -1, 0.001, 2000, self.uniform(0.1, 1)]) for _ in range(3)]
        return parts if any(parts) else self.direction()

    def place(self):
        nearby = self.origin + [self.uniform(-2, 2) * self.scale for _ in range(3)]
        corner = np.array([self.choice([-2000.0, 2000.0]) for _ in range(3)])
        landmark = self.choice(self.landmarks)
        self.landmarks.append(self.choice([nearby, nearby, corner, landmark, landmark]).clip(-2000, 2000))
        return self.landmarks[-1]

    def place_apart_from(self, other):
        place = self.choice([self.place(), (other + self.choice([-0.0011, 0.0011]) * Y).clip(-2000, 2000)])
        return place if np.linalg.norm(place - other) > 0.00105 else self.place_apart_from(other)

    def shape(self, kind):
        at, size = self.place(), self.length()
        rotate = [self.choice([0, 0, 45, 90, self.uniform(-360, 360)]) for _ in range(3)]
        self.landmarks.append(at + size * X)  # on the sphere, on an unturned box, or on an upright cylinder's rim
        if kind is sphere:
            return sphere(at, size, rotate=rotate)
        if kind is box:
            return box(at, [min(2 * size, 2000), self.length(), self.length()], rotate=rotate)
        if kind is cylinder:
            return cylinder(at, self.place_apart_from(at), size)
        if kind is torus:
            return torus(at, size, self.choice([size, self.length()]), rotate=rotate)
        if kind is cone:
            return cone(at, self.place_apart_from(at), size, top_radius=self.choice([0, size, self.length()]))
        return plane(at, self.direction())

    def assembly(self, depth=2):
        """A group or a boolean that the loader accepts."""
        kinds = [self.choice([sphere, plane, box, cylinder, cone, torus]) for _ in range(self.randint(1, 3))]
        objects = [self.assembly(depth - 1) if depth and self.random() < 0.4 else self.shape(kind) for kind in kinds]
        thing = combined(self.choice(["group", "union", "difference", "intersection"]), *objects)
        factors = [self.choice([1, -1]) * self.choice([1, 1, 0.5, self.between(1e-6, 1e6)]) for _ in range(3)]
        keys = {"scale": self.choice([factors, factors[0]]), "rotate": self.direction(), "position": self.place()}
        for key, value in keys.items():
            with suppress(SceneError):
                make_scene({"object": [thing | {key: value}]})
                thing[key] = value
        return thing

    def assemblies(self):
        """Every shape is an operand, and one is stretched."""
        every = [self.shape(kind) for kind in (sphere, plane, box, cylinder, cone, torus)]
        self.shuffle(every)
        oval = combined("group", sphere([0, 0, 0], 1), scale=[self.length() for _ in range(2)] + [0.7])
        things = combined(self.choice(["union", "difference", "intersection"]), *every), oval
        things += combined("union", self.assembly()), self.assembly(depth=0)
        looks = {"texture": "noise.png"}, {}, *[{"checker": checker(self.length())}] * 2
        return [thing | self.material() | look for thing, look in zip(things, looks, strict=True)]

    def material(self):
        keys = {"reflect": self.share(), "glass": self.share(), "ior": self.between(1, 4), "emit": self.brightness()}
        return keys | {"highlight": self.share(), "shadow": self.random() < 0.8}

    def with_effects(self, document):
        """Glass of every pattern, with some around the camera; a spot light, a sky and fog."""
        patterns = [{key: checker(self.length())} for key in ("checker", "stripes", "noise", "marble")]
        patterns.append({"checker": checker(self.length()) | {"fade": True}})
        shapes = [sphere(document["camera"]["position"], self.length())]
        shapes += [self.shape(self.choice([plane, box])) for _ in patterns[1:]]
        clear = {"shadow": False, "glass": self.share() or 0.5}
        things = [shape | self.material() | each | clear for shape, each in zip(shapes, patterns, strict=True)]
        at = self.place()
        beam = spot(at, self.place_apart_from(at), self.between(0.01, 180), self.brightness(), softness=self.share())
        return document | {
            "object": document["object"] + things,
            "light": [*document["light"], beam],
            "sky": {key: self.brightness() for key in ("zenith", "horizon", "nadir")},
            "fog": {"color": self.brightness(), "distance": self.choice([2000, self.length()]), "top": self.place()[1]},
        }

    def scene(self, materials, builds=True):
        """Every scene has each feature at least once, so that all share a few compiled kernels."""
        objects, builds = [], builds and materials
        for kind in (sphere, plane, box, cylinder, cone, torus)[: 5 + builds]:
            shapes = [self.shape(kind), self.shape(kind)]
            if not materials:
                objects += [shape | {"color": self.share()} for shape in shapes]
                continue
            texture = {"file": "noise.png"} | ({"size": self.length()} if kind is plane else {})
            glass = {"glass": self.share() or 0.5} if kind is plane else {}
            objects += [
                shapes[0] | self.material() | {"checker": checker(self.length(), [self.share(), 1])},
                shapes[1] | self.material() | {"texture": texture} | glass,
            ]
        twin = {"reflect": 0.5, "glass": 0.5, "emit": 1} if materials else {}
        objects.append(self.choice(objects) | twin)
        objects += self.assemblies() if builds else []
        self.shuffle(objects)
        position = self.place()
        document = {
            "size": self.choice([[24, 16], [15, 15], [1, 1], [1, 300], [2048, 1]]),
            "samples": self.choice([2, 3]) if materials else 1,
            "bounces": self.choice([1, 2, 4, 6]),
            "background": self.brightness(),
            "ambient": self.brightness(),
            "camera": camera(position, self.place_apart_from(position), self.between(0.01, 179), up=self.direction()),
            "object": objects,
            "light": [
                sun(self.direction(), self.brightness()),
                lamp(self.place(), self.brightness()),
                lamp(self.place(), 32767),
            ],
        }
        return self.with_effects(document) if materials else document


def assert_renders(document, folder):
    Image.fromarray(np.random.default_rng(1).integers(0, 256, (3, 7), dtype=np.uint8)).save(folder / "noise.png")
    light = render(load_scene(write_scene(folder / "scene.toml", document))).linear.raw
    assert list(light.shape[::-1]) == document["size"]
    assert light.min() >= 0  # an overflow that wrapped would be negative


@pytest.mark.parametrize("materials", [False, True], ids=["matte", "every material"])
@pytest.mark.parametrize("seed", range(60))
def test_a_random_scene_renders(seed, materials, tmp_path):
    assert_renders(Dice(seed).scene(materials), tmp_path)


@pytest.mark.parametrize("fov", [0.01, 179])
@pytest.mark.parametrize("size", [[16384, 1], [1, 16384]])
def test_the_longest_frames_render_through_any_lens(size, fov, tmp_path):
    document = Dice(0).scene(materials=False) | {"size": size}
    document["camera"]["fov"] = fov
    assert_renders(document, tmp_path)


@pytest.mark.parametrize("most", [{"samples": 1024, "bounces": 1}, {"samples": 2, "bounces": 30}], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_the_most_samples_and_bounces_render(seed, most, tmp_path):
    assert_renders(Dice(seed).scene(materials=True) | {"size": [2, 2]} | most, tmp_path)
