"""The shipped field of spheres is the script's own."""

import itertools
import math

from pipelines import load_scene
from tools.sphere_field import SCENE_FILE, scene_text


def test_the_script_writes_the_shipped_scene():
    assert SCENE_FILE.read_text(encoding="utf-8") == scene_text()


def test_500_spheres_rest_on_the_floor_and_none_touch():
    spheres = [thing for thing in load_scene(SCENE_FILE).objects if thing.type == "sphere"]
    assert len(spheres) == 500
    assert all(sphere.center[1] == sphere.radius for sphere in spheres)
    assert all(math.dist(a.center, b.center) > a.radius + b.radius for a, b in itertools.combinations(spheres, 2))
