import base64
import json
import struct

import numpy as np
import pytest
import trimesh

from pipelines import load_scene
from pipelines.assets.meshes import polygons
from pipelines.assets.meshes.files import read_model
from pipelines.assets.meshes.posing import Figure
from pipelines.batch.scenes import _files_named_in
from pipelines.errors import PipelineError
from pipelines.limits import MAX_MESH_BYTES

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
U_SHAPE = [(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)]  # of area 7
FORMATS = {"obj": "obj", "stl": "stl", "stl_ascii": "stl", "ply": "ply", "ply_ascii": "ply", "glb": "glb"}


def read(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Figure.of(read_model(folder / name)).joined()


def solid(model):
    return trimesh.Trimesh(model.vertices, model.faces, process=False)


def exported(mesh, form):
    content = mesh.export(file_type="ply", encoding="ascii") if form == "ply_ascii" else mesh.export(file_type=form)
    return content.encode() if isinstance(content, str) else content


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_gives_the_box(tmp_path, form):
    model = read(tmp_path, f"a.{FORMATS[form].upper()}", exported(trimesh.creation.box([1, 2, 3]), form))
    assert solid(model).volume == pytest.approx(6)
    assert model.normals is None


@pytest.mark.parametrize("form", ["obj", "stl_ascii", "ply_ascii"])
@pytest.mark.parametrize("ending", [b"\r\n", b"\r", b"\n\n", b" \n\t"])
def test_text_as_people_save_it(tmp_path, form, ending):
    clean, name = exported(trimesh.creation.icosahedron(), form), f"a.{FORMATS[form]}"
    saved = b"\xef\xbb\xbf" + clean.replace(b" ", b"\t").replace(b"\n", ending)
    assert read(tmp_path, name, saved) == read(tmp_path, name, clean)


@pytest.mark.parametrize("form", [form for form in FORMATS if form != "obj"])
def test_a_file_cut_anywhere_is_refused(tmp_path, form):
    content = exported(trimesh.creation.box(), form)
    for length in range(0, len(content.rstrip()) - 1, 7):
        with pytest.raises(PipelineError, match=r"a\.\w+: "):
            read(tmp_path, f"a.{FORMATS[form]}", content[:length])


def test_negative_indices_count_from_their_own_line(tmp_path):
    text = f"mtllib gone.mtl\n{TRIANGLE}f -3 -2 -1\nv 0 0 5\nv 2 0 5\nv 0 2 5\nv nan 0 0\nf -4 -3 -2\nf 1 1 2\nf 1 2\n"
    assert solid(read(tmp_path, "a.obj", text)).area_faces.tolist() == [0.5, 2]


@pytest.mark.parametrize("start", range(8))
@pytest.mark.parametrize("step", [1, -1])
def test_concave_faces_keep_their_area(tmp_path, start, step):
    text = "".join(f"v {x} 0 {y}\n" for x, y in np.roll(U_SHAPE, start, 0)[::step]) + "f 1 2 3 4 5 6 7 8\n"
    assert solid(read(tmp_path, "a.obj", text)).area == 7


@pytest.mark.parametrize(("order", "name"), [("<", "little"), (">", "big")])
def test_binary_ply_with_faces_of_mixed_sizes(tmp_path, order, name):
    header = (
        f"ply\nformat binary_{name}_endian 1.0\nelement vertex 8\nproperty float x\nproperty float y\n"
        "property float z\nelement face 2\nproperty list uchar int vertex_indices\nend_header\n"
    )
    points = b"".join(struct.pack(f"{order}3f", x, y, 0) for x, y in U_SHAPE)
    faces = struct.pack(f"{order}B3iB8i", 3, 5, 4, 3, 8, *range(8))
    assert solid(read(tmp_path, "a.ply", header.encode() + points + faces)).area == 8


def test_the_files_own_normals_are_used(tmp_path):
    model = read(tmp_path, "a.obj", TRIANGLE + "vn 0 3 4\nf 1//1 2//1 3//-1\n")
    assert np.allclose(model.normals, [0, 0.6, 0.8])


def test_computed_normals_are_round_on_a_cylinder_and_flat_on_its_ends(tmp_path):
    model = read(tmp_path, "a.stl", exported(trimesh.creation.cylinder(1, 5, sections=16), "stl"))
    corners = model.vertices[model.faces]
    is_end = np.ptp(corners[..., 2], axis=1) == 0
    expected = np.where(is_end[:, None, None], corners * [0, 0, 0.4], corners * [1, 1, 0])
    assert np.allclose(model.normals, expected, atol=1e-4)


@pytest.mark.parametrize("share", [0, 0.3, 0.7, 1])
def test_closed_shells_face_out_however_they_were_wound(tmp_path, share):
    balls = trimesh.creation.icosphere(1) + trimesh.creation.icosphere(1).apply_translation([3, 0, 0])
    is_turned = np.random.default_rng(0).random((len(balls.faces), 1)) < share
    muddled = trimesh.Trimesh(balls.vertices, np.where(is_turned, balls.faces[:, ::-1], balls.faces))
    assert solid(read(tmp_path, "a.stl", exported(muddled, "stl"))).volume == pytest.approx(balls.volume)


@pytest.mark.parametrize("inverted", [0, 1])
def test_a_cavity_stays_a_cavity(tmp_path, inverted):
    shells = trimesh.creation.box([1, 1, 1]), trimesh.creation.box([2, 2, 2])
    shells[inverted].invert()
    assert solid(read(tmp_path, "a.ply", exported(shells[0] + shells[1], "ply"))).volume == pytest.approx(7)


def test_a_flat_sliver_keeps_a_shell_closed(tmp_path):
    text = TRIANGLE + "v 0 0 1\nv 0.5 0 0\nf 1 5 3\nf 5 2 3\nf 1 2 5\nf 1 4 2\nf 1 3 4\nf 2 4 3\n"
    shell = solid(read(tmp_path, "a.obj", text))
    assert shell.is_watertight
    assert shell.volume == pytest.approx(1 / 6)


def gltf(uri, **rest):
    return json.dumps(
        {
            "asset": {"version": "2.0"},
            "buffers": [{"uri": uri, "byteLength": 36}],
            "bufferViews": [{"buffer": 0, "byteLength": 36}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            **rest,
        }
    )


def test_gltf_nodes_agree_with_trimesh(tmp_path):
    nodes = [
        {"children": [1, 2], "rotation": [0.1, 0.7, -0.1, 0.7], "translation": [1, 2, 3], "scale": [1, 2, 3]},
        {"mesh": 0, "matrix": [0, 1, 0, 0, 2, 0, 0, 0, 0, 0, 1, 0, 4, 5, 6, 1]},
        {"mesh": 0, "translation": [0, 0, 9]},
    ]
    uri = "data:application/octet-stream;base64," + base64.b64encode(np.eye(3, dtype="<f4").tobytes()).decode()
    ours = solid(read(tmp_path, "a.gltf", gltf(uri, nodes=nodes, scenes=[{"nodes": [0]}])))
    theirs = trimesh.load_mesh(tmp_path / "a.gltf")
    for measure in "vertices", "face_normals":
        assert np.allclose(np.sort(getattr(ours, measure), 0), np.sort(getattr(theirs, measure), 0))


def test_side_files_are_assets(tmp_path):
    (side := tmp_path / "my data.bin").write_bytes(np.eye(3, dtype="<f4").tobytes())
    (tmp_path / "a.gltf").write_text(gltf("my%20data.bin"))
    (path := tmp_path / "scene.toml").write_text('[[object]]\ntype = "mesh"\nfile = "a.gltf"')
    before = load_scene(path)
    assert set(before.assets) == set(_files_named_in(path, {})) == {tmp_path / "a.gltf", side}
    side.write_bytes((2 * np.eye(3, dtype="<f4")).tobytes())
    assert load_scene(path).fingerprint != before.fingerprint


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", "", "empty"),
        ("a.obj", TRIANGLE, "no faces"),
        ("a.obj", TRIANGLE + "f 1 2 3\nf 1 2", "line 5: the file is cut short"),
        ("a.obj", TRIANGLE + "f 1 2 4\n", "line 4: the face uses a vertex"),
        ("a.obj", TRIANGLE + "f 0 1 2\n", "line 4: the face uses a vertex"),
        ("a.obj", TRIANGLE + "f 1 1 2\n", "any area"),
        ("a.obj", TRIANGLE + "v 1 inf 0\nf 1 2 4\n", "should be finite"),
        ("a.obj", "v 0,5 1 2\n", "line 1: v should have three numbers"),
        ("a.obj", TRIANGLE.encode("utf-16"), "save it as UTF-8"),
        ("a.ply", "ply\nformat ascii 1.0\nelement vertex many\nend_header\n", "line 3: "),
        ("a.mesh", "x", "should end in"),
        ("a.gltf", gltf("unknown:a.bin"), "nothing is fetched"),
        ("a.gltf", gltf("gone.bin"), "gone.bin: "),
        ("a.gltf", gltf("data:;base64,AAAA"), "cut short"),
        ("a.gltf", gltf("a", extensionsRequired=["ACME_geometry"]), "requires the extension ACME_geometry"),
        ("a.gltf", gltf("data:,", nodes=[{"children": [0]}], scenes=[{"nodes": [0]}]), "a tree"),
    ],
)
def test_faulty_files_name_their_cause(tmp_path, name, content, cause):
    with pytest.raises(PipelineError, match=cause):
        read(tmp_path, name, content)


@pytest.mark.parametrize("form", FORMATS)
def test_limits(tmp_path, monkeypatch, form):
    monkeypatch.setattr(polygons, "MAX_TRIANGLES", 11)
    with pytest.raises(PipelineError, match="limit of 11 triangles"):
        read(tmp_path, f"a.{FORMATS[form]}", exported(trimesh.creation.box(), form))


def test_an_enormous_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.stl").open("wb") as file:
        file.truncate(MAX_MESH_BYTES + 1)
    with pytest.raises(PipelineError, match="512 MiB limit"):
        read_model(tmp_path / "a.stl")


@pytest.mark.parametrize("suffix", ["fbx", "VOX", "3mf", "dae", "step", "blend", "usdz", "3ds", "unheard"])
@pytest.mark.parametrize("content", [b"\xff\x00", b"<?xml"])
def test_other_formats_are_to_be_exported(tmp_path, suffix, content):
    (tmp_path / f"a.{suffix}").write_bytes(content)
    (tmp_path / "a.toml").write_text(f'[[object]]\ntype = "mesh"\nfile = "a.{suffix}"')
    for name in f"a.{suffix}", "a.toml":
        with pytest.raises(PipelineError, match=r"format is not read.*export the model as glTF"):
            load_scene(tmp_path / name)


@pytest.mark.parametrize(
    "path",
    [
        *("nodes", "scenes", "skins", "buffers", "animations", "accessors", "bufferViews", "meshes"),
        *("meshes.primitives", "meshes.primitives.targets", "animations.channels", "nodes.children", "skins.joints"),
    ],
)
def test_gltf_lists_are_counted_before_they_are_checked(tmp_path, path):
    *holders, key = path.split(".")
    keys = {key: [None] * 500_001}
    for holder in reversed(holders):
        keys = {holder: [keys]}
    with pytest.raises(PipelineError, match=rf"limit of \d00,000 {key}"):
        read(tmp_path, "a.gltf", gltf("data:,", **keys))


def ball(faces):
    """An OBJ file of a ball of quads, which are not flat. `faces` gives its text from their rows."""
    angles, heights = np.meshgrid(np.arange(16) * np.pi / 8, np.linspace(0, np.pi, 9))
    angles = angles + heights / 8
    points = np.dstack([np.cos(angles) * np.sin(heights), np.sin(angles) * np.sin(heights), np.cos(heights)]).round(6)
    grid = np.arange(angles.size).reshape(angles.shape) + 1
    turned = np.roll(grid, -1, 1)
    quads = np.dstack([grid[:-1], grid[1:], turned[1:], turned[:-1]]).reshape(-1, 4)
    return "".join(f"v {x} {y} {z}\n" for x, y, z in points.reshape(-1, 3)) + faces(quads)


def listed(faces):
    return "".join(f"f {' '.join(map(str, face))}\n" for face in faces)


@pytest.mark.parametrize(
    "again", [lambda q: q[:, ::-1], lambda q: np.roll(q, 1, 1), lambda q: [*q[::3, ::-1], *q[::2]]]
)
def test_repeated_faces_change_nothing(tmp_path, again):
    twice = read(tmp_path, "a.obj", ball(lambda q: listed(q) + listed(again(q))))
    once = read(tmp_path, "a.obj", ball(listed))
    assert all(np.array_equal(getattr(twice, name), getattr(once, name)) for name in ("vertices", "faces", "normals"))


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("second", ["g inside", "usemtl inside"])
def test_layers_that_differ_are_each_smooth(tmp_path, second, step):
    sphere = trimesh.creation.icosphere(2)
    (tmp_path / "a.mtl").write_text("newmtl inside\nKd 1 0 0\n")
    points = "".join(f"v {x} {y} {z}\n" for x, y, z in sphere.vertices)
    faces = f"{listed(sphere.faces + 1)}{second}\n{listed(sphere.faces[:, ::step] + 1)}"
    model = read(tmp_path, "a.obj", f"mtllib a.mtl\n{points}{faces}")
    assert len(model.faces) == 2 * len(sphere.faces)
    assert abs((model.normals * model.vertices[model.faces]).sum(-1)).min() > 0.9995
