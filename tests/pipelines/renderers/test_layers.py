"""Light through any number of clear, blended and cut-out layers, and none through a thin wall."""

import numpy as np
import pytest
import trimesh

from pipelines import make_scene, render
from tools.gltf_writer import GltfWriter

CARD = np.array([(-9, 0, -9), (-9, 0, 9), (9, 0, 9), (9, 0, -9)])
FROM_ABOVE = {"position": [0, 9, 0], "look_at": [0, 0, 0], "fov": 2}
UNDER_THE_LAYERS = FROM_ABOVE | {"position": [0, 0.5, 0]}
SUN = [{"type": "directional", "direction": [0, -1, 0], "intensity": np.pi}]
SUNS = [SUN[0] | {"direction": each} for each in ([0, -1, 0], [1, 1, 0.2], [-1, 0.1, 0.5], [0, -0.05, 1])]
FLOOR = {"type": "plane", "point": [0, 0, 0], "normal": [0, 1, 0], "color": 1}
RENDERERS = [{}, {"renderer": "pathtrace", "samples": 1024, "bounces": 0}]


def traced(folder, **keys):
    return render(make_scene({"size": [4, 4], "camera": FROM_ABOVE, **keys}, folder))


def light(folder, **keys):
    return traced(folder, **keys).linear.to_float().mean((0, 1))


def cards(folder, count, color, mode="BLEND", metal=0, **keys):
    """They are level, and lie from a height of 1 to 5."""
    writer = GltfWriter()
    corners = np.concatenate([np.add(CARD, (0, 1 + 4 * n / count, 0)) for n in range(count)])
    faces = (np.arange(count)[:, None] * 4 + [0, 1, 2, 0, 2, 3]).ravel()
    look = {"baseColorFactor": color, "metallicFactor": metal, "roughnessFactor": 0}
    primitive = {
        "attributes": {"POSITION": writer.accessor(corners)},
        "indices": writer.accessor(faces, "uint16"),
        "material": writer.add("materials", pbrMetallicRoughness=look, alphaMode=mode, doubleSided=True),
    }
    writer.document["meshes"] = [{"primitives": [primitive]}]
    (folder / "cards.glb").write_bytes(writer.glb())
    return {"type": "mesh", "file": "cards.glb", **keys}


@pytest.mark.parametrize("renderer", RENDERERS)
@pytest.mark.parametrize("count", [16, 300])
def test_the_floor_is_lit_and_seen_through_clear_panes(tmp_path, renderer, count):
    repeat = {"count": count, "step": [0, 0.02, 0]}
    panes = {"type": "box", "center": [0, 1, 0], "size": [9, 0.01, 9], "glass": 1, "ior": 1, "repeat": repeat}
    few = renderer and renderer | {"samples": 2}
    assert light(tmp_path, object=[FLOOR, panes], light=SUN, **few) == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize("renderer", RENDERERS)
@pytest.mark.parametrize(("count", "alpha"), [(1, 0.25), (40, 0.04), (150, 0.005)])
def test_blended_layers_cover_by_their_opacity_and_cast_that_shadow(tmp_path, renderer, count, alpha):
    clear, layers = (1 - alpha) ** count, cards(tmp_path, count, [0, 0, 0, alpha])
    scene = {"object": [FLOOR, layers], "light": SUN, "size": [2, 1], **renderer}
    assert light(tmp_path, **scene, camera=UNDER_THE_LAYERS) == pytest.approx(clear, abs=0.002)
    assert light(tmp_path, **scene) == pytest.approx(clear * clear, abs=0.004)


@pytest.mark.parametrize("renderer", [{}, {"renderer": "pathtrace", "samples": 2, "bounces": 0}])
@pytest.mark.parametrize(("reach", "share"), [(4, 15 / 16), (2.5, 1 - 0.8**4), (1.9, 0)])
def test_a_light_fades_to_nothing_at_its_range(tmp_path, renderer, reach, share):
    bulb = {"type": "point", "position": [0, 2, 0], "intensity": 4 * np.pi, "range": reach}
    seen = light(tmp_path, object=[FLOOR], light=[bulb], camera=UNDER_THE_LAYERS, **renderer)
    assert seen == pytest.approx(share, abs=0.001)


def test_thousands_of_holes_let_light_through(tmp_path):
    holes = cards(tmp_path, 5000, [0, 0, 0, 0.1], "MASK")
    assert light(tmp_path, object=[FLOOR, holes], light=SUN, size=[2, 1]) == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize("renderer", RENDERERS)
def test_a_blended_face_keeps_its_colour_and_gives_its_alpha(tmp_path, renderer):
    scene = {"object": [cards(tmp_path, 2, [1, 0, 0, 0.25])], "ambient": 1, "background": [0, 0, 0], **renderer}
    frame = traced(tmp_path, **scene, transparent=True)
    assert frame.planes["alpha"].to_float() == pytest.approx(1 - 0.75**2, abs=0.004)
    assert frame.linear.to_float().reshape(-1, 3) == pytest.approx(np.tile([1, 0, 0], (16, 1)), abs=0.001)


def test_a_blended_mirror_stays_a_mirror(tmp_path):
    """Each of two layers mirrors half of what reaches it, and what gets past both is lost on a black floor."""
    scene = {"object": [FLOOR | {"color": 0}, cards(tmp_path, 2, [1, 1, 1, 0.5], reflect=1)], "background": 1}
    assert light(tmp_path, **scene, bounces=1) == pytest.approx(0.5 + 0.5**3, abs=0.001)
    assert light(tmp_path, **scene, bounces=30) == pytest.approx(2 / 3, abs=0.001)


@pytest.mark.parametrize("lighting", [{"light": SUNS}, {"renderer": "pathtrace", "samples": 4, "background": 1}])
@pytest.mark.parametrize("scale", [[5, 0.2, 5], [0.2, 0.2, 5]])
def test_no_light_leaks_into_a_squashed_smooth_mesh(tmp_path, lighting, scale):
    ball = trimesh.creation.icosphere(2)
    ball.vertices *= 1 + 0.12 * np.random.default_rng(0).uniform(-1, 1, (len(ball.vertices), 1))
    ball.export(tmp_path / "ball.obj", include_normals=False)
    scene = {"object": [{"type": "mesh", "file": "ball.obj", "scale": scale}], "size": [128, 64], **lighting}
    for aim, fov in ([1, 0, 0], 120), ([0, 0.1, -1], 10):
        assert traced(tmp_path, **scene, camera={"look_at": aim, "fov": fov}).linear.raw.max() == 0
