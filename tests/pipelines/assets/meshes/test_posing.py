"""Poses, against a float64 reading of glTF's rules."""

import json

import DracoPy
import meshopt
import numpy as np
import pytest
import trimesh

from pipelines import load_scene, make_scene
from pipelines.assets.meshes.files import read_model
from pipelines.assets.meshes.posing import Figure
from pipelines.errors import PipelineError, SceneError
from pipelines.scene import warnings_for
from tests.pipelines.assets.meshes.float_gltf import FloatGltf, farthest
from tools import make_penguin
from tools.gltf_writer import GltfWriter

TRIANGLE = np.eye(3)


@pytest.fixture
def saved(tmp_path):
    def save(writer, *roots):
        writer.document["scenes"] = [{"nodes": list(roots or [0])}]
        (tmp_path / "a.glb").write_bytes(writer.glb())
        return tmp_path / "a.glb"

    return save


@pytest.fixture
def scene_of(tmp_path):
    def load(path, top="", **keys):
        lines = [f"{key} = {json.dumps(value)}" for key, value in (keys | {"type": "mesh", "file": str(path)}).items()]
        (tmp_path / "a.toml").write_text("\n".join([top, "ambient = 1", "[[object]]", *lines]))
        return load_scene(tmp_path / "a.toml")

    return load


def triangle(writer, **node):
    mesh = writer.add("meshes", primitives=[{"attributes": {"POSITION": writer.accessor(TRIANGLE)}}])
    return writer.add("nodes", mesh=mesh, **node)


def random_rig(seed, interpolation):
    """A chain of joints under a small armature, with a skinned, a morphing, a rigid and an instanced mesh."""
    random, writer = np.random.default_rng(seed), GltfWriter()

    def values(*shape):
        return random.normal(size=shape)

    def trs():
        return {"translation": list(values(3)), "rotation": list(values(4)), "scale": list(values(3) * 0.3 + 1)}

    def mesh(**more):
        points = writer.accessor(random.integers(-999, 999, (12, 3)), "int16", normalized=True)
        where = {"bufferView": writer.view(bytes([1, 7])), "componentType": 5121}
        sparse = {
            "count": 2,
            "indices": where,
            "values": {"bufferView": writer.view(values(2, 3).astype("f4").tobytes())},
        }
        moves = (
            writer.accessor(values(12, 3)),
            writer.add("accessors", componentType=5126, count=12, type="VEC3", sparse=sparse),
        )
        targets = {"targets": [{"POSITION": each} for each in moves]} if more.pop("morphs", False) else {}
        return writer.add(
            "meshes", primitives=[{"attributes": {"POSITION": points, **more}, **targets}], weights=[0.3, 0]
        )

    writer.add("nodes", scale=[0.01] * 3, children=[1, 5, 8])
    for number in range(1, 5):
        writer.add("nodes", children=[number + 1] if number < 4 else [6, 7], **trs())
    weights, influences = random.dirichlet(np.ones(8), 12), {}
    for n in range(2):
        influences[f"JOINTS_{n}"] = writer.accessor(random.integers(0, 4, (12, 4)), "uint8")
        influences[f"WEIGHTS_{n}"] = writer.accessor(weights[:, 4 * n : 4 * n + 4])
    binds = np.dstack([values(4, 4, 3), np.tile([[0], [0], [0], [1]], (4, 1, 1))])
    writer.add("skins", joints=[3, 1, 4, 2], inverseBindMatrices=writer.accessor(binds))
    writer.add("nodes", mesh=mesh(morphs=True, **influences), skin=0, **trs())
    writer.add("nodes", mesh=mesh(morphs=True), weights=[0.1, 0.9], **trs())
    copies = {name: writer.accessor(values(3, n)) for name, n in [("TRANSLATION", 3), ("ROTATION", 4), ("SCALE", 3)]}
    writer.add("nodes", mesh=mesh(), extensions={"EXT_mesh_gpu_instancing": {"attributes": copies}}, **trs())
    writer.add("nodes", mesh=mesh(), matrix=list(binds[0].ravel()))
    rows = 12 if interpolation == "CUBICSPLINE" else 4
    channels = [(node, path, values(rows, n)) for node in (1, 3, 4) for path, n in [("rotation", 4), ("scale", 3)]]
    channels += [(2, "translation", values(rows, 3)), (5, "weights", values(rows * 2))]
    writer.clip("Move", [0.2, 0.5, 1.4, 2], *channels, interpolation=interpolation)
    return writer


@pytest.mark.parametrize("interpolation", ["STEP", "LINEAR", "CUBICSPLINE"])
@pytest.mark.parametrize("seed", range(3))
def test_random_rigs_agree_with_float64(saved, seed, interpolation):
    path = saved(random_rig(seed, interpolation))
    model, theirs = read_model(path), FloatGltf(path)
    assert farthest(Figure.of(model).points(), theirs.vertices()) < 1e-7
    figure = Figure.of(model, 0)
    for time in 0, 0.3, 0.77, 1.9, 2.6:
        expected = theirs.vertices(0, time % 2)
        assert farthest(figure.points(time), expected) < 1e-6 * abs(expected).max()
        assert farthest(figure.joined(time).vertices, expected) < 1e-6 * abs(expected).max()
        assert (figure.envelope[0] <= expected + 1e-7).all() and (expected <= figure.envelope[1] + 1e-7).all()


@pytest.mark.parametrize("interpolation", ["LINEAR", "CUBICSPLINE"])
@pytest.mark.parametrize("blend", [0, 0.4])
def test_cross_fades_agree_with_float64(saved, interpolation, blend):
    writer, values = random_rig(4, interpolation), np.random.default_rng(5).normal
    channels = [(1, "rotation", values(size=(2, 4))), (3, "translation", 9 * values(size=(2, 3)))]
    writer.clip("Other", [0, 0.75], *channels, (6, "weights", values(size=4)), (7, "scale", values(size=(2, 3))))
    path, lengths, cues = saved(writer), [2, 0.75], {2: 0, 10: 1, 12: 0, 21: 1}
    mesh = {"type": "mesh", "file": path, "animation": {**cues, 10: "Other"}, "blend": blend, "fit": 2}
    scene, theirs = make_scene({"fps": 10, "frames": 40, "object": [mesh]}), FloatGltf(path)
    for frame in 0, 5, 10, 11, 12, 13, 15, 16, 21, 23, 25, 39:
        first, *later = ((clip, max(frame - start, 0) / 10) for start, clip in cues.items() if start <= max(frame, 2))
        fades = [(clip, time % lengths[clip], min(time / blend, 1) if blend else 1) for clip, time in later]
        expected, mesh = theirs.vertices(0, first[1] % 2, fades), scene.at(frame).objects[0]
        assert farthest(mesh.figure.joined(mesh.time).vertices, expected) < 1e-6 * abs(expected).max()
        assert (mesh.figure.envelope[0] <= expected).all() and (expected <= mesh.figure.envelope[1]).all()


@pytest.mark.parametrize("clip", [0, 1])
def test_the_example_agrees_with_float64_and_its_normals_follow(clip):
    surface = Figure.of(read_model(make_penguin.FILE), clip).joined(0.3)
    assert farthest(surface.vertices, FloatGltf(make_penguin.FILE).vertices(clip, 0.3)) < 1e-6
    flat = trimesh.Trimesh(surface.vertices, surface.faces, process=False).face_normals
    assert np.quantile((surface.normals.mean(1) * flat).sum(1), 0.1) > 0.8


def test_the_script_writes_the_shipped_model(tmp_path):
    (tmp_path / "a.glb").write_bytes(make_penguin.penguin())
    assert farthest(*(FloatGltf(path).vertices(0, 0.3) for path in (tmp_path / "a.glb", make_penguin.FILE))) < 1e-3


def test_a_clip_sets_the_length_and_loops_on_the_frame(saved, scene_of):
    writer = GltfWriter()
    steps = (triangle(writer), "translation", [[0, 0, 0], [1, 0, 0], [2, 0, 0], [3, 0, 0]])
    writer.clip("Hop", [0, 0.1, 0.2, 0.3], steps, interpolation="STEP")  # as float32, each is just late
    path = saved(writer)

    def places(scene):
        return [scene.at(n).objects[0].placement.vertices()[:, 0].min() for n in range(scene.frames)]

    assert places(scene_of(path, "fps = 10", animation="Hop")) == [0, 1, 2]
    assert places(scene_of(path, "fps = 10\nframes = 8", animation=0)) == [0, 1, 2, 0, 1, 2, 0, 1]
    assert places(scene_of(path, animation=0, time=0.25)) == [2]
    assert places(scene_of(path)) == [0]
    assert [places(scene_of(path, animation=0, time=time)) for time in (0.3, 0.304, 0.45)] == [[3], [3], [1]]
    assert places(scene_of(path, "fps = 10", animation=0, loop=False)) == [0, 1, 2, 3]
    assert places(scene_of(path, "fps = 10\nframes = 6", animation=0, loop=False)) == [0, 1, 2, 3, 3, 3]


def test_a_gltf_with_no_normals_is_flat_unless_told(tmp_path, scene_of):
    trimesh.creation.icosphere(2).export(path := tmp_path / "ball.glb", include_normals=False)
    assert scene_of(path).objects[0].figure.joined().normals is None
    ball = scene_of(path, smooth=True).objects[0].figure.joined()
    assert np.allclose(ball.normals, ball.vertices[ball.faces], atol=0.02)


def test_a_clip_that_leaves_the_world_is_refused(saved, scene_of):
    writer = GltfWriter()
    writer.clip("Fly", [0, 1], (triangle(writer), "translation", [[0, 0, 0], [5000, 0, 0]]))
    with pytest.raises(SceneError, match="at frame 10: the mesh reaches 2001"):
        scene_of(saved(writer), animation=0)


def test_hide_takes_children_and_patterns(saved, scene_of):
    writer = GltfWriter()
    triangle(writer, name="Arm", children=[1])
    triangle(writer, name="Round_Shield", translation=[10, 0, 0], children=[2])
    triangle(writer, name="Boss [1]", translation=[10, 0, 0])
    path = saved(writer)
    reaches = [
        scene_of(path, hide=hide).objects[0].placement.vertices().max() for hide in ([], ["Boss [1]"], "*Shield*")
    ]
    assert reaches == [21, 11, 1]
    assert scene_of(path, hide=["Arm"]).objects[0].figure.is_empty
    assert list(warnings_for(scene_of(path, hide=["Arn"]))) == [
        "object[0]: hide: no node is named 'Arn'; did you mean 'Arm'?"
    ]


def test_hide_takes_the_objects_and_groups_of_an_obj(tmp_path, scene_of):
    points = "".join(f"v {x} 0 0\nv {x} 1 0\nv {x} 0 1\n" for x in (1, 2, 3))
    (path := tmp_path / "a.obj").write_text(points + "o Cart\nf 1 2 3\ng Wheel\nf 4 5 6\no Horse\nf 7 8 9\n")
    left = [
        set(scene_of(path, hide=[name]).objects[0].placement.vertices()[:, 0]) for name in ("Cart", "Wheel", "Horse")
    ]
    assert left == [{3}, {1, 3}, {1, 2}]


def test_a_faulty_clip_spoils_only_itself(saved, scene_of):
    writer = GltfWriter()
    writer.clip("Walk", [1, 0], (triangle(writer), "scale", np.ones((2, 3))))
    path = saved(writer)
    assert scene_of(path).frames == 1
    for name, cause in [
        ("Walk", r"samplers\[0\].input should be times that rise"),
        ("walk", "did you mean 'Walk'"),
        (1, "it has 1"),
    ]:
        with pytest.raises(SceneError, match=f"animation: .*{cause}"):
            scene_of(path, animation=name)


def test_cameras_and_lights_are_placed_by_their_nodes(saved):
    writer = GltfWriter()
    triangle(writer, translation=[1, 2, 3], rotation=[0, 1, 0, 1], scale=[2, 2, 2], children=[1])
    camera = writer.add("cameras", type="perspective", perspective={"yfov": np.pi / 4})
    writer.add("nodes", translation=[0, 0, 1], camera=camera, extensions={"KHR_lights_punctual": {"light": 0}})
    writer.document["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "spot", "intensity": 7}]}}
    model = read_model(saved(writer))
    (camera,), (light,) = model.cameras, model.lights
    assert np.allclose([camera.position, camera.direction, camera.up], [(3, 2, 3), (-1, 0, 0), (0, 1, 0)])
    assert (camera.fov, light.cone, light.intensity, light.direction) == (45, (0, 45), 7, camera.direction)


def test_draco(saved):
    ball, writer = trimesh.creation.icosphere(1), GltfWriter()
    data = DracoPy.encode(ball.vertices, ball.faces, quantization_bits=16)
    points = writer.add("accessors", componentType=5126, count=len(ball.vertices), type="VEC3")
    draco = {"KHR_draco_mesh_compression": {"bufferView": writer.view(data), "attributes": {"POSITION": 0}}}
    writer.add(
        "nodes", mesh=writer.add("meshes", primitives=[{"attributes": {"POSITION": points}, "extensions": draco}])
    )
    writer.document["extensionsRequired"] = list(draco)
    surface = Figure.of(read_model(saved(writer))).joined()
    assert trimesh.Trimesh(surface.vertices, surface.faces).volume == pytest.approx(ball.volume, 1e-3)
    writer.document["bufferViews"][0]["byteLength"] //= 2
    with pytest.raises(PipelineError, match="Draco data is damaged"):
        read_model(saved(writer))


@pytest.mark.parametrize(("name", "version"), [("EXT_meshopt_compression", 0), ("KHR_meshopt_compression", 1)])
def test_meshopt(saved, name, version):
    ball, writer = trimesh.creation.icosphere(1), GltfWriter()

    def packed(rows, kind, **layout):
        data = meshopt.encode_gltf_buffer(rows, layout["mode"], version)
        number = writer.view(data)
        view = writer.document["bufferViews"][number]
        view["extensions"] = {name: view | layout | {"count": len(rows), "byteStride": rows[0].nbytes}}
        return writer.add("accessors", bufferView=number, count=len(rows), **kind)

    exponents = meshopt.encode_filter_exp(ball.vertices, 16)
    points = packed(exponents, {"componentType": 5126, "type": "VEC3"}, mode="ATTRIBUTES", filter="EXPONENTIAL")
    corners = packed(ball.faces.astype("u2").ravel(), {"componentType": 5123, "type": "SCALAR"}, mode="TRIANGLES")
    writer.add(
        "nodes", mesh=writer.add("meshes", primitives=[{"attributes": {"POSITION": points}, "indices": corners}])
    )
    writer.document["extensionsRequired"] = [name]
    surface = Figure.of(read_model(saved(writer))).joined()
    assert trimesh.Trimesh(surface.vertices, surface.faces).volume == pytest.approx(ball.volume, 1e-3)
    writer.document["bufferViews"][0]["extensions"][name]["byteLength"] //= 2
    with pytest.raises(PipelineError, match="meshopt data is damaged"):
        read_model(saved(writer))


def test_an_accessor_with_no_data_counts_towards_the_limit(saved):
    writer = GltfWriter()
    triangle(writer)
    writer.document["accessors"][0] = {"componentType": 5126, "count": 2**31, "type": "VEC3"}
    with pytest.raises(PipelineError, match="more than the limit"):
        read_model(saved(writer))
