"""`vecfix schema`: the JSON Schema of scene files."""

import click


@click.command()
def schema() -> None:
    """Print the JSON Schema of scene files, for editors."""
    from pipelines.scene.reading.schema import scene_schema

    click.echo(scene_schema(), nl=False)
