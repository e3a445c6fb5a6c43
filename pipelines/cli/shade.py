"""`vecfix shade`: the `shade` function of Python files to pictures and movies."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from pipelines.cli.batches import JobFinder, batch_command
from pipelines.cli.options import ANY_PATH, keys_option, overrides_option, with_choices
from pipelines.limits import MAX_FPS, MIN_FPS


@click.command()
@click.argument("paths", metavar="FILE.py...", nargs=-1, required=True, type=ANY_PATH)
@batch_command
@click.option("--count", metavar="N", type=click.IntRange(min=1), help="Frames, in place of the file's FRAMES.")
@click.option("--fps", metavar="N", type=click.FloatRange(MIN_FPS, MAX_FPS), help="In place of the file's FPS, or 25.")
@keys_option
@overrides_option("Replace one of the file's settings, as in exposure=1 or samples=4")
def shade(overrides: dict[str, Any], count: int | None, keys: Path | None, **options: Any) -> JobFinder:
    """Render the shade(pixel) function of Python files.

    Each file is run as any Python script is, so name only those that you trust. It may set SIZE, FRAMES, FPS,
    DITHER, PALETTE, EXPOSURE, CONTRAST, GAMMA, TRANSPARENT, SAMPLES, PIXEL_SIZE and OVERFLOW.
    What is up to date is skipped.
    """
    from pipelines.batch.keys import Keys
    from pipelines.batch.shaders import shader_jobs

    return partial(shader_jobs, overrides=with_choices(overrides, frames=count, **options), keys=Keys.read(keys))
