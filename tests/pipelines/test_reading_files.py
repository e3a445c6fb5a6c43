import pytest

from pipelines.errors import PipelineError
from pipelines.files.reading import read_limited
from pipelines.state import Recording


def test_a_file_is_read_up_to_its_limit(tmp_path):
    (path := tmp_path / "file").write_bytes(b"four")
    assert read_limited(path, 4, "too large") == b"four"
    with pytest.raises(PipelineError, match="file: too large"):
        read_limited(path, 3, "too large")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_recording_may_have_a_bom_and_any_line_ending(tmp_path, ending):
    (path := tmp_path / "keys").write_bytes(ending.join(["A 2", "", "B"]).encode("utf-8-sig"))
    assert Recording.read(path).keys == (65, 65, 66)
