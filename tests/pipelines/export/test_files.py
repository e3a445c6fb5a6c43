"""Atomic writes."""

import errno

import pytest

from pipelines.errors import PipelineError
from pipelines.export.files import write_atomically


def test_a_file_gets_the_permissions_of_any_other(tmp_path):
    write_atomically(tmp_path / "ours", b"")
    (tmp_path / "plain").touch()
    assert (tmp_path / "ours").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_full_disk_leaves_the_old_file_and_no_litter(tmp_path):
    write_atomically(tmp_path / "picture", b"old")

    def fill_the_disk():
        yield b"half"
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(PipelineError, match="picture: No space left"):
        write_atomically(tmp_path / "picture", fill_the_disk())
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"picture": b"old"}


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(PipelineError, match="out is not a folder"):
        write_atomically(tmp_path / "out" / "picture", b"")
