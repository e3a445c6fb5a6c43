"""An animation's frame files from run to run: which are removed, and how they are numbered and renamed."""

import shutil
import sys
from itertools import count
from pathlib import Path

import pytest

from pipelines.batch.ledger.record import Record
from pipelines.export.names import frame_name

LONG = 10_001


def names(frames, *suffixes, digits=4):
    return sorted(f"{frame:0{digits}}{suffix}" for frame in frames for suffix in suffixes)


@pytest.mark.parametrize(
    ("frames", "options"),
    [(1, "-f png"), (1, "-f rgb,npy --force --overwrite"), (2, "-f gif"), (2, "-f png"), (2, "-f npy --frames 0-1")],
)
def test_a_run_removes_nothing_from_a_sequence_that_it_does_not_rewrite(ball, render, contents, frames, options):
    render(ball(frames=4), "-f", "rgb,npy")
    render(ball(frames=frames), *options.split())
    assert set(names(range(4), ".rgb.png", ".npy")) <= contents("out/ball").keys()


def test_each_removal_is_reported(ball, render, vecfix, contents):
    render(ball(), "-f", "png,rgb")
    Path("out/ball/0005.png").write_text("edited")
    message = vecfix("render", ball(frames=2), "-f", "png").stderr
    assert f"removed 3 surplus frame files: {Path('out/ball/0002.png')} to 0004.png" in message
    assert sorted(contents("out/ball")) == sorted(names([0, 1, 5], ".png") + names(range(6), ".rgb.png"))
    assert "removed" not in vecfix("render", "ball.toml", "-f", "png").stderr


def test_a_run_with_a_failed_frame_removes_nothing(ball, render, vecfix, contents):
    for frames, status in (4, 0), (2, 1):
        Path("a.py").write_text(
            f"SIZE = 2, 2\nFRAMES = {frames}\ndef shade(p):\n    return 1 / (p.time + {1 - status})"
        )
        assert vecfix("shade", "a.py", "-f", "png").exit_code == status
    assert sorted(contents("out/a")) == names(range(4), ".png")


@pytest.mark.parametrize(("frames", "first"), [(10_000, "0000"), (LONG, "00000"), (100_000, "00000")])
def test_names_sort_in_order(frames, first):
    found = [frame_name(frame, frames) for frame in range(frames)]
    assert (found[0], found) == (first, sorted(found))


def test_old_frames_are_renamed_in_both_directions(ball, render, vecfix, contents):
    render(ball(frames=3), "-f", "png,npy")
    old = contents("out/ball")
    message = vecfix("render", ball(frames=LONG), "-f", "png", "--frames", "2,9999-10000").stderr
    new = contents("out/ball")
    assert "renamed 6 old frame files" in message
    assert sorted(new) == sorted([*names(range(3), ".png", ".npy", digits=5), "09999.png", "10000.png"])
    assert new["00001.png"] == old["0001.png"]
    page = Path("out/index.html").read_text()
    assert 'src="ball/00002.png"' in page and 'href="ball/10000.png"' in page
    render(ball(frames=1))
    assert contents("out/ball") == new
    render(ball(frames=2), "-f", "png")
    assert sorted(contents("out/ball")) == sorted(names(range(2), ".png") + names(range(3), ".npy", digits=5))


@pytest.mark.skipif(sys.platform == "win32", reason="making links needs a privilege")
def test_frames_behind_a_link_are_renamed_too(ball, render, contents):
    render(ball(frames=2), "-f", "png")
    Path("out/ball").symlink_to(Path("out/ball").rename("elsewhere").absolute())
    render(ball(frames=LONG), "-f", "png", "--frames", "0")
    assert sorted(contents("elsewhere")) == names(range(2), ".png", digits=5)


def test_no_file_of_the_users_is_renamed_or_renamed_over(ball, render, vecfix, contents):
    render(ball(frames=3), "-f", "png")
    for name in "0000.png", "00001.png", "0007.png":
        Path("out/ball", name).write_text(name)
    message = vecfix("render", ball(frames=LONG), "-f", "png", "--frames", "5", "--overwrite").stderr
    found = contents("out/ball")
    assert "did not rename 2 old frame files" in message
    assert found.keys() == {"0000.png", "0001.png", "00001.png", "00002.png", "00005.png", "0007.png"}
    assert all(found[name] == name.encode() for name in ("0000.png", "00001.png", "0007.png"))


@pytest.mark.parametrize(("holder", "step"), [(Record, "copy"), (Path, "rename"), (Record, "forget")])
def test_an_interrupted_renaming_is_finished_by_the_next_run(ball, render, contents, monkeypatch, holder, step):
    calls, real = count(), getattr(holder, step)

    def interrupted(*arguments):
        if next(calls) == 1:
            raise KeyboardInterrupt
        return real(*arguments)

    render(ball(frames=3), "-f", "png")
    monkeypatch.setattr(holder, step, interrupted)
    render(ball(frames=LONG), "-f", "png", "--frames", "0-2", status=130)
    assert len(contents("out/ball")) == 3
    render("ball.toml", "-f", "png", "--frames", "0-2")
    assert sorted(contents("out/ball")) == names(range(3), ".png", digits=5)


@pytest.mark.parametrize(("version", "stem", "frames"), [(1, "ball", 4), (2, "Ball", 3)])
def test_a_released_folders_frames_are_renamed_and_replaced(ball, render, contents, data, version, stem, frames):
    shutil.copytree(data / f"output_version_{version}", "out")
    old = contents(f"out/{stem}")
    render(ball(f"{stem}.toml", frames=LONG), "-f", "png", "--frames", "1")
    new = contents(f"out/{stem}")
    assert sorted(new) == names(range(frames), ".png", digits=5)
    assert new["00002.png"] == old["0002.png"] and new["00001.png"] != old["0001.png"]


def test_a_version_2_folder_keeps_its_owners(ball, render, contents, data):
    shutil.copytree(data / "output_version_2", "out")
    ball("Ball.toml", frames=2)
    assert "another input" in render(ball("other/Ball.toml"), status=1)[0]["error"]
    render("Ball.toml", "-f", "png,gif")
    assert sorted(contents("out/Ball")) == names(range(2), ".png")


@pytest.mark.parametrize(("step", "frames"), [("replace", 3), ("unlink", 2), ("rename", LONG)])
def test_a_file_that_a_viewer_holds_is_named_and_stays_ours(ball, render, monkeypatch, step, frames):
    real = getattr(Path, step)

    def denied(*paths, **options):
        if any(path.name == "0002.png" for path in paths):
            raise PermissionError(13, "Access is denied")
        return real(*paths, **options)

    render(ball(frames=4), "-f", "png")
    arguments = ball(frames=frames), "-f", "png", *["--frames", "2"] * (frames == LONG)
    with monkeypatch.context() as patch:
        patch.setattr(Path, step, denied)
        error = render(*arguments, status=1)[-1]["error"]
    assert "0002.png" in error and "open in another program" in error
    render(*arguments)
