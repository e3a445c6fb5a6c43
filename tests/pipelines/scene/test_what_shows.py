"""Framing counts only what is drawn. The expected boxes are worked out by hand."""

import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

from pipelines import load_scene, make_scene
from pipelines.scene.staging import boolean_hulls, clouds
from pipelines.scene.staging.framing import Subject
from tests.pipelines.cli.test_models import CUBE, QUADS, SMALL, extents, seen
from tests.pipelines.renderers.scene_files import box, cone, cylinder, sphere

BLOCK = CUBE[[n for a, b, c, d in QUADS for n in (a, b, c, a, c, d)]]
SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)], float)
CARD = np.pad(SQUARE, ((0, 0), (0, 1)))
MASK = {"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}
CLEAR = {"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0]}}


def box_of(scene):
    subject = Subject(scene)
    return np.array([[sign * subject.support(sign * axis[None])[0] for axis in np.eye(3)] for sign in (-1, 1)])


def data(content):
    return "data:application/octet-stream;base64," + base64.b64encode(content).decode()


@pytest.fixture
def write(tmp_path):
    def write(points=BLOCK, node=None, material=None, wrap=10497, scales=None, has_cube=True, **attributes):
        """Writes a cube and a prop. The picture is 8 by 8, and clear but for the texel in column 5 of row 2."""
        arrays = []

        def accessor(array):
            arrays.append(np.array(array, "<f4").reshape(len(array), -1))
            return len(arrays) - 1

        texels, png = np.zeros((8, 8, 4), np.uint8), io.BytesIO()
        texels[2, 5] = 255
        Image.fromarray(texels).save(png, "png")
        prop = {name: accessor(each) for name, each in (attributes | {"POSITION": points}).items()}
        primitives = {"attributes": prop, "material": 0}, {"attributes": {"POSITION": accessor(BLOCK)}}
        document = {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0, 1][: 1 + has_cube]}],
            "nodes": [{"mesh": 0} | (node or {}), {"mesh": 1}],
            "meshes": [{"primitives": [each]} for each in primitives],
            "materials": [(material or {}) | {"doubleSided": True}],
            "textures": [{"source": 0, "sampler": 0}],
            "samplers": [{"wrapS": wrap, "wrapT": wrap}],
            "images": [{"uri": data(png.getvalue())}],
        }
        if scales:
            keys = {"input": accessor(range(len(scales))), "output": accessor(np.outer(scales, [1, 1, 1]))}
            channel = {"sampler": 0, "target": {"node": 0, "path": "scale"}}
            document["animations"] = [{"samplers": [keys | {"interpolation": "STEP"}], "channels": [channel]}]
        kinds = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4"}
        document["buffers"] = [{"uri": data(each.tobytes()), "byteLength": each.nbytes} for each in arrays]
        document["bufferViews"] = [{"buffer": n, "byteLength": each.nbytes} for n, each in enumerate(arrays)]
        document["accessors"] = [
            {"bufferView": n, "componentType": 5126, "count": len(each), "type": kinds[each.shape[1]]}
            for n, each in enumerate(arrays)
        ]
        (path := tmp_path / "model.gltf").write_text(json.dumps(document))
        return path

    return write


UNSEEN = {
    "scale 0": {"node": {"translation": [1e7, 0, 0], "scale": [0, 0, 0]}},
    "nearly 0": {"node": {"translation": [40, 0, 0], "scale": [1e-4] * 3}},
    "a line": {"node": {"rotation": [0.5, 0.1, 0.7, 0.5], "scale": [40, 0, 0]}},
    "a card on edge": {"points": CARD, "node": {"scale": [0, 40, 1]}},
    "a sliver": {"points": [*BLOCK / 2, *np.outer([1, 20, 33], [0.3, 0.7, 1.1])]},
    "alpha 0": {"points": BLOCK * 20, "material": CLEAR},
    "vertex alpha 0": {"points": BLOCK * 20, "material": {"alphaMode": "BLEND"}, "COLOR_0": [[1, 1, 1, 0]] * 36},
    "cut out": {"points": CARD * 40, "material": MASK, "TEXCOORD_0": SQUARE * 0.625},
    "cut out beside cover": {"points": CARD[3:] * 40, "material": MASK, "TEXCOORD_0": SQUARE[3:]},
}


@pytest.mark.parametrize("prop", UNSEEN)
def test_what_is_not_drawn_moves_neither_the_model_nor_the_camera(write, prop):
    expected = load_scene(write(BLOCK / 2)).fitted_camera
    scene = load_scene(write(**UNSEEN[prop]))
    np.testing.assert_allclose(box_of(scene), [[-1] * 3, [1] * 3])
    np.testing.assert_allclose(scene.fitted_camera.position, expected.position)


@pytest.mark.parametrize("far", [40, 5000])
@pytest.mark.parametrize("rest", [0, 1])
def test_a_prop_counts_only_in_the_frames_that_show_it(write, rest, far):
    path = write(node={"translation": [far, 0, 0], "scale": [rest] * 3}, scales=[0, 0, 1, 1])
    playing = SMALL | {"object[0].animation": 0, "fps": 1}
    assert max(extents(seen(load_scene(path, playing | {"frames": 2}))[1])) == pytest.approx(0.9, abs=0.04)
    length, height, _ = np.ptp(box_of(load_scene(path, playing)), axis=0)
    assert length / height == pytest.approx(far / 2 + 1)


def test_a_long_animation_is_measured_only_in_poses_that_it_shows(write, monkeypatch):
    monkeypatch.setattr(clouds, "_POSED_POINTS", 0)
    path = write(node={"translation": [40, 0, 0]}, scales=[0, 1, 1])
    scene = load_scene(path, {"object[0].animation": 0, "object[0].time": 0.999, "object[0].fit": False}, turntable=40)
    np.testing.assert_allclose(box_of(scene), [[-1] * 3, [1] * 3])


def test_a_turntable_may_have_empty_frames(write):
    path = write(scales=[0, 1, 1], has_cube=False)
    scene = load_scene(path, SMALL | {"object[0].animation": 0, "fps": 1}, turntable=2)
    assert max(extents(seen(scene, 1)[1])) == pytest.approx(0.9, abs=0.04)
    assert not seen(load_scene(path, SMALL | {"object[0].animation": 0, "frames": 1}))[1].any()


def test_a_scene_opens_though_what_is_clear_would_be_fitted_out_of_range(write):
    scene = make_scene({"object": [{"type": "mesh", "file": str(write(BLOCK * 100, material=CLEAR)), "fit": 50}]})
    assert scene.objects[0].placement.vertices().max() == 25


@pytest.mark.parametrize(
    ("wrap", "low", "high"), [(10497, (-3, -6), (6, 3)), (33648, (-6, -3), (6, 3)), (33071, (5, 2), (6, 3))]
)
def test_a_card_reaches_as_far_as_its_cover(write, wrap, low, high):
    path = write(CARD * 16 - (8, 8, 0), material=MASK, wrap=wrap, has_cube=False, TEXCOORD_0=SQUARE * 2 - 1)
    np.testing.assert_allclose(box_of(load_scene(path, {"object[0].fit": False}))[:, :2], [low, high])


def boolean(operation, *operands, **keys):
    return {"type": operation, "object": list(operands)} | keys


def lens(radius, **keys):
    """Its rim is the unit circle around x."""
    offset = (radius**2 - 1) ** 0.5
    return boolean("intersection", sphere([offset, 0, 0], radius), sphere([-offset, 0, 0], radius), **keys)


RING = {"type": "torus", "center": [0, 0, 0], "radius": 20, "tube": 1}
SOLIDS = {
    "lens": (lens(5), (-0.101, -1, -1), (0.101, 1, 1)),
    "thin lens": (lens(300), (0, -1, -1), (0, 1, 1)),
    "stretched": (lens(30, scale=[1, 2, 1], rotate=[0, 0, 90], position=[5, 0, 0]), (3, -0.017, -1), (7, 0.017, 1)),
    "cap": (boolean("difference", sphere([0, -12, 0], 13), box([0, -20, 0], 40)), (-5, 0, -5), (5, 1, 5)),
    "flush cuts": (
        boolean("difference", box([50] * 3, 100), *(box(50 + each, 100 - 2 * each) for each in np.eye(3))),
        (0, 0, 0),
        (2, 2, 2),
    ),
    "cut by a plane": (
        boolean("intersection", sphere([0, -12, 0], 13), {"type": "plane", "point": [0, 0, 0], "normal": [0, -1, 0]}),
        (-5, 0, -5),
        (5, 1, 5),
    ),
    "tip": (
        boolean("difference", cone([0, -49, 0], [0, 1, 0], 50), cylinder([0, -60, 0], [0, 0, 0], 60)),
        (-1, 0, -1),
        (1, 1, 1),
    ),
    "arc": (boolean("intersection", RING, box([20, 0, 0], [9, 9, 2])), (18.974, -1, -1), (21, 1, 1)),
    "wire": (
        boolean(
            "difference", boolean("union", box([0] * 3, 2), cylinder([0] * 3, [0, 50, 0], 0.01)), box([0, 50, 0], 20)
        ),
        (-1, -1, -1),
        (1, 40, 1),
    ),
    "emptied": (
        boolean("union", box([0] * 3, 2), boolean("difference", *[sphere([9, 0, 0], 3)] * 2)),
        (-1, -1, -1),
        (1, 1, 1),
    ),
}


@pytest.mark.parametrize("name", SOLIDS)
def test_a_boolean_reaches_as_far_as_its_solid(name):
    solid, *expected = SOLIDS[name]
    found = box_of(make_scene({"object": [solid]}))
    np.testing.assert_allclose(found, expected, atol=0.01 * np.ptp(expected, axis=0).max())


def test_a_boolean_is_measured_once_wherever_it_goes(monkeypatch):
    monkeypatch.setattr(boolean_hulls, "_MOST_OPERANDS", 2)
    scene = make_scene({"object": [lens(30, rotate=[0, {"0": 0, "9": 90}, 0], position=[0, 7, 0])]})
    np.testing.assert_allclose(box_of(scene), [(-1, 6, -1), (1, 8, 1)], atol=0.02)


def test_a_rendered_lens_fills_its_share_of_the_frame():
    camera = {"position": [3, 1, 2], "look_at": [0, 0, 0], "fov": 30, "fit": 0.9}
    covered = seen(make_scene({"size": [64, 64], "camera": camera, "object": [lens(20)]}))[1]
    assert covered.any(1).sum() == pytest.approx(0.9 * 64, abs=1.5)
