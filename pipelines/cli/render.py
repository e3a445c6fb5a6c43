"""`vecfix render`: scenes, models and folders to pictures, movies and verified Hack screens."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from pipelines.cli.batches import JobFinder, batch_command
from pipelines.cli.options import (
    keys_option,
    look_option,
    outline_option,
    root_option,
    scene_paths,
    set_option,
    with_choices,
)
from pipelines.limits import MAX_FRAMES


@click.command()
@scene_paths
@batch_command
@set_option
@root_option
@keys_option
@click.option("--turntable", metavar="N", type=click.IntRange(1, MAX_FRAMES), help="N frames of one full turn.")
@look_option
@outline_option
def render(
    overrides: dict[str, Any], turntable: int | None, outline: bool | None, keys: Path | None, **choices: Any
) -> JobFinder:
    """Render scene files, models, and every *.toml scene under a folder.

    An OBJ, STL, PLY, glTF or GLB model is framed and lit for you. A folder with no scenes gives its models.

    What is up to date is skipped, and a bad scene does not stop the others. Every Hack screen is verified on the
    emulator before it is written.
    """
    from pipelines.batch.keys import Keys
    from pipelines.batch.scenes import scene_jobs

    choices["outline.enabled"] = outline
    return partial(scene_jobs, overrides=with_choices(overrides, **choices), turntable=turntable, keys=Keys.read(keys))
