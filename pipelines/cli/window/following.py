"""Loading a file on a thread of its own, and again whenever it is saved."""

import threading
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from hack_target.errors import HackError
from pipelines.api.inputs import is_shader
from pipelines.api.playing import Playable
from pipelines.cli.hack.programs import ProgramFile
from pipelines.cli.messages import show_warning
from pipelines.cli.watching import watch_file, watch_scene, watch_shader
from pipelines.cli.window.players import FramePlayer, Player, RomPlayer
from pipelines.errors import PipelineError
from pipelines.scene import warnings_for
from pipelines.scene.staging.model_scene import is_model


def is_rom(path: Path) -> bool:
    return path.suffix.lower() in (".hack", ".asm")


class Follower:
    """Keeps a file loaded. `latest` is None at first, and a new object after each load that changes anything."""

    def __init__(self, path: Path, overrides: Mapping[str, Any], clock: int) -> None:
        self.latest: Player | Exception | None = None
        self._is_closed = False
        arguments = _versions(path, overrides), partial(_player, path, overrides, clock)
        threading.Thread(target=self._follow, args=arguments, name="vecfix-follower", daemon=True).start()

    def close(self) -> None:
        self._is_closed = True

    def _follow(self, versions: Iterator[Any], player: Callable[[Any], Player]) -> None:
        last = None
        try:
            for version in versions:
                if self._is_closed:
                    return
                if version is not last:
                    last, self.latest = version, version if isinstance(version, PipelineError) else player(version)
        except Exception as error:  # a fault of ours, which the viewer raises
            self.latest = error


def _versions(path: Path, overrides: Mapping[str, Any]) -> Iterator[Any]:
    if is_rom(path):
        return watch_file(path, _read_rom)
    return watch_shader(path, overrides) if is_shader(path) else watch_scene(path, overrides)


def _player(path: Path, overrides: Mapping[str, Any], clock: int, loaded: Any) -> Player:
    if is_rom(path):
        return RomPlayer(loaded, clock)
    for warning in loaded.warnings if is_shader(path) else warnings_for(loaded, [range(1)]):
        show_warning(path, warning)
    # A model's lights are set beside the camera, unless an option gives others.
    lights_follow = is_model(path) and not any(key.startswith("light") for key in overrides)
    return FramePlayer(Playable(loaded), lights_follow)


def _read_rom(path: Path) -> ProgramFile:
    try:
        return ProgramFile(path, ".hack")
    except HackError as error:
        raise PipelineError(str(error)) from error
