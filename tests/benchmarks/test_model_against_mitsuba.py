"""A normal-mapped floor under two blended panes, against the same scene in Mitsuba 3."""

import numpy as np
import pytest
from PIL import Image

from tests.pipelines.renderers.scene_files import sun
from tests.pipelines.renderers.test_faces import TO_SUN, saved, seen
from tests.pipelines.renderers.test_model_materials import CLAMP, CORNERS, card, matte
from tools.gltf_writer import GltfWriter

EYE, FOV, SIDE = (0.5, -1, 4), 24, 8
NORMALS = np.random.default_rng(0).integers((70, 70, 220), (186, 186, 256), (4, 4, 3), np.uint8)
PANES = [((0.9, 0.1, 0.1, 0.25), 0.5, (0.2, 0, 0.5)), ((0.1, 0.8, 0.3, 0.6), 0.4, (0.5, 0.2, 1))]  # RGBA, size, centre


def in_mitsuba(levels, bounces):
    mitsuba = pytest.importorskip("mitsuba")
    mitsuba.set_variant("scalar_rgb")
    placed = mitsuba.ScalarTransform4f()

    def diffuse(color):
        return {"type": "twosided", "bsdf": {"type": "diffuse", "reflectance": {"type": "rgb", "value": color}}}

    texels = mitsuba.Bitmap(np.float32(levels[::-1] / 255))
    normals = {"type": "bitmap", "bitmap": texels, "raw": True, "wrap_mode": "clamp"}
    floor = {"type": "normalmap", "normalmap": normals, "bsdf": diffuse([0.8] * 3)["bsdf"]}
    parts = {"floor": {"type": "rectangle", "bsdf": floor | {"use_shadowing_function": False}}}
    for number, (color, size, center) in enumerate(PANES):
        pane = {"type": "mask", "opacity": color[3], "bsdf": diffuse(color[:3])}
        parts[f"pane{number}"] = {"type": "rectangle", "to_world": placed.translate(center).scale(size), "bsdf": pane}
    film = {"type": "hdrfilm", "width": SIDE, "height": SIDE, "rfilter": {"type": "box"}}
    sensor = {"type": "perspective", "fov": FOV, "to_world": placed.look_at(EYE, (0, 0, 0), (0, 1, 0)), "film": film}
    parts["sun"] = {"type": "directional", "direction": (-TO_SUN).tolist(), "irradiance": np.pi}
    parts["sensor"] = sensor | {"sampler": {"type": "multijitter"}}
    # Unlike `path`, this integrator's shadow rays go through a mask, and such a step is no bounce.
    parts["integrator"] = {"type": "volpath", "max_depth": bounces + 2}
    return np.array(mitsuba.render(mitsuba.load_dict({"type": "scene", **parts}), spp=2025))


@pytest.mark.parametrize(
    ("renderer", "levels", "bounces", "error"),
    [
        ("raytrace", NORMALS, 0, 0.002),
        ("pathtrace", NORMALS, 0, 0.003),
        ("pathtrace", np.uint8([[(128, 128, 255)] * 2] * 2), 3, 0.003),
        ("pathtrace", NORMALS, 3, 0.012),  # Mitsuba drops a bounce that goes into its own face, and vecfix does not
    ],
)
def test_normal_maps_and_blending_agree_with_mitsuba(tmp_path, renderer, levels, bounces, error):
    expected, writer = in_mitsuba(levels, bounces), GltfWriter()
    keys = {"renderer": renderer, "bounces": bounces, "samples": 64 if renderer == "raytrace" else 2048}
    normals = {"index": writer.texture(Image.fromarray(levels), wrapS=CLAMP, wrapT=CLAMP, minFilter=9729)}
    faces = [card(writer, matte((0.8, 0.8, 0.8, 1), normalTexture=normals))]
    for color, size, center in PANES:
        faces.append(card(writer, matte(color, alphaMode="BLEND", doubleSided=True), CORNERS * size + center))
    ours = seen(
        saved(tmp_path, writer, *faces), eye=EYE, fov=FOV, size=[SIDE, SIDE], light=[sun(-TO_SUN, np.pi)], **keys
    )
    assert abs(ours - expected).mean() < error and abs(ours - expected).max() < 10 * error
