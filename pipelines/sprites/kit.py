"""A kit is the inputs of one run, which share a scale and tones.

Both depend on every input, so each is surveyed before any is drawn, one at a time. What costs more than loading
is kept in the cache.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from pipelines.assets.meshes.model import matches
from pipelines.colour.palettes import Palette
from pipelines.errors import PipelineError, SceneError
from pipelines.image.filters import REACH
from pipelines.image.looks import PHOTO
from pipelines.scene import RaytraceScene
from pipelines.sprites.measures import Measures
from pipelines.sprites.stage import Stage
from pipelines.sprites.views import Cell, Views
from vecfix import cache

if TYPE_CHECKING:
    from pipelines.looks.tones import Tones

T = TypeVar("T")

_LARGEST_MODEL = 64  # pixels, at the default scale
_TONE_MODELS, _TONE_VIEWS = 32, 16  # the most models that settle the tones, and the fewest views
_SLIGHT_ROUNDING, _MOST_ROUNDING = 1 / 16, 1 / 3  # of the scale; the second is only so that tiles join
_LISTED_CLIPS = 20


class Survey(NamedTuple):
    """This is all that planning needs of one input."""

    fingerprint: str
    measures: Measures
    line: int  # how many pixels its lines can lie outside its shape
    clips: tuple[tuple[str, int], ...]  # each name and number of frames
    fps: float
    palette: Palette
    has_tones: bool
    warnings: tuple[str, ...]


class Kit:
    def __init__(self, paths: Iterable[Path], overrides: Mapping[str, Any], views: Views, scale: float | None) -> None:
        """Raises `PipelineError` for a clip that no input has. An input's own error waits for `survey`."""
        self.views, self._overrides = views, overrides
        self._latest: tuple[Path, Stage] | None = None
        self._surveys: dict[Path, Survey | str] = {}
        clip_names: dict[str, None] = {}
        for path in paths:
            try:
                clip_names |= dict.fromkeys(self.stage(path).clip_names)
                self._surveys[path] = _survey_of(self.stage(path))
            except SceneError as error:
                self._surveys[path] = str(error)
            except (ArithmeticError, PipelineError, ValueError) as error:
                self._surveys[path] = f"{path}: {error}"
        good = {path: each for path, each in self._surveys.items() if isinstance(each, Survey)}
        if len(good) == len(self._surveys):
            _check_clips(views.clips, list(clip_names))
        self.scale, self.tile = _scale_for([each.measures for each in good.values()], views, scale)
        self.tones = self._settled_tones({each.fingerprint: path for path, each in good.items() if each.has_tones})

    def stage(self, path: Path) -> Stage:
        """Only the latest is kept, so that memory does not grow with the kit."""
        if not self._latest or self._latest[0] != path:
            self._latest = None
            stage, survey = Stage(path, self._overrides, self.views), self._surveys.get(path)
            if isinstance(survey, Survey) and survey.fingerprint != stage.fingerprint:
                raise PipelineError(f"{path}: it changed after it was measured; run the command again")
            self._latest = path, stage
        return self._latest[1]

    def survey(self, path: Path) -> Survey:
        """Raises the input's `PipelineError`."""
        if isinstance(survey := self._surveys[path], str):
            raise PipelineError(survey)
        return survey

    def cell(self, path: Path) -> Cell:
        """A clear pixel lies all around each sprite, so that an engine that filters it takes in no neighbour."""
        survey = self.survey(path)
        try:
            return survey.measures.cell(self.scale, survey.line + 1)
        except PipelineError as error:
            raise PipelineError(f"{path}: {error}") from error

    def fingerprint(self, path: Path) -> str:
        """Hashes all that decides an input's sprites. The other inputs count only through the scale and tones."""
        survey, tones = self.survey(path), self.tones
        shared = (tones.colours.tobytes(), tones.tones.tobytes(), tones.lit) if tones and survey.has_tones else None
        return hashlib.sha256(repr((survey.fingerprint, self.scale, shared)).encode()).hexdigest()

    def _settled_tones(self, paths: Mapping[str, Path]) -> "Tones | None":
        """A large kit is sampled by fingerprint, which depends on no file's name or place."""
        chosen = sorted(paths)[:_TONE_MODELS]

        def stills() -> Iterator[RaytraceScene]:
            count = -(-_TONE_VIEWS // len(chosen))
            for path in (paths[each] for each in chosen):
                stage, measures = self.stage(path), self.survey(path).measures
                poses = [(clip, frame) for clip in stage.clips for frame in range(clip.frames)]
                places = {(len(poses) * n // count, self.views.directions * n // count) for n in range(count)}
                for pose, direction in sorted(places):
                    yield stage.view(stage.pose(*poses[pose]), direction, _trial_cell(measures, 1))

        def settle() -> "Tones":
            from pipelines.renderers import tones_of

            return tones_of(stills(), ahead=1)

        return _cached(("tones", chosen), settle) if chosen else None


def _survey_of(stage: Stage) -> Survey:
    scene, fingerprint = stage.scene, stage.fingerprint

    def measure() -> tuple[Measures, int]:
        measures = Measures.of(stage)
        look = int(scene.look != PHOTO) if isinstance(scene.look, str) else _own_look_reach(stage, measures)
        return measures, max(look, scene.drawn_outline.width // 2 if scene.drawn_outline else 0)

    measures, line = _cached(("measures", fingerprint), measure)
    has_tones = scene.look != PHOTO if isinstance(scene.look, str) else scene.look.takes_style
    clips = tuple((clip.name, clip.frames) for clip in stage.clips)
    return Survey(fingerprint, measures, line, clips, scene.fps, scene.palette, has_tones, tuple(stage.warnings))


def _own_look_reach(stage: Stage, measures: Measures) -> int:
    """Tries a user's look in a roomy cell, to see how far outside the shape it draws."""
    from pipelines.dither import dither_for
    from pipelines.image.frame import Frame
    from pipelines.looks.tones import NEUTRAL
    from pipelines.renderers import program_for

    view = stage.view(stage.pose(stage.clips[0], 0), 0, _trial_cell(measures, REACH + 1))
    program = program_for(view, ahead=1, tones=NEUTRAL)
    frame = Frame.of(program, program.run(range(view.size[0]), range(view.size[1]), "fused"), dither_for(view))
    drawn, shape = np.argwhere(frame.mask), np.argwhere(frame.planes["alpha"].raw)
    if not (len(drawn) and len(shape)) or frame.mask[0, 0]:  # A look that fills the background has no edge to keep.
        return 1
    return int(max(*(shape.min(0) - drawn.min(0)), *(drawn.max(0) - shape.max(0)), 1))


def _trial_cell(measures: Measures, margin: int) -> Cell:
    left, top, right, bottom, _ = measures.reach
    return measures.cell(_LARGEST_MODEL / max(left + right, top + bottom), margin)


def _cached(recipe: tuple[object, ...], make: Callable[[], T]) -> T:
    return cache.kept(cache.digest("sprites", cache.package_digest(__name__), recipe), make)


def _check_clips(patterns: Sequence[str], names: Sequence[str]) -> None:
    for pattern in patterns:
        if not any(matches(name, pattern) for name in names):
            listed = ", ".join(names[:_LISTED_CLIPS]) + ", ..." * (len(names) > _LISTED_CLIPS)
            raise PipelineError(f"--clips: no model has a clip {pattern!r}; they have {listed or 'none'}")


def _scale_for(kit: Sequence[Measures], views: Views, asked: float | None) -> tuple[float, int | None]:
    """Returns the scale, and the width in pixels of any tile. Tiles join only if each step is a whole pixel."""
    scale = asked or _LARGEST_MODEL / max((each.longest for each in kit), default=1)
    tiles = [float(f"{each.square.side:.5g}") for each in kit if each.square and each.is_tile]
    squares = [float(f"{each.square.side:.5g}") for each in kit if each.square]
    whole = math.gcd(*(int(side) for side in tiles or squares if side.is_integer()))
    if not (tiles or whole) or (asked and views.view != "iso"):
        return scale, None
    side = whole or Counter(sorted(tiles)).most_common(1)[0][0]
    # The next isometric tile is half a width across and a quarter down. Ink's patterns repeat every two pixels.
    length, steps = (side * math.sqrt(2), (8, 4)) if views.view == "iso" else (side, (1,))
    for step in steps:
        count = length * scale / step
        width = step * (round(count) if asked else math.floor(count + 1e-3))
        if abs(width / length - scale) <= scale * (_MOST_ROUNDING if tiles and step == steps[-1] else _SLIGHT_ROUNDING):
            return width / length, width
    return scale, None
