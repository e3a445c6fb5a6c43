import shutil
import subprocess

import pytest

from pipelines.batch.installation import ROOT, code_digest, code_files


@pytest.fixture
def copy(tmp_path):
    for name in code_files():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    return tmp_path


def test_examples_line_endings_and_stray_files_make_no_difference(copy):
    shutil.copytree(ROOT / "scenes", copy / "pipelines/example-scenes")
    for file in *copy.rglob("*.py"), *copy.rglob("*.asm"):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    for name in ".DS_Store", "a.py~", "a.py.orig", "a copy.py", "notes.txt", ".old/a.py", "__pycache__/a.pyc":
        (copy / "vecfix" / name).parent.mkdir(exist_ok=True)
        (copy / "vecfix" / name).write_text("stray")
    assert code_digest(copy) == code_digest()


@pytest.mark.parametrize("name", ["vecfix/cache.py", "hack_target/verifier.asm", "pipelines/dither/blue_noise.npy"])
def test_code_and_tables_do(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes() + b" ")
    assert code_digest(copy) != code_digest()


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs the repository")
def test_no_kind_of_file_is_overlooked():
    tracked = subprocess.check_output(["git", "ls-files", "vecfix", "hack_target", "pipelines"], cwd=ROOT, text=True)
    assert {name.rpartition("/")[2] for name in set(tracked.split()) - set(code_files())} == {"py.typed", "golden.json"}
