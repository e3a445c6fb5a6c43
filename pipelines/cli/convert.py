"""`vecfix convert`: existing pictures, animations and Hack screens to any of the output formats."""

from functools import partial
from typing import Any

import click

from pipelines.assets.pictures.fitting import ANCHORS, FITS
from pipelines.cli.batches import JobFinder, batch_command
from pipelines.cli.options import ANY_PATH, overrides_option, parse_size, refuse_nan, with_choices
from pipelines.limits import MAX_CONTRAST, MAX_FPS, MAX_STOPS, MIN_FPS


@click.command()
@click.argument("paths", metavar="IMAGE...", nargs=-1, required=True, type=ANY_PATH)
@batch_command
@click.option(
    "--fit",
    type=click.Choice(FITS, case_sensitive=False),
    default=FITS[0],
    show_default=True,
    help="Show all of the picture, crop it to fill the frame, or distort it to fill the frame.",
)
@click.option(
    "--anchor",
    metavar="WHERE",
    type=click.Choice(ANCHORS, case_sensitive=False),
    default="center",
    help=f"The part that --fit cover keeps, or where --fit contain puts the picture: {', '.join(ANCHORS)}.",
)
@click.option("--cell", metavar="WxH", callback=parse_size, help="Read a sprite sheet of such cells as an animation.")
@click.option(
    "--fps",
    metavar="N",
    type=click.FloatRange(MIN_FPS, MAX_FPS),
    callback=refuse_nan,
    help="Frames a second, in place of an animation's own delays, or 25 for a sheet.",
)
@click.option(
    "--exposure",
    metavar="STOPS",
    type=click.FloatRange(-MAX_STOPS, MAX_STOPS),
    default=0,
    callback=refuse_nan,
    help="Brighten before dithering: 1 doubles the light, and -1 halves it.",
)
@click.option(
    "--contrast",
    metavar="N",
    type=click.FloatRange(0, MAX_CONTRAST),
    default=1,
    callback=refuse_nan,
    help="Above 1 pushes tones away from mid grey before dithering.",
)
@click.option("--caption", "captions", metavar="TEXT", multiple=True, help="Draw text on the picture. May be repeated.")
@overrides_option("Set a key of the captions, as in caption.scale=2, or of one, as in caption[0].anchor=bottom")
def convert(overrides: dict[str, Any], **choices: Any) -> JobFinder:
    """Dither and export pictures, animations and .screen.bin files.

    A folder stands for every picture under it. A picture keeps its size, unless --size is given or -f asks for a Hack
    format that needs it smaller. What is up to date is skipped, and no input is ever replaced.
    """
    from pipelines.batch.pictures import Conversion, picture_jobs

    return partial(picture_jobs, conversion=Conversion(overrides=overrides, **with_choices({}, **choices)))
