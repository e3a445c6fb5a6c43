"""Scenes and commands for the tests of whole batches."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

BALL = """
size = [64, 32]
frames = {frames}
ambient = 0.6
[[object]]
type = "sphere"
center = {{ 0 = [-2, 0, -3], {last} = [2, 0, -3] }}
radius = 1
"""


@pytest.fixture
def ball(tmp_path, monkeypatch):
    """Writes the scene of a ball that crosses the frame, in an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def write(name="ball.toml", frames=6):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(BALL.format(frames=frames, last=frames))
        return Path(name)

    return write


@pytest.fixture
def contents():
    """The bytes of a folder's visible files."""

    def read(folder="out"):
        files = {file.relative_to(folder).as_posix(): file for file in Path(folder).rglob("[!.]*") if file.is_file()}
        return {name: file.read_bytes() for name, file in files.items() if not name.startswith(".")}

    return read


@pytest.fixture
def render(vecfix):
    """Runs `render --json`, checks its exit status, and gives its lines."""

    def run(*arguments, status=0):
        result = vecfix("render", "--json", *arguments)
        assert result.exit_code == status, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    return run


@pytest.fixture
def launch():
    """Starts `render --json` as a program, in a process group of its own."""
    started = []

    def start(*arguments):
        command = [sys.executable, "-c", "from pipelines.cli import main; main()", "render", "--json", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(command, text=True, start_new_session=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
