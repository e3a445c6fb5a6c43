"""`vecfix sprites`, against analytic shapes and `vecfix render`."""

import json
import math
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pipelines.assets.meshes.deforming import Deformer
from pipelines.export.sheet_grid import shelves

PENGUIN = Path(__file__).parents[3] / "scenes/meshes/penguin.glb"
WADDLE = "--clips", "Waddle", "--fps", "3", "--directions", "2", "--scale", "8"
FACES = (1, 2, 4, 3), (5, 7, 8, 6), (1, 5, 6, 2), (3, 4, 8, 7), (1, 3, 7, 5), (2, 6, 8, 4)


def boxes(name, *corners):
    """Writes an OBJ file of boxes, each given by its low and its high corner."""
    lines = []
    for number, (low, high) in enumerate(corners):
        xs, ys, zs = zip(low, high, strict=True)
        lines += [f"v {x} {y} {z}" for x in xs for y in ys for z in zs]
        lines += ["f " + " ".join(str(8 * number + each) for each in face) for face in FACES]
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join(lines))


def read(stem):
    """Returns each tag's whole RGBA cells, and its pivot, as an engine would find them."""
    sheet = json.loads(Path(f"{stem}.sprites.json").read_text())
    picture = np.array(Image.open(Path(stem).with_name(sheet["meta"]["image"])).convert("RGBA"))
    assert picture.shape[:2] == (sheet["meta"]["size"]["h"], sheet["meta"]["size"]["w"])

    def cell(frame):
        (x, y, w, h), (left, top, _, _) = frame["frame"].values(), frame["spriteSourceSize"].values()
        whole = np.full((frame["sourceSize"]["h"], frame["sourceSize"]["w"], 4), (255, 255, 255, 0), np.uint8)
        whole[top : top + h, left : left + w] = picture[y : y + h, x : x + w]
        return whole

    [pivots], found = [each["keys"] for each in sheet["meta"]["slices"] if each["name"] == "pivot"], {}
    for tag in sheet["meta"]["frameTags"]:
        pivot = [key["pivot"] for key in pivots if key["frame"] <= tag["from"]][-1]
        found[tag["name"]] = np.array(list(map(cell, sheet["frames"][tag["from"] : tag["to"] + 1]))), (*pivot.values(),)
    return found


def extent(cells, pivot):
    """Returns the left, top, right and bottom of what is opaque, from the pivot."""
    rows, columns = np.nonzero(cells[..., 3].any(0))
    return columns.min() - pivot[0], rows.min() - pivot[1], columns.max() + 1 - pivot[0], rows.max() + 1 - pivot[1]


@pytest.fixture
def sprites(vecfix, tmp_path, monkeypatch):
    """Runs the command in an empty folder. Gives the names of the inputs that it drew, or else its messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = vecfix("sprites", "--json", *map(str, arguments))
        assert result.exit_code == status, result.stderr
        lines = map(json.loads, result.stdout.splitlines())
        return result.stderr if status else {Path(each["scene"]).stem for each in lines if each["status"] == "rendered"}

    return run


@pytest.mark.parametrize("unit", [1, 5000, 0.0001])
def test_a_model_turns_anticlockwise_about_its_origin_at_the_scale_given(sprites, unit):
    boxes("a.obj", np.array([(1, 0, -2), (3, 5, 1)]) * unit)
    sprites("a.obj", "--view", "side", "--scale", 4 / unit, "--directions", 4, "--look", "photo")
    found = [extent(*read("out/a")[f"rest_{each}"]) for each in range(4)]
    assert found == [(4, -20, 12, 0), (-8, -20, 4, 0), (-12, -20, -4, 0), (-4, -20, 8, 0)]


def test_from_the_top_z_runs_down(sprites):
    boxes("a.obj", [(1, 0, -2), (3, 5, 1)])
    sprites("a.obj", "--view", "top", "--scale", 4, "--look", "photo")
    assert extent(*read("out/a")["rest_0"]) == (4, -8, 12, 4)


def test_the_largest_model_fills_64_pixels_and_the_others_share_its_scale(sprites):
    boxes("kit/tall.obj", [(0, 0, 0), (1, 8, 2)])
    boxes("kit/low.obj", [(0, 0, 0), (2, 1, 1)])
    sprites("kit", "--view", "side", "--look", "photo")
    assert [extent(*read(f"out/{name}")["rest_0"]) for name in ("tall", "low")] == [(0, -64, 8, 0), (0, -8, 16, 0)]


@pytest.mark.parametrize(
    "light", ["", 'light = [{ type = "point", position = [-3, 4, 2], intensity = 40 }]', 'sky = { file = "sky.png" }']
)
def test_the_lights_stay_with_the_camera(sprites, light):
    Image.fromarray(np.tile(np.repeat(np.uint8([255, 0]), 16), (16, 1))).save("sky.png")
    Path("a.toml").write_text(f'object = [{{ type = "sphere", center = [0, 1, 0], radius = 1 }}]\n{light}')
    sprites("a.toml", "--directions", 3, "--scale", 10, "--palette", "full")
    first, *others = (cells.astype(int) for cells, _ in read("out/a").values())
    assert np.ptp(first[first[..., 3] > 0][:, 0]) > 100
    assert all(abs(first - other).max() <= 2 for other in others)


def test_a_scene_plays_its_keyframes_without_its_floor(sprites):
    Path("a.toml").write_text(
        """[[object]]\ntype = "sphere"\nradius = 1\ncenter = { 0 = [0, 1, 0], 2 = [4, 1, 0] }
        [[object]]\ntype = "plane"\npoint = [0, 0, 0]\nnormal = [0, 1, 1]"""
    )
    sprites("a.toml", "--view", "side", "--scale", 5)
    cells, pivot = read("out/a")["rest_0"]
    assert [extent(cell[None], pivot) for cell in cells] == [(x - 5, -10, x + 5, 0) for x in (0, 10, 20)]


def test_each_cell_holds_its_own_pose_and_direction(sprites, vecfix):
    sprites(PENGUIN, *WADDLE, "--view", "side", "--look", "photo")
    cells, (left, top) = read("out/penguin")["Waddle_1"]
    count, height, width, _ = cells.shape
    x, y = (width / 2 - left) / 8, (top - height / 2) / 8
    shutil.copy(PENGUIN, "p.glb")
    Path("a.toml").write_text(
        f"""size = [{width}, {height}]\nfps = 3\nambient = 1
        camera = {{ projection = "orthographic", span = {height / 8}, position = [{x}, {y}, 5] }}
        object = [{{ type = "mesh", file = "p.glb", animation = "Waddle", rotate = [0, 180, 0] }}]"""
    )
    assert vecfix("render", "a.toml", "--transparent", "-f", "png").exit_code == 0
    masks = [np.array(Image.open(f"out/a/000{each}.png").convert("RGBA"))[..., 3] for each in range(3)]
    assert count == 3 and (masks[1] != masks[2]).any()
    assert (cells[..., 3] == masks).all()


def test_a_pose_is_computed_once_for_all_its_directions(sprites, monkeypatch):
    sprites(PENGUIN, *WADDLE, "--directions", 5)  # This leaves its measures in the cache.
    posed, calls = Deformer.posed, []
    monkeypatch.setattr(Deformer, "posed", lambda *arguments: calls.append(1) or posed(*arguments))
    sprites(PENGUIN, *WADDLE, "--directions", 5, "--force")
    assert 3 <= len(calls) <= 3 + 2  # The rest pose is computed with and without the clip.


@pytest.mark.parametrize("options", [[], ["--look", "photo", "--set", "outline.width=6"], ["--look", "halo.py"]])
def test_nothing_is_cut(sprites, options):
    Path("halo.py").write_text(
        "def look(pixel, planes):\n    return (*planes.light, (planes.alpha + planes.at(-7, 0).alpha) * 1)"
    )
    sprites(PENGUIN, *WADDLE, "--shadow", *options)
    for cells, _ in read("out/penguin").values():
        assert cells[..., 3].any() and not (cells[:, [0, -1], :, 3].any() or cells[:, :, [0, -1], 3].any())


def test_a_shadow_lies_where_the_light_casts_it(sprites):
    Path("a.toml").write_text(
        """object = [{ type = "sphere", center = [0, 3, 0], radius = 1 }]
        light = [{ type = "directional", direction = [1, -1, 0], intensity = 3 }]"""
    )
    sprites("a.toml", "--view", "top", "--scale", 8, "--shadow")
    [cell], (left, top) = read("out/a")["rest_0"]
    rows, columns = np.indices(cell.shape[:2])
    x, z = (columns + 0.5 - left) / 8, (rows + 0.5 - top) / 8
    is_shadow = ((x - 3) ** 2 / 2 + z**2 < 1) & ((rows + columns) % 2 == 0)
    assert ((cell[..., 3] > 0) == (is_shadow | (x**2 + z**2 < 1))).all() and not cell[is_shadow, :3].any()


@pytest.mark.parametrize(
    ("side", "options"),
    [(1, ["--scale", 17]), (2.5, ["--look", "toon", "--palette", "full"]), (3, ["--look", "photo", "--outline"])],
)
def test_flat_tiles_cover_the_ground_once_with_no_line(sprites, side, options):
    half = side / 2
    corners = "".join(f"v {x * half} 0 {z * half}\n" for x, z in [(-1, -1), (-1, 1), (1, 1), (1, -1)])
    Path("a.obj").write_text(corners + "f 1 2 3 4")
    sprites("a.obj", "--directions", 4, "--dither", "threshold", "--look", "ink", *options)
    tiles = read("out/a")
    width = round(json.loads(Path("out/a.sprites.json").read_text())["meta"]["pixelsPerUnit"] * side * math.sqrt(2), 6)
    assert width % 4 == 0
    cover, step = np.zeros((400, 400), int), int(width) // 4
    for x, z in np.ndindex(4, 4):
        [cell], (left, top) = tiles[f"rest_{(x + 2 * z) % 4}"]
        assert len(np.unique(cell[cell[..., 3] > 0], axis=0)) == 1
        rows, columns = np.nonzero(cell[..., 3])
        cover[rows - top + 50 + (x + z) * step, columns - left + 200 + (x - z) * 2 * step] += 1
    rows, columns = np.indices(cover.shape) + 0.5
    assert (cover == (abs(rows - 50 - 3 * step) + abs(columns - 200) / 2 < 4 * step)).all()


def test_what_stands_on_a_tile_keeps_its_line_and_so_does_a_block(sprites):
    boxes("kit/tower.obj", [(-1, -0.2, -1), (1, 0, 1)], [(-0.3, 0, -0.3), (0.3, 3, 0.3)])
    boxes("kit/block.obj", [(-1, 0, -1), (1, 2, 1)])

    def growth(name, *options):
        sprites("kit", "--scale", 11, *options)
        sprites("kit", "--scale", 11, *options, "--look", "photo", "-o", "bare")
        return (np.array(extent(*read(f"out/{name}")["rest_0"])) - extent(*read(f"bare/{name}")["rest_0"])).tolist()

    assert growth("tower") == [0, -1, 0, 0]
    assert growth("block") == growth("tower", "--no-join") == [-1, -1, 1, 1]
    assert growth("block", "--join") == [0, 0, 0, 0]


def test_a_new_model_remakes_the_others_only_if_it_changes_what_they_share(sprites):
    boxes("kit/a.obj", [(0, 0, 0), (1, 4, 2)])
    photo = "kit", "--look", "photo"
    assert sprites(*photo) == {"a"} and sprites(*photo) == set()
    boxes("kit/b.obj", [(0, 0, 0), (1, 1, 2)])
    assert sprites(*photo) == {"b"}
    boxes("kit/c.obj", [(0, 0, 0), (1, 9, 2)])
    assert sprites(*photo) == {"a", "b", "c"}
    assert sprites("kit") == {"a", "b", "c"} and sprites("kit") == set()
    boxes("kit/d.obj", [(0, 0, 0), (1, 3, 2)])
    Path("kit/d.mtl").write_text("newmtl dark\nKd 0.1 0.1 0.1")
    Path("kit/d.obj").write_text("mtllib d.mtl\nusemtl dark\n" + Path("kit/d.obj").read_text())
    assert sprites("kit") == {"a", "b", "c", "d"}
    [dark], _ = read("out/d")["rest_0"]
    assert dark[dark[..., 3] > 0][:, 0].mean() < 40  # Alone, a model of one colour would be light.


def test_an_atlas_holds_the_cells_of_the_sheets_and_outlives_its_first_model(sprites):
    boxes("kit/box.obj", [(0, 0, 0), (1, 1, 2)])
    shutil.copy(PENGUIN, "kit")
    sprites("kit", *WADDLE)
    sprites("kit", *WADDLE, "--atlas", "all")
    sheets = {f"{name}/{tag}": each for name in ("box", "penguin") for tag, each in read(f"out/{name}").items()}
    atlas = read("out/all")
    assert list(atlas) == ["box/rest_0", "box/rest_1", "penguin/Waddle_0", "penguin/Waddle_1"] == list(sheets)
    assert all((atlas[tag][0] == cells).all() and atlas[tag][1] == pivot for tag, (cells, pivot) in sheets.items())
    assert len(re.findall("@keyframes", Path("out/index.html").read_text())) == 8
    boxes("kit/a.obj", [(0, 0, 0), (1, 1, 3)])
    assert sprites("kit", *WADDLE, "--atlas", "all") and "a/rest_0" in read("out/all")


def test_shelves_keep_rectangles_apart_and_waste_little():
    sizes = np.random.default_rng(1).integers(20, 64, (500, 2)).tolist()
    places, (width, height) = shelves(sizes)
    cover = np.zeros((height, width), int)
    for (x, y), (w, h) in zip(places, sizes, strict=True):
        cover[y : y + h + 1, x : x + w + 1] += 1
    assert cover.max() == 1 and cover.sum() == sum((w + 1) * (h + 1) for w, h in sizes) > 0.9 * cover.size


def test_other_formats_have_the_frames_in_the_json_s_order_on_any_scheduler(sprites):
    sprites(PENGUIN, *WADDLE, "--shadow")
    sprites(PENGUIN, *WADDLE, "--shadow", "-o", "far", "--scheduler", "processes", "-j", 1, "-f", "sheet,sprite")
    assert Path("far/penguin.sprites.png").read_bytes() == Path("out/penguin.sprites.png").read_bytes()
    cells = np.concatenate([cells for cells, _ in read("out/penguin").values()])
    table = np.array(Image.open(next(Path("far").glob("penguin-table-*.png"))).convert("RGBA"))
    assert (table == np.vstack([np.hstack(cells[:3]), np.hstack(cells[3:])])).all()
    assert Path("far/PenguinSprite.jack").exists()


def test_a_bad_model_stops_no_other_and_a_file_of_the_user_s_is_kept(sprites):
    boxes("kit/a.obj", [(0, 0, 0), (1, 1, 2)])
    Path("kit/bad.glb").write_text("not a model")
    assert "bad.glb" in sprites("kit", "--scale", 4, status=1) and read("out/a")
    Path("out/a.sprites.json").write_text("edited")
    assert "was changed" in sprites("kit/a.obj", "--scale", 5, status=1)
    assert Path("out/a.sprites.json").read_text() == "edited"


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--clips", "Walk"], 1, "no model has a clip 'Walk'; they have Waddle, Wave"),
        (["--scale", 1e5], 1, "past the limit of 16,384 pixels"),
        (["--scale", 1e-5], 1, "far smaller than a pixel"),
        (["--clips", "*", "--fps", 1000, "--directions", 360], 1, "past the limit of 100,000"),
        (["--view", "120"], 2, "from 0 to 90"),
        (["--atlas", "../up"], 2, "not a file's name"),
        (["--set", "camera.fov=3"], 2, "would change nothing"),
    ],
)
def test_mistakes_are_named(sprites, options, status, message):
    assert message in sprites(PENGUIN, *options, status=status)
