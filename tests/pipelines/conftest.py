"""Fixtures for the pipeline's tests."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from pipelines.cli import main


@pytest.fixture
def data():
    """The folder of the two scenes whose pictures are known from the original ray tracer."""
    return Path(__file__).parent / "data"


@pytest.fixture
def vecfix(tmp_path, monkeypatch):
    """Runs the command line in an empty folder. An exception that would be a traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
