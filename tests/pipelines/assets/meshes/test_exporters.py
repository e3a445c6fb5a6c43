"""Files as programs really write them. Each gives the model of its tidy form, or a message with the place."""

import base64
import json
import struct

import numpy as np
import pytest

from pipelines.assets.meshes import text
from pipelines.assets.meshes.files import read_model, side_files
from pipelines.assets.meshes.posing import Figure
from pipelines.errors import PipelineError

POINTS = np.array([(0, 0, 0), (2, 0, 0), (0, 3, 0), (0, 0, 4)], "<f4")
POINTS[0, 0] = np.frombuffer(b"\n\0\0\0", "<f4")[0]  # nearly 0, so that binary data starts with a line feed
FACES = np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)], "<u2")


@pytest.fixture
def read(tmp_path):
    def read(suffix, content):
        (path := tmp_path / f"a.{suffix}").write_bytes(content.encode() if isinstance(content, str) else content)
        return Figure.of(read_model(path)).joined()

    return read


def triangles(corners):
    return sorted(sorted(each) for each in np.round(corners, 5).tolist())


def is_tetrahedron(model):
    return triangles(model.vertices[model.faces]) == triangles(POINTS[FACES])


def rows(form, table):
    return "".join(form.format(*row) for row in table.tolist())


def binary_stl(header=b"", count=4):
    facets = b"".join(bytes(12) + each.tobytes() + bytes(2) for each in POINTS[FACES])
    return header.ljust(80, b"\0") + struct.pack("<I", count) + facets


FACET = "facet normal 0 0 0\nouter loop\n" + "vertex {:.1f} {:.1f} {:.1f}\n" * 3 + "endloop\nendfacet\n"
STL = "solid a\n" + rows(FACET, POINTS[FACES].reshape(-1, 9)) + "endsolid a\n"
STLS = {
    "zero padding": binary_stl() + bytes(228),
    "a record of padding": binary_stl() + b" " * 50,
    "erased flash": binary_stl() + b"\xff" * 100,
    "a line end": binary_stl() + b"\r\n",
    "solid in binary": binary_stl(b"solid part\n") + b"endsolid part\n",
    "no count": binary_stl(count=0),
    "a placeholder for the count": binary_stl(count=2**32 - 1),
    "too low a count": binary_stl(count=3),
    "capitals": STL.upper(),
    "keywords in names": STL.replace("solid a", "solid vertex endfacet outer"),
    "a padded name": STL.replace("solid a", "solid a" + "\0" * 100, 1),
    "end marks": STL + "\x1a\0\0",
    "split keywords": STL.replace("end", "end "),
    "one line": STL.replace("\n", " "),
    "normals that are no numbers": STL.replace("normal 0 0 0", "normal -nan(ind) 1.#QNAN0 -1.#IND00e+000"),
    "Fortran": STL.replace(".0", ".0D+00"),
    "several solids": STL.replace("endfacet\n", "endfacet\nendsolid\nsolid b\ncolor 1 0 0\n"),
}


@pytest.mark.parametrize("name", STLS)
def test_stl(read, name):
    assert is_tetrahedron(read("stl", STLS[name]))


OBJ = rows("v {:.1f} {:.1f} {:.1f}\n", POINTS) + rows("f {0}//1 {1}//1 {2}//1\n", FACES + 1)
OBJS = {
    **{
        word: f"vn {word} {word} {word}\n{OBJ}" for word in ["-nan(ind)", "nan", "-1.#IND00", "1.#QNAN", "inf", "", "0"]
    },
    "end marks": OBJ + "\x1a\0\0",
    "a padded name": "o part\0\0\0\n# by\0\n" + OBJ,
    "colours": OBJ.replace(".0\n", ".0 0.5 0.5 0.5\n"),
    "empty fields": OBJ.replace("//1", "//"),
    "indices as floats": OBJ.replace("//1", ".000e+00"),
    "continued lines": OBJ.replace("//1 ", " \\\n"),
    "a Windows path": "mtllib C:\\models\\\n" + OBJ,
    "Latin-1": "g pièce\n".encode("latin-1") + OBJ.encode(),
}


@pytest.mark.parametrize("name", OBJS)
def test_obj(read, name):
    model = read("obj", OBJS[name])
    assert is_tetrahedron(model)
    if model.normals is not None:
        corners = model.vertices[model.faces]
        flat = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        assert np.allclose(model.normals, (flat / np.linalg.norm(flat, axis=1, keepdims=True))[:, None])


HEADER = (
    "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
    "element face 4\nproperty list uchar ushort vertex_indices\nend_header\n"
)
VERTEX_ROWS = rows("{:.1f} {:.1f} {:.1f}\n", POINTS)
PLY = HEADER + VERTEX_ROWS + rows("3 {} {} {}\n", FACES)


def binary_ply(*change, after=lambda _: b""):
    header = HEADER.replace("ascii", "binary_little_endian").replace(*change or ("", ""))
    return header.encode() + POINTS.tobytes() + b"".join(b"\3" + f.tobytes() + after(n) for n, f in enumerate(FACES))


STRIPS = HEADER.replace("face 4", "tristrips 1").replace("uchar ushort", "int int") + VERTEX_ROWS
PLYS = {
    "CR": binary_ply("\n", "\r"),
    "CRLF": binary_ply("\n", "\r\n"),
    "CRLF at the end only": binary_ply("end_header", "end_header\r"),
    "padding": binary_ply() + b"\n\0\0",
    "uneven lists": binary_ply(
        "end_h", "property list uint float uv\nend_h", after=lambda n: struct.pack(f"<I{4 * n}x", n)
    ),
    "an empty element": binary_ply("element face", "element edge 0\nproperty int a\nelement face"),
    "a credit": PLY.replace("1.0\n", "1.0\nCreated by Blender3D 249\nProperty of us\n", 1),
    "end_header in a comment": PLY.replace("1.0\n", "1.0\ncomment see end_header\n", 1),
    "capitals": PLY.upper(),
    "another name": PLY.replace("vertex_indices", "corners"),
    "64 bits": PLY.replace("ushort", "int64").replace("float", "double"),
    "extra values": HEADER + VERTEX_ROWS + rows("3 {} {} {} 255 0 0\n", FACES),
    "wrapped rows": HEADER + VERTEX_ROWS + rows("3\n{} {} {} ", FACES),
    "end marks": PLY + "\x1a",
    "normals that are no numbers": PLY.replace(
        "z\n", "z\nproperty float nx\nproperty float ny\nproperty float nz\n"
    ).replace(".0\n", ".0 -nan(ind) 1.#QNAN nan\n"),
    "strips": STRIPS + "10 0 2 1 3 -1 1 3 0 2 -1\n",
}


@pytest.mark.parametrize("name", PLYS)
def test_ply(read, name):
    assert is_tetrahedron(read("ply", PLYS[name]))


@pytest.mark.parametrize(("suffix", "content"), [("stl", STL), ("ply", PLY)])
@pytest.mark.parametrize("size", [1, 20, 70])
def test_text_is_the_same_wherever_its_blocks_end(read, monkeypatch, suffix, content, size):
    monkeypatch.setattr(text, "_BYTES_AT_ONCE", size)
    assert is_tetrahedron(read(suffix, content))


DATA = POINTS.tobytes() + FACES.tobytes()
SOLID = {"attributes": {"POSITION": 0}, "indices": 1}
ACCESSORS = [
    {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
    {"bufferView": 0, "byteOffset": 48, "componentType": 5123, "count": 12, "type": "SCALAR"},
]


def embedded(data):
    return [{"uri": "data:application/gltf-buffer;base64," + base64.b64encode(data).decode().rstrip("=")}]


def gltf(*primitives, **changes):
    document = {
        "asset": {"version": "2.0", "generator": "é"},
        "buffers": embedded(DATA),
        "bufferViews": [{"buffer": 0, "byteLength": 72}],
        "accessors": ACCESSORS,
        "meshes": [{"primitives": [*primitives, SOLID]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}],
    }
    return json.dumps(document | changes, ensure_ascii=False)


def glb(padding=b" ", tail=b"", miscount=0):
    document = gltf(buffers=[{"byteLength": 72}]).encode()
    document += padding * (4 - len(document) % 4)
    chunks = struct.pack("<I4s", len(document), b"JSON") + document + struct.pack("<I4s", 72, b"BIN") + DATA + tail
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + miscount) + chunks


GLTFS = {
    "no POSITION": gltf({"attributes": {"NORMAL": 0}}, {"attributes": {}}, {}),
    "lines": gltf(SOLID | {"mode": 1}),
    "an empty primitive": gltf(SOLID | {"indices": 2}, accessors=[*ACCESSORS, ACCESSORS[1] | {"count": 0}]),
    "BOM": "\ufeff" + gltf(),
    "Latin-1": gltf().encode("latin-1"),
    "unpadded base64": gltf(buffers=embedded(DATA + b"\0")),
    "nulls and floats": gltf(nodes=[{"mesh": 0.0, "children": None, "matrix": [], "rotation": [0, 0, 0, 0]}]),
    "a child listed in the scene": gltf(nodes=[{"children": [1]}, {"mesh": 0}], scenes=[{"nodes": [0, 1]}]),
    "an extension for looks": gltf(extensionsUsed=["KHR_technique_webgl", "KHR_texture_basisu"]),
    "interleaved": gltf(
        buffers=embedded(FACES.tobytes() + np.pad(POINTS, ((0, 0), (0, 2)), constant_values=9).tobytes()[:-8]),
        bufferViews=[
            {"buffer": 0, "byteOffset": 24, "byteLength": 72, "byteStride": 20},
            {"buffer": 0, "byteLength": 24},
        ],
        accessors=[ACCESSORS[0], ACCESSORS[1] | {"bufferView": 1, "byteOffset": 0}],
    ),
    "JSON padded with zeros": glb(b"\0"),
    "a third chunk": glb(tail=b"\4\0\0\0XTRAabcd"),
    "a wrong total": glb(miscount=8),
}


@pytest.mark.parametrize("name", GLTFS)
def test_gltf(read, name):
    assert is_tetrahedron(read("gltf", GLTFS[name]))


def test_a_buffer_named_with_backslashes(read, tmp_path):
    (tmp_path / "data").mkdir()
    (side := tmp_path / "data" / "a #1.bin").write_bytes(DATA)
    assert is_tetrahedron(read("gltf", gltf(buffers=[{"uri": "data\\a #1.bin"}])))
    assert side_files(tmp_path / "a.gltf") == [side]


@pytest.mark.parametrize("scenes", [[], [{"nodes": [0, 1]}]])
def test_a_node_is_drawn_under_each_of_its_parents(read, scenes):
    nodes = [{"children": [2]}, {"children": [2], "translation": [9, 0, 0]}, {"mesh": 0, "scale": [2, 2, 2]}]
    model = read("gltf", gltf(nodes=nodes, scenes=scenes))
    expected = np.concatenate([2 * POINTS[FACES], 2 * POINTS[FACES] + [9, 0, 0]])
    assert triangles(model.vertices[model.faces]) == triangles(expected)


FAULTS = [
    ("stl", STL.replace("2.0", "2,0"), "line 6: vertex should have three numbers.*decimal points"),
    ("stl", STL.replace("vertex 0.0 3.0 0.0\n", ""), "line 4: the facet has 2 vertices"),
    ("stl", binary_stl(count=5), "promises 334 bytes, but it has 284"),
    ("stl", binary_stl(count=0)[:-3], "cut short"),
    ("stl", STL.encode("utf-16"), "not UTF-8"),
    ("obj", OBJ.replace("4.0", "-1.#IND00"), "should be finite"),
    ("obj", "version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ("glb", "\n<!DOCTYPE html>", "a web page"),
    ("ply", PLY.replace("2.0", "two"), "line 11: a row should be numbers"),
    ("ply", PLY.replace("3 0 1 3", "3 0 1"), "face 1, counted from 0, has too few values"),
    ("ply", PLY.replace("3 0 1 3", "3 0 1 2.5"), "face 1, counted from 0, has 2.5"),
    ("ply", PLY.replace("float z", "real z"), "line 6: "),
    ("ply", PLY.replace("float z", "float w"), "x, y and z"),
    ("ply", binary_ply()[:-1], "the data ends at face 3 of 4"),
    ("ply", binary_ply("face 4", "face 3"), "7 bytes more"),
    ("ply", binary_ply("vertex 4", f"vertex {10**17}"), "the data ends at vertex 6"),
    ("gltf", gltf()[:-1], r"line 1, column \d+: cut short"),
    ("gltf", gltf(asset={"version": "1.0"}), "it is glTF 1.0"),
    ("gltf", gltf(nodes=[{"scale": [1, "big", 1]}]), r"nodes\[0\].scale\[1\]: should be a valid number"),
    ("gltf", gltf(nodes=[{"mesh": 3}]), r"nodes\[0\].mesh is 3, but there are 1"),
    ("gltf", gltf({"attributes": {"POSITION": 1}}), r"accessors\[1\].type should be VEC3"),
    ("gltf", gltf(accessors=[ACCESSORS[0] | {"count": 7}, ACCESSORS[1]]), r"accessors\[0\] needs 84 bytes"),
    ("gltf", gltf(nodes=[*({"children": [n + 1] * 400} for n in range(2)), {}]), "limit of 1,000 nodes"),
]


@pytest.mark.parametrize(("suffix", "content", "message"), FAULTS, ids=[each[2] for each in FAULTS])
def test_faults_name_file_place_and_cause(read, monkeypatch, suffix, content, message):
    monkeypatch.setattr("pipelines.assets.meshes.gltf.nodes.MAX_MESH_NODES", 1000)
    with pytest.raises(PipelineError, match=rf"a\.{suffix}: .*{message}"):
        read(suffix, content)


SAMPLES = {"stl": [STL, binary_stl()], "obj": [OBJ], "ply": [PLY, PLYS["strips"], PLYS["uneven lists"]], "glb": [glb()]}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", SAMPLES)
def test_a_damaged_file_gives_a_model_or_a_message(read, suffix):
    random, refused = np.random.default_rng(0), 0
    for sample in SAMPLES[suffix] * 150:
        content = bytearray(sample.encode() if isinstance(sample, str) else sample)
        start = random.integers(len(content))
        content[start : start + random.integers(3)] = random.choice(
            np.frombuffer(b"\0\n -.0159e\xff", "u1"), 1
        ).tobytes()
        try:
            read(suffix, bytes(content))
        except PipelineError:
            refused += 1
    assert refused > 30
