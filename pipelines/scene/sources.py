"""Reading a scene's files, and naming the file and line of each mistake."""

import os
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pipelines.assets.meshes.files import EXPORT_ADVICE
from pipelines.errors import SceneError
from pipelines.limits import MAX_SCENE_BYTES
from pipelines.scene.assets import BACKSLASH_ADVICE
from pipelines.scene.keys import KeyPath, format_key_path
from pipelines.scene.lines import Lines
from pipelines.scene.problems import Problem

Document = dict[str, Any]


class Source(NamedTuple):
    name: str | os.PathLike[str]
    text: str = ""  # none for a model or a dict


@dataclass
class Origins:
    """Where the keys of a document came from."""

    main: Source
    moved: dict[KeyPath, tuple[Source, KeyPath]] = field(default_factory=dict)  # by includes: the file, and the place
    overridden: list[KeyPath] = field(default_factory=list)

    def of(self, path: KeyPath) -> tuple[Source, KeyPath]:
        for depth in 2, 1:
            if path[:depth] in self.moved:
                source, place = self.moved[path[:depth]]
                return source, (*place, *path[depth:])
        return self.main, path

    def report(self, problems: Iterable[Problem]) -> str:
        """A line for each problem, in the order of each file."""
        entries, lines = [], {self.main: Lines(self.main.text)}
        for path, cause in problems:
            is_overridden = any(path[: len(other)] == other for other in self.overridden)
            source, path = (self.main, path) if is_overridden else self.of(path)
            if source not in lines:
                lines[source] = Lines(source.text)
            line = None if is_overridden else lines[source].find(path)
            place = f"{source.name}:{line}" if line else source.name
            text = f"{place}: {format_key_path(path)}{' (overridden)' * is_overridden}: {cause}"
            entries.append((list(lines).index(source), line or 0, text.replace("\n", r"\n")))
        return "\n".join(text for *_, text in sorted(entries, key=lambda entry: entry[:2]))

    def error(self, problems: Sequence[Problem]) -> SceneError:
        return SceneError(self.report(problems))


def read_source(path: str | os.PathLike[str]) -> tuple[Source, Document]:
    is_toml = Path(path).suffix.lower() == ".toml"
    doubt = "" if is_toml else f". If it is a model, its format is not read; {EXPORT_ADVICE}"
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_SCENE_BYTES + 1)
        if len(content) > MAX_SCENE_BYTES:
            raise SceneError(f"{path}: larger than the {MAX_SCENE_BYTES >> 20} MiB limit for a scene file{doubt}")
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise SceneError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SceneError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8{doubt}") from error
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SceneError(f"{path}: not valid TOML: {error}{_hint(text, str(error))}{doubt}") from error
    if not document:
        raise SceneError(f"{path}: the file is empty, or has only comments")
    return Source(path, text), document


def _hint(text: str, complaint: str) -> str:
    """For a Windows path, and for a character that is not ASCII, such as a pasted curly quote or no-break space."""
    place = re.search(r"line (\d+), column (\d+)\)$", complaint)
    line = text.split("\n")[int(place[1]) - 1 if place else -1]
    is_escape = complaint.startswith(("Invalid hex value", "Unescaped '\\'", "Escaped character"))
    if is_escape or '\\"' in line:
        return f"; {BACKSLASH_ADVICE}"
    found = line[int(place[2]) - 1 :][:1] if place else ""
    return "" if found.isascii() else f"; the character there is {unicodedata.name(found, repr(found))}"
