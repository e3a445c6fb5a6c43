"""`vecfix preview`: a scene's or shader's dithered picture in the terminal."""

import os
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pipelines.cli.messages import show_error, show_warning
from pipelines.cli.options import ANY_PATH, set_option
from pipelines.dither import NAMES
from pipelines.errors import PipelineError

if TYPE_CHECKING:
    from pipelines.scene import Scene
    from pipelines.shaders import Shader

_SPARE_LINES = 2  # for the prompt or the status line, and the cursor


@click.command()
@click.argument("source", metavar="SCENE", type=ANY_PATH)
@set_option
@click.option("--frame", metavar="N", type=click.IntRange(min=0), default=0, help="Which frame, counting from 0.")
@click.option("--dither", type=click.Choice(NAMES, case_sensitive=False), help="In place of the scene's own.")
@click.option("--watch", is_flag=True, help="Redraw when the scene or a file that it names is saved.")
@click.pass_context
def preview(
    context: click.Context, source: Path, overrides: dict[str, Any], frame: int, dither: str | None, watch: bool
) -> None:
    """Show a scene, or a shader's .py file, in the terminal.

    The picture is fitted to the window, and no file is written.
    """
    from pipelines.scene import load_scene
    from pipelines.shaders import load_shader

    if dither:
        overrides = {**overrides, "dither": dither}
    if watch and source.is_file():  # a mistyped name is an error, not something to wait for
        _keep_showing(source, overrides, frame)
    try:
        scene = load_shader(source, overrides) if _is_shader(source) else load_scene(source, overrides)
        _show(source, scene, _picture(source, scene, frame, shutil.get_terminal_size()))
    except PipelineError as error:
        show_error(error)
        context.exit(1)


def _is_shader(source: Path) -> bool:
    return source.suffix.lower() == ".py"


def _keep_showing(source: Path, overrides: dict[str, Any], frame: int) -> None:
    from pipelines.shaders.watching import watch_shader
    from pipelines.watching import watch_scene

    shown = None
    for scene in (watch_shader if _is_shader(source) else watch_scene)(source, overrides):
        window = shutil.get_terminal_size()
        state = str(scene) if isinstance(scene, PipelineError) else scene, window
        if state == shown:
            continue
        shown = state
        try:
            if isinstance(scene, PipelineError):
                raise scene
            picture = _picture(source, scene, frame, window)
        except PipelineError as error:
            click.clear()
            show_error(error)
        else:
            click.clear()
            _show(source, scene, picture)
        click.echo(f"Watching {click.format_filename(source)}; Ctrl-C stops.", err=True)


def _picture(source: Path, scene: "Scene | Shader", frame: int, window: os.terminal_size) -> list[str]:
    from pipelines.rendering import render, render_shader
    from pipelines.shaders import Shader
    from pipelines.terminal import braille, fit
    from vecfix import FixError

    if frame >= scene.frames:
        raise PipelineError(f"{source}: there is no frame {frame}: the scene has {scene.frames}, counted from 0")
    size, zoom = fit(scene.size, os.terminal_size((window.columns, window.lines - _SPARE_LINES)))
    try:
        if isinstance(scene, Shader):
            return braille(render_shader(scene, frame, size).bits, zoom)
        return braille(render(scene.at(frame).model_copy(update={"size": size})).bits, zoom)
    except FixError as error:
        raise PipelineError(f"{source}: at {size[0]}x{size[1]}: {error}") from error


def _show(source: Path, scene: "Scene | Shader", picture: list[str]) -> None:
    from pipelines.scene import warnings_for
    from pipelines.shaders import Shader

    if sys.stdout.isatty():  # on a light theme the dots would make a negative
        picture = [click.style(line, fg=231, bg=16) for line in picture]
    click.echo("\n".join(picture).encode())  # UTF-8, as other locales' encodings have no Braille
    for warning in () if isinstance(scene, Shader) else warnings_for(scene):
        show_warning(source, warning)
