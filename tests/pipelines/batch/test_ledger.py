"""The ledger: what it skips, redoes, refuses and removes."""

import errno
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, nullcontext
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pipelines.batch.ledger import Ledger, Owner
from pipelines.errors import PipelineError

JACK = b"class Ball {\n  function void draw() { return; }\n}\n"


def picture(seed, kind="PNG", side=32):
    file = BytesIO()
    Image.fromarray(np.random.default_rng(seed).random((side, side)) < 0.5).save(file, kind)
    return file.getvalue()


def array(length):
    file = BytesIO()
    np.save(file, np.arange(length))
    return file.getvalue()


def scene(stem="scene"):
    return Owner(Path(__file__), stem)


def write(folder, name, content, key="key", **options):
    with Ledger(folder, **options) as ledger:
        ledger.write(folder / name, content, key, scene())


def outputs(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if ".vecfix" not in path.parts)


def test_a_file_is_current_by_key_and_content_wherever_the_folder_goes(tmp_path):
    write(tmp_path / "out", "a/0.bin", (b"one", memoryview(b"two")))
    folder = (tmp_path / "out").rename(tmp_path / "moved")
    with Ledger(folder) as ledger:
        path = folder / "a/0.bin"
        assert ledger.is_current(path, "key", None) and not ledger.is_current(path, "other", None)
        path.write_bytes(b"onetw0")
        assert not ledger.is_current(path, "key", None)
        path.unlink()
        assert not ledger.is_current(path, "key", None)


@pytest.mark.parametrize(
    ("name", "ours"), [("a.png", picture(0)), ("a.gif", picture(0, "GIF")), ("Ball.jack", JACK), ("a.npy", array(9))]
)
@pytest.mark.parametrize("change", ["emptied", "halved", "last byte lost", "flipped", "zeroed", "first byte lost"])
def test_a_file_cut_short_is_redone_and_any_other_change_is_the_users(tmp_path, name, ours, change):
    write(tmp_path, name, ours)
    changed = {
        "emptied": b"",
        "halved": ours[: len(ours) // 2],
        "last byte lost": ours[:-1],
        "flipped": ours[:-20] + bytes([ours[-20] ^ 255]) + ours[-19:],
        "zeroed": bytes(len(ours)),
        "first byte lost": ours[1:],
    }[change]
    (tmp_path / name).write_bytes(changed)
    is_cut_short = change in ("emptied", "halved", "last byte lost")
    with Ledger(tmp_path) as ledger, nullcontext() if is_cut_short else pytest.raises(PipelineError, match="changed"):
        ledger.check(tmp_path / name, "key", scene())
        assert len(changed) < len(ours)
        ledger.write(tmp_path / name, ours, "key", scene())
    assert (tmp_path / name).read_bytes() == (ours if is_cut_short else changed)


@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [
        ("Ball.jack", None, JACK),
        ("Ball.jack", JACK, JACK + b"// mine\n"),
        ("Ball.jack", JACK, JACK.replace(b"draw", b"move")),
        ("Ball.jack", JACK, "// caf\xe9".encode("latin-1")),
        ("Ball.jack", JACK, JACK.decode().encode("utf-16")),
        ("a.png", picture(0), picture(1)),
        ("a.gif", picture(0, "GIF"), picture(1, "GIF", side=9)),
        ("a.npy", array(9), array(5)),
    ],
)
def test_the_users_file_needs_overwrite_each_time(tmp_path, name, ours, theirs):
    if ours:
        write(tmp_path, name, ours)
    for _ in range(2):
        (tmp_path / name).write_bytes(theirs)
        with pytest.raises(PipelineError, match="--overwrite"):
            write(tmp_path, name, b"new")
        assert (tmp_path / name).read_bytes() == theirs and outputs(tmp_path) == [name]
        write(tmp_path, name, b"new", overwrite=True)
        assert (tmp_path / name).read_bytes() == b"new"


@pytest.mark.skipif(sys.platform == "win32", reason="making links needs a privilege")
@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_an_input_is_never_written(tmp_path, link):
    (tmp_path / "photo").write_bytes(b"mine")
    getattr(tmp_path / "a.png", link)(tmp_path / "photo")
    with Ledger(tmp_path, overwrite=True) as ledger:
        ledger.add_inputs([tmp_path / "photo"])
        with pytest.raises(PipelineError, match="is the input"):
            ledger.check(tmp_path / "a.png", "key", None)
    assert not (tmp_path / ".vecfix").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="making links needs a privilege")
def test_only_our_unchanged_surplus_inside_the_folder_is_removed(tmp_path):
    out = tmp_path / "out"
    with Ledger(out) as ledger:
        for name in "a/edited", "a/input", "a/surplus", "linked/0":
            ledger.write(out / name, b"ours", "key", scene())
        ledger.write(out / "other", b"ours", "key", Owner(tmp_path / "another", "other"))
        (out / "a/edited").write_bytes(b"mine")
        (out / "linked").symlink_to((out / "linked").rename(tmp_path / "outside"))
        ledger.add_inputs([out / "a/input"])
        for name in "a/edited", "a/input", "a/surplus", "linked/0", "other":
            assert ledger.remove(out / name, scene()) == (name == "a/surplus")
    assert outputs(out) == ["a", "a/edited", "a/input", "linked", "other"]
    assert outputs(tmp_path / "outside") == ["0"]


def test_an_owner_moves_with_the_folder(tmp_path):
    with Ledger(tmp_path / "out") as ledger:
        ledger.write(tmp_path / "out/a/0", b"", "key", scene("a"))
    folder = (tmp_path / "out").rename(tmp_path / "moved")
    with Ledger(folder) as ledger:
        assert [ledger.remove(path, scene("a")) for path in ledger.recorded_in("a")] == [True]
    assert outputs(folder) == ["a"]


def test_nested_output_folders_know_each_others_files(tmp_path):
    for turn in range(4):
        write(*[(tmp_path, "sub/a.png"), (tmp_path / "sub", "a.png")][turn % 2], picture(turn))
        assert (tmp_path / "sub/a.png").read_bytes() == picture(turn)


def test_after_damage_to_the_record_only_equal_files_are_ours(tmp_path):
    write(tmp_path, "a.bin", b"ours")
    for file in (tmp_path / ".vecfix").iterdir():
        file.write_bytes(b"junk" * 999)
    with pytest.raises(PipelineError, match="--overwrite"):
        write(tmp_path, "a.bin", b"other")
    write(tmp_path, "a.bin", b"ours")
    write(tmp_path, "a.bin", b"other")
    assert (tmp_path / "a.bin").read_bytes() == b"other"


def test_a_newer_record_is_refused(tmp_path):
    write(tmp_path, "a", b"")
    with closing(sqlite3.connect(tmp_path / ".vecfix/record.sqlite")) as database:
        database.execute("PRAGMA user_version = 4")
    with pytest.raises(PipelineError, match="newer format"):
        write(tmp_path, "a", b"")


def test_a_full_disk_leaves_the_old_file_and_no_litter(tmp_path):
    write(tmp_path, "a", b"old")
    with Ledger(tmp_path) as ledger:
        with pytest.raises(PipelineError, match="a: No space"), ledger.writing(tmp_path / "a", "new", scene()) as file:
            file.write(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        assert ledger.is_current(tmp_path / "a", "key", None) and outputs(tmp_path) == ["a"]


def test_a_file_in_place_of_a_folder_is_named(tmp_path):
    (tmp_path / "out").touch()
    for folder, name in (tmp_path / "out", "a"), (tmp_path, "out/a"):
        with pytest.raises(PipelineError, match="out is not a folder"):
            write(folder, name, b"")


def test_a_file_gets_the_permissions_of_any_other(tmp_path):
    write(tmp_path, "ours", b"")
    (tmp_path / "plain").touch()
    assert (tmp_path / "ours").stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.skipif(sys.platform == "win32", reason="has no such permissions")
def test_a_private_file_stays_private(tmp_path):
    write(tmp_path, "a", b"old")
    (tmp_path / "a").chmod(0o600)
    write(tmp_path, "a", b"new")
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600


def test_a_live_runs_draft_is_left_alone(tmp_path):
    with Ledger(tmp_path) as ledger, ledger.writing(tmp_path / "a", "key", scene()) as file:
        file.write(b"first")
        write(tmp_path, "a", b"second")
    assert (tmp_path / "a").read_bytes() == b"first"


ENDLESS_RUN = """
import itertools, os, pathlib, sys
from pipelines.batch.ledger import Ledger, Owner
out, owner = pathlib.Path(sys.argv[1]), Owner(pathlib.Path(sys.argv[2]), "scene")
with Ledger(out) as ledger:
    for n in itertools.count():
        ledger.write(out / "a" / f"{n % 3}.jack", b"%d %d" % (os.getpid(), n), "key", owner)
        if n == 3:
            print("started", flush=True)
"""


def test_runs_that_race_and_are_killed_leave_only_files_that_are_known_as_ours(tmp_path):
    delays = random.Random(0)
    for _ in range(5):
        command = [sys.executable, "-c", ENDLESS_RUN, tmp_path, __file__]
        runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in "ab"]
        greetings = [run.stdout.readline().strip() for run in runs]
        time.sleep(delays.random() / 20)
        exits = [run.poll() for run in runs]
        for run in runs:
            run.kill()
            run.communicate()
        assert greetings == [b"started"] * 2 and exits == [None] * 2
        with Ledger(tmp_path) as ledger:
            assert all(ledger.remove(tmp_path / f"a/{n}.jack", scene()) for n in range(3))
        assert outputs(tmp_path) == ["a"]
