"""Maps as people type them, and what a `raycast` scene says about their mistakes."""

import pytest
from PIL import Image

from pipelines import load_scene
from pipelines.errors import SceneError
from pipelines.scene import warnings_for


@pytest.fixture
def load_map(tmp_path):
    def load(text, rest=""):
        path = tmp_path / "a.toml"
        path.write_bytes(f'renderer = "raycast"\nmap = """{text}"""\n{rest}'.encode())
        return load_scene(path)

    return load


@pytest.mark.parametrize(
    "text",
    [
        "####\n#..#\n.#..",
        "\n    ####\n    #  #\n     #\n    ",
        "\r\n\r\n\t####  \r\n\t#..#\t\r\n\t.#\r\n\r\n",
        r"####\r\n#..#\r\n #",
    ],
)
def test_layout_does_not_change_a_map(load_map, text):
    assert load_map(text).rows == ["####", "#..#", ".#.."]


@pytest.mark.parametrize(
    ("text", "rest", "message"),
    [
        (
            "\n  ###\n  #.X\n",
            "",
            r"a.toml:2: map: row 1, column 2 \(counted from 0\): no \[\[wall\]\] has the symbol 'X'",
        ),
        ("#\u00a0#", "", "row 0, column 1 .*NO-BREAK SPACE"),
        ("\n    ###\n\t#.#", "", "row 1, column 0 .* is a tab"),
        ("\n \n", "", "map: is empty"),
        ("#" * 513, "", "513 columns and 1 rows; the limit is 512"),
        ("#\n" * 513, "", "1 columns and 513 rows"),
        ("#", '[[wall]]\nsymbol = "ab"', r"wall\[0\].symbol: should be one visible character"),
        ("#", '[[wall]]\nsymbol = "."', "is open floor"),
        ("#", '[[wall]]\nsymbol = "A"\n' * 2, "both have the symbol 'A'"),
        ("#", '[floor]\ntexture = "none.png"', "a.toml:4: floor.texture: .*none.png"),
        ("#", '[[sprite]]\nposition = [1, 1]\ntexture = "none.png"', r"sprite\[0\].texture: .*none.png"),
        ("#", "[camera]\nheight = 1", "camera.height: should be at most 0.99"),
    ],
)
def test_a_mistake_is_named_with_its_place(load_map, text, rest, message):
    with pytest.raises(SceneError, match=message):
        load_map(text, rest)


def test_a_walk_into_a_wall_is_warned_of(load_map):
    assert not list(warnings_for(load_map("...#", "[camera]\nposition = { 0 = [0, 0.5], 6 = [3, 0.5] }")))
    [warning] = warnings_for(load_map("...#", "[camera]\nposition = [{ 0 = 0, 8 = 4 }, 0.5]"))
    assert "[3.5, 0.5] at frame 7 is inside a wall" in warning


def test_the_fingerprint_follows_a_sprites_transparency(load_map, tmp_path):
    def fingerprint(alpha):
        Image.new("LA", (2, 2), (255, alpha)).save(tmp_path / "s.png")
        return load_map("#", '[[sprite]]\nposition = [1, 1]\ntexture = "s.png"').fingerprint

    assert fingerprint(0) == fingerprint(0) != fingerprint(255)
