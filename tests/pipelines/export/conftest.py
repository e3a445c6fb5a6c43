"""Exporting known pixels through a whole batch."""

from pathlib import Path
from types import SimpleNamespace

import click
import numpy as np
import pytest
from click.testing import CliRunner

from pipelines import Frame
from pipelines.batch.jobs import Job
from pipelines.cli.batches import batch_command
from pipelines.colour.palettes import BLACK_AND_WHITE
from pipelines.dither import named_dither
from vecfix import Fix


@pytest.fixture
def dots():
    """Seeded random frames; True is white."""
    return lambda width, height, count=1: np.random.default_rng(width).random((count, height, width)) < 0.5


@pytest.fixture
def export(tmp_path, monkeypatch):
    """Runs a batch command on inputs that all show the given frames, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(frames, options, names=("a",), status=0, durations=None):
        source = SimpleNamespace(
            size=frames[0].shape[::-1],
            frames=len(frames),
            fps=10,
            durations=durations,
            planes=(),
            state_cells=0,
            sprites=(),
            drawing_order=lambda: range(len(frames)),
            fingerprint=frames.tobytes().hex(),
            warnings=(),
            palette=BLACK_AND_WHITE,
            is_transparent=False,
            picture=lambda frame, planes: Frame(Fix(frames[frame].astype(int))),
            dither=lambda frame: named_dither("threshold"),
        )

        @click.command()
        @click.argument("paths", nargs=-1, type=Path)
        @batch_command
        def command(**_):
            return lambda path, settings: [Job(path, settings.output / path.name, lambda: source)]

        result = CliRunner().invoke(command, [*options.split(), "--", *names], catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result

    return run
