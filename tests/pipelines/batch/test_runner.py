"""Whole batches on threads: animations, reruns, failures and interruptions."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image, ImageSequence

import pipelines
from pipelines import Frame
from pipelines.batch.jobs import Job, Settings, Skipped, Source
from pipelines.batch.runner import run_batch
from pipelines.batch.scenes import scene_jobs
from pipelines.dither import named_dither
from pipelines.errors import PipelineError
from pipelines.export.formats import FORMATS
from vecfix import Fix


def statuses(lines):
    return [line["status"] for line in lines]


def movie_frames(path):
    with Image.open(path) as movie:
        return [np.asarray(frame.convert("L")) > 127 for frame in ImageSequence.Iterator(movie)]


@pytest.mark.parametrize("options", ["-j 3", "-j 2 --tile 9", "--engine limbs"])
def test_frames_and_movie_hold_the_pictures_in_order(ball, render, options):
    scene = pipelines.load_scene(ball())
    lines = render("ball.toml", *options.split())
    assert [(line["frame"], line["verified"]) for line in lines] == [(frame, True) for frame in range(6)]
    assert list(map(Path, lines[-1]["files"])) == [
        Path("out", name) for name in ("ball/0005.png", "ball/0005.screen.bin", "ball.gif")
    ]
    expected = [pipelines.render(scene, frame=frame).bits for frame in range(6)]
    np.testing.assert_array_equal([np.asarray(Image.open(f"out/ball/{n:04}.png")) for n in range(6)], expected)
    np.testing.assert_array_equal(movie_frames("out/ball.gif"), expected)
    assert "ball.gif" in Path("out/index.html").read_text()


def test_only_a_hack_format_is_verified(ball, render):
    assert not any(line["verified"] for line in render(ball(), "-f", "png,gif"))


@pytest.mark.parametrize("options", ["", "--engine limbs --tile 5 -j 3", "--scheduler processes", "-f screen"])
def test_how_it_is_run_makes_nothing_stale(ball, render, options):
    render(ball())
    assert statuses(render("ball.toml", *options.split())) == ["skipped"] * 6


@pytest.mark.parametrize("options", ["--force", "--size 32x32", "--dither bayer", "--set ambient=0.5"])
def test_what_is_asked_for_does(ball, render, options):
    render(ball())
    assert statuses(render("ball.toml", *options.split())) == ["rendered"] * 6


def test_other_code_does(ball, render, monkeypatch):
    render(ball())
    monkeypatch.setattr("pipelines.batch.plans.code_digest", lambda: "other")
    assert statuses(render("ball.toml")) == ["rendered"] * 6


def test_a_new_format_leaves_the_other_files_alone(ball, render):
    render(ball(), "-f", "png")
    before = Path("out/ball/0002.png").stat()
    render("ball.toml", "-f", "png,gray,apng")
    after = Path("out/ball/0002.png").stat()
    assert (after.st_ino, after.st_mtime_ns, len(movie_frames("out/ball.apng"))) == (
        before.st_ino,
        before.st_mtime_ns,
        6,
    )


def test_only_damaged_and_missing_frames_are_redone(ball, render, contents):
    render(ball())
    whole = contents()
    Path("out/ball/0001.png").unlink()
    os.truncate("out/ball/0004.screen.bin", 100)
    assert [line["frame"] for line in render("ball.toml") if line["status"] == "rendered"] == [1, 4]
    assert contents() == whole


def test_a_rerun_with_nothing_to_do_imports_no_engine(ball, render):
    render(ball())
    script = (
        "import sys; from pipelines.cli import main; main(['render', 'ball.toml'], standalone_mode=False);"
        "print({'numba', 'dask', 'distributed', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_shortening_removes_our_surplus_frames_only(ball, render, contents):
    render(ball())
    Path("out/ball/0009.png").write_text("mine")
    render(ball(frames=2))
    names = ["0000.png", "0000.screen.bin", "0001.png", "0001.screen.bin", "0009.png"]
    assert sorted(contents("out/ball")) == names


def test_a_range_changes_no_frame_and_spares_the_movie(ball, render, contents):
    render(ball())
    whole = contents()
    assert [line["frame"] for line in render("ball.toml", "--frames", "4,1-2,2", "--force")] == [1, 2, 4]
    assert contents() == whole
    render("ball.toml", "--frames", "1-2,4", "-f", "gif")
    full = movie_frames("out/ball.gif")
    np.testing.assert_array_equal(movie_frames("out/ball.frames-1-2_4.gif"), [full[1], full[2], full[4]])
    assert contents()["ball.gif"] == whole["ball.gif"]
    assert "last frame is 5" in render("ball.toml", "--frames", "6-9", status=1)[0]["error"]


def test_a_users_files_are_kept_without_overwrite(ball, render, contents):
    Path("out").mkdir()
    for name in "ball.gif", "index.html":
        Path("out", name).write_text("mine")
    assert "--overwrite" in render(ball(), status=1)[-1]["error"]
    render("ball.toml", "-f", "png")
    assert contents()["ball.gif"] == contents()["index.html"] == b"mine"
    render("ball.toml", "--overwrite")
    assert len(movie_frames("out/ball.gif")) == 6


def test_a_later_scenes_texture_is_never_overwritten(ball, render):
    ball("in/a.toml", frames=1)
    textured = ball("in/b.toml", frames=1)
    textured.write_text(textured.read_text() + 'texture = { file = "a.png" }')
    Image.new("L", (2, 2), 99).save("in/a.png")
    lines = render("in", "-o", "in", "--overwrite", status=1)
    assert (statuses(lines), Image.open("in/a.png").size) == (["failed", "rendered"], (2, 2))


def test_a_bad_scene_is_listed_and_a_stray_pyproject_is_not(ball, vecfix, contents):
    ball("in/a.toml"), ball("in/c.toml")
    Path("in/b.toml").write_text("size = 'large'")
    Path("in/pyproject.toml").write_text("[project]")
    result = vecfix("render", "in", "-f", "gif")
    assert (result.exit_code, sorted(contents())) == (1, ["a.gif", "c.gif", "index.html"])
    assert result.stderr.splitlines()[-1] == f"Failed: {Path('in/b.toml')}"


def test_json_tells_of_inputs_that_have_no_frames(ball, render):
    Path("empty").mkdir()
    lines = render("empty", "absent.toml", status=1)
    assert [(line["scene"], line["frame"]) for line in lines] == [("empty", None), ("absent.toml", None)]
    assert statuses(lines) == ["failed"] * 2


def test_a_still_may_not_take_the_name_of_a_frame(ball, vecfix):
    ball("in/a.toml"), ball("in/a/0001.toml", frames=1)
    assert "would both write" in vecfix("render", "in").stderr


def test_an_output_folder_that_cannot_be_made_is_one_error(ball, vecfix):
    Path("out").write_text("a file")
    result = vecfix("render", ball())
    [line] = result.stderr.splitlines()
    assert result.exit_code == 1
    assert "out is not a folder" in line


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of a file")
def test_a_full_disk_is_one_error_and_leaves_no_part(ball, render, contents):
    script = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000));"
        "from pipelines.cli import main; main(['render', 'ball.toml', '-f', 'npy,gif', '--size', '512x256'])"
    )
    ball()
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    [line] = result.stderr.splitlines()
    assert (result.returncode, contents(), list(Path("out").rglob("*.part"))) == (1, {}, [])
    assert line.startswith("Error: ball.toml: cannot write")


def ramp_job(folder, frames, picture):
    source = type("Ramp", (Source,), {"size": (4, 2), "frames": frames, "fps": 10, "fingerprint": "ramp"})()
    source.picture = lambda frame, planes: Frame(Fix.adopt(picture(frame, planes)))
    source.dither = lambda frame: named_dither()
    return Job(folder / "ramp.source", folder / "ramp", lambda: source)


def test_ready_pictures_flow_with_few_in_flight(tmp_path):
    watcher, leads = Mock(), []

    def picture(frame, planes):
        leads.append(frame - watcher.frame_ended.call_count)
        return np.full((2, 4), frame, np.int32)

    run_batch([ramp_job(tmp_path, 40, picture)], Settings(tmp_path, [FORMATS["npy"]], workers=2), watcher)
    assert [np.load(file)[0, 0] for file in sorted(tmp_path.glob("ramp/*"))] == list(range(40))
    assert 2 <= max(leads) <= 6


@pytest.mark.parametrize("bad", [0, 17, 19])
def test_a_bad_frame_costs_the_movie_but_not_the_other_frames(tmp_path, contents, bad):
    def picture(frame, planes):
        if frame == bad:
            raise PipelineError("no light")
        return np.zeros((2, 4), np.int32)

    run_batch([ramp_job(tmp_path, 20, picture)], Settings(tmp_path, [FORMATS["gif"], FORMATS["png"]]), Mock())
    assert set(contents(tmp_path)) == {"index.html", *(f"ramp/{frame:04}.png" for frame in range(20) if frame != bad)}
    assert not list(tmp_path.rglob("*.part"))


def test_after_being_killed_no_file_is_partial_and_a_rerun_completes(ball, render, launch, contents):
    arguments = str(ball(frames=60)), "-f", "png,screen,npy,gif,apng"
    render(*arguments, "-o", "undisturbed")
    expected, chance = contents("undisturbed"), random.Random(4)
    for lines in sorted(chance.sample(range(1, 50), 3)):
        process = launch(*arguments)
        for _ in range(lines):
            process.stdout.readline()
        time.sleep(chance.random() / 200)
        process.kill()
        process.wait()
        assert contents()
        assert contents().items() <= expected.items()
    render(*arguments)
    assert (contents(), list(Path("out").rglob("*.part"))) == (expected, [])


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize("scheduler", ["threads", "processes"])
def test_ctrl_c_does_not_wait_for_a_task_that_would_take_minutes(ball, launch, scheduler):
    ball("in/a.toml", frames=1)
    slow = ball("in/b.toml", frames=2)
    slow.write_text("samples = 1024\n" + slow.read_text().replace("[64, 32]", "[4096, 4096]"))
    process = launch("in", "--tile", "4096", "--scheduler", scheduler, "-j", "2")
    assert "rendered" in process.stdout.readline()
    os.killpg(process.pid, signal.SIGINT)
    _, errors = process.communicate(timeout=30)  # the pipes stay open while any worker lives
    assert (process.returncode, errors.splitlines()[-1]) == (130, "Interrupted")
    assert "Traceback" not in errors


def test_a_file_that_a_search_passes_over_is_a_warning(ball, vecfix, monkeypatch):
    def finder(*arguments, **options):
        return [Skipped(Path("odd.raw"), "not a scene"), *scene_jobs(*arguments, **options)]

    monkeypatch.setattr("pipelines.batch.scenes.scene_jobs", finder)
    result = vecfix("render", ball())
    assert (result.exit_code, Path("out/ball.gif").exists()) == (0, True)
    assert "Warning: odd.raw: passed over: not a scene" in result.stderr
