"""A recording of keys as part of a batch's input."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipelines.batch.jobs import Source
from pipelines.errors import PipelineError
from pipelines.state import Recording


@dataclass(frozen=True)
class Keys:
    path: Path
    recording: Recording

    @classmethod
    def read(cls, path: Path | None) -> "Keys | None":
        return None if path is None else cls(path, Recording.read(path))

    def apply_to(self, source: Source, path: Path, has_state: bool, overrides: Mapping[str, Any]) -> None:
        """Ties a source to the recording, whose length it takes unless an option sets its frames."""
        if not has_state:
            raise PipelineError(f"{path}: --keys needs a raycast scene, or a shader with STATE and update")
        source.fingerprint = hashlib.sha256(repr((source.fingerprint, self.recording)).encode()).hexdigest()
        if "frames" not in overrides:
            source.frames = self.recording.frames
