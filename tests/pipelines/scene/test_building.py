"""Groups, instances, repeats, and named materials and parts."""

import pickle

import numpy as np
import pytest
from PIL import Image

from pipelines import SceneError, make_scene, render
from pipelines.scene.lowering import lower
from pipelines.scene.tables.expansion import shapes_in
from pipelines.shading.units import Units
from tests.pipelines.renderers.scene_files import (
    box,
    checker,
    combined,
    cylinder,
    floor,
    plane,
    sphere,
    sun,
    tables_of,
    torus,
)

BALL = sphere([0, 0, 0], 1)
RED, BLUE = (1, 0, 0), (0, 0, 1)
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def instance(part, **rest):
    return {"type": "instance", "part": part, **rest}


def shapes_of(*objects, **keys):
    return make_scene({"object": objects, **keys}).shapes


def centres(scene):
    return np.array([each.placement.point(each.model.center) for items in scene.expanded for each in shapes_in(items)])


def error_of(*objects, **keys):
    with pytest.raises(SceneError) as caught:
        make_scene({"object": objects, **keys})
    return str(caught.value)


def test_each_key_comes_from_the_innermost_table_that_gives_it():
    materials = {"inner": {"metal": 0.1, "reflect": 0.2}, "outer": {"reflect": 0.9, "roughness": 0.9, "ior": 2}}
    part = BALL | {"material": "inner", "metal": 0.3, "color": 0.8}
    placed = instance("p", material="outer", roughness=0.4, checker=checker(), metal=1)
    [shape] = shapes_of(placed, material=materials, part={"p": part})
    assert (shape.metal, shape.reflect, shape.roughness, shape.ior) == (0.3, 0.2, 0.4, 2)
    assert (shape.color, shape.checker) == ((0.8,) * 3, None)


def test_glass_is_clear_only_where_nothing_gives_a_colour():
    tinted, clear, solid = shapes_of(
        combined("group", BALL | {"glass": 1}, color=RED), combined("group", BALL, BALL | {"glass": 0}, glass=1)
    )
    assert (tinted.color, clear.color, solid.color) == (RED, (1, 1, 1), (0.8,) * 3)


@pytest.mark.parametrize("kind", ["difference", "intersection"])
def test_a_cut_face_has_the_cutters_keys_or_else_the_booleans_and_the_first_operands(kind):
    first = BALL | {"color": RED, "reflect": 0.5}
    _, bare, own = shapes_of(combined("group", combined(kind, first, BALL, BALL | {"metal": 1}), color=BLUE))
    assert (bare.color, bare.reflect, own.color, own.reflect) == (RED, 0.5, BLUE, 0)
    _, bare = shapes_of(combined(kind, first, combined("group", BALL), color=BLUE))
    assert (bare.color, bare.reflect) == (BLUE, 0.5)


@pytest.mark.parametrize(
    ("repeat", "expected"),
    [
        ({"count": 3, "step": [0, 2, 1]}, [[1, 0, 0], [1, 2, 1], [1, 4, 2]]),
        ({"count": [2, 1, 2], "step": [3, 9, -4]}, [[1, 0, 0], [4, 0, 0], [1, 0, -4], [4, 0, -4]]),
        ({"count": 4, "around": [0, 5, 0]}, [[1, 0, 0], [0, 0, -1], [-1, 0, 0], [0, 0, 1]]),
        (
            {"count": 2, "around": [0, 0, 1], "center": [3, 0, 0], "angle": 90, "step": [0, 0, 1]},
            [[1, 0, 0], [3, -2, 1]],
        ),
    ],
)
def test_repeats(repeat, expected):
    assert centres(make_scene({"object": [sphere([1, 0, 0], 1, repeat=repeat)]})) == pytest.approx(np.array(expected))


def test_keyframes_reach_into_groups_parts_materials_and_repeats(load):
    scene = load("""
        material.m.color = { 0 = 0.2, 10 = [1, 0, 0] }
        part.p = { type = "group", object = [{ type = "sphere", center = [{ 0 = 0, 10 = 2 }, 0, 0], radius = 1 }] }
        [[object]]
        type = "instance"
        part = "p"
        material = "m"
        scale = { 0 = 1, 10 = 3 }
        rotate = { 0 = [0, 0, 0], 10 = [0, 0, 180] }
        repeat = { count = 2, step = { 0 = [0, 0, 0], 10 = [0, 0, 8] } }
    """)
    still = pickle.loads(pickle.dumps(scene)).at(5)
    assert scene.frames == 11 and lower(scene.at(0)).animation.is_color and hash(still) == hash(scene.at(5))
    assert centres(still) == pytest.approx(np.array([[0, 2, 0], [0, 2, 4]]))
    assert still.shapes[0].color == pytest.approx((0.6, 0.1, 0.1))


def test_set_reaches_into_them(load):
    text = """material.m = {}
        part.p = { type = "union", material = "m", object = [{ type = "sphere", center = [0, 0, 0], radius = 1 }] }
        object = [{ type = "instance", part = "p" }]"""
    [shape] = load(text, overrides={"part.p.object[0].radius": 3, "material.m.metal": 1}).shapes
    assert (shape.radius, shape.metal) == (3, 1)


def test_a_key_at_its_default_counts_in_the_fingerprint_if_it_hides_another():
    scenes = (make_scene({"object": [combined("group", BALL | keys, color=RED)]}) for keys in ({}, {"color": 0.8}))
    assert len({scene.fingerprint for scene in scenes}) == 2


def test_placed_meshes_share_one_tree_and_draw_as_their_own_keys_would(tmp_path):
    (tmp_path / "m.obj").write_text(TETRAHEDRON)
    mesh, keys = {"type": "mesh", "file": "m.obj"}, {"size": [32, 24], "light": [sun()], "ambient": 0.2}
    poses = [{"scale": [-1, 2, 1], "rotate": [10, 50, 0], "position": [x, -1, -2]} for x in (-1, 1)]
    direct = make_scene(keys | {"object": [mesh | pose for pose in poses]}, tmp_path)
    placed = make_scene(keys | {"object": [instance("m", **pose) for pose in poses], "part": {"m": mesh}}, tmp_path)
    assert len(tables_of(placed).aggregate.primitives.triangles.facets.cells) == len(
        tables_of(make_scene({"object": [mesh]}, tmp_path)).aggregate.primitives.triangles.facets.cells
    )
    ours, expected = (render(each).linear.to_float() for each in (placed, direct))
    assert expected.std() > 0.05 and abs(ours - expected).max() < 0.001
    with pytest.raises(SceneError, match=r"object\[0\]: this union holds a mesh, part\.m, but only solids and planes"):
        make_scene({"object": [combined("union", BALL, instance("m"))], "part": {"m": mesh}}, tmp_path)
    with pytest.raises(SceneError, match=r"the mesh \(part\.m\) is placed at 3000 along an axis"):
        make_scene({"object": [instance("m", scale=3000)], "part": {"m": mesh}}, tmp_path)
    Image.new("L", (2, 2)).save(tmp_path / "t.png")
    with pytest.raises(SceneError, match="is given a texture, but its file has no texture coordinates"):
        make_scene({"object": [instance("m", texture="t.png")], "part": {"m": mesh}}, tmp_path)


def test_boxes_and_rods_that_keep_their_form_need_no_booleans():
    things = box([0, 0, 0], 1, rotate=[0, 20, 0]), cylinder([0, 0, 0], [0, 1, 0], 1), floor(checker=checker())
    scene = make_scene({"object": [combined("group", *things, scale=[2, -5, 2], rotate=[10, 20, 30])]})
    assert tables_of(scene).aggregate.primitives.booleans is None


@pytest.mark.parametrize(
    ("thing", "low", "high"),
    [
        (torus([1, 0, 0], 2, 0.5, rotate=[90, 0, 0]), [-1.5, -2.5], [3.5, 2.5]),
        (combined("group", BALL, scale=[3, 1, 1], rotate=[0, 0, 90], position=[5, 0, 0]), [4, -3], [6, 3]),
        (BALL | {"repeat": {"count": 3, "step": [1, 2, 0]}}, [-1, -1], [3, 5]),
        (combined("intersection", sphere([0, 0, 0], 9), box([0, 1, 0], 2)), [-1, 0], [1, 2]),
        (combined("difference", box([0, 0, 0], 4), floor(1)), [-2, 1], [2, 2]),
        (combined("intersection", *(plane(n, n) for n in [*np.eye(3), *np.eye(3) * -3])), [-3, -3], [1, 1]),
        (combined("group", BALL, position={0: [0, 0, 0], 2: [0, 6, 0]}), [-1, -1], [1, 7]),
    ],
)
def test_the_camera_fits_it(thing, low, high):
    ground = combined("difference", floor(-9), BALL)
    keys = {"size": [64, 64], "camera": {"fit": 1, "projection": "orthographic"}, "object": [thing, ground]}
    camera = make_scene(keys).fitted_camera
    assert camera.span == pytest.approx(max(np.subtract(high, low)), rel=0.001)
    assert camera.look_at[:2] == pytest.approx(np.add(low, high) / 2, abs=0.001)


def test_the_zoom_sees_placed_sizes():
    zooms = [
        Units.of(lower(make_scene({"object": [combined("union", BALL, scale=each)]}))).zoom for each in (1, 1 / 64)
    ]
    assert zooms == [1, 32]


@pytest.mark.parametrize(
    ("thing", "message"),
    [
        (instance("peg"), "object[0].part: there is no [part.peg]; did you mean 'pegs'?"),
        (BALL | {"material": "gold"}, "object[0].material: there is no [material.gold]"),
        (combined("union"), "object[0].object: should not be empty"),
        (combined("union", BALL | {"radios": 1}), "object[0].object[0].radios: unknown key; did you mean 'radius'?"),
        (combined("group", {"type": "ring"}), "object[0].object[0].type: should be 'sphere' or"),
        (BALL | {"repeat": {"count": 3}}, "object[0].repeat: needs a step"),
        (BALL | {"repeat": {"count": 0, "step": [1, 0, 0]}}, "object[0].repeat.count: should be at least 1, not 0"),
        (BALL | {"repeat": {"count": [1, 2, 3], "around": [0, 1, 0]}}, "a grid cannot go around an axis"),
        (
            BALL | {"repeat": {"count": 9, "step": [300, 0, 0]}},
            "object[0]: a copy of the sphere is placed at 2100 along an axis",
        ),
        (instance("pegs", scale=[1, 1e-5, 1]), "object[0]: the sphere (part.pegs) is scaled to a length of 1e-05"),
        (instance("pegs", scale=5000), "is scaled to reach 5000 from its centre"),
        (combined("group", floor(), scale=1e-30), "object[0].scale: with those around it, its scale should come to"),
        (instance("pegs", scale={0: [1, 1, 1], 2: [-1, 1, 1]}), "object[0].scale: at frame 1: cannot be 0"),
        (instance("pegs", scale={0: 1, 2: 9000}), "object[0]: at frame 1: the sphere (part.pegs) is scaled to reach"),
        (combined("union", BALL, scale={0: [1, 1, 1], 2: [-1, 1, 1]}), "object[0].scale: at frame 1: cannot be 0"),
        (BALL | {"repeat": {"count": 2, "around": {0: [0, 1, 0], 2: [0, -1, 0]}}}, "around: at frame 1: a direction"),
        (combined("union", BALL | {"repeat": {"count": 5000, "step": [0, 0, 0]}}), "past the limit of 4,096"),
    ],
)
def test_mistakes(thing, message):
    assert message in error_of(thing, part={"pegs": BALL})


def test_a_mistake_in_a_part_or_a_material_names_its_line(load):
    text = '[part.sphere]\ntype = "group"\n\n[[part.sphere.object]]\ntype = "sphere"\ncenter = [0, 0, 0]\nradius = -1\n'
    with pytest.raises(SceneError) as caught:
        load(text + "[material.color]\nmetl = 1\n")
    first, second = str(caught.value).splitlines()
    assert ".toml:7: part.sphere.object[0].radius: should be at least" in first
    assert ".toml:9: material.color.metl: unknown key; did you mean 'metal'?" in second


def test_a_loop_of_parts_is_an_error_even_if_it_is_not_drawn():
    parts = {"a": combined("group", instance("b")), "b": instance("a")}
    assert error_of(part=parts) == "scene: part.b.part: a part cannot hold itself, but these form a loop: a -> b -> a"


def test_scenes_past_the_limits_are_refused_before_they_are_expanded(load):
    def chain(length, copies):
        parts = {f"p{n}": combined("group", *[instance(f"p{n + 1}")] * copies) for n in range(length)}
        return parts | {f"p{length}": BALL}

    assert len(shapes_of(instance("p0"), part=chain(15, 1))) == 1
    assert "more than 32 deep" in error_of(instance("p0"), part=chain(16, 1))
    assert "more than 32 deep" in error_of(instance("p0"), part=dict(reversed(chain(500, 1).items())))
    assert "expands to 1,000,000 shapes, past the limit" in error_of(instance("p0"), part=chain(14, 10))
    assert "together they expand to 200,000" in error_of(instance("p0"), instance("p0"), part=chain(5, 10))
    with pytest.raises(SceneError, match=r"object\[0\]: holds tables more than 32 deep"):
        load("".join(f"[[{'.'.join(['object'] * n)}]]\ntype = 'group'\n" for n in range(1, 120)))


def test_a_clip_plays_inside_a_part(request):
    mesh = {"type": "mesh", "file": "scenes/meshes/penguin.glb", "animation": "Wave"}
    keys, folder = {"camera": {"fit": 0.9}}, request.config.rootpath
    direct = make_scene(keys | {"object": [mesh | {"scale": 2}]}, folder)
    placed = make_scene(keys | {"object": [instance("p", scale=2)], "part": {"p": mesh}}, folder)
    assert placed.frames == direct.frames > 5 and placed.at(5).shapes[0].time == 5 / placed.fps
    assert placed.fitted_camera.position == pytest.approx(direct.fitted_camera.position)
