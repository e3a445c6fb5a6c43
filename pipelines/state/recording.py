"""A recording of keys, as text. Each line names a key, and the number of frames for which it is held."""

import re
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from hack_target.errors import HackError
from hack_target.keyboard import key_code, key_name
from pipelines.errors import PipelineError
from pipelines.files.reading import read_limited
from pipelines.limits import MAX_FRAMES, MAX_SCENE_BYTES

HEADING = "# vecfix keys: a key, and the frames for which it is held\n"

_LINE = re.compile(r"(\S+)(?:\s+([0-9]{1,9}))?(?:\s+#.*)?")


@dataclass(frozen=True)
class Recording:
    keys: tuple[int, ...]  # the code held as each frame gives way to the next

    @property
    def frames(self) -> int:
        return len(self.keys) + 1

    @classmethod
    def read(cls, path: Path) -> "Recording":
        """Reads a recording's file. Raises `PipelineError`."""
        keys: list[int] = []
        for number, line in enumerate(_lines(path), start=1):
            if not line or line.startswith("#"):
                continue
            if not (match := _LINE.fullmatch(line)):
                raise PipelineError(f"{path}:{number}: {line[:40]!r} is not a key and a number of frames, as in: up 25")
            if len(keys) + (count := int(match[2] or 1)) >= MAX_FRAMES:
                raise PipelineError(f"{path}:{number}: the recording passes the limit of {MAX_FRAMES:,} frames")
            try:
                keys += [key_code(match[1])] * count
            except HackError as error:
                raise PipelineError(f"{path}:{number}: {error}") from error
        return cls(tuple(keys))

    def text(self) -> str:
        runs = ((key if key == ord("#") else key_name(key), len(list(run))) for key, run in groupby(self.keys))
        return HEADING + "".join(f"{name} {count}\n" for name, count in runs)


def _lines(path: Path) -> list[str]:
    content = read_limited(path, MAX_SCENE_BYTES, f"larger than the {MAX_SCENE_BYTES >> 20} MiB limit for a recording")
    try:
        return [line.strip() for line in re.split(r"\r\n?|\n", content.decode("utf-8-sig"))]
    except UnicodeDecodeError as error:
        raise PipelineError(f"{path}: not UTF-8 text; save it as UTF-8") from error
