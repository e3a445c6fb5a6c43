"""`vecfix convert`: existing pictures, animations and Hack screens to any of the output formats."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from pipelines.batch.jobs import Settings
from pipelines.cli.batches import JobFinder, batch_command
from pipelines.cli.options import ANY_PATH
from pipelines.errors import PipelineError
from pipelines.export.formats import FORMATS
from pipelines.pictures.fitting import FITS


def _refuse_nan(_context: click.Context, _option: click.Parameter, number: float) -> float:
    if math.isnan(number):
        raise click.BadParameter("nan is not a number.")
    return number


def _screens_default_to_png(callback: Callable[..., None]) -> Callable[..., None]:
    """The usual defaults would copy a screen, and in its own folder would be refused."""

    @wraps(callback)
    def wrapper(paths: Sequence[Path], **options: Any) -> None:
        from pipelines.batch.pictures import Conversion, picture_jobs
        from pipelines.pictures.reel import is_screen

        jobs = []
        for path in () if options["formats"] else paths:
            with suppress(PipelineError):  # the batch will report it
                jobs += picture_jobs(path, Settings(options["output"]), Conversion())
        if jobs and all(is_screen(job.path) for job in jobs):
            options["formats"] = [FORMATS["png"]]
        callback(paths, **options)

    return wrapper


@click.command()
@click.argument("paths", metavar="IMAGE...", nargs=-1, required=True, type=ANY_PATH)
@_screens_default_to_png
@batch_command
@click.option(
    "--fit",
    type=click.Choice(FITS, case_sensitive=False),
    default=FITS[0],
    show_default=True,
    help="Show all of the picture, crop it to fill the frame, or distort it to fill the frame.",
)
@click.option(
    "--exposure",
    metavar="STOPS",
    type=click.FloatRange(-16, 16),
    default=0,
    callback=_refuse_nan,
    help="Brighten before dithering: 1 doubles the light, and -1 halves it.",
)
@click.option(
    "--contrast",
    metavar="N",
    type=click.FloatRange(0, 16),
    default=1,
    callback=_refuse_nan,
    help="Above 1 pushes tones away from mid grey before dithering.",
)
def convert(**choices: Any) -> JobFinder:
    """Dither and export pictures, animations and .screen.bin files.

    A folder stands for every picture under it. A picture keeps its size, unless --size is given or -f asks for a Hack
    format that needs it smaller. What is up to date is skipped, and no input is ever replaced.
    """
    from pipelines.batch.pictures import Conversion, picture_jobs

    return partial(picture_jobs, conversion=Conversion(**choices))
