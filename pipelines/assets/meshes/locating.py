"""Where the files are that a model names, and which of them it may read. A downloaded model could name any file."""

import os
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from pipelines.assets.meshes.polygons import MeshError
from pipelines.assets.meshes.text import folded

_OUTSIDE = "it is outside the folders that the model may read; set the key root, or --root, to a folder that holds it"
_LONGEST_NAME = 1024
# In Shift-JIS, GBK and Big5, a backslash may be the second byte of a character. These cannot be.
_SEPARATOR = re.compile(r"(?<![^\0-\x7f])\\|\\(?=\.\.?[/\\])")


class Locator:
    """Admits what lies, by its real path, under the model's folder, a `textures` beside that, or one of `folders`.

    No answer depends on whether a file elsewhere exists.
    """

    def __init__(self, model: Path, folders: Iterable[Path] = ()) -> None:
        self.folder = model.parent
        self._spellings = [self.folder, *folders]
        self._real = [Path(os.path.realpath(each)) for each in self._spellings]
        self._listings: dict[Path, dict[str, str]] = {}

    def locate(self, name: str) -> Path:
        """Finds a file that was named on another machine: in any letter case, or else beside the model.

        It may be missing.

        An absolute name is tried beside the model first. Open only the result's real path. Raises `MeshError`.
        """
        if re.match(r"(?i)(?!file:)[a-z][-+.\w]+://", name):
            raise MeshError("nothing is fetched")
        if len(name) > _LONGEST_NAME or re.search("[\0\ud800-\udc7f\udd00-\udfff]", name):
            raise MeshError("no file can have that name")
        plain = _SEPARATOR.sub("/", re.sub(r"(?i)^file:(//localhost|//(?=/))?(/(?=[a-z]:))?", "", name))
        plain = posixpath.normpath(plain)
        last = plain.rpartition("/")[2].split("\\")
        beside = [path for n in range(len(last)) if (path := self._entry(self.folder, "\\".join(last[n:])))]
        places = [*beside, self._absolute(plain)] if is_absolute(plain) else [self._walk(self.folder, plain), *beside]
        admitted = [path for path in places if path and self._admits(path)]
        if found := next((path for path in admitted if os.path.lexists(os.path.realpath(path))), None):
            return found
        if admitted == places:
            return admitted[0]
        raise MeshError("nothing is fetched" if re.match(r"[-+.\w]{2,}:", plain) else _OUTSIDE)

    def _admits(self, path: Path) -> bool:
        try:
            real = Path(os.path.realpath(path))
        except (OSError, ValueError):
            return False
        if any(map(os.path.islink, (real, *real.parents))):  # `realpath` gives up at a loop, or at too long a path
            return False
        above = self._real[0].parent
        is_texture = any(each.parent == above and each.name.lower() == "textures" for each in real.parents)
        return is_texture or any(map(real.is_relative_to, self._real))

    def _absolute(self, name: str) -> Path | None:
        """Spelling is judged first, since on Windows even to look at a share would connect to its host."""
        for folder in (*self._real, *(each.absolute() for each in self._spellings), self._real[0].parent):
            if Path(name).is_relative_to(folder):
                return self._walk(folder, Path(name).relative_to(folder).as_posix())
        return None

    def _walk(self, path: Path, name: str) -> Path:
        """Follows a path as far as it exists, in the disk's own spelling."""
        steps = name.split("/")
        for count, step in enumerate(steps, 1):
            held: list[str] = []
            for piece in step.split("\\"):
                held.append(piece)
                if found := self._entry(path, "\\".join(held)):
                    path, held = found, []
            if held:
                return path.joinpath("\\".join(held), *steps[count:])
        return path

    def _entry(self, folder: Path, name: str) -> Path | None:
        if os.path.lexists(folder / name):
            return folder / name
        if folder not in self._listings:
            try:
                names = sorted((each.name for each in folder.iterdir()), reverse=True)
            except (OSError, ValueError):
                names = []
            self._listings[folder] = {folded(each): each for each in names}
        found = self._listings[folder].get(folded(name))
        return folder / found if found else None


def is_absolute(name: str) -> bool:
    return bool(re.match(r"[/\\]|[a-zA-Z][-+.\w]*:", name))
