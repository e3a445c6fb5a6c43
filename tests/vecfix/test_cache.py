import os
import subprocess
import sys

import pytest

SCRIPT = """
import numpy as np
from vecfix import Fix, cache, kernel
from vecfix.native import native

saves, save = [], cache.save
cache.save = lambda *args: (saves.append(1), save(*args))

@native
def total(array):
    return array[0] * {factor}

print(kernel(lambda a: a * {factor})(Fix([1.5])).tolist(), total(np.array([2])), len(saves))
"""


@pytest.fixture
def run(tmp_path):
    def run(factor=3, folder=tmp_path / "cache"):
        (tmp_path / "script.py").write_text(SCRIPT.format(factor=factor))
        environment = os.environ | {"VECFIX_CACHE_DIR": str(folder)}
        return subprocess.check_output([sys.executable, tmp_path / "script.py"], env=environment, text=True).strip()

    return run


def test_code_is_compiled_once_and_again_when_stale_or_damaged(run, tmp_path):
    assert run() == "[4.5] 6 2"
    assert run() == "[4.5] 6 0"
    first, second = (tmp_path / "cache/kernels").iterdir()
    first.write_bytes(first.read_bytes()[:-100] + bytes(100))
    second.write_bytes(b"")
    assert run() == "[4.5] 6 2"
    assert run() == "[4.5] 6 0"
    assert run(factor=5) == "[7.5] 10 2"


def test_an_unusable_folder_only_costs_time(run, tmp_path):
    (tmp_path / "file").touch()
    assert run(folder=tmp_path / "file/cache") == "[4.5] 6 2"


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_a_folder_that_others_can_write_is_not_trusted(run, tmp_path):
    run()
    (tmp_path / "cache/kernels").chmod(0o777)
    assert run() == "[4.5] 6 2"
