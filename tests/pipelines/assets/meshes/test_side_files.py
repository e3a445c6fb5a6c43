"""Which files a model may read, and how their names are matched."""

import json
import os
import pickle
import sys

import numpy as np
import pytest
from PIL import Image

from pipelines import SceneError, load_scene, make_scene
from pipelines.assets.meshes import sources
from pipelines.assets.meshes.files import read_model, side_files
from pipelines.scene import warnings_for

TRIANGLE = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\n"
FACE = b"f 1/1 2/1 3/1\n"
PLY = (
    b"ply\nformat ascii 1.0\ncomment TextureFile %b\nelement vertex 3\nproperty float x\nproperty float y\n"
    b"property float z\nproperty float s\nproperty float t\nelement face 1\nproperty list uchar int vertex_indices\n"
    b"end_header\n0 0 0 0 0\n1 0 0 0 0\n0 1 0 0 0\n3 0 1 2\n"
)
SUFFIXES = {"buffer": "bin", "mtllib": "mtl"} | dict.fromkeys(("image", "map_Kd", "map_Ke", "map_d", "ply"), "png")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs links, and names that are any bytes")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def side_file(path):
    write(path, np.eye(3, dtype="<f4").tobytes() if path.suffix == ".bin" else "newmtl m\nKd 1 0 0\n")
    if path.suffix == ".png":
        Image.new("RGB", (1, 1), "red").save(path)
    return path


def model_naming(folder, kind, name):
    raw = os.fsencode(name)
    if kind == "ply":
        return write(folder / "a.ply", PLY % raw)
    if kind == "mtllib":
        return write(folder / "a.obj", b"mtllib %b\nusemtl m\n" % raw + TRIANGLE + FACE)
    if kind.startswith("map"):
        write(folder / "own.mtl", b"newmtl m\n%b %b\n" % (kind.encode(), raw))
        return model_naming(folder, "mtllib", "own.mtl")
    side_file(folder / "own.bin")
    document = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": name if kind == "buffer" else "own.bin"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}} | ({"material": 0} if kind == "image" else {})]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": name}],
    }
    return write(folder / "a.gltf", json.dumps(document, ensure_ascii=False).encode(errors="surrogateescape"))


def complaints(path, **options):
    try:
        return "\n".join(warnings_for(load_scene(path, **options)))
    except SceneError as error:
        return str(error)


def mesh(file, **keys):
    return '[[object]]\ntype = "mesh"\n' + "".join(
        f"{key} = '{each}'\n" for key, each in {"file": file, **keys}.items()
    )


@pytest.mark.parametrize("kind", SUFFIXES)
@pytest.mark.parametrize(
    "spelling",
    [
        *("../../private/x", "..\\..\\private\\x", "../../PRIVATE/X", "../textures/../../private/x"),
        *("{}/private/x", "file://{}/private/x"),
        *(pytest.param(each, marks=linux_only) for each in ("link/x", "LINK/X", "gone/leaf", "../textures/x")),
    ],
)
def test_a_file_outside_is_missing_until_root_holds_it(tmp_path, monkeypatch, kind, spelling):
    monkeypatch.chdir(tmp_path)
    folder, secret = tmp_path / "kit" / "models", tmp_path / "private" / f"x.{SUFFIXES[kind]}"
    model = model_naming(folder, kind, spelling.format(tmp_path.as_posix()) + secret.suffix)
    if sys.platform == "linux":
        (folder / "link").symlink_to(secret.parent)
        (folder.parent / "textures").symlink_to(secret.parent)
        (folder / f"leaf{secret.suffix}").symlink_to(secret)
    without = complaints(model)
    side_file(secret)
    assert "set the key root" in without
    assert complaints(model) == without
    assert secret not in [each.resolve() for each in side_files(model)]
    assert complaints(model, root=".") == ""
    assert secret in [each.resolve() for each in load_scene(model, {"object[0].root": "../.."}).assets]


def test_percent_escapes_are_judged_once_decoded(tmp_path):
    side_file(tmp_path / "x.bin")
    assert "set the key root" in complaints(model_naming(tmp_path / "kit", "buffer", "%2e%2e%2Fx.bin"))


@linux_only
def test_a_loop_of_links_hides_no_link(tmp_path):
    model = model_naming(folder := tmp_path / "kit", "buffer", "a.bin")
    for link, target in ("loop", "loop"), ("out", side_file(tmp_path / "x.bin")), ("a.bin", "loop/../out"):
        (folder / link).symlink_to(target)
    assert "a.bin: " in complaints(model)


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("maps/x.png", "models/Maps/x.png"),
        ("..\\textures\\wood\\x.png", "Textures/wood/x.png"),
        ("../../private/x.png", "models/x.png"),
        ("C:\\Users\\me\\x.png", "models/x.png"),
        ("карты\\..\\карты\\x.png", "models/карты/x.png"),
    ],
)
def test_files_near_the_model_need_no_root(tmp_path, name, place):
    side_file(tmp_path / place)
    assert complaints(model_naming(tmp_path / "models", "map_Kd", name)) == ""


def test_each_mesh_has_the_folder_of_its_own_file_and_its_own_root(tmp_path):
    side_file(tmp_path / "x.png")
    model_naming(tmp_path / "kit" / "models", "map_Kd", "../../x.png")
    write(tmp_path / "kit" / "kit.toml", mesh("models/a.obj", root="..") + mesh("models/a.obj"))
    path = write(tmp_path / "scene.toml", 'include = "kit/kit.toml"\n' + mesh("kit/models/a.obj"))
    for root, expected in (None, [True, False, True]), (tmp_path, [True] * 3), (tmp_path / "kit", [False, False, True]):
        assert [bool(each.model.materials[0].images) for each in load_scene(path, root=root).objects] == expected


def test_the_working_folder_is_no_scenes_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    side_file(tmp_path / "x.bin")
    model_naming(tmp_path / "kit", "buffer", "../x.bin")
    keys = {"type": "mesh", "file": "kit/a.gltf"}
    with pytest.raises(SceneError, match="set the key root"):
        make_scene({"object": [keys]})
    plain, rooted = {"object": [keys]}, {"object": [keys | {"root": tmp_path}]}
    assert (
        len({each.fingerprint for each in (make_scene(plain, "."), make_scene(plain, root="."), make_scene(rooted))})
        == 1
    )
    with pytest.raises(SceneError, match="root: gone is not a folder"):
        make_scene(plain, root="gone")


@pytest.mark.parametrize("kind", ["buffer", "mtllib"])
def test_a_file_is_read_once_however_it_is_spelled(tmp_path, monkeypatch, kind):
    side, read, read_plain = side_file(tmp_path / "kit" / f"x.{SUFFIXES[kind]}"), [], sources.read_plain
    names = [folder + side.name for folder in ("", "./", "../kit/", "gone/", "../KIT/")] + [side.name.upper()]
    model = model_naming(side.parent, kind, " ".join(names))
    if kind == "buffer":
        write(model, json.dumps(json.loads(model.read_text()) | {"buffers": [{"uri": each} for each in names]}))
    monkeypatch.setattr(sources, "read_plain", lambda path, *room: read.append(path) or read_plain(path, *room))
    assert read_model(model).warnings == ()
    assert read == [model, side]


NAMES = {
    "GBK": ["红色".encode("gbk"), "蓝色".encode("gbk")],
    "cp1251": ["медь".encode("cp1251"), "хром".encode("cp1251")],
    "a backslash last": ["表".encode("sjis"), "能".encode("sjis")],
    "a letter last": ["ア".encode("sjis"), "ヂ".encode("sjis")],
    "spaces in UTF-8": [b"a\xc2\x85", b"a\xc2\xa0"],
}


@pytest.mark.parametrize("names", NAMES.values(), ids=NAMES)
def test_names_keep_their_bytes(tmp_path, names):
    write(tmp_path / "a.mtl", b"newmtl %b\nKd 1 0 0\nnewmtl %b\nKd 0 0 1\n" % tuple(names))
    faces = b"".join(b"g %b\nusemtl %b\n" % (name, name) + FACE for name in names)
    texts = tuple(name.decode(errors="surrogateescape") for name in names)
    scene = load_scene(write(tmp_path / "a.obj", b"mtllib a.mtl\n" + TRIANGLE + faces), {"object[0].hide": texts[0]})
    [found] = (copy := pickle.loads(pickle.dumps(scene))).objects
    assert [each.color for each in found.model.materials] == [(1, 0, 0), (0, 0, 1)]
    assert found.model.material_names == found.model.node_names == texts
    assert found.figure.joined().material_numbers.tolist() == [1]
    assert copy.fingerprint == scene.fingerprint


@linux_only
@pytest.mark.parametrize("kind", SUFFIXES)
@pytest.mark.parametrize(("name", "encoding"), [("画像\\表", "sjis"), ("表\\能a", "sjis"), ("карты/медь", "cp1251")])
def test_file_names_keep_their_bytes(tmp_path, kind, name, encoding):
    written, stored = (
        os.fsdecode(f"{each}.{SUFFIXES[kind]}".encode(encoding)) for each in (name, name.replace("\\", "/"))
    )
    side_file(tmp_path / stored)
    model = model_naming(tmp_path, kind, written)
    assert complaints(model.rename(model.with_stem(os.fsdecode(b"\xec\xe5\xe3\x80\x80")))) == ""


def test_a_message_may_hold_a_name_that_is_not_utf_8(tmp_path):
    model_naming(tmp_path, "buffer", "\udcec\udce5.bin")
    assert "scene.toml:3: object[0].file: " in complaints(write(tmp_path / "scene.toml", mesh("a.gltf")))


def test_gltf_names_keep_their_bytes(tmp_path):
    model, names = model_naming(tmp_path, "buffer", "own.bin"), ("\udcec\udce5", "\udcf5\udcf0")
    document = json.loads(model.read_text()) | {"nodes": [{"name": name, "mesh": 0} for name in names]}
    write(model, json.dumps(document, ensure_ascii=False).encode(errors="surrogateescape"))
    assert read_model(model).node_names == names


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("number", [b"1e308", b"-inf", b"nan"])
def test_any_number_may_place_a_texture(tmp_path, number):
    side_file(tmp_path / "x.png")
    ply = write(tmp_path / "a.ply", (PLY % b"x.png").replace(b"1 0 0 0 0", b"1 0 0 %b 0" % number))
    obj = model_naming(tmp_path, "map_Kd", "-s 1e308 1e308 x.png")
    write(obj, obj.read_bytes().replace(b"vt 0 0", b"vt %b 9" % number))
    assert complaints(ply) == complaints(obj) == ""


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("key", ["translation", "scale"])
def test_a_camera_on_a_node_that_overflows_is_left_out(tmp_path, key):
    model = model_naming(tmp_path, "buffer", "own.bin")
    nodes = [{"mesh": 0}, {"children": [2], "scale": [1e200] * 3}, {"camera": 0, key: [1e200] * 3}]
    write(
        model, json.dumps(json.loads(model.read_text()) | {"nodes": nodes, "cameras": [{"perspective": {"yfov": 1}}]})
    )
    assert load_scene(model).objects[0].figure.cameras() == ()
