"""`vecfix view`: a window on a scene, a model, a shader or a Hack ROM."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pipelines.cli import options
from pipelines.cli.messages import show_line, show_warning
from pipelines.cli.options import FILE_PATH, with_choices
from pipelines.errors import PipelineError
from pipelines.limits import MAX_FRAMES

if TYPE_CHECKING:
    from pipelines.cli.window.viewer import Viewer


@click.command()
@click.argument("source", metavar="FILE", type=FILE_PATH)
@options.size_option
@options.overrides_option("Replace a value in the scene or shader, as in camera.fov=40")
@options.root_option
@options.dither_option
@options.palette_option
@options.gamma_option
@options.transparent_option
@options.look_option
@options.outline_option
@click.option("--smooth", is_flag=True, help="Start with the picture not dithered.")
@click.option("--paused", is_flag=True, help="Start at rest on frame 0.")
@click.option("--zoom", metavar="N", type=click.IntRange(1, 256), help="Window pixels a side, for each of the frame's.")
@click.option("--record", metavar="FILE", type=FILE_PATH, help="Write the keys pressed, for `--keys` to render.")
@click.option("--overwrite", is_flag=True, help="Let --record replace a file.")
@options.clock_option("Instructions a second, for a ROM.")
def view(
    source: Path,
    overrides: dict[str, Any],
    smooth: bool,
    paused: bool,
    zoom: int | None,
    record: Path | None,
    overwrite: bool,
    clock: int,
    **choices: Any,
) -> None:
    """Show a scene, a model, a shader or a Hack ROM in a window.

    It reloads when the file is saved. Press H in the window for its keys, or Ctrl+H if the program reads the keyboard.
    """
    from pipelines.cli.window.display import Display
    from pipelines.cli.window.following import Follower, is_rom
    from pipelines.cli.window.viewer import Viewer

    (choices["palette"], palette_file), choices["outline.enabled"] = choices["palette"], choices.pop("outline")
    overrides = with_choices(overrides, **choices)
    if is_rom(source) and (overrides or record):
        raise click.UsageError("a ROM draws its own screen, so it takes no --record, --set or option for the picture.")
    if not os.path.isfile(source):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        raise PipelineError(f"{source}: no such file; name a scene, a model, a shader or a Hack ROM")
    if record and os.path.lexists(record) and not overwrite:
        raise PipelineError(f"{record} is already there; choose another name, or pass --overwrite")
    inputs = _inputs(source, overrides, palette_file) if record and overwrite else []
    with closing(Display(zoom)) as display, closing(Viewer(source, Follower(source, overrides, clock))) as viewer:
        viewer.is_dithered, viewer.is_playing = not smooth, not paused
        with _recording(viewer, record, source, inputs) if record else nullcontext():
            display.run(viewer)


def _inputs(source: Path, overrides: dict[str, Any], palette_file: Path | None) -> list[Path]:
    """Returns the files that a recording may never replace. The window reports any mistake in them."""
    from pipelines.api.inputs import load_input
    from pipelines.batch.scenes import finding_assets

    with finding_assets(source, overrides) as assets, suppress(PipelineError):
        load_input(source, overrides, frame=0)
    return [source, *assets, *filter(None, [palette_file])]


@contextmanager
def _recording(viewer: "Viewer", path: Path, source: Path, inputs: list[Path]) -> Iterator[None]:
    """Records keys however the block ends. The file is opened first, so that a bad path loses no game."""
    from pipelines.cli.window.players import FramePlayer
    from pipelines.files.saving import saving
    from pipelines.state import Recording

    ending: BaseException | None = None
    with saving(path, *inputs) as file:
        try:
            yield
        except BaseException as error:
            ending = error
        if not isinstance(player := viewer.player, FramePlayer) or not player.has_state:
            raise ending or PipelineError(
                f"{source}: --record needs a raycast scene, or a shader with STATE and update"
            )
        if len(player.keys) >= MAX_FRAMES:
            show_warning(path, f"only the first {MAX_FRAMES:,} frames are recorded")
        recording = Recording(tuple(player.keys[: MAX_FRAMES - 1]))
        file.write(recording.text().encode())
    show_line(f"{path}: {recording.frames:,} frames; render them with --keys")
    if ending:
        raise ending
