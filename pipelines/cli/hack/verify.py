"""`vecfix hack verify`: check a screen file against a picture, on the emulator."""

from pathlib import Path

import click

from pipelines.cli.options import FILE_PATH
from pipelines.errors import PipelineError


@click.command()
@click.argument("screen", type=FILE_PATH)
@click.option(
    "--against",
    "image",
    metavar="IMAGE",
    required=True,
    type=FILE_PATH,
    help="The black-and-white picture that the screen should show.",
)
def verify(screen: Path, image: Path) -> None:
    """Check a .screen.bin against a picture.

    Builds the verifier ROM for IMAGE, and runs it on the emulator with SCREEN in screen memory.
    """
    from hack_target import verifier
    from pipelines.assets.pictures.reading import read_hack_picture, read_screen

    verdict = verifier.verify(read_screen(screen), read_hack_picture(image))
    if not verdict.passed:
        raise PipelineError(
            f"{screen} fails verification against {image}: the first bad row is {verdict.first_bad_row}"
        )
    click.echo(f"{screen} matches {image} (verified)", err=True)
