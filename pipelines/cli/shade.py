"""`vecfix shade`: the `shade` function of Python files to pictures and movies."""

from functools import partial
from typing import Any

import click

from pipelines.cli.batches import JobFinder, batch_command
from pipelines.cli.options import ANY_PATH, parse_overrides
from pipelines.limits import MAX_FPS, MIN_FPS


@click.command()
@click.argument("paths", metavar="FILE.py...", nargs=-1, required=True, type=ANY_PATH)
@batch_command
@click.option("--count", metavar="N", type=click.IntRange(min=1), help="Frames, in place of the file's FRAMES.")
@click.option("--fps", metavar="N", type=click.FloatRange(MIN_FPS, MAX_FPS), help="In place of the file's FPS, or 25.")
@click.option(
    "--set",
    "overrides",
    metavar="KEY=VALUE",
    multiple=True,
    callback=parse_overrides,
    help="Set size, frames, fps, dither, exposure or contrast, as in exposure=1. May be repeated.",
)
def shade(overrides: dict[str, Any], count: int | None, **options: Any) -> JobFinder:
    """Render the shade(pixel) function of Python files.

    Each file is run as any Python script is, so name only those that you trust. It may set SIZE, FRAMES, FPS and
    DITHER. What is up to date is skipped.
    """
    from pipelines.batch.shaders import shader_jobs

    chosen = {key: value for key, value in {**options, "frames": count}.items() if value is not None}
    return partial(shader_jobs, overrides={**overrides, **chosen})
