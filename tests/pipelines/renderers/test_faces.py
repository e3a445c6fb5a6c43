"""Sides, decals, thin glass, filters and normal maps, against what the glTF specification gives in float64."""

import numpy as np
import pytest
import trimesh
from PIL import Image

from pipelines import load_scene, make_scene, render
from pipelines.scene import warnings_for
from tests.pipelines.renderers.scene_files import box, floor, plane, sun
from tests.pipelines.renderers.test_model_materials import BLENDER, CORNERS, FACES, NEAREST, OBJ, UVS, card, matte
from tools.gltf_writer import GltfWriter

RED, GREEN, BLUE, BLACK = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1), (0, 0, 0, 1)
PATH = {"renderer": "pathtrace", "samples": 4, "bounces": 0}
RENDERERS = pytest.mark.parametrize("renderer", [{}, PATH], ids=["raytrace", "pathtrace"])
CLEAR = {"KHR_materials_transmission": {"transmissionFactor": 1}}
TILT, TO_SUN = np.uint8([[[190, 90, 230]]]), np.array([0.48, 0.6, 0.64])


def saved(folder, writer, *primitives, **keys):
    writer.document["meshes"] = [{"primitives": primitives}]
    (folder / "a.glb").write_bytes(writer.glb())
    return {"type": "mesh", "file": str(folder / "a.glb"), **keys}


def seen(*objects, eye=(0, 0, 5), fov=4, **keys):
    camera = {"position": eye, "look_at": [0, 0, 0], "fov": fov}
    scene = make_scene({"size": [6, 6], "camera": camera, "object": objects, "background": 0, **keys})
    light = np.atleast_3d(render(scene).linear.to_float())
    return np.broadcast_to(light, (*light.shape[:2], 3))


def solid(writer, shape, material, is_inverted=False):
    faces = shape.faces[:, ::-1] if is_inverted else shape.faces
    return {
        "attributes": {"POSITION": writer.accessor(shape.vertices)},
        "indices": writer.accessor(faces.ravel(), "uint16"),
        "material": writer.add("materials", **material),
    }


def cube(side):
    return trimesh.creation.box([side] * 3)


@RENDERERS
@pytest.mark.parametrize(
    ("in_file", "keys", "shows"),
    [(False, {}, 0), (True, {}, 1), (False, {"double_sided": True}, 1), (True, {"double_sided": False}, 0)],
)
def test_a_single_sided_face_is_not_seen_from_behind(tmp_path, renderer, in_file, keys, shows):
    writer = GltfWriter()
    model = saved(tmp_path, writer, card(writer, matte(doubleSided=in_file)), **keys)
    for scale in 1, [-1, 1, 1]:
        assert seen(model | {"scale": scale}, ambient=1, **renderer) == pytest.approx(1, abs=1e-3)
        assert seen(model | {"scale": scale}, eye=(0, 0, -5), ambient=1, **renderer) == pytest.approx(shows, abs=1e-3)


def test_a_face_that_is_listed_in_both_windings_is_seen_from_both_sides(tmp_path):
    writer = GltfWriter()
    model = saved(tmp_path, writer, card(writer, matte()) | {"indices": writer.accessor(FACES + FACES[::-1], "uint16")})
    assert seen(model, ambient=1).min() == seen(model, eye=(0, 0, -5), ambient=1).min() == 1


@pytest.mark.parametrize("turn", [90, -90])
def test_either_side_shades_the_sun_and_the_sky(tmp_path, turn):
    writer = GltfWriter()
    model = saved(tmp_path, writer, card(writer, matte(BLACK)), rotate=[turn, 0, 0], position=[0, 1, 0])
    view = {"eye": (0, 0.5, 0.01), "fov": 1}
    assert seen(model, floor(color=1), light=[sun((0, -1, 0))], **view).max() == 0
    for look in {}, {"metal": 1, "roughness": 1}:
        keys = PATH | view | {"samples": 256, "sky": {"zenith": 1, "horizon": 0.9}}
        ours, expected = (
            seen(model | {"double_sided": both}, floor(color=1, **look), **keys) for both in (False, True)
        )
        assert ours.mean() == expected.mean() and 0.3 < ours.mean() < 0.6


@RENDERERS
def test_a_model_in_an_inverted_hull_is_lit_and_outlined_and_casts_a_shadow(tmp_path, renderer):
    writer = GltfWriter()
    model = saved(tmp_path, writer, solid(writer, cube(2.4), matte(BLACK), True), solid(writer, cube(2), matte(RED)))
    keys = {"light": [sun((0, 0, -1), np.pi)], **renderer}
    assert np.allclose(seen(model, **keys), RED[:3], atol=1e-3)
    assert seen(model | {"position": [1.1, 0, 0]}, fov=0.1, **keys | {"background": 1}).max() == 0
    wall = plane([0, 0, 0], [0, 0, 1], color=1)
    assert seen(model | {"position": [1.1, 0, 5]}, wall, eye=(0, 0, 1), **keys).max() == 0
    if renderer:
        assert np.allclose(seen(model, background=1, **renderer), RED[:3], atol=1e-3)


@RENDERERS
def test_a_room_is_seen_into_and_keeps_light_out_while_the_camera_is_in_it(tmp_path, renderer):
    writer = GltfWriter()
    room = saved(tmp_path, writer, solid(writer, cube(4), matte(), True))
    keys = {"light": [sun((0, 0, -1), np.pi)], **renderer}
    assert seen(room, box([0, 0, 0], 1, color=0.5), **keys) == pytest.approx(0.5, abs=1e-3)
    assert seen(room, eye=(0, 0, 1), **keys | {"background": 1}).max() == 0


@pytest.mark.parametrize("inverted", [range(6), [2]], ids=["room", "one wall"])
def test_walls_that_are_separate_meshes_keep_their_sides(tmp_path, inverted):
    writer, room = GltfWriter(), cube(4)
    for number, axis in enumerate([X, Y, Z, -X, -Y, -Z]):
        wall = room.submesh([room.face_normals @ axis > 0.5], append=True)
        writer.add("meshes", primitives=[solid(writer, wall, matte(RED if number == 2 else GREEN), number in inverted)])
    (tmp_path / "a.glb").write_bytes(writer.glb())
    model = {"type": "mesh", "file": str(tmp_path / "a.glb")}
    light = seen(model, light=[sun((0, 0, -1), np.pi)], background=BLUE[:3])
    assert np.allclose(light, (GREEN if len(inverted) == 6 else BLUE)[:3], atol=1e-3)


def test_a_lone_model_s_hull_does_not_change_its_exposure(tmp_path):
    writer = GltfWriter()
    body, hull = solid(writer, cube(2), matte((0.4, 0.2, 0.1, 1))), solid(writer, cube(2.1), matte(BLACK), True)
    bare, toon = (
        load_scene(saved(tmp_path, writer, *each)["file"], {"palette": "full"}) for each in ([body], [body, hull])
    )
    assert toon.exposure == bare.exposure > 0


@pytest.mark.parametrize(("roughness", "background"), [(0.1, 1), (1, 0)])
def test_a_lone_mirror_gets_a_sky_to_reflect(tmp_path, roughness, background):
    writer = GltfWriter()
    model = saved(tmp_path, writer, solid(writer, cube(1), {"pbrMetallicRoughness": {"roughnessFactor": roughness}}))
    assert load_scene(model["file"], {"renderer": "pathtrace"}).background == (background,) * 3


def test_a_hidden_node_s_camera_is_used(tmp_path):
    writer, hidden = GltfWriter(), {"KHR_node_visibility": {"visible": False}}
    camera = writer.add("cameras", type="perspective", perspective={"yfov": 1})
    writer.add("nodes", mesh=0), writer.add("nodes", mesh=0, camera=camera, translation=[0, 0, 8], extensions=hidden)
    scene = load_scene(saved(tmp_path, writer, card(writer, matte()))["file"])
    assert scene.camera.position == (0, 0, 8) and scene.objects[0].figure.copies == 1


@pytest.mark.parametrize("corners", [CORNERS[::-1], CORNERS[:, [0, 2, 1]], CORNERS[:, [2, 1, 0]]])
def test_a_lone_card_is_shown_from_its_front(tmp_path, corners):
    writer = GltfWriter()
    scene = load_scene(saved(tmp_path, writer, card(writer, matte(), corners))["file"], {"size": [16, 16]})
    assert (render(scene, planes=("alpha",)).planes["alpha"].to_float() > 0).mean() > 0.15


@RENDERERS
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("under", "mode", "alpha"),
    [("OPAQUE", "BLEND", 0.25), ("OPAQUE", "BLEND", 1), ("OPAQUE", "MASK", 1), ("MASK", "BLEND", 0.25)],
)
def test_a_decal_shows_on_its_face(tmp_path, renderer, order, under, mode, alpha):
    writer = GltfWriter()
    decal = card(writer, matte((1, 0, 0, alpha), alphaMode=mode), CORNERS * 0.77)
    faces = card(writer, matte(BLUE, alphaMode=under)), decal
    for turn in [0, 0, 0], [20, 65, 10]:
        model = saved(tmp_path, writer, *faces[::order], rotate=turn)
        light = seen(model, ambient=1, **renderer and renderer | {"samples": 256})
        assert np.allclose(light, (alpha, 0, 1 - alpha), atol=0.02)


@pytest.mark.parametrize("size", [0.77, 1])
def test_the_later_of_two_cut_outs_is_the_decal(tmp_path, size):
    writer = GltfWriter()
    faces = [card(writer, matte(color, alphaMode="MASK"), CORNERS * n) for color, n in [(BLUE, 1), (RED, size)]]
    for turn in [0, 0, 0], [20, 65, 10]:
        assert np.allclose(seen(saved(tmp_path, writer, *faces, rotate=turn), ambient=1), RED[:3])


@pytest.mark.parametrize("under", [plane([0, 0, 0], [0, 0, 1]), box([0, 0, -1.5], 3)], ids=["plane", "box"])
def test_a_decal_shows_on_another_object(tmp_path, under):
    writer = GltfWriter()
    decal = saved(tmp_path, writer, card(writer, matte((1, 0, 0, 0.25), alphaMode="BLEND")))
    assert np.allclose(seen(under | {"color": BLUE[:3]}, decal, eye=(4, 2, 1.5), ambient=1), (0.25, 0, 0.75))


@pytest.mark.parametrize("order", [1, -1])
def test_a_decal_counts_once_along_its_diagonal(tmp_path, order):
    writer = GltfWriter()
    faces = card(writer, matte(BLUE)), card(writer, matte((1, 0, 0, 0.25), alphaMode="BLEND"), CORNERS / 2)
    camera = {"position": [0, 0, 1], "projection": "orthographic", "span": 0.75}
    assert np.allclose(seen(saved(tmp_path, writer, *faces[::order]), ambient=1, camera=camera), (0.25, 0, 0.75))


def test_blended_glass_covers_by_its_opacity(tmp_path):
    writer = GltfWriter()
    pane = saved(tmp_path, writer, card(writer, matte((1, 0, 0, 0.25), alphaMode="BLEND", extensions=CLEAR)))
    assert np.allclose(seen(pane, background=1), (1, 0.76, 0.76), atol=1e-3)


@pytest.mark.parametrize("thickness", [0, 2])
def test_thickness_decides_whether_glass_bends_light(tmp_path, thickness):
    writer = GltfWriter()
    look = matte(extensions=CLEAR | {"KHR_materials_volume": {"thicknessFactor": thickness}})
    ball = saved(tmp_path, writer, solid(writer, trimesh.creation.icosphere(1), look))
    keys, wall = {"ambient": 1, "fov": 15}, plane([0, 0, -3], [0, 0, 1], noise={"colors": [0, 1], "size": 0.3})
    keys |= {} if thickness else {"fov": 8}
    expected = seen(ball | {"materials": False, "glass": 1}, wall, **keys) if thickness else 0.96 * seen(wall, **keys)
    assert np.allclose(seen(ball, wall, **keys), expected, atol=0.005)


@RENDERERS
@pytest.mark.parametrize(("ior", "degrees"), [(1.5, 0), (1.5, 75), (2, 110), (1, 60)])
def test_thin_glass_mirrors_fresnel_s_share(tmp_path, renderer, ior, degrees):
    writer, angle = GltfWriter(), np.radians(degrees)
    look = matte(BLUE, doubleSided=True, extensions=CLEAR | {"KHR_materials_ior": {"ior": ior}})
    cos_in, cos_out = abs(np.cos(angle)), np.sqrt(1 - (np.sin(angle) / ior) ** 2)
    share = np.mean([((a - ior * b) / (a + ior * b)) ** 2 for a, b in [(cos_in, cos_out), (cos_out, cos_in)]])
    pane = saved(tmp_path, writer, card(writer, look), rotate=[0, degrees, 0])
    light = seen(pane, fov=0.1, background=1, **renderer and renderer | {"samples": 256})
    assert np.allclose(light.mean((0, 1)), (share, share, 1), atol=0.01)


@pytest.mark.parametrize("scale", [1, [-1, 1, 1]])
@pytest.mark.parametrize("is_closed", [False, True])
def test_a_single_sided_face_lights_only_what_is_before_it(tmp_path, scale, is_closed):
    """The card faces up, and the cube faces inward."""
    writer, look = GltfWriter(), matte(BLACK, emissiveFactor=[1, 1, 1])
    faces = solid(writer, cube(1), look, True) if is_closed else card(writer, look)
    lamp = saved(tmp_path, writer, faces, rotate=[-90, 0, 0], position=[0, 1, 0], scale=scale)
    keys = PATH | {"eye": (0, 0.3, 0.01), "fov": 1, "samples": 64}
    assert seen(lamp, floor(color=1), **keys).max() == 0
    lit_side = lamp | ({"double_sided": True} if is_closed else {"rotate": [90, 0, 0]})
    form_factor = 4 / np.pi * 0.5**0.5 * np.arctan(0.5**0.5)  # of a square that is twice as wide as it is far
    assert seen(lit_side, floor(color=1), **keys).mean() == pytest.approx(form_factor, abs=0.02)


@pytest.mark.parametrize("deforms", ["morph", "skin"])
def test_a_card_keeps_its_front_when_a_clip_mirrors_it(tmp_path, deforms):
    writer = GltfWriter()
    face = bumpy(writer, tangent=(1, 0, 0, 1))
    writer.add("nodes", mesh=0, **{"skin": writer.add("skins", joints=[0])} if deforms == "skin" else {})
    if deforms == "skin":
        joints, weights = writer.accessor(np.zeros((4, 4)), "uint8"), writer.accessor([(1, 0, 0, 0)] * 4)
        face["attributes"] |= {"JOINTS_0": joints, "WEIGHTS_0": weights}
    else:
        face["targets"] = [{"POSITION": writer.accessor(0 * CORNERS)}]
    poses = (0, "scale", [(1, 1, 1), (-1, 1, 1), (1, 1, 1)]), (0, "rotation", [(0, 0, 0, 1)] * 2 + [(0, 0, 1, 0)])
    writer.clip("flip", [0, 1, 2], *poses, interpolation="STEP")
    model = saved(tmp_path, writer, face, animation="flip", double_sided=False)
    for time, axes in enumerate([[X, Y, Z], [-X, Y, Z], [-X, -Y, Z]]):
        assert seen(model | {"time": time}, light=[sun(-TO_SUN, np.pi)]) == pytest.approx(lit(axes), abs=2e-3)


def test_a_volume_absorbs_light_over_its_thickness(tmp_path):
    writer = GltfWriter()
    volume = {"thicknessFactor": 1, "attenuationDistance": 0.6, "attenuationColor": [1, 0.8, 0.3]}
    look = matte(extensions=CLEAR | {"KHR_materials_volume": volume, "KHR_materials_ior": {"ior": 1}})
    writer.add("nodes", mesh=0, scale=[2, 2, 2])
    light = seen(saved(tmp_path, writer, solid(writer, cube(1), look)), background=1)
    assert np.allclose(light, np.power([1, 0.8, 0.3], 2 / 0.6), atol=1e-3)


def test_a_shadow_follows_the_texture_of_glass(tmp_path):
    writer = GltfWriter()
    mask = {"index": writer.texture(Image.fromarray(np.uint8([[0, 255]])), magFilter=NEAREST)}
    look = matte(extensions={"KHR_materials_transmission": {"transmissionFactor": 1, "transmissionTexture": mask}})
    pane, wall = saved(tmp_path, writer, card(writer, look), position=[0, 0, 2]), plane([0, 0, 0], [0, 0, 1], color=1)
    light = seen(pane, wall, eye=(0, 0, 1), fov=20, light=[sun((0, 0, -1), np.pi)])
    assert np.allclose(light[:, :3], 0) and np.allclose(light[:, 3:], 0.96, atol=1e-3)


@pytest.mark.parametrize(("name", "bleeds"), [(NEAREST, False), (9729, False), (9987, True)])
def test_a_filter_without_mipmaps_keeps_to_its_part_of_an_atlas(tmp_path, name, bleeds):
    writer, atlas = GltfWriter(), np.zeros((64, 64), np.uint8)
    atlas[3:61, 3:61] = 255
    look = matte(texture=writer.texture(Image.fromarray(atlas), minFilter=name))
    model = saved(tmp_path, writer, card(writer, look, uvs=(UVS * 56 + 4) / 64))
    assert (seen(model, eye=(0, 0, 1), fov=90, ambient=1).min() < 0.99) == bleeds


def lit(axes, scale=1):
    """Returns what a white surface with the map TILT shows, given its tangent, bitangent and normal."""
    normal = ((TILT[0, 0] / 127.5 - 1) * (scale, scale, 1)) @ np.array(axes, float)
    return normal @ TO_SUN / np.linalg.norm(normal)


def bumpy(writer, levels=TILT, look=None, uvs=UVS, tangent=None, **reference):
    look = (look or matte()) | {"normalTexture": {"index": writer.texture(Image.fromarray(levels)), **reference}}
    given = {"NORMAL": [(0, 0, 1)] * 4, "TANGENT": [tangent] * 4} if tangent else {}
    attributes = {name: writer.accessor(values) for name, values in given.items()}
    return card(writer, look | {"doubleSided": True}, uvs=uvs, **attributes)


X, Y, Z = np.eye(3)
QUARTER_TURN = {"KHR_texture_transform": {"rotation": np.pi / 2}}


@RENDERERS
@pytest.mark.parametrize(
    ("in_file", "keys", "expected"),
    [
        ({}, {}, lit([X, Y, Z])),
        ({"scale": 2.5}, {"scale": [3, 0.5, 1]}, lit([X, Y, Z], 2.5)),
        ({"uvs": UVS * (-1, 1)}, {}, lit([-X, Y, Z])),
        ({"extensions": QUARTER_TURN}, {}, lit([-Y, X, Z])),
        ({"tangent": (0, 1, 0, -1)}, {}, lit([Y, X, Z])),
        ({}, {"scale": [-1, 1, 1]}, lit([-X, Y, Z])),
        ({}, {"rotate": [0, 180, 0]}, lit([X, -Y, Z])),
    ],
)
def test_a_normal_map_tilts_a_face(tmp_path, renderer, in_file, keys, expected):
    writer = GltfWriter()
    model = saved(tmp_path, writer, bumpy(writer, **in_file), **keys)
    assert seen(model, light=[sun(-TO_SUN, np.pi)], **renderer) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("tangent", [None, (1, 0, 0, 1)])
@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("morphs", [False, True])
def test_a_normal_map_follows_a_pose(tmp_path, tangent, mirror, morphs):
    """The morph target turns the card by a quarter."""
    writer = GltfWriter()
    targets = [{"POSITION": writer.accessor(CORNERS @ [Y, -X, Z] - CORNERS)}]
    writer.add("nodes", mesh=0, scale=[mirror, 1, 1], weights=[1] * morphs)
    model = saved(tmp_path, writer, bumpy(writer, tangent=tangent) | {"targets": targets * morphs})
    expected = lit(np.multiply([Y, -X, Z] if morphs else [X, Y, Z], (mirror, 1, 1)))
    assert seen(model, light=[sun(-TO_SUN, np.pi)]) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("has_tangents", [False, True])
def test_a_normal_map_lies_on_the_inside_of_a_smooth_room(tmp_path, has_tangents):
    writer, ball = GltfWriter(), trimesh.creation.icosphere(2, 3)
    inward = -ball.vertices / 3
    east = np.cross(Y, inward) + 1e-9
    given = {"NORMAL": inward, "TEXCOORD_0": ball.vertices[:, :2] * (1, -1)}
    given |= {"TANGENT": np.c_[east / np.linalg.norm(east, axis=1)[:, None], [1] * len(east)]} if has_tangents else {}
    room = solid(writer, ball, matte(normalTexture={"index": writer.texture(Image.fromarray(TILT))}), True)
    room["attributes"] |= {name: writer.accessor(values) for name, values in given.items()}
    light = seen(saved(tmp_path, writer, room), fov=0.1, light=[sun(-TO_SUN, np.pi)])
    assert light == pytest.approx(lit([X, Y, Z]), abs=5e-3)


@RENDERERS
def test_a_rough_normal_map_lets_no_light_through_and_mirrors_no_black(tmp_path, renderer):
    writer, levels = GltfWriter(), np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    model = saved(tmp_path, writer, bumpy(writer, levels, scale=3), scale=4)
    assert seen(model, fov=60, light=[sun((1, 0, 0.1))], **renderer).max() == 0
    mirror = seen(model | {"metal": 1, "roughness": 0}, eye=(0, -5, 0.5), background=1, **renderer | {"bounces": 1})
    assert mirror.min() > 0.99


@pytest.mark.parametrize(
    ("header", "statement", "levels", "expected"),
    [
        ("", "norm", TILT, lit([X, Y, Z])),
        (BLENDER, "map_Bump -bm 0.500000", TILT, lit([X, Y, Z], 0.5)),
        (BLENDER, "map_Bump", np.uint8([[[200, 201, 203]]]), None),
        ("", "bump", np.uint8([[[120, 70, 30]]]), None),
    ],
)
def test_mtl_s_normal_maps_are_told_from_heights(tmp_path, header, statement, levels, expected):
    Image.fromarray(levels).save(tmp_path / "a.png")
    (tmp_path / "a.obj").write_text("mtllib a.mtl\n" + OBJ)
    (tmp_path / "a.mtl").write_text(f"{header}newmtl Paint\nKd 1 1 1\n{statement} a.png\n")
    model = {"type": "mesh", "file": str(tmp_path / "a.obj")}
    assert seen(model, light=[sun(-TO_SUN, np.pi)]) == pytest.approx(expected or TO_SUN[2], abs=2e-3)
    assert any("height maps" in each for each in warnings_for(make_scene({"object": [model]}))) == (not expected)
