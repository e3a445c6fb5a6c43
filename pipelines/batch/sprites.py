"""Models and scenes as the inputs of a batch of sprites."""

import hashlib
import os
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

from pipelines.batch.jobs import Job, Settings, Source
from pipelines.dither import Dither, dither_for
from pipelines.errors import PipelineError
from pipelines.export import SpriteSet
from pipelines.scene import RaytraceScene
from pipelines.sprites.kit import Kit
from pipelines.sprites.stage import Stage

if TYPE_CHECKING:
    from pipelines.runtime.program import Program
    from pipelines.sprites.ground import Shadows


class SpriteSource(Source):
    """Its frames are the sprites of one model, or of an atlas's many: by model, clip, direction and then pose."""

    def __init__(self, kit: Kit, models: Mapping[str, Path], engine: str) -> None:
        """`models` go by the names that start their tags, and a lone one's is empty."""
        self._kit, self._engine, self._paths = kit, engine, list(models.values())
        surveys, self._cells = [kit.survey(path) for path in self._paths], [kit.cell(path) for path in self._paths]
        self.sprites = [
            SpriteSet(name, cell.size, cell.pivot, survey.clips, kit.views.directions, survey.fps, kit.scale)
            for name, survey, cell in zip(models, surveys, self._cells, strict=True)
        ]
        self.size = max(cell.size[0] for cell in self._cells), max(cell.size[1] for cell in self._cells)
        self.fps, self.palette, self.is_transparent = surveys[0].fps, surveys[0].palette, True
        for path, survey in zip(self._paths, surveys, strict=True):
            if survey.palette != self.palette:
                raise PipelineError(
                    f"{path}: its palette is not that of {self._paths[0]}; give the atlas one --palette"
                )
        fingerprints = [(name, kit.fingerprint(path)) for name, path in models.items()]
        self.fingerprint = hashlib.sha256(repr(fingerprints).encode()).hexdigest()
        self.warnings = [
            f"{name}: {warning}" if name else warning
            for name, survey in zip(models, surveys, strict=True)
            for warning in survey.warnings
        ]
        # Each clip has its model's number, its own, and its poses.
        self._clips = [(at, n, poses) for at, each in enumerate(surveys) for n, (_, poses) in enumerate(each.clips)]
        *self._starts, self.frames = accumulate((each[2] * kit.views.directions for each in self._clips), initial=0)
        self._pose: tuple[tuple[int, ...], RaytraceScene] | None = None
        self._shadows: tuple[Stage, Shadows] | None = None

    def drawing_order(self) -> Iterator[int]:
        """All directions of one pose come together, so that it is computed once."""
        for start, (_, _, poses) in zip(self._starts, self._clips, strict=True):
            for pose in range(poses):
                yield from range(start + pose, start + poses * self._kit.views.directions, poses)

    def picture(self, frame: int, planes: Collection[str]) -> "Program":
        from pipelines.renderers import program_for
        from pipelines.sprites.ground import Shadows, TileEdges

        kit, (model, direction, stage, pose) = self._kit, self._posed(frame)
        cell, survey = self._cells[model], kit.survey(self._paths[model])
        square, view = survey.measures.square, stage.view(pose, direction, cell)
        ahead = self.sprites[model].frames if self._engine == "fused" else None
        has_seams = survey.measures.is_tile and kit.views.elevation > 0 and (survey.line or view.drawn_outline)
        program = program_for(view, 0, ["depth"] if has_seams else [], ahead=ahead, tones=kit.tones)
        if square and has_seams:
            program = TileEdges.of(stage, square, direction, cell, survey.line).joined(program)
        if kit.views.shadow:
            if not self._shadows or self._shadows[0] is not stage:
                self._shadows = stage, Shadows(stage, survey.measures.ground)
            program = self._shadows[1].added(program, view, direction, ahead)
        return program

    def dither(self, frame: int) -> Dither:
        return dither_for(self._posed(frame)[3])

    def _posed(self, frame: int) -> tuple[int, int, Stage, RaytraceScene]:
        """Returns a frame's model's number, its direction, and its stage and pose."""
        at = bisect_right(self._starts, frame) - 1
        model, clip, poses = self._clips[at]
        stage, (direction, pose) = self._kit.stage(self._paths[model]), divmod(frame - self._starts[at], poses)
        if not self._pose or self._pose[0] != (at, pose):
            self._pose = (at, pose), stage.pose(stage.clips[clip], pose)
        return model, direction, stage, self._pose[1]


def sprite_jobs(jobs: Sequence[Job], kit: Kit, settings: Settings, atlas: str | None) -> list[Job]:
    """Turns the jobs that would render a kit's scenes into those that make its sprites, or into one for an atlas."""
    source = partial(SpriteSource, kit, engine=settings.engine)
    if atlas is None or not jobs:
        return [replace(job, open=partial(source, {"": job.path})) for job in jobs]
    models = {job.stem.relative_to(settings.output).as_posix(): job.path for job in jobs}
    inputs = tuple(path for job in jobs for path in (job.path, *job.assets))
    return [Job(_folder_of(jobs), settings.output / atlas, partial(source, models), inputs)]


def _folder_of(jobs: Sequence[Job]) -> Path:
    """An atlas belongs to the folder that holds its models, so that they may come and go."""
    try:
        return Path(os.path.commonpath([job.path.parent for job in jobs]))
    except ValueError:  # They are on different drives, or only some are absolute.
        return jobs[0].path.parent
