"""Ctrl-C at awkward moments."""

import subprocess
import sys

import pytest

SCRIPT = """
import signal, sys, time

def plainly():
    signal.raise_signal(signal.SIGINT)

def swallowed():
    try:
        plainly()
    except BaseException:
        pass

class Finalizer:
    def __del__(self):
        plainly()

class Finder:
    def find_spec(self, name, *_):
        if name == {module!r}:
            {press}()

sys.meta_path.insert(0, Finder())
from pipelines.cli import main

@main.command()
def wait():
    {press}()
    time.sleep(100)

main({arguments})
"""


@pytest.mark.parametrize(
    ("module", "press", "arguments"),
    [
        ("pipelines.cli.interrupts", "plainly", ["--help"]),
        ("click", "plainly", ["--help"]),
        ("importlib.metadata", "plainly", ["--version"]),
        ("numpy", "swallowed", ["render", "absent.toml"]),
        (None, "Finalizer", ["wait"]),
    ],
)
def test_gives_status_130_and_no_traceback(module, press, arguments, tmp_path):
    script = SCRIPT.format(module=module, press=press, arguments=arguments)
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (result.returncode, "Traceback" in result.stderr) == (130, False)
