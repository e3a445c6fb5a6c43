"""`vecfix check`: validate scene files and folders without rendering them."""

from pathlib import Path
from typing import Any

import click

from pipelines.cli.messages import show_error, show_line, show_warning
from pipelines.cli.options import root_option, scene_paths, set_option, with_choices
from pipelines.errors import PipelineError


@click.command()
@scene_paths
@set_option
@root_option
@click.pass_context
def check(context: click.Context, paths: tuple[Path, ...], overrides: dict[str, Any], root: Path | None) -> None:
    """Validate scenes and models without rendering them.

    Reports every mistake in each file, and in a folder's scenes, or else its models. Lists what a model file holds.
    """
    from pipelines.batch.scenes import find_scenes
    from pipelines.cli.inventory import inventory
    from pipelines.scene import load_scene, warnings_for
    from pipelines.scene.staging.model_scene import is_model
    from pipelines.scene.values.motion import ALL_FRAMES

    failed = False
    sources: list[Path] = []
    for path in paths:
        try:
            sources += find_scenes(path)
        except PipelineError as error:
            show_error(error)
            failed = True
    for source in dict.fromkeys(sources):
        try:
            scene = load_scene(source, with_choices(overrides, root=root), frames=ALL_FRAMES)
        except PipelineError as error:
            show_error(error)
            failed = True
        else:
            for warning in warnings_for(scene):
                show_warning(source, warning)
            show_line(f"{source}: ok")
            for mesh in getattr(scene, "objects", ())[:1] if is_model(source) else ():
                if model := getattr(mesh, "model", None):
                    click.echo("\n".join(inventory(model)))
    context.exit(1 if failed else 0)
