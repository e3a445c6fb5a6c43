"""`vecfix preview`: a scene's or shader's dithered picture in the terminal."""

import os
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pipelines.cli.escaping import unescaped
from pipelines.cli.messages import show_error, show_line, show_warning
from pipelines.cli.options import (
    dither_option,
    frame_option,
    look_option,
    root_option,
    scene_or_shader,
    set_option,
    with_choices,
)
from pipelines.errors import PipelineError

if TYPE_CHECKING:
    from pipelines.scene import Scene
    from pipelines.shaders import Shader

_SPARE_LINES = 2  # for the prompt or the status line, and the cursor


@click.command()
@scene_or_shader
@set_option
@root_option
@frame_option
@dither_option
@look_option
@click.option("--watch", is_flag=True, help="Redraw when the scene or a file that it names is saved.")
@click.pass_context
def preview(
    context: click.Context,
    source: Path,
    overrides: dict[str, Any],
    root: Path | None,
    frame: int,
    dither: str | None,
    look: Any,
    watch: bool,
) -> None:
    """Show a scene, a model, or a shader's .py file, in the terminal.

    The picture is fitted to the window, and no file is written.
    """
    from pipelines.api.inputs import load_input

    overrides = with_choices(overrides, root=root, dither=dither, look=look, palette="bw")  # all that Braille can show
    # A missing file is an error, even with --watch.
    if watch and os.path.isfile(source):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        _keep_showing(source, overrides, frame)
    try:
        scene = load_input(source, overrides, frame)
        _show(source, scene, frame, _picture(source, scene, frame, shutil.get_terminal_size()))
    except PipelineError as error:
        show_error(error)
        context.exit(1)


def _keep_showing(source: Path, overrides: dict[str, Any], frame: int) -> None:
    from pipelines.api.inputs import is_shader
    from pipelines.cli.watching import watch_scene, watch_shader

    shown = None
    for scene in (watch_shader if is_shader(source) else watch_scene)(source, overrides):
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
            _clear()
            show_error(error)
        else:
            _clear()
            _show(source, scene, frame, picture)
        show_line(f"Watching {source}; Ctrl-C stops.")


def _clear() -> None:
    with redirect_stdout(unescaped(sys.stdout)):
        click.clear()


def _picture(source: Path, scene: "Scene | Shader", frame: int, window: os.terminal_size) -> list[str]:
    from pipelines.api.inputs import check_frame
    from pipelines.api.rendering import render, render_shader
    from pipelines.cli.terminal import braille, fit
    from pipelines.shaders import Shader
    from vecfix import FixError

    check_frame(source, scene, frame)
    size, zoom = fit(scene.size, os.terminal_size((window.columns, window.lines - _SPARE_LINES)))
    try:
        if isinstance(scene, Shader):
            return braille(render_shader(scene, frame, size).bits, zoom)
        still = scene.at(frame)
        captions = tuple(caption.resized(size[0] / scene.size[0]) for caption in still.captions)
        return braille(render(still.changed({"size": size, "captions": captions})).bits, zoom)
    except FixError as error:
        raise PipelineError(f"{source}: at {size[0]}x{size[1]}: {error}") from error


def _show(source: Path, scene: "Scene | Shader", frame: int, picture: list[str]) -> None:
    from pipelines.scene import warnings_for
    from pipelines.shaders import Shader

    if sys.stdout.isatty():  # on a light theme the dots would make a negative
        picture = [click.style(line, fg=231, bg=16) for line in picture]
    click.echo("\n".join(picture).encode(), unescaped(sys.stdout))  # other encodings than UTF-8 have no Braille
    for warning in scene.warnings if isinstance(scene, Shader) else warnings_for(scene, [range(frame, frame + 1)]):
        show_warning(source, warning)
