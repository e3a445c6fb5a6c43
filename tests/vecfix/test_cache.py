import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from vecfix import cache

SCRIPT = """
import sys
import numpy as np
from vecfix import Fix, cache, kernel
from vecfix.native import native

saves, save = [], cache.save
cache.save = lambda *args: (saves.append(1), save(*args))

@native
def total(array):
    return array[0] * {factor}

print(kernel(lambda a: a * {factor})(Fix([1.5])).tolist(), total(np.array([2])), len(saves))
assert saves or "numba" not in sys.modules
"""


@pytest.fixture
def run(tmp_path):
    def run(factor=3, folder=tmp_path / "cache", script=SCRIPT):
        (tmp_path / "script.py").write_text(script.format(factor=factor))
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


TRACED = """
from vecfix import Fix, FixError, Int32, Table, Vec3, call, kernel

def row(table, index):
    return table[index] * {factor}

@kernel(cached=True)
def lookup(table, index, names):
    print("traced", end=" ")
    return call(row, table, index).x * len(names)

table, names = Table.of(Vec3(Fix([1, 2]), 0, 0)), frozenset("abcde")
print(bool(lookup.bind_if_traced(table, Int32(0), names)), lookup(table, Int32([1, 0]), names).tolist(), end=" ")
print("_contents" in vars(lookup.bind(table, Int32(0), names).graph), end=" ")
try:
    lookup(table, Int32([1, 2]), names)
except FixError as error:
    print(error.source.lines[0].number)
"""


def test_a_trace_is_kept_until_its_source_changes(run):
    assert run(script=TRACED) == "traced False [30.0, 15.0] True 5"
    assert run(script=TRACED) == "True [30.0, 15.0] False 5"
    assert run(script=TRACED, factor=4) == "traced False [40.0, 20.0] True 5"


def test_a_full_cache_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setenv("VECFIX_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "_MOST_BYTES", 1_000_000)
    monkeypatch.setattr(cache, "_room", 0)
    for number in range(20):
        cache.save(number, pickle.dumps(bytes(100_000)))
        os.utime(cache._entry(number), (number + 1, number + 1))
        (tmp_path / "kernels/notes.txt").touch()
        os.utime(tmp_path / "kernels/notes.txt", (0, 0))
        assert cache.load(0)
        assert sum(file.stat().st_size for file in (tmp_path / "kernels").iterdir()) <= 1_000_000
    cache.save("last", pickle.dumps(bytes(100_000)))
    assert [number for number in range(20) if cache.load(number)] == [0, *range(13, 20)]
    assert (tmp_path / "kernels/notes.txt").exists()


def test_an_unusable_folder_only_costs_time(run, tmp_path):
    (tmp_path / "file").touch()
    assert run(folder=tmp_path / "file/cache") == "[4.5] 6 2"


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_a_folder_that_others_can_write_is_not_trusted(run, tmp_path):
    run()
    (tmp_path / "cache/kernels").chmod(0o777)
    assert run() == "[4.5] 6 2"


def test_a_user_with_no_home_goes_without(tmp_path, monkeypatch):
    pwd = pytest.importorskip("pwd")
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    for name in "HOME", "XDG_CACHE_HOME", "VECFIX_CACHE_DIR":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    cache.save("recipe", pickle.dumps("code"))
    assert (cache.load("recipe"), list(tmp_path.iterdir())) == (None, [])


def test_a_reader_sees_a_whole_entry_while_others_write_it(tmp_path, monkeypatch):
    monkeypatch.setenv("VECFIX_CACHE_DIR", str(tmp_path))

    def save_and_load(writer):
        cache.save("recipe", pickle.dumps(bytes([writer]) * 100_000))
        return cache.load("recipe")

    save_and_load(0)
    with ThreadPoolExecutor(4) as pool:
        seen = [entry for entry in pool.map(save_and_load, range(100)) if entry or sys.platform != "win32"]
    assert {(len(entry), len(set(entry))) for entry in seen} == {(100_000, 1)}
    assert len(list((tmp_path / "kernels").iterdir())) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_an_entry_is_private_and_is_not_trusted_otherwise(tmp_path, monkeypatch):
    monkeypatch.setenv("VECFIX_CACHE_DIR", str(tmp_path))
    cache.save("recipe", pickle.dumps("code"))
    [entry] = (tmp_path / "kernels").iterdir()
    assert (entry.stat().st_mode & 0o777, cache.load("recipe")) == (0o600, "code")
    entry.chmod(0o666)
    assert cache.load("recipe") is None
