"""A glTF file in a scene's place: its own camera and lights, its clips, and what `check` lists."""

import base64
import json
import tomllib

import numpy as np
import pytest

from pipelines import load_scene
from pipelines.scene.staging import clouds as hulls
from tests.pipelines.cli.test_models import CUBE, QUADS

CENTER = np.array([100, 20, -30])  # of a cube that is 2 across
TURN = [0, 0.5**0.5, 0, 0.5**0.5]  # from looking along -z to looking along -x
PERSPECTIVE = {"type": "perspective", "perspective": {"yfov": 0.5, "znear": 0.1}}


@pytest.fixture
def write(tmp_path):
    def write(camera=None, eye=(7, 0, 0), lights=(), unit=1, moved=0, material=None):
        """The camera and the lights look along -x. The clip takes node `moved` 4 along z and back in a second."""
        corners = CUBE[[n for a, b, c, d in QUADS for n in (a, b, c, a, c, d)]]
        start = CENTER + (eye if moved else 0)
        arrays = corners * unit, np.array([[0], [0.5], [1]]), (start + np.outer([0, 4, 0], [0, 0, 1])) * unit
        data = [each.astype("<f4").tobytes() for each in arrays]
        nodes = [{"name": 'Böx "1"\x1b', "mesh": 0, "translation": (CENTER * unit).tolist()}]
        placed = {"rotation": TURN, "translation": ((CENTER + eye) * unit).tolist()}
        nodes += [placed | {"camera": 0}] if camera else []
        nodes += [placed | {"extensions": {"KHR_lights_punctual": {"light": n}}} for n in range(len(lights))]
        channel = {"sampler": 0, "target": {"node": moved, "path": "translation"}}
        document = {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": list(range(len(nodes)))}],
            "nodes": nodes,
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
            "materials": [{"name": "paint", "pbrMetallicRoughness": {"metallicFactor": 0}} | (material or {})],
            "cameras": [camera] if camera else [],
            "extensions": {"KHR_lights_punctual": {"lights": list(lights)}},
            "animations": [{"name": "Slide", "channels": [channel], "samplers": [{"input": 1, "output": 2}]}],
            "buffers": [
                {"byteLength": len(each), "uri": "data:;base64," + base64.b64encode(each).decode()} for each in data
            ],
            "bufferViews": [{"buffer": n, "byteLength": len(each)} for n, each in enumerate(data)],
            "accessors": [
                {"bufferView": n, "componentType": 5126, "count": len(each), "type": "SCALAR" if n == 1 else "VEC3"}
                for n, each in enumerate(arrays)
            ],
        }
        (path := tmp_path / "cube.gltf").write_text(json.dumps(document))
        return path

    return write


@pytest.mark.parametrize("unit", [1, 0.001, 5000])
def test_the_file_s_camera_is_fitted_with_the_model(write, unit):
    camera = load_scene(write(PERSPECTIVE, unit=unit)).fitted_camera
    np.testing.assert_allclose(
        [camera.position, camera.look_at, camera.up], [(7, 0, 0), (0, 0, 0), (0, 1, 0)], atol=1e-4
    )
    assert camera.fov == pytest.approx(np.degrees(0.5))
    flat = {"type": "orthographic", "orthographic": {"xmag": 1, "ymag": 3 * unit}}
    camera = load_scene(write(flat, unit=unit)).fitted_camera
    assert (camera.projection, camera.span) == ("orthographic", pytest.approx(6))


@pytest.mark.parametrize("eye", [(-7, 0, 0), (7, 30, 0), (1e5, 0, 0)])
def test_a_camera_that_would_show_nothing_is_passed_over(write, eye):
    assert load_scene(write(PERSPECTIVE, eye)).camera.fit == 0.9


def test_a_position_that_is_set_replaces_the_file_s_camera(write):
    camera = load_scene(write(PERSPECTIVE), {"camera.position": [0, 0, 1]}).fitted_camera
    np.testing.assert_allclose(camera.position, (0, 0, 1 + 1 / 0.9 / np.tan(np.radians(15))), atol=1e-6)


def test_a_camera_follows_the_clip(write):
    scene = load_scene(write(PERSPECTIVE, moved=1), {"object[0].animation": "Slide", "fps": 4})
    np.testing.assert_allclose([scene.at(n).camera.position for n in range(4)], [(7, 0, z) for z in (0, 2, 4, 2)])


@pytest.mark.parametrize("kind", ["directional", "point", "spot"])
@pytest.mark.parametrize("intensity", [0.01, 54_000])
def test_the_file_s_lights_keep_their_ratio_and_give_a_middle_tone(write, kind, intensity):
    lights = [{"type": kind, "intensity": intensity * share} for share in (3, 1)]
    scene = load_scene(write(PERSPECTIVE, lights=lights, unit=0.01))
    first, second = (light.intensity[0] for light in scene.lights)
    assert first == pytest.approx(3 * second)
    assert 0.4 < scene.ambient[0] + (first + second) / np.pi / (1 if kind == "directional" else 6**2) < 0.85


def test_a_spot_light_keeps_its_cone(write):
    cone = {"innerConeAngle": np.radians(10), "outerConeAngle": np.radians(40)}
    [light] = load_scene(write(PERSPECTIVE, lights=[{"type": "spot", "spot": cone}])).lights
    assert (light.type, light.angle, light.softness) == ("spot", pytest.approx(40), pytest.approx(0.75))
    assert np.subtract(light.look_at, light.position) == pytest.approx(-np.sign(light.position), abs=1e-6)


def test_a_light_keeps_its_range_as_the_model_is_fitted(write):
    [light] = load_scene(write(PERSPECTIVE, lights=[{"type": "point", "range": 0.09}], unit=0.01)).lights
    assert light.range == pytest.approx(9)
    short = load_scene(write(PERSPECTIVE, lights=[{"type": "point", "range": 1}]))
    assert [light.type for light in short.lights] == ["directional"] * 2


def test_lights_that_reach_nothing_in_view_are_passed_over(write):
    scene = load_scene(write(eye=(-7, -3, -7), lights=[{"type": "point", "intensity": 0}]))
    assert [light.type for light in scene.lights] == ["directional"] * 2


def test_a_camera_in_a_room_carries_a_light(write):
    [light] = load_scene(write(PERSPECTIVE, (0.5, 0, 0))).lights
    assert light.position == (0.5, 0, 0)
    assert 0.3 < light.intensity[0] / np.pi / 1.5**2 < 0.6


def test_the_exposure_and_the_background_suit_the_file_s_material(write):
    dark = {"pbrMetallicRoughness": {"metallicFactor": 0, "baseColorFactor": [1 / 16] * 3 + [1]}}
    assert load_scene(write(material=dark), {"look": "photo"}).exposure == pytest.approx(4, abs=0.5)
    assert load_scene(write(material=dark)).exposure == 0  # ink settles its own tones
    assert load_scene(write(material=dark), {"look": "photo", "object[0].color": 1}).exposure == 0
    assert load_scene(write(material={"extensions": {"KHR_materials_unlit": {}}})).background == (0, 0, 0)


@pytest.mark.parametrize("frames", [4, 400])
def test_a_clip_is_framed_whole_from_a_bounded_number_of_poses(write, frames, monkeypatch):
    clouds = []
    monkeypatch.setattr(hulls, "_POSED_POINTS", 0)
    monkeypatch.setattr(hulls, "Cloud", lambda points, make=hulls.Cloud: clouds.append(make(points)) or clouds[-1])
    view = {"camera.projection": "orthographic", "camera.position": [5, 0, 0], "size": [100, 100]}
    camera = load_scene(write(), view | {"object[0].animation": 0, "fps": frames, "frames": frames}).fitted_camera
    assert (camera.span, camera.look_at) == (pytest.approx(6 / 0.9), pytest.approx((0, 0, 2), abs=1e-9))
    assert len(clouds) <= min(frames, 33)


def test_a_turntable_has_its_own_camera_and_plays_whole_passes(write):
    scene = load_scene(write(PERSPECTIVE), {"object[0].animation": "Slide"}, turntable=60)
    assert (scene.frames, scene.fps, scene.camera.fit) == (60, 30, 0.9)


def test_check_lists_a_model_in_the_words_that_set_takes(vecfix, write):
    result = vecfix("check", path := write(unit=0.25))
    rows = dict(line.split(None, 1) for line in result.stdout.splitlines())
    name = rows.pop("nodes")
    assert rows == {"size": "0.5 x 0.5 x 0.5", "triangles": "12", "materials": '"paint"', "clips": '0 or "Slide", 1 s'}
    assert name.isprintable()
    assert tomllib.loads(f"name = {name}") == {"name": 'Böx "1"\x1b'}
    assert "nothing to fit" in vecfix("check", path, "--set", f"object[0].hide=[{name}]").stderr
