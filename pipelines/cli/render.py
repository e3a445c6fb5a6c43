"""`vecfix render`: scene files and folders to pictures, movies and verified Hack screens."""

from functools import partial
from typing import Any

import click

from pipelines.cli.batches import JobFinder, batch_command
from pipelines.cli.options import scene_paths, set_option, with_choices


@click.command()
@scene_paths
@batch_command
@set_option
def render(overrides: dict[str, Any], size: tuple[int, int] | None, dither: str | None) -> JobFinder:
    """Render scene files, and every *.toml scene under a folder.

    What is up to date is skipped, and a bad scene does not stop the others. Every Hack screen is verified on the
    emulator before it is written.
    """
    from pipelines.batch.scenes import scene_jobs

    return partial(scene_jobs, overrides=with_choices(overrides, size=size, dither=dither))
