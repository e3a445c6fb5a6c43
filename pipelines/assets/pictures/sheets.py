"""A sprite sheet, read as an animation: a frame for each cell, row by row from the top left."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pipelines.assets.pictures.fitting import Size, as_stored
from pipelines.assets.pictures.raster import Box, Raster, Samples
from pipelines.assets.pictures.reader import PictureReader
from pipelines.errors import PipelineError
from pipelines.limits import MAX_FRAMES


class SheetReader(PictureReader):
    """Reads cells as frames. It decodes the sheet at once, to leave out the clear cells that fill its last row."""

    def __init__(self, path: Path, max_pixels: int, cell: Size) -> None:
        super().__init__(path, max_pixels)
        self._cell = cell[::-1] if self.orientation > 4 else cell  # as it is stored
        with self._as_pipeline_error(f"{path}: "):
            columns, rows = self._grid(cell)
        try:
            with super().decoded(0) as raster:
                self._samples = raster.crop((0, 0, *raster.size))
        except PipelineError as error:
            raise PipelineError(f"{path}: {error}") from error
        places = np.empty((rows, columns, 2), int)
        stored = as_stored(places, self.orientation)
        stored[...] = np.indices(stored.shape[:2]).transpose(1, 2, 0)
        self._places: list[list[int]] = places.reshape(-1, 2).tolist()  # each frame's stored row and column
        self.size, self.frames = cell, len(self._places)
        while self.frames > len(self._places) - columns + 1 and self._is_clear(self.frames - 1):
            self.frames -= 1
        if left_out := len(self._places) - self.frames:
            self.warnings = [*self.warnings, f"left out the clear cells that end the sheet: {left_out}"]

    @contextmanager
    def decoded(self, frame: int) -> Iterator[Raster]:
        yield Raster(self._cell, lambda box: self._crop(frame, box))

    def _grid(self, cell: Size) -> Size:
        (columns, across), (rows, down) = map(divmod, self.size, cell)
        if self.frames > 1:
            raise ValueError("--cell reads a still sheet, and this is an animation")
        if across or down:
            raise ValueError("{}x{} is not a whole number of cells of {}x{}".format(*self.size, *cell))
        if columns * rows > MAX_FRAMES:
            raise ValueError(f"{columns * rows:,} cells are more than the limit of {MAX_FRAMES:,} frames")
        return columns, rows

    def _crop(self, frame: int, box: Box) -> Samples:
        (row, column), (width, height), (colour, alpha, maxval) = self._places[frame], self._cell, self._samples
        left, top = column * width, row * height
        part = slice(top + box[1], top + box[3]), slice(left + box[0], left + box[2])
        return Samples(colour[part], None if alpha is None else alpha[part], maxval)

    def _is_clear(self, frame: int) -> bool:
        alpha = self._crop(frame, (0, 0, *self._cell)).alpha
        return alpha is not None and not alpha.any()
