import re
import tomllib

import numpy as np
import pytest
import trimesh

from pipelines import load_scene, render
from pipelines.errors import SceneError
from pipelines.geometry.primitives import Primitives
from tests.pipelines.renderers.scene_files import box, camera, checker, floor, lamp, sphere, write_scene

CUBE, BALL = trimesh.creation.box(), trimesh.creation.icosphere(4)
TURN = [20, 30, 10]


@pytest.fixture
def mesh(tmp_path):
    def write(shape, **rest):
        shape.export(tmp_path / "model.obj")
        return {"type": "mesh", "file": "model.obj", **rest}

    return write


@pytest.fixture
def staged(tmp_path):
    def load(thing, unit=1, **rest):
        document = {
            "size": [96, 64],
            "ambient": 0.1,
            "background": 0.3,
            "camera": camera([0, 1.5 * unit, 5 * unit], [0, 0, 0], 35),
            "light": [lamp([3 * unit, 5 * unit, 4 * unit], 100 * unit**2)],
            "object": [floor(-1.5 * unit, checker=checker(unit)), thing],
        }
        return load_scene(write_scene(tmp_path / "scene.toml", document | rest))

    return load


def light(scene, **options):
    return render(scene, **options).linear.raw / 65536


def share_unlike(a, b, tolerance):
    return np.mean(np.abs(light(a) - light(b)) > tolerance)


@pytest.mark.parametrize(
    ("finish", "mirror"), [({}, 1), ({"reflect": 0.8}, 1), ({"glass": 1}, 1), ({"glass": 1}, -1)], ids=str
)
def test_a_mesh_cube_is_a_box(mesh, staged, finish, mirror):
    place = [0.2, 0.1, -0.3]
    cube = staged(mesh(CUBE, fit=0.5, scale=[2 * mirror, 3, 4], rotate=TURN, position=place, **finish))
    assert share_unlike(cube, staged(box(place, [1, 1.5, 2], rotate=TURN, **finish)), 0.004) < 0.002


@pytest.mark.parametrize("finish", [{}, {"reflect": 0.8}, {"glass": 1}], ids=str)
def test_a_fine_inside_out_ball_is_nearly_a_sphere(mesh, staged, finish):
    fine = trimesh.creation.icosphere(5)
    inverted = trimesh.Trimesh(fine.vertices, fine.faces[:, ::-1])
    assert share_unlike(staged(mesh(inverted, **finish)), staged(sphere([0, 0, 0], 1, **finish)), 0.02) < 0.01


def test_a_tiny_scene_looks_like_a_large_one(mesh, staged):
    assert share_unlike(staged(mesh(BALL, scale=0.02), 0.02), staged(mesh(BALL)), 0.004) < 0.002


@pytest.mark.parametrize("smooth", [True, False])
def test_no_acne_under_a_lamp_at_the_eye(mesh, staged, smooth):
    scene = staged(mesh(BALL, smooth=smooth), light=[lamp([0, 1.5, 5], 60)])
    assert light(scene)[20:44, 36:60].min() > 0.3


def test_no_light_leaks_into_a_closed_mesh(mesh, staged):
    scene = staged(mesh(BALL, scale=9, rotate=TURN), ambient=0, light=[lamp([3, 12, 4], 9000)])
    assert not light(scene).any()


@pytest.mark.parametrize("seed", range(8))
def test_random_triangles_give_the_same_bits_however_they_are_run(mesh, staged, seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(30, 3)) * 10.0 ** random.integers(-4, 1, (30, 3))
    soup = trimesh.Trimesh(points, random.integers(0, 30, (60, 3)), vertex_normals=random.normal(size=(30, 3)))
    thing = mesh(soup, fit=[3, 3, 40, 1900][seed % 4], rotate=random.uniform(0, 360, 3), glass=0.5, reflect=0.2)
    scene = staged(thing, size=[24, 16], bounces=2)
    other = {"engine": "limbs"} if seed < 2 else {"tile": 5, "workers": 2}  # limbs takes seconds
    assert np.array_equal(light(scene), light(scene, **other))


def test_normals_that_lie_in_their_face_are_not_used(tmp_path, staged):
    (tmp_path / "a.obj").write_text("v -1 -1 0\nv 1 -1 0\nv 0 1 0\nvn 1 0 0\nvn -1 0 0\nf 1//1 2//2 3//1\n")
    thing = {"type": "mesh", "file": "a.obj"}
    assert np.array_equal(*(light(staged(thing | {"smooth": smooth})) for smooth in (True, False)))


def test_keyframes_move_a_mesh(mesh, staged):
    moving = staged(mesh(CUBE, scale={0: 1, 2: 2}, rotate={0: [0, 0, 0], 2: [0, 60, 0]}))
    assert np.array_equal(light(moving, frame=1), light(staged(mesh(CUBE, scale=1.5, rotate=[0, 30, 0]))))


def test_a_world_is_built_once_for_each_geometry(mesh, staged, monkeypatch):
    built, build = [], Primitives.of
    monkeypatch.setattr(Primitives, "of", lambda *shapes: built.append(shapes) or build(*shapes))
    view = camera({0: [0, 1, 5], 2: [2, 1, 5]}, [0, 0, 0], 35)
    scene = staged(mesh(CUBE, scale=1.234, color={0: 0.2, 2: 0.9}), camera=view)
    for frame in range(3):
        render(scene, frame=frame)
    render(staged(mesh(CUBE, scale=1.234)))
    assert len(built) == 1
    render(staged(mesh(CUBE, scale=1.235)))
    assert len(built) == 2


@pytest.mark.parametrize(
    ("size", "offset", "keys"),
    [
        (9000, 0, {}),
        (1e-4, 0, {}),
        (1, 0, {"scale": [-9000, 3000, 1000], "rotate": TURN}),
        (1, 0, {"scale": 5, "position": [1999, 0, 0]}),
        (1, 5e7, {}),
    ],
)
def test_the_advised_scale_works(mesh, staged, size, offset, keys):
    shape = trimesh.Trimesh(CUBE.vertices * size + offset, CUBE.faces, process=False)
    with pytest.raises(SceneError, match=r"object\[1\]: the mesh .*scale = ") as caught:
        staged(mesh(shape, **keys))
    advice = tomllib.loads("\n".join(re.findall(r"(?:fit|scale) = (?:\[.*\]|\S+)", str(caught.value))))
    assert staged(mesh(shape, **keys | advice)).objects[1].model.triangles == 12


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"animation": "Walk"}, "animation: the file has no clips"),
        ({"scale": [1, 0, 1]}, "scale: cannot be 0"),
        ({"scale": {0: 1, 2: 9000}}, "at frame 1: the mesh reaches"),
        ({"file": "gone.obj"}, "file: .*gone.obj: "),
    ],
)
def test_mistakes_are_named(mesh, staged, keys, cause):
    with pytest.raises(SceneError, match=cause):
        staged(mesh(CUBE, **keys))
