"""Outputs belong to their input: what another input may not touch, and what its own may after edits and moves."""

import re
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

links = pytest.mark.skipif(sys.platform == "win32", reason="making links needs a privilege")


def photo(name, level):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", (8, 8), level).save(name)
    return name


def level(name):
    with Image.open(name) as image:
        return image.convert("L").getpixel((0, 0))


def shown(folder="out"):
    return re.findall('src="(.*?)"', Path(folder, "index.html").read_text())


@pytest.fixture
def convert(vecfix):
    def run(*arguments, status=0):
        result = vecfix("convert", *arguments)
        assert result.exit_code == status, result.stderr
        return result.stderr

    return run


def test_a_still_of_the_same_stem_removes_no_frames(ball, render, convert, contents):
    render(ball())
    before = contents()
    del before["index.html"]
    for options in [], ["--overwrite", "--force"]:
        convert(photo("ball.png", 0), *options)
        assert before.items() <= contents().items()
    assert shown() == ["ball.gif", "ball.png"]
    assert {line["status"] for line in render("ball.toml")} == {"skipped"}


@pytest.mark.parametrize("first_is_deleted", [False, True])
def test_another_inputs_file_needs_overwrite(convert, contents, first_is_deleted):
    convert(photo("x/a.png", 0))
    before = contents()
    if first_is_deleted:
        shutil.rmtree("x")
    message = convert(photo("y/a.png", 255), "--force", "-f", "pbm,png", status=1)
    assert all(word in message for word in (str(Path("x/a.png")), str(Path("y/a.png")), "--overwrite"))
    assert contents() == before
    convert("y/a.png", "--overwrite")
    assert level("out/a.png") == 255
    convert(photo("y/a.png", 0))
    convert(photo("x/a.png", 255), status=1)


def test_a_copy_of_an_input_shares_its_files_but_does_not_take_them(convert):
    convert(photo("x/a.png", 0))
    convert(photo("y/a.png", 0))
    convert("y/a.png", "--force")
    convert(photo("y/a.png", 255), status=1)
    convert(photo("x/a.png", 255))


def test_overwriting_some_frames_removes_none_of_the_rest(ball, render, contents):
    render(ball("x/ball.toml"), "-f", "png")
    render(ball("y/ball.toml", frames=3), "-f", "png", "--overwrite")
    render(ball("y/ball.toml", frames=2), "-f", "png")
    assert sorted(contents("out/ball")) == [f"{frame:04}.png" for frame in (0, 1, 3, 4, 5)]


def test_other_formats_under_one_stem_need_no_flag(convert, contents):
    convert(photo("x/a.png", 0), "-f", "png")
    convert(photo("y/a.png", 255), "-f", "gif")
    assert (level("out/a.png"), level("out/a.gif"), shown()) == (0, 255, ["a.png", "a.gif"])


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
@pytest.mark.parametrize(
    ("before", "after", "source", "output"),
    [("p", "q/r", "q/r/in/a.png", "q/r/out"), ("p/out", "q/r", "p/in/a.png", "q/r")],
)
def test_an_edit_needs_no_flag_after_a_move_or_copy(convert, move, before, after, source, output):
    convert(photo("p/in/a.png", 0), "-o", "p/out")
    move(before, after)
    convert(photo(source, 255), "-o", output)
    assert level(f"{output}/a.png") == 255


def test_an_input_that_moves_alone_is_followed(convert):
    convert(photo("x/a.png", 0))
    Path("x").rename("y")
    assert "up to date" in convert("y/a.png")
    convert(photo("y/a.png", 255))
    convert(photo("x/a.png", 0), status=1)


def test_an_output_folder_moved_beside_a_namesake_keeps_its_input(convert):
    convert(photo("x/a.png", 0), "-o", "x/out")
    photo("y/a.png", 255)
    Path("x/out").rename("y/out")
    convert("y/a.png", "-o", "y/out", status=1)
    convert(photo("x/a.png", 255), "-o", "y/out")


def test_a_moved_project_is_not_confused_with_a_new_one_in_its_place(convert):
    convert(photo("p/a.png", 0), "-o", "p/out")
    Path("p").rename("q")
    convert(photo("p/a.png", 255), "-o", "q/out", status=1)
    convert(photo("q/a.png", 255), "-o", "q/out")


@links
def test_any_path_to_the_input_is_the_input(convert, monkeypatch):
    convert(photo("x/a.png", 0))
    Path("link").symlink_to("x")
    Path("results").symlink_to("out")
    convert(photo("link/a.png", 255), "-o", "results")
    monkeypatch.chdir("x")
    convert(photo("a.png", 0), "-o", Path("../out").absolute())
    assert level("../out/a.png") == 0


@links
def test_projects_that_link_to_one_output_folder_are_told_apart_and_can_move(convert):
    Path("store").mkdir()
    for project, shade in ("p", 0), ("q", 255):
        photo(f"{project}/a.png", shade)
        Path(project, "out").symlink_to(Path("store").absolute())
    convert("p/a.png", "-o", "p/out")
    convert("q/a.png", "-o", "q/out", status=1)
    Path("p").rename("r")
    convert(photo("r/a.png", 255), "-o", "r/out")


def test_frames_and_a_sub_folders_stills_spare_each_other(ball, render, convert, contents):
    convert(Path(photo("in/ball/0004.png", 255)).parents[1])
    assert "0004.png belongs to another input" in render(ball(), status=1)[0]["error"]
    render(ball(frames=3))
    render(ball(frames=2))
    assert sorted(name[:4] for name in contents("out/ball")) == sorted(["0000", "0001", "0004"] * 2)


def test_nested_output_folders_know_each_others_inputs(convert):
    convert(Path(photo("in/sub/a.png", 0)).parents[1])
    convert(photo("other/a.png", 255), "-o", "out/sub", status=1)
    convert(photo("in/sub/a.png", 255), "-o", "out/sub")
    convert(photo("other/a.png", 188), "-o", "out/sub", "--overwrite")
    assert "other" in convert("in", status=1)


def test_a_companion_is_shared_by_all_and_taken_by_none(convert):
    convert(photo("a.png", 0), "-f", "tst")
    convert(photo("b.png", 255), "-f", "tst", "--force")
    [companion] = Path("out").glob("*.asm")
    before = companion.read_bytes()
    convert(photo(f"{companion.stem}.png", 0), "-f", "asm", status=1)
    assert companion.read_bytes() == before


def test_a_heat_map_belongs_to_its_input(ball, vecfix):
    assert vecfix("profile", ball("x/ball.toml")).exit_code == 0
    result = vecfix("profile", ball("y/ball.toml"), "--size", "8x8")
    assert result.exit_code == 1 and "another input" in result.stderr
    assert vecfix("profile", "y/ball.toml", "--overwrite").exit_code == 0
    shutil.rmtree("out/.vecfix")  # as release 0.1 left a heat map
    assert vecfix("profile", "y/ball.toml", "--size", "8x8").exit_code == 0


@pytest.mark.parametrize(
    ("command", "asset"),
    [("profile a.toml -o .", "a.heat.png"), ("profile a.py -o .", "a.heat.png"),
     ("hack compile a.py -o a.asm", "a.asm"), ("hack compile a.toml -o b.asm", "b.asm"),
     ("hack compile a.py --play --check --keys k.hack -o k.hack", "k.hack")],
)  # fmt: skip
def test_no_command_replaces_a_file_that_its_input_names(ball, vecfix, command, asset):
    photo("a.heat.png", 9)
    for name in "a.asm", "b.asm", "k.hack":
        Path(name).write_text("up" if name == "k.hack" else "ambient = 1")
    texture = 'texture = { file = "a.heat.png" }' * ("profile" in command)
    Path("a.toml").write_text(f'include = ["b.asm"]{ball(frames=1).read_text()}{texture}')
    Path("a.py").write_text("SIZE = 2, 2\nopen('a.asm').close(), open('a.heat.png').close()\nshade = lambda p: p.u")
    before = Path(asset).read_bytes()
    result = vecfix(*command.split(), "--overwrite")
    assert (result.exit_code, Path(asset).read_bytes()) == (1, before) and "it is the input" in result.stderr


@pytest.fixture
def version_1(ball, data):
    """What release 0.1 wrote for `render ball.toml still.toml -f png,gif`, with four frames of the ball."""
    shutil.copytree(data / "output_version_1", "out")
    assert version() == 1


def version():
    with closing(sqlite3.connect("out/.vecfix/record.sqlite")) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def test_version_1_files_are_replaced_with_no_flag_and_never_removed(version_1, ball, render, convert, contents):
    old = contents()
    convert(photo("still.png", 255), "-f", "png")
    render(ball(frames=1), "-f", "png")
    assert shown() == ["ball.png", "still.png"]
    render(ball(frames=2), "-f", "png")
    new = contents()
    assert version() == 3
    assert {name for name in old if new[name] != old[name]} == {
        "index.html",
        "still.png",
        "ball/0000.png",
        "ball/0001.png",
    }
    convert(photo("y/still.png", 0), status=1)


def test_an_edit_to_a_version_1_file_is_still_the_users(version_1, convert):
    photo("out/still.png", 7)
    assert "was changed" in convert(photo("still.png", 255), status=1)
    assert level("out/still.png") == 7


def test_a_version_1_folder_around_the_output_folder_is_read_as_it_is(version_1, convert):
    convert(photo("0001.png", 255), "-o", "out/ball")
    assert (level("out/ball/0001.png"), version()) == (255, 1)


def test_the_index_shows_only_the_latest_picture(ball, render):
    for frames, options, expected in [
        (1, "", ["ball.png"]),
        (3, "-f png", ["ball/0000.png"]),
        (3, "", ["ball.gif"]),
        (1, "", ["ball.png"]),  # which was up to date all along
        (4, "-f apng", ["ball.apng"]),
        (5, "--frames 2", ["ball/0002.png"]),
        (1, "-f gray --set ambient=1", ["ball.gray.png"]),
        (1, "-f pbm --set ambient=0.1", []),
    ]:
        render(ball(frames=frames), *options.split())
        assert shown() == expected
    assert 'href="ball.gif"' in Path("out/index.html").read_text()


def test_a_failed_render_leaves_the_last_picture_on_show(ball, render):
    render(ball("a.toml", frames=1))
    render("a.toml", ball("b.toml", frames=1), "--set", "ambient=1", "-f", "png")
    Path("a.toml").write_text("size = 0")
    render("a.toml", "b.toml", status=1)
    assert shown() == ["a.png", "b.png"]
