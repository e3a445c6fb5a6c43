"""Writing a file so that nobody ever sees part of it."""

import contextlib
import secrets
from pathlib import Path

from pipelines.errors import PipelineError
from pipelines.export import Content


def write_atomically(path: Path, content: Content) -> None:
    """Create or replace a file, and the folders above it. After a failure, what was there is still there."""
    # tempfile would leave the result readable by its owner alone.
    draft = path.with_name(f".vecfix-{secrets.token_hex(8)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
        draft.replace(path)
    except FileExistsError as error:
        raise PipelineError(f"cannot write {path}: {error.filename} is not a folder") from error
    except OSError as error:
        raise PipelineError(f"cannot write {path}: {error.strerror}") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
