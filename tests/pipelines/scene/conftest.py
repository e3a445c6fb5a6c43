"""Fixtures for the tests of scenes."""

import pytest

from pipelines.scene import load_scene


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", overrides=None):
        (tmp_path / "scène.toml").write_bytes(text.encode(encoding))
        return load_scene(tmp_path / "scène.toml", overrides)

    return load
