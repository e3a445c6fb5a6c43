"""A model's own materials. Under an ambient light of 1, a matte face shows its base colour."""

import os
import pickle

import numpy as np
import pytest
import trimesh
from PIL import Image

from pipelines import load_scene, render
from pipelines.assets.pictures.budget import Pictures
from pipelines.batch.scenes import _files_named_in
from pipelines.errors import SceneError
from pipelines.examples import ROOT
from pipelines.renderers import program_for
from pipelines.scene import warnings_for
from pipelines.scene.lowering import lower
from tests.pipelines.renderers.scene_files import box, floor, sun, write_scene
from tools.gltf_writer import GltfWriter

SIDE = 8
CORNERS = np.array([(-1, 1, 0), (-1, -1, 0), (1, -1, 0), (1, 1, 0)])
UVS, FACES = np.array([(0, 0), (0, 1), (1, 1), (1, 0)]), [0, 1, 2, 0, 2, 3]
LEVELS = np.random.default_rng(0).integers(0, 256, (SIDE, SIDE, 3), np.uint8)
SKY = [0.25, 0.5, 1]
NEAREST, CLAMP, MIRROR = 9728, 33071, 33648
OBJ = (
    "".join(f"v {x} {y} 0\nvt {(x + 1) / 2} {(y + 1) / 2}\n" for x, y, _ in CORNERS)
    + "usemtl Paint\nf 1/1 2/2 3/3 4/4\n"
)


def linear(levels):
    values = np.asarray(levels) / 255
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def light(scene, **options):
    return render(scene, **options).linear.raw / 65536


def card(writer, material, corners=CORNERS, uvs=UVS, **attributes):
    attributes |= {"POSITION": writer.accessor(corners), "TEXCOORD_0": writer.accessor(uvs)}
    return {
        "attributes": attributes,
        "indices": writer.accessor(FACES, "uint16"),
        "material": writer.add("materials", **material),
    }


def matte(color=(1, 1, 1, 1), texture=None, **rest):
    textured = (
        {} if texture is None else {"baseColorTexture": texture if isinstance(texture, dict) else {"index": texture}}
    )
    return {"pbrMetallicRoughness": {"baseColorFactor": color, "metallicFactor": 0, **textured}, **rest}


@pytest.fixture
def staged(tmp_path):
    """A card fills the frame."""

    def load(file, keys=(), *others, **rest):
        if isinstance(file, tuple):
            writer, *primitives = file
            writer.document["meshes"] = [{"primitives": primitives}]
            (tmp_path / (file := "a.glb")).write_bytes(writer.glb())
        document = {
            "size": [SIDE, SIDE],
            "ambient": 1,
            "background": SKY,
            "camera": {"position": [0, 0, 1]},
            "object": [{"type": "mesh", "file": file, **dict(keys)}, *others],
        }
        return load_scene(write_scene(tmp_path / "scene.toml", document | rest))

    return load


def textured(levels=LEVELS, uvs=UVS, transform=None, sampler=(), **rest):
    writer = GltfWriter()
    texture = {"index": writer.texture(Image.fromarray(levels), **dict(sampler))}
    texture["extensions"] = {"KHR_texture_transform": transform or {}}
    return writer, card(writer, matte(texture=texture, **rest), uvs=uvs)


def test_base_colour_is_factor_times_texture_times_vertex_colour(staged):
    writer, primitive = textured(color=(0.5, 1, 0.8, 1))
    primitive["attributes"]["COLOR_0"] = writer.accessor([(1, 0, 1), (1, 0, 1), (1, 1, 1), (1, 1, 1)])
    ramp = np.dstack(np.broadcast_arrays(1, (np.arange(SIDE)[None] + 0.5) / SIDE, 1))
    assert np.allclose(light(staged((writer, primitive))), linear(LEVELS) * ramp * (0.5, 1, 0.8), atol=1e-3)


def test_a_second_reader_finds_the_same_colours(staged, tmp_path):
    shape = trimesh.Trimesh(CORNERS, np.reshape(FACES, (2, 3)), process=False)
    paint = trimesh.visual.material.SimpleMaterial(Image.fromarray(LEVELS), diffuse=(255,) * 4)
    shape.visual = trimesh.visual.TextureVisuals((CORNERS[:, :2] + 1) / 2, paint)
    for name in "b.obj", "b.glb":
        shape.export(tmp_path / name)
        assert np.allclose(light(staged(name, {"metal": 0})), linear(LEVELS), atol=1e-3)
    shape.visual = trimesh.visual.ColorVisuals(shape, vertex_colors=[(200, 100, 30)] * 4)
    for name in "c.ply", "c.obj":
        shape.export(tmp_path / name)
        assert np.allclose(light(staged(name)), linear((200, 100, 30)), atol=1e-4)


@pytest.mark.parametrize(("wrap", "mode"), [(10497, "wrap"), (CLAMP, "edge"), (MIRROR, "symmetric")])
def test_wrap_modes(staged, wrap, mode):
    scene = staged(textured(uvs=UVS * 3 - 1, sampler={"wrapS": wrap, "wrapT": wrap}), size=[3 * SIDE] * 2)
    assert np.allclose(light(scene), np.pad(linear(LEVELS), [(SIDE, SIDE)] * 2 + [(0, 0)], mode), atol=1e-3)


def test_pixel_art_keeps_its_edges(staged):
    scene = staged(textured(sampler={"magFilter": NEAREST}), size=[3 * SIDE] * 2)
    assert np.allclose(light(scene), linear(LEVELS).repeat(3, 0).repeat(3, 1), atol=1e-4)


def test_a_texture_transform(staged):
    """A quarter turn takes (u, v) to (v, -u)."""
    scene = staged(textured(transform={"rotation": np.pi / 2, "offset": [0.25, 0], "scale": [1, -1]}))
    y, x = np.mgrid[:SIDE, :SIDE]
    assert np.allclose(light(scene), linear(LEVELS)[SIDE - 1 - x, (SIDE - 1 - y + SIDE // 4) % SIDE], atol=1e-3)


@pytest.mark.parametrize(("side", "tiles", "turn"), [(64, (1.3, 1.7), 0), (45, (9, 0.01), 0), (64, (1, 0.1), 86)])
def test_a_far_or_slanting_texture_fades_to_its_mean(staged, side, tiles, turn):
    stripes = np.zeros((side, side, 3), np.uint8)
    stripes[:, ::2] = 255
    keys = {"rotate": [0, turn, 0], "scale": 4 if turn else 1}
    scene = staged(textured(stripes, UVS * tiles), keys, camera={"position": [0, 0, 10], "fov": 2.5 if turn else 11})
    assert np.allclose(light(scene), stripes.mean() / 255, atol=0.03)


def test_a_key_replaces_one_property(staged, tmp_path):
    Image.fromarray(LEVELS[::-1]).save(tmp_path / "other.png")
    model = textured(color=(0.5, 0.5, 0.5, 1), emissiveFactor=[0.1, 0, 0])
    expected = [
        ({"color": 0.8}, [0.9, 0.8, 0.8]),
        ({"emit": 0}, linear(LEVELS) / 2),
        ({"texture": "other.png"}, linear(LEVELS[::-1]) + np.array([0.1, 0, 0])),
        ({"materials": False}, 0.8),
        ({"materials": False, "texture": "other.png"}, linear(LEVELS[::-1])),
    ]
    for keys, colors in expected:
        assert np.allclose(light(staged(model, keys)), colors, atol=1e-3), keys
    assert staged(model, {"color": 0.8}).fingerprint != staged(model).fingerprint
    assert lower(staged(model, {"glass": 1})).materials[1].color == (0.5, 0.5, 0.5)


def test_a_texture_needs_coordinates(staged, tmp_path):
    Image.fromarray(LEVELS).save(tmp_path / "a.png")
    trimesh.creation.box().export(tmp_path / "a.stl")
    with pytest.raises(SceneError, match="the file has no texture coordinates"):
        staged("a.stl", {"texture": "a.png"})


@pytest.mark.parametrize("renderer", ["raytrace", "pathtrace"])
def test_a_cut_out_lets_rays_and_sunlight_through(staged, renderer):
    is_solid = LEVELS[..., 0] > 128
    levels = np.dstack([0 * LEVELS, is_solid * np.uint8(255)])
    model = textured(levels, alphaMode="MASK", sampler={"magFilter": NEAREST})
    wall = {"type": "plane", "point": [0, 0, -0.25], "normal": [0, 0, 1], "color": [1, 1, 0]}
    view = {"position": [0, 0, 1], "projection": "orthographic", "span": 2}
    keys = {"renderer": renderer, "samples": 1, "bounces": 0, "ambient": 0, "background": 0, "camera": view}
    scene = staged(model, {}, wall, light=[sun((1, 0, -1), np.pi * 2**0.5)], **keys)
    is_shaded = np.pad(is_solid, [(0, 0), (1, 0)])[:, :-1]  # by the texel to the left
    assert np.allclose(light(scene)[..., 0], ~is_solid & ~is_shaded, atol=1e-3)


def test_alpha_counts_only_if_the_material_says_so(staged):
    levels = np.dstack([LEVELS, 0 * LEVELS[..., 0]])
    assert np.allclose(light(staged(textured(levels))), linear(LEVELS), atol=1e-3)


def test_blending_and_thin_glass(staged):
    writer = GltfWriter()
    blended = card(writer, matte((1, 0, 0, 0.25), alphaMode="BLEND"))
    assert np.allclose(light(staged((writer, blended))), np.multiply(SKY, 0.75) + np.array([0.25, 0, 0]), atol=1e-3)
    pane = card(writer, matte((1, 0.5, 1, 1), extensions={"KHR_materials_transmission": {"transmissionFactor": 1}}))
    assert np.allclose(light(staged((writer, pane)))[3:5, 3:5], np.multiply(SKY, (1, 0.52, 1)), atol=1e-3)


def test_each_side_of_a_card_shows_its_own_face(staged):
    writer = GltfWriter()
    back = card(writer, matte((0, 1, 0, 1)), np.roll(CORNERS[::-1], 2, 0))  # cut along the other diagonal
    model = writer, back, card(writer, matte((1, 0, 0, 1)))
    for turn, color in (0, (1, 0, 0)), (180, (0, 1, 0)):
        assert np.allclose(light(staged(model, {"rotate": [0, turn, 0]})), color)


def test_unlit_and_glowing_faces_need_no_light(staged):
    scene = staged(textured(extensions={"KHR_materials_unlit": {}}), ambient=0, background=0)
    assert np.allclose(light(scene), linear(LEVELS), atol=1e-3) and not list(warnings_for(scene))
    strength = {"KHR_materials_emissive_strength": {"emissiveStrength": 4}}
    model = textured(emissiveFactor=[1, 0.5, 0], emissiveTexture={"index": 0}, extensions=strength)
    assert np.allclose(light(staged(model, ambient=0)), linear(LEVELS) * (4, 2, 0), atol=4e-3)


@pytest.mark.parametrize("roughness", [0, 0.3, 1])
def test_metal_under_a_black_sky_has_its_colour_and_a_highlight(staged, roughness):
    writer = GltfWriter()
    gold = card(writer, {"pbrMetallicRoughness": {"baseColorFactor": [1, 0.5, 0.1, 1], "roughnessFactor": roughness}})
    seen = light(staged((writer, gold), ambient=0, background=0, light=[sun((0, 0, -1), np.pi)], size=[9, 9]))
    assert np.allclose(seen / seen[..., :1], (1, 0.5, 0.1), atol=0.01)
    assert seen[0, 0, 0] == pytest.approx(1 if roughness else 0.5, abs=0.02)
    assert seen[4, 4, 0] > seen[0, 0, 0] + 0.15


def test_a_texture_chooses_where_metal_mirrors(staged):
    writer, levels = GltfWriter(), np.zeros((SIDE, SIDE, 3), np.uint8)
    levels[:, 4:, 2], levels[4:, :, 1] = 255, 255  # metal on the right, and rough below
    finish = {"metallicRoughnessTexture": {"index": writer.texture(Image.fromarray(levels), magFilter=NEAREST)}}
    scene = staged((writer, card(writer, {"pbrMetallicRoughness": finish})), renderer="pathtrace", ambient=[0, 0, 9])
    seen = light(scene)
    assert np.allclose(seen[1:3, 5:7], SKY, atol=0.01)
    assert np.allclose(seen[:, 1:3], np.add(SKY, (0, 0, 9)), atol=0.02)
    assert np.allclose(seen[5:7, 5:7], SKY, atol=0.02)  # rough, so it takes no ambient light and loses none


def test_a_glowing_face_lights_a_path_traced_scene_as_an_object_does(staged, tmp_path):
    writer = GltfWriter()
    lamp = card(writer, matte((0, 0, 0, 1), emissiveFactor=[1, 0.5, 0]), CORNERS[:, [0, 2, 1]] * 0.3 + (0, 1.5, -1))
    dark = card(writer, matte((0, 0, 0, 1)), np.add(CORNERS, (0, 0, 9)))
    keys = {"renderer": "pathtrace", "ambient": 0, "background": 0, "bounces": 0, "samples": 256}
    ours = light(staged((writer, dark, lamp), {}, floor(-1), **keys))
    solid = light(
        staged(
            "a.glb",
            {"emit": 0, "position": [0, 0, 99]},
            floor(-1),
            box([0, 1.5, -1], [0.6, 0.001, 0.6], emit=[1, 0.5, 0]),
            **keys,
        )
    )
    assert solid[5:, :, 0].min() > 0.001
    assert np.allclose(ours[5:], solid[5:], rtol=0.05, atol=1e-4)


def test_mtl_as_people_write_it(staged, tmp_path):
    (tmp_path / "Maps").mkdir()
    Image.fromarray(LEVELS).save(tmp_path / "Maps" / "My Paint.PNG")
    (tmp_path / "a.obj").write_text("mtllib my parts.mtl\n" + OBJ)
    library = "\ufeffnewmtl paint\r\n\tKd 0 0 0\r\nTr 1\r\nmap_Kd -bm 1 -o 0.25 0 0 maps\\my paint.png\r\n"
    (tmp_path / "my parts.mtl").write_bytes(library.encode())
    scene = staged("a.obj")
    assert np.allclose(light(pickle.loads(pickle.dumps(scene))), np.roll(linear(LEVELS), -2, 1), atol=1e-3)
    files = {tmp_path / name for name in ("a.obj", "my parts.mtl", "Maps/My Paint.PNG")}
    assert set(scene.assets) == set(_files_named_in(tmp_path / "scene.toml", {})) == files


def test_a_missing_file_is_a_warning_and_counts_once_it_comes(staged, tmp_path):
    (tmp_path / "a.obj").write_text("mtllib a.mtl\n" + OBJ)
    scenes = [staged("a.obj")]
    (tmp_path / "a.mtl").write_text("newmtl Paint\nKd 1 0.5 0\nmap_Kd C:\\art\\a.png\n")
    scenes.append(staged("a.obj"))
    Image.fromarray(LEVELS).save(tmp_path / "a.png")
    scenes.append(staged("a.obj"))
    (first,), (second,), () = map(warnings_for, scenes)
    assert "'a.mtl' is left out: No such file" in first and "a.png' is left out" in second
    assert len({scene.fingerprint for scene in scenes}) == 3
    assert np.allclose(light(scenes[1]), (1, 0.5, 0))


@pytest.mark.parametrize(
    ("uri", "cause"), [("https://example.invalid/a.png", "nothing is fetched"), ("pipe", "not a plain file")]
)
def test_a_texture_is_only_ever_a_plain_file(staged, tmp_path, uri, cause):
    os.mkfifo(tmp_path / "pipe") if hasattr(os, "mkfifo") else (tmp_path / "pipe").mkdir()
    model = textured()
    model[0].document["images"] = [{"uri": uri}]
    assert cause in "".join(warnings_for(staged(model)))


def test_textures_lose_their_finest_levels_to_fit_the_budget(staged, monkeypatch):
    monkeypatch.setattr("pipelines.scene.values.assets.Pictures", lambda _: Pictures(2 * SIDE * SIDE))
    writer, clear = GltfWriter(), np.dstack([LEVELS, np.tile(np.uint8([255, 0]), (SIDE, SIDE // 2))])
    textures = [writer.texture(Image.fromarray(each)) for each in (LEVELS, clear, LEVELS[::-1], LEVELS[:2, :2])]
    scene = staged((writer, *(card(writer, matte(texture=each)) for each in textures)), {"materials": True})
    for each in scene, load_scene(scene.assets[0]):
        plain, cut, _, small = (one.images[0].picture for one in each.objects[0].model.materials)
        blocks = linear(LEVELS).reshape(4, 2, 4, 2, 3)
        assert np.allclose(plain.pixels / 65536, blocks.mean((1, 3)), atol=1e-4)
        assert np.allclose(cut.pixels / 65536, blocks[:, :, :, 0].mean(1), atol=1e-3)
        assert np.allclose(cut.alpha, 32768, atol=1) and small.pixels.shape == (2, 2, 3)
        assert not list(warnings_for(each))


@pytest.mark.parametrize("key", ["extensionsUsed", "extensionsRequired"])
def test_a_look_that_is_not_supported_is_named_and_the_rest_is_drawn(staged, key):
    model = textured(occlusionTexture={"index": 0})
    model[0].document[key] = ["KHR_materials_variants", "KHR_texture_transform"]
    (warning,) = warnings_for(scene := staged(model, {"materials": True}))
    assert warning.endswith("does not support: KHR_materials_variants, occlusion maps")
    assert np.allclose(light(scene), linear(LEVELS), atol=1e-3)


@pytest.mark.parametrize(
    ("in_document", "in_primitive", "warning", "colors"),
    [
        ({"materials": [{"alphaCutoff": "half"}]}, {}, "a material is left out: materials[0]", 0.8),
        ({}, {"material": 7}, "a material is left out: meshes[0]", 0.8),
        ({}, {"targets": [{"POSITION": 99}]}, "drawn without its poses: meshes[0]", linear(LEVELS)),
    ],
)
def test_a_model_opens_alone_or_in_a_scene_if_its_faces_can_be_read(staged, in_document, in_primitive, warning, colors):
    writer, primitive = textured()
    writer.document |= in_document
    scene = staged(model := (writer, primitive | in_primitive))
    assert f"a.glb: {warning}" in next(warnings_for(scene))
    assert list(warnings_for(load_scene(scene.assets[0]))) == list(warnings_for(scene))
    assert np.allclose(light(scene), colors, atol=1e-3)
    with pytest.raises(SceneError, match=r"a\.glb: (materials|meshes)\[0\]"):
        staged(model, {"materials": True})


def test_specular_glossiness_mirrors_its_specular_colour_and_scatters_its_diffuse(staged):
    def seen(writer, **keys):
        material = {"extensions": {"KHR_materials_pbrSpecularGlossiness": keys}}
        return light(staged((writer, card(writer, material)), renderer="pathtrace", ambient=[0, 0, 9]))

    gold = [1, 0.766, 0.336]
    mirrored = seen(GltfWriter(), diffuseFactor=[0, 0, 0, 1], specularFactor=gold)
    assert np.allclose(mirrored[3:5, 3:5], np.multiply(SKY, gold), atol=0.01)
    writer, diffuse, specular = GltfWriter(), np.zeros((1, 2, 3), np.uint8), np.zeros((SIDE, SIDE, 3), np.uint8)
    diffuse[:, 0], specular[:, 4:] = (255, 0, 255), (255, 128, 0)
    first, second = (
        {"index": writer.texture(Image.fromarray(each), magFilter=NEAREST)} for each in (diffuse, specular)
    )
    both = seen(writer, diffuseTexture=first, specularGlossinessTexture=second)
    assert np.allclose(both[3:5, 2], (SKY[0], 0, SKY[2] + 9), atol=0.02)
    assert np.allclose(both[3:5, 5], SKY * linear((255, 128, 0)), atol=0.01)


@pytest.mark.parametrize("ior", [0, 1000])
@pytest.mark.parametrize("is_textured", [False, True])
def test_gold_that_was_converted_to_the_specular_extension_is_still_gold(staged, ior, is_textured):
    writer, gold = GltfWriter(), (255, 226, 156)
    texture = {"index": writer.texture(Image.new("RGBA", (1, 1), (*gold, 9)))}
    keys = {"specularColorTexture": texture} if is_textured else {"specularColorFactor": linear(gold).tolist()}
    look = matte((0, 0, 0, 1), extensions={"KHR_materials_specular": keys, "KHR_materials_ior": {"ior": ior}})
    look["pbrMetallicRoughness"]["roughnessFactor"] = 0
    scene = staged((writer, card(writer, look)), renderer="pathtrace", ambient=9)
    assert np.allclose(light(scene), SKY * linear(gold), atol=0.01)


def test_dark_velvet_has_the_colour_of_its_sheen(staged):
    """By Monte Carlo integration, the extension's lobe reflects 0.17 of even light at this roughness."""
    writer, sheen = GltfWriter(), {"sheenColorFactor": [0.1, 0.3, 1], "sheenRoughnessFactor": 0.5}
    velvet = card(writer, matte((0, 0, 0, 1), extensions={"KHR_materials_sheen": sheen}))
    assert np.allclose(light(staged((writer, velvet))), np.multiply([0.1, 0.3, 1], 0.17), atol=0.01)


def test_a_texture_chooses_where_glass_is(staged):
    writer, levels = GltfWriter(), np.uint8([[(0, 9, 9), (255, 9, 9)]])
    keys = {"index": writer.texture(Image.fromarray(levels), magFilter=NEAREST)}
    extensions = {"KHR_materials_transmission": {"transmissionFactor": 1, "transmissionTexture": keys}}
    seen = light(staged((writer, card(writer, matte(extensions=extensions)))))
    assert np.allclose(seen[:, :4], 1, atol=1e-3) and np.allclose(seen[:, 4:], SKY, atol=1e-3)


BLENDER = "# Blender 4.2.0 MTL File: 'None'\n"


@pytest.mark.parametrize(
    ("header", "statements", "expected"),
    [
        ("", "d 0.25\nNi 1.45\nillum 9", {"opacity": 0.25, "glass": 0, "is_blended": True}),
        ("", "d -halo 0.25", {"opacity": 0.25}),
        ("", "d 0.25\nNi 1.45\nillum 7", {"opacity": 1, "glass": 0.75, "ior": 1.45}),
        ("", "Tf 1 0.5 1\nNi 1.3\nillum 7", {"glass": 1, "color": (1, 0.5, 1)}),
        ("", "Kd 0 0 0\nKs 0.9 0.9 0.5\nillum 5", {"metal": 1, "color": (0.9, 0.9, 0.5)}),
        ("", "Kd 0.8 0.8 0.8\nKa 1 1 1\nKs 1 1 1\nTf 1 1 1\nillum 3", {"metal": 0, "glass": 0}),
        ("", "Kd 0.5 0.5 0.5\nmap_Kd a.png # wood", {"color": (0.5, 0.5, 0.5)}),
        (BLENDER, "Ns 250\nKa 0.75 0.75 0.75\nd 0.5\nillum 6", {"metal": 0.75, "roughness": 0.5, "opacity": 0.5}),
        (BLENDER, "Ka 1 1 1\nKd 0.8 0 0\nmap_Kd a.png\nillum 2", {"metal": 0, "color": (1, 1, 1)}),
        (BLENDER, "Ka 1 1 1\nTf 1 1 1\nillum 2", {"glass": 0}),
        (BLENDER, "d 0.25\nillum 7", {"glass": 0.75}),
        (BLENDER, "Tf 1 1 1\nNi 1.33\nillum 2", {"glass": 1, "ior": 1.33}),
    ],
)
def test_mtl_as_exporters_mean_it(staged, tmp_path, header, statements, expected):
    Image.fromarray(LEVELS).save(tmp_path / "a.png")
    (tmp_path / "a.obj").write_text("mtllib a.mtl\n" + OBJ)
    (tmp_path / "a.mtl").write_text(f"{header}newmtl Paint\n{statements}\n")
    (material,) = (scene := staged("a.obj")).objects[0].model.materials
    assert {name: getattr(material, name) for name in expected} == expected and not list(warnings_for(scene))


@pytest.mark.parametrize(("header", "rough", "metal"), [("", "map_Pr", "map_Pm"), (BLENDER, "map_Ns", "map_refl")])
def test_separate_maps_of_metal_and_roughness(staged, tmp_path, header, rough, metal):
    halves = np.uint8([[0] * 4 + [255] * 4] * SIDE)
    Image.fromarray(halves).save(tmp_path / "metal.png")
    Image.fromarray(halves.T).save(tmp_path / "rough.png")
    (tmp_path / "a.obj").write_text("mtllib a.mtl\n" + OBJ)
    (tmp_path / "a.mtl").write_text(f"{header}newmtl Paint\nKd 1 1 1\n{rough} rough.png\n{metal} metal.png\n")
    expected = np.ones((SIDE, SIDE, 3))
    expected[:4, 4:] = np.add(SKY, 1) / 2  # polished metal is half mirror
    assert np.allclose(light(staged("a.obj")), expected, atol=0.02)


def test_a_mirrored_morphing_card_shows_its_front(staged):
    writer = GltfWriter()
    faces = [
        card(writer, matte(color), corners, NORMAL=writer.accessor([(0, 0, z)] * 4))
        | {"targets": [{"POSITION": writer.accessor(0 * CORNERS)}]}
        for color, corners, z in [((0, 1, 0, 1), CORNERS[::-1], -1), ((1, 0, 0, 1), CORNERS, 1)]
    ]
    writer.add("nodes", mesh=0, scale=[-1, 1, 1])
    scene = staged((writer, *faces))
    assert np.allclose(light(scene), (1, 0, 0))
    assert np.allclose(scene.objects[0].figure.joined().normals[2:], (0, 0, 1))


@pytest.fixture
def dressed(tmp_path):
    """Three strips, from left to right, under an ambient light of 1."""
    writer, names = GltfWriter(), ["Helmet_A", "Helmet_B", "color"]
    strips = [CORNERS * (1 / 3, 1, 1) + (2 / 3 * (n - 1), 0, 0) for n in range(3)]
    cards = [card(writer, matte((0, 1, 0, 1), name=name), each) for name, each in zip(names, strips, strict=True)]
    writer.document["meshes"] = [{"primitives": cards}]
    (tmp_path / "a.glb").write_bytes(writer.glb())

    def load(keys, top="", overrides=None):
        start = f"size = [3, 3]\nambient = 1\ncamera.position = [0, 0, 1]\nmaterial.red.color = [1, 0, 0]\n{top}\n"
        (tmp_path / "a.toml").write_text(f'{start}[[object]]\ntype = "mesh"\nfile = "a.glb"\n{keys}')
        return load_scene(tmp_path / "a.toml", overrides)

    return load


def test_a_table_replaces_materials_by_name_and_pattern(dressed):
    table = 'materials = { Helmet_B = { emit = [0, 0, 1] }, "Helmet*" = "red", color.color = "#e0AC80" }'
    scene = dressed(table)
    assert np.allclose(light(scene)[1], [(1, 0, 0), (0, 1, 1), linear((224, 172, 128))], atol=1e-4)
    assert not list(warnings_for(scene)) and pickle.loads(pickle.dumps(scene)).fingerprint == scene.fingerprint
    striped = dressed('checker.colors = [0.5, 0.5]\nmaterials.Helmet_A = "red"')
    assert np.allclose(light(striped)[1], [(1, 0, 0), [0.5] * 3, [0.5] * 3], atol=1e-4)
    assert dressed("materials.color.color = 0.8").fingerprint != dressed("materials.color = {}").fingerprint


def test_an_override_takes_a_pattern_in_quotes(dressed):
    scene = dressed("", overrides={'object[0].materials."*_B".color': "#ff0000"})
    assert np.allclose(light(scene)[1], [(0, 1, 0), (1, 0, 0), (0, 1, 0)])


def test_the_table_takes_keyframes(dressed):
    scene = dressed('materials = { "*" = { color = { 0 = "#000000", 2 = "#ff0000" } } }')
    assert np.allclose(light(scene, frame=1), (0.5, 0, 0), atol=1e-4)


def test_what_matches_nothing_gets_a_warning(dressed, tmp_path):
    (tmp_path / "library.toml").write_text("material.spare.color = 1")
    scene = dressed('materials = { Helmet_Aa = "red" }', 'include = "library.toml"')
    assert list(warnings_for(scene)) == [
        "object[0]: materials: no material of the file is named 'Helmet_Aa'; did you mean 'Helmet_A'?"
    ]
    (warning,) = warnings_for(load_scene(tmp_path / "a.glb", {"material.Helmet_A.color": 1}))
    assert warning.startswith("material.Helmet_A: no object") and warning.endswith("object[0].materials.Helmet_A")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('materials.a = "rad"', r"materials\.a: there is no \[material\.rad\]; did you mean 'red'"),
        ("materials.a.colour = 1", r"materials\.a\.colour: unknown key; did you mean 'color'"),
        ('materials.a.color = "#12345"', r'materials\.a\.color: should be .* "#rrggbb"'),
        ("materials.a = 1", r"materials\.a: should be the name of a"),
        ('materials = "red"', "materials: should be true, false, or a table"),
    ],
)
def test_a_mistake_in_the_table_is_placed(dressed, keys, message):
    with pytest.raises(SceneError, match=rf"a\.toml:9: object\[0\]\.{message}"):
        dressed(keys)


def test_the_example_has_the_same_bits_on_every_engine_and_one_graph():
    scene = load_scene(ROOT / "penguins.toml", {"size": [48, 24]})
    expected = light(scene, frame=7)
    assert np.array_equal(light(scene, frame=7, engine="limbs"), expected)
    assert np.array_equal(light(pickle.loads(pickle.dumps(scene)), frame=7, tile=5, workers=2), expected)
    assert scene.frames == 24 and not np.array_equal(light(scene, frame=8), expected)
    assert program_for(scene, 0).graph is program_for(scene, 9).graph


def test_cut_outs_blending_and_metal_have_the_same_bits_on_every_engine(staged):
    writer, alpha = GltfWriter(), LEVELS[..., 1]
    texture = {"index": writer.texture(Image.fromarray(np.dstack([LEVELS, alpha])), wrapS=MIRROR)}
    maps = {"baseColorTexture": texture, "metallicRoughnessTexture": texture, "roughnessFactor": 0.3}
    cards = [
        card(writer, {"pbrMetallicRoughness": maps, "alphaMode": mode}, CORNERS - (0, 0, depth), UVS * 1.7)
        for depth, mode in enumerate(["MASK", "BLEND", "OPAQUE"])
    ]
    scene = staged((writer, *cards), {"rotate": [20, 30, 0]}, light=[sun()], bounces=1)
    assert np.array_equal(light(scene), light(scene, engine="limbs"))
